//! Puts events on an EventBridge bus.

use async_trait::async_trait;
use aws_sdk_eventbridge::Client;
use aws_sdk_eventbridge::primitives::DateTime;
use aws_sdk_eventbridge::types::PutEventsRequestEntry;
use bytes::Bytes;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::sender::{Bus, Sent};

use crate::{SdkConfig, describe};

const SOURCE: &str = "watchbell";
/// PutEvents takes 1 MB, but several kinds of target take only 256 KB with the envelope.
const DETAIL_BYTES_MAX: usize = 250_000;

pub struct EventBridgeBus {
    client: Client,
    name: String,
}

impl EventBridgeBus {
    pub fn new(config: &SdkConfig, name: String) -> Self {
        Self { client: Client::new(config), name }
    }
}

#[async_trait]
impl Bus for EventBridgeBus {
    fn body_bytes_max(&self) -> usize {
        DETAIL_BYTES_MAX
    }

    async fn put(&self, event_type: &str, created_at: Timestamp, body: Bytes) -> Sent {
        let entry = PutEventsRequestEntry::builder()
            .event_bus_name(&self.name)
            .source(SOURCE)
            .detail_type(event_type)
            .time(DateTime::from_secs(created_at.seconds()))
            .detail(String::from_utf8_lossy(&body));
        match self.client.put_events().entries(entry.build()).send().await {
            Ok(output) if output.failed_entry_count == 0 => Sent::Answered(200),
            // A refused entry still comes back with status 200.
            Ok(output) => Sent::Failed(output.entries().iter().filter_map(|entry| entry.error_code()).collect()),
            Err(error) => Sent::Failed(describe(error)),
        }
    }
}

//! Events, and the efforts to deliver them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watchbell_domain::id::{DeliveryId, MonitorId};
use watchbell_domain::ladder::Ladder;
use watchbell_domain::time::Timestamp;

use super::lease::Lease;
use super::monitor::Webhook;

/// The body as it is sent, so that every attempt carries the same bytes.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event(#[serde(with = "serde_bytes")] pub Vec<u8>);

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum EventType {
    #[serde(rename = "monitor.changed")]
    Changed,
    #[serde(rename = "monitor.run_failed")]
    RunFailed,
    #[serde(rename = "monitor.paused")]
    Paused,
    #[serde(rename = "test")]
    Test,
}

impl EventType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Changed => "monitor.changed",
            Self::RunFailed => "monitor.run_failed",
            Self::Paused => "monitor.paused",
            Self::Test => "test",
        }
    }
}

/// One event on its way to one destination. Its item's due time is the next attempt, and is unset once it has ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delivery {
    pub monitor: MonitorId,
    pub seq: u64,
    pub event: DeliveryId,
    pub event_type: EventType,
    pub created_at: Timestamp,
    pub destination: Destination,
    pub status: DeliveryStatus,
    pub attempts: Vec<Attempt>,
    pub lease: Option<Lease>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Destination {
    Webhook { generation: u32 },
    Bus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    Failed,
    Dropped,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub number: u32,
    pub at: Timestamp,
    pub status_code: Option<u16>,
    /// `None` for a success.
    pub error: Option<String>,
}

impl Delivery {
    pub fn ladder(&self) -> Ladder {
        match (self.destination, self.event_type) {
            (Destination::Bus, _) => Ladder::BUS,
            (Destination::Webhook { .. }, EventType::Test) => Ladder::SINGLE_ATTEMPT,
            (Destination::Webhook { .. }, _) => Ladder::MONITOR_WEBHOOK,
        }
    }

    /// True when the webhook was disabled or removed after this delivery was made.
    pub fn is_outdated_by(&self, webhook: &Webhook) -> bool {
        matches!(self.destination, Destination::Webhook { generation } if generation != webhook.generation)
    }
}

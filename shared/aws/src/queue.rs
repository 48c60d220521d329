//! Sends messages to SQS, and takes them from the batches that Lambda hands over.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use aws_lambda_events::sqs::{SqsBatchResponse, SqsEvent, SqsMessage};
use aws_sdk_sqs::Client;
use aws_sdk_sqs::types::SendMessageBatchRequestEntry;
use futures::future::join_all;
use futures::{StreamExt, TryStreamExt, stream};
use watchbell_domain::time::Timestamp;
use watchbell_engine::Worker;
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::queue::{DELAY_MAX, Delayed, Lane, Message, Queue, QueueError};
use watchbell_engine::ports::table::{Due, Key};

use crate::{SdkConfig, describe};

const ENTRIES_PER_BATCH_MAX: usize = 10;
const BATCHES_AT_ONCE: usize = 16;
const SEND_TRIES: u32 = 3;

/// A message's body is a JSON list of these: partition, sort key, and due time in milliseconds.
type Entry = (String, String, i64);

pub struct SqsQueue {
    client: Client,
    runs_url: String,
    deliveries_url: String,
    clock: Arc<dyn Clock>,
}

impl SqsQueue {
    pub fn new(config: &SdkConfig, runs_url: String, deliveries_url: String, clock: Arc<dyn Clock>) -> Self {
        Self { client: Client::new(config), runs_url, deliveries_url, clock }
    }

    /// A batch can answer 200 with some entries refused, so those are sent again.
    async fn send_batch(&self, mut batch: Vec<&Delayed>) -> Result<(), QueueError> {
        let url = if batch[0].lane == Lane::Runs { &self.runs_url } else { &self.deliveries_url };
        for tries in 1.. {
            let entries = batch.iter().enumerate().map(|(id, message)| self.entry(id, message)).collect();
            let request = self.client.send_message_batch().queue_url(url).set_entries(Some(entries));
            let output = request.send().await.map_err(|error| QueueError(describe(error).into()))?;
            match output.failed() {
                [] => break,
                [first, ..] if tries == SEND_TRIES => {
                    return Err(QueueError(format!("SQS refused a message: {}", first.code()).into()));
                }
                failed => {
                    batch = failed
                        .iter()
                        .filter_map(|entry| batch.get(entry.id().parse::<usize>().ok()?).copied())
                        .collect()
                }
            }
            self.clock.pause(Duration::from_millis(50) * tries).await;
        }
        Ok(())
    }

    fn entry(&self, id: usize, delayed: &Delayed) -> SendMessageBatchRequestEntry {
        let work = delayed.message.work.iter().cloned();
        let body: Vec<Entry> = work.map(|due| (due.key.partition, due.key.sort, due.at.millis())).collect();
        let delay_seconds = delayed.at.since(self.clock.now()).min(DELAY_MAX).as_millis().div_ceil(1_000);
        SendMessageBatchRequestEntry::builder()
            .id(id.to_string())
            .message_body(serde_json::json!(body).to_string())
            .delay_seconds(delay_seconds as i32)
            .build()
            .expect("the id and the body are set")
    }
}

#[async_trait]
impl Queue for SqsQueue {
    async fn send(&self, messages: Vec<Delayed>) -> Result<(), QueueError> {
        let (runs, deliveries): (Vec<_>, Vec<_>) = messages.iter().partition(|message| message.lane == Lane::Runs);
        let batches = runs.chunks(ENTRIES_PER_BATCH_MAX).chain(deliveries.chunks(ENTRIES_PER_BATCH_MAX));
        let sends: Vec<_> = batches.map(|batch| self.send_batch(batch.to_vec())).collect();
        stream::iter(sends).buffer_unordered(BATCHES_AT_ONCE).try_collect().await
    }
}

/// Works all messages at once, and reports only those that failed, so that Lambda deletes the rest.
pub async fn handle_batch(worker: &dyn Worker, event: SqsEvent) -> SqsBatchResponse {
    let succeeded = join_all(event.records.iter().map(|record| handle(worker, record))).await;
    let failed = event.records.iter().zip(succeeded).filter(|(_, succeeded)| !succeeded);
    let mut response = SqsBatchResponse::default();
    response.set_failures(failed.filter_map(|(record, _)| record.message_id.clone()));
    response
}

async fn handle(worker: &dyn Worker, record: &SqsMessage) -> bool {
    let Ok(entries) = serde_json::from_str::<Vec<Entry>>(record.body.as_deref().unwrap_or_default()) else {
        tracing::error!(
            message_id = record.message_id,
            "a message is not one of ours, and is left for the dead-letter queue"
        );
        return false;
    };
    let work = entries
        .into_iter()
        .map(|(partition, sort, at)| Due { at: Timestamp::from_millis(at), key: Key { partition, sort } });
    worker.handle(&Message { work: work.collect() }).await.is_ok()
}

//! Delayed messages. They are hints: losing, repeating or reordering one costs time and nothing else.

use std::time::Duration;

use async_trait::async_trait;
use watchbell_domain::time::Timestamp;

use super::BoxError;
use super::table::Due;

/// SQS's longest delay.
pub const DELAY_MAX: Duration = Duration::from_secs(900);

#[async_trait]
pub trait Queue: Send + Sync {
    /// After an error, any number of the messages may have been sent.
    async fn send(&self, messages: Vec<Delayed>) -> Result<(), QueueError>;
}

#[derive(Debug, thiserror::Error)]
#[error("the queue failed: {0}")]
pub struct QueueError(pub BoxError);

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    Runs,
    Deliveries,
}

/// Each entry names an item and the due time it had. If the item's has moved on, the entry is stale.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Message {
    pub work: Vec<Due>,
}

/// Ordered by `at`.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub struct Delayed {
    /// At most [`DELAY_MAX`] from now.
    pub at: Timestamp,
    pub lane: Lane,
    pub message: Message,
}

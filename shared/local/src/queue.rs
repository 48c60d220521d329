//! A delay queue in memory. It may be lost with the process, because the table's due index holds the same work.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Notify;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::clock::{Clock, within};
use watchbell_engine::ports::queue::{DELAY_MAX, Delayed, Queue, QueueError};

/// Timers stand still while a laptop sleeps, so a long wait looks at the wall clock again this often.
const WAIT_MAX: Duration = Duration::from_secs(30);

pub struct MemoryQueue {
    clock: Arc<dyn Clock>,
    waiting: Mutex<BinaryHeap<Reverse<Delayed>>>,
    sent: Notify,
}

impl MemoryQueue {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self { clock, waiting: Mutex::default(), sent: Notify::new() }
    }

    /// Waits for the next message to fall due. For one consumer.
    pub async fn receive(&self) -> Delayed {
        loop {
            if let Some(message) = self.try_receive() {
                return message;
            }
            let wait = self.next_at().map_or(WAIT_MAX, |at| at.since(self.clock.now()).min(WAIT_MAX));
            within(&*self.clock, wait, self.sent.notified()).await;
        }
    }

    pub fn try_receive(&self) -> Option<Delayed> {
        let mut waiting = self.waiting();
        let is_due = waiting.peek()?.0.at <= self.clock.now();
        is_due.then(|| waiting.pop()).flatten().map(|Reverse(message)| message)
    }

    pub fn next_at(&self) -> Option<Timestamp> {
        self.waiting().peek().map(|Reverse(message)| message.at)
    }

    fn waiting(&self) -> MutexGuard<'_, BinaryHeap<Reverse<Delayed>>> {
        self.waiting.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

#[async_trait]
impl Queue for MemoryQueue {
    async fn send(&self, messages: Vec<Delayed>) -> Result<(), QueueError> {
        let latest = self.clock.now() + DELAY_MAX;
        if messages.iter().any(|message| message.at > latest) {
            return Err(QueueError("a delay is longer than SQS would take".into()));
        }
        self.waiting().extend(messages.into_iter().map(Reverse));
        self.sent.notify_one();
        Ok(())
    }
}

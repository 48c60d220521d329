//! A clock that moves only when a test moves it.

use std::sync::Mutex;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::watch;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::clock::Clock;

/// 2027-01-15T10:00:00Z.
pub const START: Timestamp = Timestamp::from_millis(1_800_007_200_000);

pub struct ManualClock {
    now: watch::Sender<Timestamp>,
    pub pauses: Mutex<Vec<Duration>>,
}

impl ManualClock {
    pub fn new() -> Self {
        Self { now: watch::Sender::new(START), pauses: Mutex::default() }
    }

    pub fn set(&self, to: Timestamp) {
        self.now.send_replace(to);
    }

    /// Only the clock moves. `World::advance` also does the work that falls due.
    pub fn skip(&self, duration: Duration) {
        self.set(self.now() + duration);
    }
}

#[async_trait]
impl Clock for ManualClock {
    fn now(&self) -> Timestamp {
        *self.now.borrow()
    }

    // Written out so that the end is fixed when the wait is made, and not when it is first polled.
    fn sleep<'a: 'b, 'b>(&'a self, duration: Duration) -> futures::future::BoxFuture<'b, ()> {
        let end = self.now() + duration;
        Box::pin(async move { drop(self.now.subscribe().wait_for(|now| *now >= end).await) })
    }

    async fn pause(&self, duration: Duration) {
        self.pauses.lock().unwrap().push(duration);
        tokio::task::yield_now().await;
    }
}

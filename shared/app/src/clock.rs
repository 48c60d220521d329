//! The real clock.

use std::time::{Duration, SystemTime};

use async_trait::async_trait;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::clock::Clock;

pub struct SystemClock;

#[async_trait]
impl Clock for SystemClock {
    fn now(&self) -> Timestamp {
        Timestamp::EPOCH + SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default()
    }

    async fn sleep(&self, duration: Duration) {
        tokio::time::sleep(duration).await;
    }
}

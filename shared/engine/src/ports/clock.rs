//! Time, so that tests can move it.

use std::pin::pin;
use std::time::Duration;

use async_trait::async_trait;
use futures::future::{Either, select};
use watchbell_domain::time::Timestamp;

#[async_trait]
pub trait Clock: Send + Sync {
    fn now(&self) -> Timestamp;

    /// Returns once `duration` has passed. A test's clock waits until it is moved that far.
    async fn sleep(&self, duration: Duration);

    /// A short wait within one piece of work. A test's clock skips it.
    async fn pause(&self, duration: Duration) {
        self.sleep(duration).await;
    }
}

/// `None` when `work` is still going after `limit`.
pub async fn within<T>(clock: &dyn Clock, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
    match select(pin!(work), clock.sleep(limit)).await {
        Either::Left((done, _)) => Some(done),
        Either::Right(_) => None,
    }
}

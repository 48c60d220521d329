//! What the two queue consumers share: no entry of a message holds up or brings down another.

use std::panic::AssertUnwindSafe;

use async_trait::async_trait;
use futures::FutureExt;
use futures::future::{BoxFuture, join_all};
use tokio::sync::Semaphore;

use crate::ports::queue::Message;
use crate::ports::table::Due;
use crate::{Error, Result};

/// For each lane. Both together stay within the usual limit of 1,024 open files.
pub(crate) const AT_ONCE_MAX: usize = 256;

#[async_trait]
pub trait Worker: Send + Sync {
    /// After an error the message may be tried again. Its entries that did finish are then stale.
    async fn handle(&self, message: &Message) -> Result<()>;
}

/// `work` is boxed and made only once it has a slot, so that a long backlog waits in little memory.
pub(crate) async fn each<'a>(
    message: &'a Message,
    slots: &Semaphore,
    work: impl Fn(&'a Due) -> BoxFuture<'a, Result<()>>,
) -> Result<()> {
    let outcomes = join_all(message.work.iter().map(|due| async {
        let _slot = slots.acquire().await;
        let outcome = AssertUnwindSafe(work(due)).catch_unwind().await.unwrap_or(Err(Error::Panicked));
        outcome.or_else(|error| {
            tracing::error!(item = %due.key, %error, "work was left for later");
            // The same message would fail the same way. The item stays overdue, which the health route shows.
            if matches!(error, Error::Unreadable { .. }) { Ok(()) } else { Err(error) }
        })
    }));
    outcomes.await.into_iter().collect()
}

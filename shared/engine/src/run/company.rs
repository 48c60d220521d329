//! What the runs of one message share.

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures::future::select;
use tokio::sync::watch;

use crate::Context;
use crate::request_log::SharedLog;

/// An unchanged run waits for slower sources until the next multiple of this, so those who give up do so together.
const BEAT_MS: i64 = 1_000;

pub(crate) struct Company {
    pub log: SharedLog,
    pub is_one: bool,
    /// How many entries have neither finished nor come to wait.
    at_work: watch::Sender<usize>,
}

/// An entry counts as at work until it waits, or drops this.
pub(crate) struct Member<'a> {
    pub company: &'a Company,
    is_at_work: AtomicBool,
}

impl Company {
    pub fn of(entries: usize) -> Self {
        Self { log: SharedLog::default(), is_one: entries == 1, at_work: watch::Sender::new(entries) }
    }

    /// Call once for each entry.
    pub fn member(&self) -> Member<'_> {
        Member { company: self, is_at_work: AtomicBool::new(true) }
    }
}

impl Member<'_> {
    /// For a run with nothing to tell. Commits that come together share a sync on one machine, and a transaction on AWS.
    pub async fn wait_for_the_rest(&self, context: &Context) {
        self.stop_work();
        let mut at_work = self.company.at_work.subscribe();
        let wait = Duration::from_millis((BEAT_MS - context.now().millis() % BEAT_MS) as u64);
        if *at_work.borrow() > 0 {
            select(std::pin::pin!(at_work.changed()), context.clock.pause(wait)).await;
        }
    }

    fn stop_work(&self) {
        if self.is_at_work.swap(false, Ordering::Relaxed) {
            self.company.at_work.send_if_modified(|count| {
                *count -= 1;
                *count == 0
            });
        }
    }
}

impl Drop for Member<'_> {
    fn drop(&mut self) {
        self.stop_work();
    }
}

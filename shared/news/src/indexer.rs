//! The indexer's round: poll GDELT and the feeds, then tidy the segments.

use std::sync::atomic::Ordering;
use std::time::Duration;

use watchbell_domain::time::DAY;
use watchbell_engine::Result;

use crate::manifest::Manifest;
use crate::{NewsIndex, Polling};

const QUERIED: &str = "queried";
/// A query is noted once in this long, so that most cost no write.
const QUERY_NOTED_EVERY: Duration = Duration::from_mins(10);
/// How long a round goes on taking up files, and then merges. What is left waits for the next.
const POLL_FOR: Duration = Duration::from_secs(35);
const MERGE_FOR: Duration = Duration::from_secs(10);
/// With nothing to index, watches' windows are still moved on this often.
const HEARTBEAT: Duration = Duration::from_mins(5);

impl NewsIndex {
    pub const TICK: Duration = Duration::from_secs(60);

    /// Call about once every [`Self::TICK`]. Two calls at once only repeat downloads. One step's failure does not hold up
    /// the others.
    pub async fn tick(&self) -> Result<()> {
        let has_watches = self.context.has_watches().await?;
        let is_wanted = match self.gdelt.polling {
            Polling::Off => false,
            Polling::Auto if !has_watches => {
                self.queries.get(QUERIED).await?.is_some_and(|at| self.clock.now() < at + DAY + QUERY_NOTED_EVERY)
            }
            Polling::Auto | Polling::Always => true,
        };
        let until = self.clock.now() + POLL_FOR;
        let (gdelt, feeds) = futures::join!(self.poll_gdelt(is_wanted, until), self.poll_feeds(until));
        let upkeep = self.keep_up(self.clock.now() + MERGE_FOR).await;
        self.rest_if_idle();
        if has_watches {
            let now = self.clock.now();
            let beat = |manifest: &mut Manifest| manifest.indexed_through.replace(now) <= Some(now - HEARTBEAT);
            self.change_manifest(beat).await?;
        }
        gdelt.and(feeds).and(upkeep)
    }

    /// Returns when there is work that should not wait for the next tick.
    pub async fn woken(&self) {
        self.woken.notified().await;
    }

    pub(crate) async fn keep_polling_for_queries(&self) -> Result<()> {
        let now = self.clock.now();
        let is_due = self.query_noted_at.load(Ordering::Relaxed) <= (now - QUERY_NOTED_EVERY).millis();
        if self.gdelt.polling == Polling::Auto && is_due {
            self.queries.put(QUERIED, &now, None).await?;
            self.query_noted_at.store(now.millis(), Ordering::Relaxed);
            self.woken.notify_one();
        }
        Ok(())
    }
}

//! Keeps the segments few: merges them by hour and then by day, drops the old, and deletes what nothing names.

use std::time::Duration;

use foldhash::HashSet;
use futures::{StreamExt, TryStreamExt, stream};
use serde::{Deserialize, Serialize};
use watchbell_domain::news::search::KEPT_FOR;
use watchbell_domain::time::{DAY, HOUR, Timestamp};
use watchbell_engine::Result;

use crate::NewsIndex;
use crate::index::apart;
use crate::manifest::Manifest;
use crate::search::DOWNLOADS_AT_ONCE;
use crate::segment::{self, Name, Segment};

/// A segment that took longer is never published, so the sweep can tell one that will not be.
pub const PUBLISH_WITHIN: Duration = Duration::from_mins(15);
const BY_DAY_AFTER: Duration = DAY.saturating_mul(2);
/// The hour in progress is merged once it has this many segments.
const OPEN_HOUR_SEGMENTS_MAX: usize = 16;
/// Bounds the memory that a merge takes.
const MERGED_ROWS_MAX: u32 = 200_000;
/// More than a week of steady traffic leaves. Past this, whoever ingests also merges.
const CROWDED: usize = 200;
const SWEEP: &str = "sweep";

/// What the manifest named when objects were last deleted.
#[derive(Default, Serialize, Deserialize)]
pub struct Sweep {
    at: Timestamp,
    live: Vec<Name>,
}

impl NewsIndex {
    /// No merge is begun after `until`.
    pub(crate) async fn keep_up(&self, until: Timestamp) -> Result<()> {
        let manifest = self.manifest().await?;
        if manifest.next_article == 0 {
            return Ok(());
        }
        let cutoff = self.clock.now() - KEPT_FOR;
        let expired = |manifest: &Manifest| manifest.segments.len() - manifest.segments_since(cutoff).len();
        if expired(&manifest) > 0 {
            self.change_manifest(|manifest| manifest.segments.drain(..expired(manifest)).count() > 0).await?;
        }
        self.merge_groups(manifest.segments_since(cutoff), until).await;
        self.sweep().await
    }

    /// Keeps the manifest within one item however fast batches are posted. The batch itself is safe by now.
    pub(crate) async fn merge_if_crowded(&self) {
        if let Some(manifest) = self.manifest().await.ok().filter(|manifest| manifest.segments.len() > CROWDED) {
            self.merge_groups(&manifest.segments, self.clock.now() + Duration::from_secs(1)).await;
        }
    }

    /// The newest first, since those are the ones that pile up.
    async fn merge_groups(&self, segments: &[Segment], until: Timestamp) {
        for group in groups(segments, self.clock.now()).into_iter().rev() {
            if self.clock.now() <= until
                && let Err(error) = self.merge(group).await
            {
                tracing::error!(%error, "segments were not merged");
            }
        }
    }

    /// A query in flight goes on reading the segments that this replaces.
    async fn merge(&self, group: &[Segment]) -> Result<()> {
        let now = self.clock.now();
        let downloads = Vec::from_iter(group.iter().map(|segment| self.segments.whole(segment)));
        let objects: Vec<_> = stream::iter(downloads).buffered(DOWNLOADS_AT_ONCE).try_collect().await?;
        let inputs = group.iter().copied().zip(objects).collect();
        let merged = self.segments.put(apart(move || segment::merge(inputs, now)).await?).await?;
        let replace = |manifest: &mut Manifest| {
            let at = manifest.segments.windows(group.len()).position(|segments| segments == group);
            let at = at.filter(|_| self.clock.now().since(now) < PUBLISH_WITHIN);
            at.map(|at| manifest.segments.splice(at..at + group.len(), [merged]).count()).is_some()
        };
        self.change_manifest(replace).await.map(drop)
    }

    /// Deletes the objects that the manifest named neither now nor at the last sweep, an hour or more ago. Those are
    /// replaced or expired, or were left by a writer that crashed or lost.
    async fn sweep(&self) -> Result<()> {
        let (last, now) = (self.sweeps.get(SWEEP).await?.unwrap_or_default(), self.clock.now());
        if now.since(last.at) < HOUR {
            return Ok(());
        }
        let live = Vec::from_iter(self.manifest().await?.segments.iter().map(|segment| segment.name));
        let spared: HashSet<&Name> = live.iter().chain(&last.live).collect();
        self.segments
            .delete_where(|name| name.made_at < last.at - PUBLISH_WITHIN * 2 && !spared.contains(name))
            .await?;
        self.segments.keep_cached(|name| live.contains(name));
        self.sweeps.put(SWEEP, &Sweep { at: now, live }, None).await
    }
}

/// The runs of segments that should each be one.
fn groups(segments: &[Segment], now: Timestamp) -> Vec<&[Segment]> {
    let end_of = |span: Duration, time: Timestamp| {
        let span = span.as_millis() as i64;
        Timestamp::from_millis((time.millis().div_euclid(span) + 1) * span)
    };
    let period_end = |segment: &Segment| {
        let day_end = end_of(DAY, segment.newest);
        if now.since(day_end) >= BY_DAY_AFTER { day_end } else { end_of(HOUR, segment.newest) }
    };
    let mut groups = vec![];
    for mut period in segments.chunk_by(|a, b| period_end(a) == period_end(b)) {
        let fewest = if period_end(&period[0]) <= now { 2 } else { OPEN_HOUR_SEGMENTS_MAX };
        while let Some(head) = period.first() {
            let fitting = period.partition_point(|segment| segment.end() - head.first <= MERGED_ROWS_MAX.into());
            groups.extend(period.split_off(..fitting.max(1)).filter(|group| group.len() >= fewest));
        }
    }
    groups
}

//! The one record that says what the index holds. Every change to the index is a conditional write of it.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use watchbell_domain::time::Timestamp;
use watchbell_engine::{Context, Result, Shelf};

use crate::NewsIndex;
use crate::gdelt::Cursors;
use crate::segment::Segment;

pub const SHELF: &str = "news";
const NAME: &str = "manifest";

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Manifest {
    /// In the order of their articles' numbers.
    pub segments: Vec<Segment>,
    pub next_article: u64,
    /// No later batch is dated before this, unless it is part of a backfill.
    pub indexed_through: Option<Timestamp>,
    pub gdelt: Cursors,
}

impl Manifest {
    /// From the first segment that reaches `time`. Those after it may be older, since a backfill is dated back, but they
    /// can hold a later state of its stories.
    pub fn segments_since(&self, time: Timestamp) -> &[Segment] {
        let first = self.segments.iter().position(|segment| segment.newest >= time);
        &self.segments[first.unwrap_or(self.segments.len())..]
    }

    /// From the segment that holds this article, or would.
    pub fn segments_from(&self, article: u64) -> &[Segment] {
        &self.segments[self.segments.partition_point(|segment| segment.end() <= article)..]
    }
}

/// The names of the objects that make up the index in this table, for a backup.
pub async fn segment_files(context: Arc<Context>) -> Result<Vec<String>> {
    let manifest: Manifest = Shelf::new(context, SHELF).get(NAME).await?.unwrap_or_default();
    Ok(manifest.segments.iter().map(|segment| segment.name.path().to_string()).collect())
}

impl NewsIndex {
    pub(crate) async fn manifest(&self) -> Result<Manifest> {
        Ok(self.manifests.get(NAME).await?.unwrap_or_default())
    }

    /// `change` is given the manifest as it stands, as often as another writer gets in between. It returns false to
    /// give up, and so does this.
    pub(crate) async fn change_manifest(&self, change: impl Fn(&mut Manifest) -> bool + Sync) -> Result<bool> {
        let change = |stored: Option<Manifest>| {
            let mut manifest = stored.unwrap_or_default();
            change(&mut manifest).then_some(manifest)
        };
        self.manifests.update(NAME, change).await
    }
}

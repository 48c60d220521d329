//! Segments in the object store, and a bounded cache of their unpacked parts.

use std::any::Any;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use bytes::Bytes;
use futures::TryStreamExt;
use moka::policy::EvictionPolicy;
use moka::sync::Cache;
use object_store::{ObjectStore, ObjectStoreExt};
use tokio::sync::OnceCell;
use watchbell_engine::ports::BoxError;

use super::{Column, Contents, Extent, Name, Packed, Part, Segment, extent_of, unpack};
use crate::Objects;
use crate::index::apart;

const CACHE_BYTES: u64 = 192 * 1_024 * 1_024;

#[derive(Debug, thiserror::Error)]
pub enum Unreadable {
    /// Trying again will not help.
    #[error("a segment is damaged: {0}")]
    Damaged(String),
    #[error("the store of segments failed: {0}")]
    Unavailable(BoxError),
}

impl From<object_store::Error> for Unreadable {
    fn from(error: object_store::Error) -> Self {
        match error {
            object_store::Error::NotFound { path, .. } => Self::Damaged(format!("{path} is missing")),
            other => Self::Unavailable(other.into()),
        }
    }
}

/// It is cached before it is filled, so that queries that start together download a part once.
type Slot = (u32, Arc<OnceCell<Arc<dyn Any + Send + Sync>>>);

pub struct Segments {
    open: Objects,
    objects: OnceCell<Arc<dyn ObjectStore>>,
    cache: LazyLock<Cache<(Name, Part), Slot>>,
    scans_backwards: AtomicBool,
}

impl Segments {
    pub fn new(open: Objects) -> Self {
        let cache = LazyLock::<_>::new(|| {
            let cache = Cache::builder().eviction_policy(EvictionPolicy::lru()).max_capacity(CACHE_BYTES);
            cache.weigher(|_, (weight, _): &Slot| weight.saturating_add(300)).build()
        });
        Self { open, objects: OnceCell::new(), cache, scans_backwards: AtomicBool::new(false) }
    }

    /// Each scan starts where the last ended. Otherwise one that outgrows the cache evicts every part before it is
    /// wanted again.
    pub fn in_scan_order<T>(&self, mut oldest_first: Vec<T>) -> Vec<T> {
        if self.scans_backwards.fetch_not(Ordering::Relaxed) {
            oldest_first.reverse();
        }
        oldest_first
    }

    /// A part, from the cache if it is there.
    pub async fn part<C: Column>(&self, segment: &Segment, part: Part) -> Result<Arc<C>, Unreadable> {
        let filled = self.cache.get(&(segment.name, part)).and_then(|(_, cell)| cell.get().cloned());
        match filled.and_then(|column| column.downcast().ok()) {
            Some(column) => Ok(column),
            None => Box::pin(async { self.fill(segment, part, self.extent(segment, part).await?).await }).await,
        }
    }

    /// A part that will not be wanted again.
    pub async fn part_once<C: Column>(&self, segment: &Segment, part: Part) -> Result<C, Unreadable> {
        self.download(segment, self.extent(segment, part).await?).await
    }

    pub async fn whole(&self, segment: &Segment) -> Result<Bytes, Unreadable> {
        Ok(self.objects().await?.get(&segment.name.path()).await?.bytes().await?)
    }

    pub async fn put(&self, packed: Packed) -> Result<Segment, Unreadable> {
        self.objects().await?.put(&packed.segment.name.path(), packed.object).await?;
        Ok(packed.segment)
    }

    pub async fn delete_where(&self, is_waste: impl Fn(&Name) -> bool) -> Result<(), Unreadable> {
        let objects = self.objects().await?;
        let listed: Vec<_> = objects.list(None).map_ok(|object| object.location).try_collect().await?;
        let waste =
            Vec::from_iter(listed.into_iter().filter(|path| Name::of(path).is_some_and(|name| is_waste(&name))));
        let deleted = objects.delete_stream(Box::pin(futures::stream::iter(waste.into_iter().map(Ok))));
        Ok(deleted.try_for_each(async |_| Ok(())).await?)
    }

    /// Frees the memory of segments that are gone.
    pub fn keep_cached(&self, is_live: impl Fn(&Name) -> bool) {
        self.cache.iter().filter(|(key, _)| !is_live(&key.0)).for_each(|(key, _)| self.cache.invalidate(&*key));
        self.cache.run_pending_tasks();
    }

    /// Where a part lies in its object.
    async fn extent(&self, segment: &Segment, part: Part) -> Result<Extent, Unreadable> {
        let extent = extent_of(&*self.fill::<Contents>(segment, Part::Contents, segment.contents).await?, part)?;
        Ok(Extent { start: segment.contents.bytes + extent.start, ..extent })
    }

    async fn fill<C: Column>(&self, segment: &Segment, part: Part, extent: Extent) -> Result<Arc<C>, Unreadable> {
        let (_, cell) = self.cache.get_with((segment.name, part), || (extent.weight, Arc::default()));
        let download = || async {
            Ok::<Arc<dyn Any + Send + Sync>, Unreadable>(Arc::new(self.download::<C>(segment, extent).await?))
        };
        Ok(cell.get_or_try_init(download).await?.clone().downcast().expect("a part is always read as one type"))
    }

    async fn download<C: Column>(&self, segment: &Segment, extent: Extent) -> Result<C, Unreadable> {
        let (objects, path, end) = (self.objects().await?, segment.name.path(), extent.start + extent.bytes);
        let packed = match objects.get_range(&path, extent.start..end).await {
            Ok(packed) => packed,
            // A range beyond the end fails like an outage, but for good.
            Err(_) if objects.head(&path).await?.size < end => {
                return Err(Unreadable::Damaged("it is cut short".into()));
            }
            Err(error) => return Err(error.into()),
        };
        apart(move || unpack(&packed, extent)).await
    }

    async fn objects(&self) -> Result<&Arc<dyn ObjectStore>, Unreadable> {
        self.objects.get_or_try_init(|| async { (self.open)().map_err(Unreadable::Unavailable) }).await
    }
}

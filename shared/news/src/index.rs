//! The index's parts, and the port that the engine reaches it through.

use std::sync::Arc;
use std::sync::atomic::AtomicI64;

use async_trait::async_trait;
use object_store::ObjectStore;
use tokio::sync::{Mutex, Notify};
use watchbell_domain::news::article::Article;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::BoxError;
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::stories::{FeedView, IndexVersion, Ingested, Stories};
use watchbell_engine::{Context, Error, Result, Shelf};
use watchbell_outbound::Outbound;

use crate::GdeltSettings;
use crate::feeds::Feed;
use crate::ingest::{Batch, OpenStories};
use crate::manifest::{Manifest, SHELF};
use crate::segment::{Segments, Unreadable};
use crate::upkeep::Sweep;
use crate::version::Version;

/// Opens the store of segments. It is called on first use, so that a process that runs only monitors never pays for it.
pub type Objects = Box<dyn Fn() -> Result<Arc<dyn ObjectStore>, BoxError> + Send + Sync>;

pub struct NewsIndex {
    pub(crate) context: Arc<Context>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) outbound: Arc<Outbound>,
    pub(crate) gdelt: GdeltSettings,
    pub(crate) segments: Segments,
    pub(crate) manifests: Shelf<Manifest>,
    pub(crate) sweeps: Shelf<Sweep>,
    pub(crate) feeds: Shelf<Feed>,
    /// When a query was last made.
    pub(crate) queries: Shelf<Timestamp>,
    /// When this process last said so, in milliseconds.
    pub(crate) query_noted_at: AtomicI64,
    pub(crate) open_stories: Mutex<Option<OpenStories>>,
    pub(crate) woken: Notify,
}

impl NewsIndex {
    pub fn new(context: Arc<Context>, outbound: Arc<Outbound>, objects: Objects, gdelt: GdeltSettings) -> Self {
        Self {
            clock: context.clock(),
            outbound,
            gdelt,
            segments: Segments::new(objects),
            manifests: Shelf::new(context.clone(), SHELF),
            sweeps: Shelf::new(context.clone(), SHELF),
            queries: Shelf::new(context.clone(), SHELF),
            feeds: Shelf::new(context.clone(), "feeds"),
            query_noted_at: AtomicI64::new(0),
            open_stories: Mutex::default(),
            woken: Notify::new(),
            context,
        }
    }
}

#[async_trait]
impl Stories for NewsIndex {
    async fn open<'a>(&'a self) -> Result<Box<dyn IndexVersion + 'a>> {
        Ok(Box::new(Version { index: self, manifest: self.manifest().await? }))
    }

    async fn note_query(&self) -> Result<()> {
        self.keep_polling_for_queries().await
    }

    fn wake(&self) {
        self.woken.notify_one();
    }

    async fn ingest(&self, articles: Vec<Article>) -> Result<Vec<Ingested>> {
        let ingested = self.publish(Batch::new(articles), |_| {}).await?;
        self.merge_if_crowded().await;
        Ok(ingested)
    }

    async fn add_feed(&self, url: &str) -> Result<FeedView> {
        self.save_feed(url).await
    }

    async fn remove_feed(&self, id: &str) -> Result<bool> {
        self.forget_feed(id).await
    }

    async fn feeds(&self) -> Result<Vec<FeedView>> {
        Ok(self.feeds.all().await?.into_iter().rev().map(|(_, feed)| feed.into()).collect())
    }
}

impl From<Unreadable> for Error {
    fn from(fault: Unreadable) -> Self {
        Self::Index(fault.into())
    }
}

/// Runs work that takes more than a moment where it holds up no run or delivery.
pub(crate) async fn apart<T: Send + 'static>(work: impl FnOnce() -> T + Send + 'static) -> T {
    match tokio::task::spawn_blocking(work).await.map_err(|error| error.try_into_panic()) {
        Ok(done) => done,
        Err(Ok(panic)) => std::panic::resume_unwind(panic),
        Err(Err(_)) => std::future::pending().await, // The process is stopping.
    }
}

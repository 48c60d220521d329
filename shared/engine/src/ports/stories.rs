//! The story index. Articles are known by numbers, which rise in the order that they were indexed.

use async_trait::async_trait;
use schemars::JsonSchema;
use serde::Serialize;
use watchbell_domain::id::FeedId;
use watchbell_domain::news::article::Article;
use watchbell_domain::news::query::StoryQuery;
use watchbell_domain::news::search::Window;
use watchbell_domain::news::story::StoryId;
use watchbell_domain::time::Timestamp;

use crate::Result;

#[async_trait]
pub trait Stories: Send + Sync {
    async fn open<'a>(&'a self) -> Result<Box<dyn IndexVersion + 'a>>;

    /// A query is a reason to poll GDELT.
    async fn note_query(&self) -> Result<()>;

    /// Says that there is a new reason to poll, to an indexer in this process.
    fn wake(&self);

    /// One result for each article. They are searchable when it returns.
    async fn ingest(&self, articles: Vec<Article>) -> Result<Vec<Ingested>>;

    async fn add_feed(&self, url: &str) -> Result<FeedView>;

    /// False if there is no such feed.
    async fn remove_feed(&self, id: &str) -> Result<bool>;

    /// Newest first.
    async fn feeds(&self) -> Result<Vec<FeedView>>;
}

/// The index at one moment. What cannot be read makes an answer partial, and is no error.
#[async_trait]
pub trait IndexVersion: Send + Sync {
    /// Whatever is indexed from now on is dated no earlier, unless coverage is stale. `None` before the first batch.
    fn indexed_through(&self) -> Option<Timestamp>;

    async fn find(&self, query: &StoryQuery, window: Window) -> Matches;

    async fn story(&self, id: StoryId) -> WholeStory;

    /// One result for each number, and whether any could not be read. One that has aged out is `None` too.
    async fn articles(&self, numbers: &[u64], with_summaries: bool) -> (Vec<Option<IndexedArticle>>, bool);
}

pub struct Matches {
    /// In no order.
    pub hits: Vec<Hit>,
    pub partial: bool,
    pub coverage: Coverage,
}

#[derive(Debug, Clone, Copy)]
pub struct Hit {
    pub story: StoryId,
    /// Of the whole story.
    pub count: u32,
    pub outlets: u32,
    /// The story's most recently published article, and when that was.
    pub newest: u64,
    pub published_at: Timestamp,
    /// The article that best meets the query.
    pub matched: u64,
    pub relevance: f32,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Coverage {
    Complete,
    /// Polling has yet to start, or to finish its backfill.
    Starting,
    Stale,
    FieldUnavailable(String),
}

pub struct WholeStory {
    pub hit: Option<Hit>,
    /// The last to be indexed comes first.
    pub articles: Vec<u64>,
    pub partial: bool,
}

#[derive(Debug, Clone)]
pub struct IndexedArticle {
    pub url: String,
    pub title: String,
    pub summary: String,
    pub outlet: String,
    pub language: String,
    pub published_at: Timestamp,
    pub indexed_at: Timestamp,
}

#[derive(Debug, Clone, Copy)]
pub struct Ingested {
    pub story: StoryId,
    pub is_new: bool,
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "NewsFeed")]
pub struct FeedView {
    pub id: FeedId,
    pub url: String,
    pub created_at: Timestamp,
    pub last_polled_at: Option<Timestamp>,
    /// The last poll that succeeded.
    pub last_read_at: Option<Timestamp>,
    /// Why the last poll failed, if it did.
    pub last_error: Option<String>,
    /// How many of its entries lacked a link or any text.
    pub skipped: u32,
}

//! Stories and their articles, as callers see them.

use schemars::JsonSchema;
use serde::Serialize;
use watchbell_domain::findings::{Notice, NoticeKind};
use watchbell_domain::news::moment::Moment;
use watchbell_domain::news::story::StoryId;

use crate::ports::stories::{Coverage, Hit, IndexedArticle};

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "Story")]
pub struct StoryView {
    pub story_id: StoryId,
    /// The title, URL and time are those of its most recently published article.
    pub title: String,
    pub url: String,
    /// Its articles, whether or not they meet the query.
    pub count: u32,
    /// The registrable domains of those articles.
    pub outlets: u32,
    pub published_at: Moment,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct MatchedStory {
    #[serde(flatten)]
    pub story: StoryView,
    /// The article that met the query.
    #[serde(rename = "match")]
    pub matched: ArticleView,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
#[schemars(rename = "Article")]
pub struct ArticleView {
    pub title: String,
    pub url: String,
    /// The outlet.
    pub source: String,
    pub language: String,
    pub published_at: Moment,
    pub indexed_at: Moment,
    /// Only in the answer for one story.
    #[serde(skip_serializing_if = "String::is_empty")]
    pub summary: String,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StoryList {
    pub stories: Vec<MatchedStory>,
    /// The stories that match, on all pages.
    pub total: usize,
    /// Some of the index could not be read.
    pub partial: bool,
    pub coverage: CoverageName,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub notices: Vec<Notice>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct StoryWithArticles {
    #[serde(flatten)]
    pub story: StoryView,
    /// The last to be indexed comes first.
    pub articles: Vec<ArticleView>,
    /// The articles that are still kept, on all pages.
    pub total: usize,
    pub partial: bool,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "Coverage")]
pub enum CoverageName {
    Complete,
    Stale,
    FieldUnavailable,
}

impl StoryView {
    pub(crate) fn new(hit: &Hit, IndexedArticle { title, url, .. }: IndexedArticle) -> Self {
        let (story_id, published_at) = (hit.story, Moment(hit.published_at));
        Self { story_id, title, url, count: hit.count, outlets: hit.outlets, published_at }
    }
}

impl From<IndexedArticle> for ArticleView {
    fn from(
        IndexedArticle { url, title, summary, outlet, language, published_at, indexed_at }: IndexedArticle,
    ) -> Self {
        let (published_at, indexed_at) = (Moment(published_at), Moment(indexed_at));
        Self { title, url, source: outlet, language, published_at, indexed_at, summary }
    }
}

impl From<&Coverage> for CoverageName {
    fn from(coverage: &Coverage) -> Self {
        match coverage {
            Coverage::Complete => Self::Complete,
            Coverage::Starting | Coverage::Stale => Self::Stale,
            Coverage::FieldUnavailable(_) => Self::FieldUnavailable,
        }
    }
}

pub(crate) fn field_unavailable(field: &str) -> Notice {
    let message =
        format!("nothing that feeds this window supplies {field}; drop that filter, or index articles that have it");
    Notice { kind: NoticeKind::FieldUnavailable, message }
}

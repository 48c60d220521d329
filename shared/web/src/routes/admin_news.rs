//! The operator's routes that feed the story index.

use std::collections::BTreeSet;

use axum::http::Method;
use axum::http::request::Parts;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use watchbell_domain::json;
use watchbell_domain::news::arguments::Arguments;
use watchbell_domain::news::article::Article;
use watchbell_domain::news::story::StoryId;
use watchbell_domain::problem::{Kind, Problem, shorten};
use watchbell_engine::Result;
use watchbell_engine::ports::stories::FeedView;

use crate::ask::{Ask, NoQuery, Operator};
use crate::body::{Body, JsonBody, bytes_within};
use crate::reply::{Created, Data, Deleted};
use crate::route::Route;

const BODY_MB_MAX: usize = 5;
const LINES_MAX: usize = 50_000;
/// The rest are only counted, so that the answer is no larger than the request.
const NAMED_MAX: usize = 100;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::POST, "/admin/articles", add_articles)
            .named("adminAddArticles", "Index articles, given as JSON Lines")
            .described("It answers once they are searchable. A bad line is reported and skipped. A URL counts once."),
        Route::new(Method::POST, "/admin/feeds", add_feed).named("adminAddFeed", "Poll a news feed into the index"),
        Route::new(Method::GET, "/admin/feeds", feeds).named("adminListFeeds", "The news feeds, newest first"),
        Route::new(Method::DELETE, "/admin/feeds/{id}", remove_feed)
            .named("adminDeleteFeed", "Stop polling a news feed")
            .refusing(&[Kind::NotFound]),
    ]
}

#[derive(Default)]
struct ArticleLines {
    articles: Vec<Article>,
    faults: LineFaults,
}

#[derive(Default, Serialize, JsonSchema)]
struct LineFaults {
    /// The bad lines.
    skipped: usize,
    /// The first 100 of them.
    errors: Vec<LineError>,
    /// Fields that the index has no use for.
    ignored_fields: BTreeSet<String>,
}

#[derive(Serialize, JsonSchema)]
struct LineError {
    line: usize,
    message: String,
}

impl Body for ArticleLines {
    const ERRORS: &'static [Kind] = &[Kind::InvalidParams, Kind::PayloadTooLarge];
    const MEDIA_TYPE: &'static str = "text/plain";

    async fn read(parts: &Parts, body: axum::body::Body) -> Result<Self, Problem> {
        let bytes = bytes_within(parts, body, BODY_MB_MAX, Kind::InvalidParams).await?;
        let read = tokio::task::spawn_blocking(move || Self::parse(&bytes)).await;
        read.unwrap_or_else(|_| Err(Kind::InternalError.because("the articles could not be read")))
    }

    fn schema(_: &mut SchemaGenerator) -> Option<Schema> {
        Some(json_schema!({
            "type": "string",
            "description": "One JSON object to a line: url, title, and optionally published_at, summary, coordinates, \
                            amounts, signals, and any field that a story query filters on.",
            "examples": [r#"{"url": "https://example.com/port", "title": "Port strike ends", "city": "Rotterdam"}"#],
        }))
    }
}

impl ArticleLines {
    fn parse(bytes: &[u8]) -> Result<Self, Problem> {
        let (text, _, is_malformed) = encoding_rs::UTF_8.decode(bytes);
        let lines = || (1..).zip(text.lines()).filter(|(_, line)| !line.trim().is_empty());
        match lines().count() {
            0 => return Err(Kind::InvalidParams.because("the body must hold one JSON object to a line")),
            1..=LINES_MAX => {}
            _ => return Err(Kind::PayloadTooLarge.because(format!("the body has over {LINES_MAX} lines"))),
        }
        let mut read = Self::default();
        for (line, text) in lines() {
            let article = match is_malformed && text.contains(char::REPLACEMENT_CHARACTER) {
                true => Err("the line is not UTF-8".to_owned()),
                false => read.article(text),
            };
            match article {
                Ok(article) => read.articles.push(article),
                Err(message) => {
                    read.faults.errors.extend((read.faults.skipped < NAMED_MAX).then_some(LineError { line, message }));
                    read.faults.skipped += 1;
                }
            }
        }
        Ok(read)
    }

    fn article(&mut self, line: &str) -> Result<Article, String> {
        // Files that were joined end to end have a byte-order mark at each joint.
        let fields = match json::parse(line.trim_start_matches('\u{feff}')) {
            Ok(Value::Object(fields)) => Arguments(fields),
            Ok(_) => return Err("the line must be one JSON object".into()),
            Err(fault) => return Err(format!("the line must be one JSON object: {fault}")),
        };
        let article = Article::from_json(&fields).map_err(|problem| problem.message)?;
        let ignored = &mut self.faults.ignored_fields;
        let unknown = fields.0.keys().filter(|name| !Article::is_field(name)).take(NAMED_MAX - ignored.len());
        ignored.extend(Vec::from_iter(unknown.map(|name| shorten(name, 60))));
        Ok(article)
    }
}

#[derive(Serialize, JsonSchema)]
struct AddedArticles {
    /// One for each good line, in order.
    articles: Vec<PlacedArticle>,
    added: usize,
    /// Those that the index had already.
    repeated: usize,
    #[serde(flatten)]
    faults: LineFaults,
}

#[derive(Serialize, JsonSchema)]
struct PlacedArticle {
    url: String,
    story_id: StoryId,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct NewFeed {
    /// Of an RSS, Atom or JSON feed.
    url: String,
}

impl JsonBody for NewFeed {}

#[derive(Serialize, JsonSchema)]
struct FeedList {
    feeds: Vec<FeedView>,
}

async fn add_articles(ask: Ask<Operator, NoQuery, ArticleLines>) -> Result<Data<AddedArticles>> {
    let ArticleLines { articles, faults } = ask.body;
    let urls = Vec::from_iter(articles.iter().map(|article| article.link.url.clone()));
    let ingested = ask.api.index().ingest(articles).await?;
    let added = ingested.iter().filter(|article| article.is_new).count();
    let articles = urls.into_iter().zip(&ingested).map(|(url, article)| PlacedArticle { url, story_id: article.story });
    Ok(Data(AddedArticles { articles: articles.collect(), added, repeated: ingested.len() - added, faults }))
}

async fn add_feed(ask: Ask<Operator, NoQuery, NewFeed>) -> Result<Created<FeedView>> {
    ask.api.index().add_feed(&ask.body.url).await.map(Created)
}

async fn feeds(ask: Ask<Operator>) -> Result<Data<FeedList>> {
    Ok(Data(FeedList { feeds: ask.api.index().feeds().await? }))
}

async fn remove_feed(ask: Ask<Operator>) -> Result<Data<Deleted>> {
    match ask.api.index().remove_feed(ask.id()).await? {
        true => Ok(Data(Deleted::new(ask.id()))),
        false => Err(Kind::NotFound.because("no feed has this id").into()),
    }
}

//! The operator's RSS, Atom and JSON feeds.

use std::time::Duration;

use foldhash::HashSet;
use futures::{StreamExt, stream};
use http::StatusCode;
use serde::{Deserialize, Serialize};
use watchbell_domain::address::{self, Purpose};
use watchbell_domain::id::FeedId;
use watchbell_domain::news::article::{Article, SUMMARY_CHARS_MAX, TITLE_CHARS_MAX};
use watchbell_domain::news::facet::Facet;
use watchbell_domain::news::link::Link;
use watchbell_domain::news::moment::Moment;
use watchbell_domain::problem::{Kind, shorten};
use watchbell_domain::time::Timestamp;
use watchbell_engine::Result;
use watchbell_engine::ports::catalogue::Validator;
use watchbell_engine::ports::stories::FeedView;
use watchbell_outbound::{Failure, Reach, Request};
use watchbell_sources::feed::{self, Entry};
use watchbell_sources::response::{ask_if_changed, successful, validator};

use crate::NewsIndex;
use crate::cluster::OPEN_FOR;
use crate::index::apart;
use crate::ingest::Batch;

const FEEDS_MAX: usize = 500;
const POLL_EVERY: Duration = Duration::from_mins(5);
const POLLS_AT_ONCE: usize = 32;
/// Of a longer feed, the newest are taken.
const ENTRIES_MAX: usize = 2_000;

#[derive(Clone, Serialize, Deserialize)]
pub struct Feed {
    id: FeedId,
    url: String,
    created_at: Timestamp,
    polled_at: Option<Timestamp>,
    read_at: Option<Timestamp>,
    error: Option<String>,
    skipped: u32,
    validator: Option<Validator>,
    /// The links that it has shown, the latest first. An entry can stay in a feed for longer than in the index.
    seen: Vec<u64>,
}

impl From<Feed> for FeedView {
    fn from(Feed { id, url, created_at, polled_at, read_at, error, skipped, .. }: Feed) -> Self {
        Self { id, url, created_at, last_polled_at: polled_at, last_read_at: read_at, last_error: error, skipped }
    }
}

impl NewsIndex {
    /// A URL that is there already is not added again.
    pub(crate) async fn save_feed(&self, url: &str) -> Result<FeedView> {
        let refuse = |refusal| Kind::InvalidParams.because(format!("url {refusal}"));
        let url = address::parse(url).map_err(refuse)?;
        self.outbound.vet(&url, Purpose::Source, true).await.map_err(refuse)?;
        let feeds = self.feeds.all().await?;
        if let Some((_, known)) = feeds.iter().find(|(_, feed)| feed.url == url.as_str()) {
            return Ok(known.clone().into());
        }
        if feeds.len() >= FEEDS_MAX {
            return Err(Kind::InvalidParams.because(format!("the index takes at most {FEEDS_MAX} feeds")).into());
        }
        let (id, url, created_at) = (self.context.new_id(), url.into(), self.clock.now());
        let (polled_at, read_at, error, skipped, validator, seen) = Default::default();
        let feed = Feed { id, url, created_at, polled_at, read_at, error, skipped, validator, seen };
        self.feeds.put(feed.id.as_str(), &feed, None).await?;
        self.woken.notify_one();
        Ok(feed.into())
    }

    pub(crate) async fn forget_feed(&self, id: &str) -> Result<bool> {
        let Some(id) = FeedId::parse(id) else { return Ok(false) };
        if self.feeds.get(id.as_str()).await.is_ok_and(|feed| feed.is_none()) {
            return Ok(false);
        }
        self.feeds.remove(id.as_str()).await.map(|()| true)
    }

    /// Feeds that answer together make one batch. What a feed has shown is saved after that is published, so a crash
    /// in between only sends articles twice.
    pub(crate) async fn poll_feeds(&self, until: Timestamp) -> Result<()> {
        let mut due = Vec::from_iter(self.feeds.all().await?.into_iter().map(|(_, feed)| feed));
        due.retain(|feed| feed.polled_at <= Some(self.clock.now() - POLL_EVERY));
        due.sort_by_key(|feed| feed.polled_at);
        let polls = stream::iter(due.into_iter().take_while(|_| self.clock.now() <= until)).map(|feed| self.poll(feed));
        let mut groups = polls.buffer_unordered(POLLS_AT_ONCE).chunks(POLLS_AT_ONCE).boxed();
        while let Some(group) = groups.next().await {
            let (feeds, articles): (Vec<_>, Vec<_>) = group.into_iter().unzip();
            self.publish(Batch::new(articles.into_iter().flatten().collect()), |_| {}).await?;
            for feed in feeds {
                self.feeds.update(feed.id.as_str(), |stored| stored.map(|_| feed.clone())).await?;
            }
        }
        Ok(())
    }

    async fn poll(&self, mut feed: Feed) -> (Feed, Vec<Article>) {
        let now = self.clock.now();
        let entries = match self.read_feed(&mut feed).await {
            Ok(entries) => entries,
            Err(Failure::PutOff(_)) => return (feed, vec![]),
            Err(Failure::Failed(cause)) => {
                tracing::warn!(feed = %feed.id, cause, "a feed was not read");
                return (Feed { polled_at: Some(now), error: Some(cause), ..feed }, vec![]);
            }
        };
        (feed.polled_at, feed.read_at, feed.error) = (Some(now), Some(now), None);
        let Some(entries) = entries else { return (feed, vec![]) };
        let listed = entries.len();
        let mut articles = Vec::from_iter(entries.into_iter().filter_map(article));
        feed.skipped = (listed - articles.len()) as u32;
        articles.sort_by_key(|article| std::cmp::Reverse(article.published_at));
        articles.truncate(ENTRIES_MAX);

        let (shown, mut kept) = (HashSet::from_iter(feed.seen.iter().copied()), HashSet::default());
        let links = articles.iter().map(|article| article.link.identity).chain(feed.seen);
        // Twice what it shows, for an entry that drops out and comes back.
        feed.seen = links.filter(|link| kept.insert(*link)).take((2 * articles.len()).max(100)).collect();
        // A new feed's archive is not news. Later, an entry with an old date has at least just appeared.
        let is_archive =
            |article: &Article| shown.is_empty() && article.published_at.is_some_and(|at| at < now - OPEN_FOR);
        articles.retain(|article| !shown.contains(&article.link.identity) && !is_archive(article));
        articles.reverse();
        (feed, articles)
    }

    /// `None` if it has not changed.
    async fn read_feed(&self, feed: &mut Feed) -> Result<Option<Vec<Entry>>, Failure> {
        let mut request = Request::get(address::parse(&feed.url)?, Reach::Operator);
        let (is_conditional, asked) = (ask_if_changed(&mut request, feed.validator.as_ref()), request.url.clone());
        let response = self.outbound.fetch(request).await?;
        if response.status == StatusCode::NOT_MODIFIED && is_conditional {
            return Ok(None);
        }
        // A redirect may lead elsewhere next time, where this validator would mean something else.
        let version = validator(&response).filter(|_| response.url == asked);
        let entries =
            apart(|| feed::read(&successful(response)?)).await.map_err(|problem| Failure::Failed(problem.message))?;
        feed.validator = version;
        Ok(Some(entries))
    }
}

/// `None` for an entry without a link or any text. Posts on social sites have no title, so their text stands in.
fn article(entry: Entry) -> Option<Article> {
    let (link, published_at) = (Link::parse(entry.url.as_deref()?)?, entry.published_at());
    let title = entry.title.or_else(|| Some(shorten(entry.text.as_deref()?, 200)))?;
    let mut article = Article::new(link, shorten(&title, TITLE_CHARS_MAX));
    article.summary = shorten(&entry.text.unwrap_or_default(), SUMMARY_CHARS_MAX);
    article.published_at = published_at.as_deref().and_then(Moment::parse);
    article.add_if_valid(Facet::SourceType, "feed");
    entry.language.iter().for_each(|language| article.add_if_valid(Facet::Language, language));
    entry
        .categories
        .iter()
        .flat_map(|list| list.split(','))
        .for_each(|topic| article.add_if_valid(Facet::Topic, topic));
    // RSS writes an author as an address, with the name in brackets after it.
    let authors = entry.author.iter().flat_map(|author| author.split([',', '(', ')']));
    authors.filter(|author| !author.contains('@')).for_each(|author| article.add_if_valid(Facet::Author, author));
    Some(article.finished())
}

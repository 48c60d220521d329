//! The one way into the index: drop what it has, cluster the rest, store a segment, and publish it.

use std::collections::hash_map::Entry;
use std::sync::Arc;
use std::time::Duration;

use foldhash::{HashMap, HashSet};
use futures::{StreamExt, stream};
use watchbell_domain::news::article::Article;

use watchbell_domain::news::story::StoryId;
use watchbell_domain::time::{HOUR, Timestamp};
use watchbell_engine::ports::stories::Ingested;
use watchbell_engine::{Error, Result};

use crate::NewsIndex;
use crate::cluster::{Assignment, Clusters, Headline, OPEN_FOR, Story};
use crate::index::apart;
use crate::manifest::Manifest;
use crate::search::DOWNLOADS_AT_ONCE;
use crate::segment::{self, Packed, Part, Placed, Segment, Unreadable};
use crate::upkeep::PUBLISH_WITHIN;

const TRIES_MAX: u32 = 20;

pub struct Batch {
    pub articles: Arc<Vec<Article>>,
    /// For a backfill: how long ago these would have been indexed, had GDELT been polled then.
    pub dated_back: Duration,
    /// The fields that their source has, whether or not any of these does.
    pub supplied: u64,
}

impl Batch {
    pub fn new(articles: Vec<Article>) -> Self {
        Self { articles: articles.into(), dated_back: Duration::ZERO, supplied: 0 }
    }
}

/// The stories that articles can still join, as the segments up to `next_article` left them.
#[derive(Default)]
pub struct OpenStories {
    clusters: Clusters,
    next_article: u64,
    used_at: Timestamp,
}

impl NewsIndex {
    /// `also` makes its change to the manifest in the write that publishes the batch.
    pub(crate) async fn publish(&self, batch: Batch, also: impl Fn(&mut Manifest) + Sync) -> Result<Vec<Ingested>> {
        let mut held = self.open_stories.lock().await;
        for _ in 0..TRIES_MAX {
            let manifest = self.manifest().await?;
            let mut story_of = self.known_links(&manifest, &batch.articles).await?;
            let mut seen = HashSet::default();
            let is_new = |article: &Article| {
                !story_of.contains_key(&article.link.identity) && seen.insert(article.link.identity)
            };
            let are_new: Vec<bool> = batch.articles.iter().map(is_new).collect();
            if are_new.contains(&true) {
                let Some(story_ids) = self.try_to_add(&mut held, &manifest, &batch, &are_new, &also).await? else {
                    continue;
                };
                let links = new_ones(&batch.articles, &are_new).map(|article| article.link.identity);
                story_of.extend(links.zip(story_ids.into_iter().map(StoryId)));
            } else {
                self.change_manifest(|manifest| changes(manifest, &also)).await?;
            }
            let ingested =
                |(article, is_new): (&Article, bool)| Ingested { story: story_of[&article.link.identity], is_new };
            return Ok(batch.articles.iter().zip(are_new).map(ingested).collect());
        }
        Err(Error::Contended)
    }

    /// Gives back the memory of the open stories once nothing has come for a while.
    pub(crate) fn rest_if_idle(&self) {
        if let Ok(mut held) = self.open_stories.try_lock() {
            held.take_if(|open| self.clock.now().since(open.used_at) > HOUR);
        }
    }

    /// The new articles' stories, or `None` if another writer came first. The open stories are out of `held` for as
    /// long as they are ahead of the manifest, so a call that is cut off cannot leave them so.
    async fn try_to_add(
        &self,
        held: &mut Option<OpenStories>,
        manifest: &Manifest,
        batch: &Batch,
        are_new: &[bool],
        also: &(impl Fn(&mut Manifest) + Sync),
    ) -> Result<Option<Vec<u64>>> {
        let mut open = self.catch_up(held.take().unwrap_or_default(), manifest).await?;
        let now = self.clock.now();
        let through = manifest.indexed_through.unwrap_or(now).max(now);
        // Numbers start from the time, so that an index that is made anew repeats no story's id.
        let first = if manifest.next_article == 0 { (now.seconds() as u64) << 16 } else { manifest.next_article };
        let (articles, are_new) = (batch.articles.clone(), are_new.to_vec());
        let (indexed_at, supplied) = (through - batch.dated_back, batch.supplied);
        let (mut open, assignment, packed) = apart(move || {
            let new = Vec::from_iter(new_ones(&articles, &are_new));
            let (assignment, packed) = place(&mut open.clusters, &new, first, indexed_at, supplied, now);
            (open, assignment, packed)
        })
        .await;

        let published = async {
            let segment = self.segments.put(packed).await?;
            let add = |current: &mut Manifest| {
                let still_fits =
                    current.next_article == manifest.next_article && current.indexed_through <= Some(through);
                current.segments.push(segment);
                (current.next_article, current.indexed_through) = (segment.end(), Some(through));
                also(current);
                still_fits && self.clock.now().since(now) < PUBLISH_WITHIN
            };
            self.change_manifest(add).await
        }
        .await;
        let story_ids = assignment.story_ids.clone();
        match published {
            Ok(true) => open.next_article = first + story_ids.len() as u64,
            _ => open.clusters.undo(assignment),
        }
        *held = Some(open);
        Ok(published?.then_some(story_ids))
    }

    /// Each segment holds the stories that it touched, so the latest segments are the checkpoint.
    async fn catch_up(&self, mut open: OpenStories, manifest: &Manifest) -> Result<OpenStories> {
        open.used_at = self.clock.now();
        let cutoff = open.used_at - OPEN_FOR;
        let unseen = manifest.segments_since(cutoff).iter().filter(|segment| segment.end() > open.next_article);
        let loads =
            Vec::from_iter(unseen.map(|segment| self.segments.part_once::<Vec<Story>>(segment, Part::Clusters)));
        let mut loads = stream::iter(loads).buffered(DOWNLOADS_AT_ONCE);
        while let Some(loaded) = loads.next().await {
            let stories = unless_damaged(loaded)?.into_iter().filter(move |story| story.touched_at >= cutoff);
            open = apart(move || {
                stories.for_each(|story| open.clusters.restore(story));
                open
            })
            .await;
        }
        open.clusters.close_before(cutoff);
        open.next_article = manifest.next_article;
        Ok(open)
    }

    async fn known_links(&self, manifest: &Manifest, articles: &[Article]) -> Result<HashMap<u64, StoryId>> {
        let load = |segment| self.segments.part::<Vec<(u64, StoryId)>>(segment, Part::Links);
        let segments: &[Segment] = if articles.is_empty() { &[] } else { &manifest.segments };
        let mut loads = stream::iter(Vec::from_iter(segments.iter().map(load))).buffered(DOWNLOADS_AT_ONCE);
        let mut known = HashMap::default();
        while let Some(loaded) = loads.next().await {
            let links = unless_damaged(loaded)?;
            for article in articles {
                if let Ok(at) = links.binary_search_by_key(&article.link.identity, |(identity, _)| *identity)
                    && let Entry::Vacant(unknown) = known.entry(article.link.identity)
                {
                    unknown.insert(links[at].1);
                }
            }
        }
        Ok(known)
    }
}

fn new_ones<'a>(articles: &'a [Article], are_new: &'a [bool]) -> impl Iterator<Item = &'a Article> {
    articles.iter().zip(are_new).filter(|(_, is_new)| **is_new).map(|(article, _)| article)
}

fn place(
    clusters: &mut Clusters,
    articles: &[&Article],
    first: u64,
    indexed_at: Timestamp,
    supplied: u64,
    now: Timestamp,
) -> (Assignment, Packed) {
    // A date in the future would keep its story at the top until then.
    let dates = articles.iter().map(|article| article.published_at.unwrap_or(indexed_at).min(indexed_at));
    let published_at = Vec::from_iter(dates);
    let headlines = (first..)
        .zip(articles)
        .zip(&published_at)
        .map(|((number, article), at)| Headline::of(article, number, *at, indexed_at));
    let assignment = clusters.assign(&Vec::from_iter(headlines));
    let (story_ids, stories) = (&assignment.story_ids, &assignment.stories);
    let placed = Placed { first, indexed_at, articles, published_at: &published_at, story_ids, stories, supplied };
    let packed = segment::build(&placed, now);
    (assignment, packed)
}

/// Whether `change` did anything, and so whether there is anything to write.
pub fn changes(manifest: &mut Manifest, change: impl Fn(&mut Manifest)) -> bool {
    let before = manifest.clone();
    change(manifest);
    *manifest != before
}

/// What a damaged segment held is lost either way, and waiting for it would lose all that comes after.
fn unless_damaged<T: Default>(loaded: Result<T, Unreadable>) -> Result<T, Unreadable> {
    loaded.or_else(|fault| match fault {
        Unreadable::Damaged(_) => {
            tracing::error!(error = %fault, "articles were indexed without it");
            Ok(T::default())
        }
        Unreadable::Unavailable(_) => Err(fault),
    })
}

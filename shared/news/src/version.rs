//! The index as one manifest names it. Merges and later batches do not change what it answers.

use async_trait::async_trait;
use futures::{StreamExt, stream};
use watchbell_domain::news::query::StoryQuery;
use watchbell_domain::news::search::Window;
use watchbell_domain::news::story::StoryId;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::stories::{Coverage, IndexVersion, IndexedArticle, Matches, WholeStory};

use crate::gdelt::gkg;
use crate::manifest::Manifest;
use crate::search::{DOWNLOADS_AT_ONCE, Searched, fields_of, readable, search};
use crate::segment::{BLOCK_ROWS, Card, Part, Rows, Segment, Totals, Unreadable};
use crate::{NewsIndex, Polling};

pub struct Version<'a> {
    pub index: &'a NewsIndex,
    pub manifest: Manifest,
}

#[async_trait]
impl IndexVersion for Version<'_> {
    fn indexed_through(&self) -> Option<Timestamp> {
        self.manifest.indexed_through
    }

    async fn find(&self, query: &StoryQuery, window: Window) -> Matches {
        let relevant = self.manifest.segments_since(window.from);
        let Searched { hits, partial, supplied } = search(&self.index.segments, relevant, query, window).await;
        let is_polled = self.index.gdelt.polling != Polling::Off;
        let supplied = if is_polled { Some(supplied.unwrap_or(0) | gkg::supplied()) } else { supplied };
        let is_lacking =
            |parts: &Vec<Part>| supplied.is_some_and(|bits| parts.iter().all(|part| part.bit() & bits == 0));
        let coverage = match fields_of(query).find(is_lacking) {
            Some(parts) => Coverage::FieldUnavailable(parts[0].name()),
            None if is_polled => self.manifest.gdelt.coverage(&self.index.gdelt, self.index.clock.now()),
            None => Coverage::Complete,
        };
        Matches { hits, partial, coverage }
    }

    async fn story(&self, id: StoryId) -> WholeStory {
        let reads = self.manifest.segments_from(id.0).iter().map(|segment| self.story_in(segment, id));
        let mut reads = stream::iter(Vec::from_iter(reads)).buffered(DOWNLOADS_AT_ONCE);
        let mut story = WholeStory { hit: None, articles: vec![], partial: false };
        while let Some(read) = reads.next().await {
            if let Some((totals, articles)) = readable(read, &mut story.partial).flatten() {
                story.hit = articles.last().map(|last| totals.hit(*last, 0.0));
                story.articles.extend(articles);
            }
        }
        story.articles.reverse();
        story
    }

    async fn articles(&self, numbers: &[u64], with_summaries: bool) -> (Vec<Option<IndexedArticle>>, bool) {
        let reads = Vec::from_iter(numbers.iter().map(|number| self.article(*number, with_summaries)));
        let reads: Vec<_> = stream::iter(reads).buffered(4 * DOWNLOADS_AT_ONCE).collect().await;
        let mut partial = false;
        (reads.into_iter().map(|read| readable(read, &mut partial).flatten()).collect(), partial)
    }
}

impl Version<'_> {
    async fn story_in(&self, segment: &Segment, id: StoryId) -> Result<Option<(Totals, Vec<u64>)>, Unreadable> {
        let totals = self.index.segments.part::<Vec<Totals>>(segment, Part::Totals).await?;
        let Ok(at) = totals.binary_search_by_key(&id, |totals| totals.story) else { return Ok(None) };
        let rows = self.index.segments.part::<Rows>(segment, Part::Rows).await?;
        let own = (segment.first..).zip(&rows.stories).filter(|(_, story)| **story == id);
        Ok(Some((totals[at], own.map(|(number, _)| number).collect())))
    }

    /// `None` for one that has aged out.
    async fn article(&self, number: u64, with_summary: bool) -> Result<Option<IndexedArticle>, Unreadable> {
        let holder = self.manifest.segments_from(number).first().filter(|segment| segment.first <= number);
        let Some(segment) = holder else { return Ok(None) };
        let (segments, row) = (&self.index.segments, (number - segment.first) as usize);
        let (block, at) = (row / BLOCK_ROWS, row % BLOCK_ROWS);
        let Card { url, title, outlet, language, published_at, indexed_at } =
            segments.part::<Vec<Card>>(segment, Part::Cards(block)).await?[at].clone();
        let summary = match with_summary {
            true => segments.part::<Vec<String>>(segment, Part::Summaries(block)).await?[at].clone(),
            false => String::new(),
        };
        Ok(Some(IndexedArticle { url, title, outlet, language, published_at, indexed_at, summary }))
    }
}

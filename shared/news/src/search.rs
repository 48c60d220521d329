//! Finds the stories that meet a query, one segment at a time.

use foldhash::HashMap;
use futures::{StreamExt, stream};
use watchbell_domain::news::expression::TERMS_MAX;
use watchbell_domain::news::query::StoryQuery;
use watchbell_domain::news::search::Window;
use watchbell_domain::news::story::StoryId;
use watchbell_engine::ports::stories::Hit;

use crate::candidates::{Candidates, Found};
use crate::segment::{Part, Segment, Segments, Totals, Unreadable};

pub const DOWNLOADS_AT_ONCE: usize = 8;

pub struct Searched {
    pub hits: Vec<Hit>,
    pub partial: bool,
    /// The fields that the window's articles have, or `None` if it has none.
    pub supplied: Option<u64>,
}

/// `relevant` is every segment that can hold a later state of the window's stories.
pub async fn search(segments: &Segments, relevant: &[Segment], query: &StoryQuery, window: Window) -> Searched {
    let mut partial = false;
    let in_window = || relevant.iter().filter(|segment| window.overlaps(segment.oldest, segment.newest));
    let mut floors = vec![];
    for filter in &query.signals {
        let mut values = vec![];
        for segment in in_window().filter(|_| filter.percentile_min.is_some()) {
            let read =
                async { Candidates::within(segments, segment, window).await?.signal_values(filter.signal).await };
            values.extend(readable(read.await, &mut partial).unwrap_or_default());
        }
        floors.push(percentile(values, filter.percentile_min.unwrap_or(0.0)).max(*filter.range.start() as f32));
    }

    let floors = &floors;
    let narrow =
        |segment| async move { Candidates::within(segments, segment, window).await?.meeting(query, floors).await };
    let scan = segments.in_scan_order(in_window().map(narrow).collect());
    let mut narrowed = stream::iter(scan).buffered(DOWNLOADS_AT_ONCE);
    let (mut best, mut supplied) = (HashMap::<StoryId, (u64, Found)>::default(), None);
    let (mut articles, mut holders) = (0, [0_u32; TERMS_MAX]);
    while let Some(candidates) = narrowed.next().await {
        let Some(candidates) = readable(candidates, &mut partial) else { continue };
        let Candidates { segment, rows, left, .. } = &candidates;
        for batch in rows.batches.iter().filter(|batch| window.overlaps(batch.indexed_at, batch.indexed_at)) {
            *supplied.get_or_insert(0) |= batch.supplied;
        }
        articles += candidates.searched;
        holders.iter_mut().zip(candidates.holders).for_each(|(all, more)| *all += more);
        best.reserve(left.len());
        for &(row, found) in left {
            let matched = (segment.first + u64::from(row), found);
            let kept = best.entry(rows.stories[row as usize]).or_insert(matched);
            if (found.strength(), matched.0) > (kept.1.strength(), kept.0) {
                *kept = matched;
            }
        }
        tokio::task::coop::consume_budget().await;
    }

    let rarity = holders.map(|holders| (1.0 + articles as f32 / holders.max(1) as f32).ln());
    let relevance = |found: Found| bits(found.anywhere).chain(bits(found.in_title)).map(|term| rarity[term]).sum();
    let mut hits = Vec::with_capacity(best.len());
    let loads = relevant.iter().rev().map(|segment| segments.part::<Vec<Totals>>(segment, Part::Totals));
    let mut loads = stream::iter(Vec::from_iter(loads)).buffered(DOWNLOADS_AT_ONCE);
    while !best.is_empty()
        && let Some(totals) = loads.next().await
    {
        for totals in readable(totals, &mut partial).iter().flat_map(|totals| totals.iter()) {
            hits.extend(best.remove(&totals.story).map(|(matched, found)| totals.hit(matched, relevance(found))));
        }
    }
    Searched { hits, partial, supplied }
}

/// Each field that the query filters on. Where it takes several, any one will do.
pub fn fields_of(query: &StoryQuery) -> impl Iterator<Item = Vec<Part>> {
    let facets = query.filters.iter().map(|values| values.iter().map(|(facet, _)| Part::Facet(*facet)).collect());
    let signals = query.signals.iter().map(|filter| Part::Signal(filter.signal));
    let others = query.areas.iter().map(|_| Part::Points).chain(query.amount.iter().map(|_| Part::Amounts));
    facets.chain(signals.chain(others).map(|part| vec![part]))
}

pub fn readable<T>(read: Result<T, Unreadable>, partial: &mut bool) -> Option<T> {
    read.inspect_err(|error| {
        tracing::error!(%error, "an answer is partial");
        *partial = true;
    })
    .ok()
}

impl Totals {
    pub fn hit(&self, matched: u64, relevance: f32) -> Hit {
        let Self { story, count, outlets, newest, published_at } = *self;
        Hit { story, count, outlets, newest, published_at, matched, relevance }
    }
}

/// The value that `percent` of the values lie below.
fn percentile(mut values: Vec<f32>, percent: f64) -> f32 {
    let Some(last) = values.len().checked_sub(1) else { return f32::NEG_INFINITY };
    let rank = (values.len() as f64 * percent / 100.0) as usize;
    *values.select_nth_unstable_by(rank.min(last), f32::total_cmp).1
}

fn bits(set: u64) -> impl Iterator<Item = usize> {
    let rests = std::iter::successors(Some(set), |rest| Some(rest & rest.wrapping_sub(1)));
    rests.take_while(|rest| *rest != 0).map(|rest| rest.trailing_zeros() as usize)
}

//! Finds the stories that meet a query, one segment at a time.

use std::sync::Arc;

use foldhash::{HashMap, HashSet};
use futures::{StreamExt, stream};
use watchbell_domain::news::area::Point;
use watchbell_domain::news::expression::{Expression, TERMS_MAX};
use watchbell_domain::news::query::{AmountFilter, StoryQuery};
use watchbell_domain::news::search::Window;
use watchbell_domain::news::story::StoryId;
use watchbell_engine::ports::stories::Hit;

use crate::segment::{Entries, Part, Rows, Segment, Segments, Terms, Totals, Unreadable};

pub const DOWNLOADS_AT_ONCE: usize = 8;

pub struct Searched {
    pub hits: Vec<Hit>,
    pub partial: bool,
    /// The fields that the window's articles have, or `None` if it has none.
    pub supplied: Option<u64>,
}

/// Which terms of `q` an article holds, a bit for each.
#[derive(Clone, Copy, Default)]
struct Found {
    anywhere: u64,
    in_title: u64,
}

/// A segment's articles, as a query narrows them down.
struct Candidates<'a> {
    segments: &'a Segments,
    segment: &'a Segment,
    rows: Arc<Rows>,
    alive: Vec<bool>,
    /// Empty without `q`.
    found: Vec<Found>,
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
    let mut narrowed = stream::iter(Vec::from_iter(in_window().map(narrow))).buffered(DOWNLOADS_AT_ONCE);
    let (mut best, mut supplied) = (HashMap::<StoryId, (u64, Found)>::default(), None);
    let (mut articles, mut holders) = (0, [0_u32; TERMS_MAX]);
    while let Some(candidates) = narrowed.next().await {
        let Some(Candidates { segment, rows, alive, found, .. }) = readable(candidates, &mut partial) else { continue };
        for batch in rows.batches.iter().filter(|batch| window.overlaps(batch.indexed_at, batch.indexed_at)) {
            *supplied.get_or_insert(0) |= batch.supplied;
        }
        articles += found.len();
        found.iter().flat_map(|found| bits(found.anywhere)).for_each(|term| holders[term] += 1);
        best.reserve(alive.iter().filter(|alive| **alive).count());
        for row in (0..alive.len()).filter(|row| alive[*row]) {
            let matched = (segment.first + row as u64, found.get(row).copied().unwrap_or_default());
            let kept = best.entry(rows.stories[row]).or_insert(matched);
            if matched.1.strength() >= kept.1.strength() {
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

impl Found {
    fn strength(self) -> u32 {
        self.anywhere.count_ones() + self.in_title.count_ones()
    }
}

impl<'a> Candidates<'a> {
    async fn within(segments: &'a Segments, segment: &'a Segment, window: Window) -> Result<Self, Unreadable> {
        let rows = segments.part::<Rows>(segment, Part::Rows).await?;
        let mut alive = vec![false; rows.stories.len()];
        rows.batches().for_each(|(span, batch)| alive[span].fill(window.overlaps(batch.indexed_at, batch.indexed_at)));
        rows.boilerplate.iter().for_each(|row| alive[*row as usize] = false);
        Ok(Self { segments, segment, rows, alive, found: vec![] })
    }

    async fn signal_values(&self, signal: usize) -> Result<Vec<f32>, Unreadable> {
        let values = self.segments.part::<Vec<f32>>(self.segment, Part::Signal(signal)).await?;
        Ok(values
            .iter()
            .zip(&self.alive)
            .filter(|(value, alive)| **alive && !value.is_nan())
            .map(|(value, _)| *value)
            .collect())
    }

    /// `floors` holds the least value for each of the query's signals.
    async fn meeting(mut self, query: &StoryQuery, floors: &[f32]) -> Result<Self, Unreadable> {
        let (segments, segment) = (self.segments, self.segment);
        if let Some(expression) = &query.text {
            self.keep_text(expression).await?;
        }
        if !query.stories.is_empty() {
            let (wanted, rows): (HashSet<_>, _) = (query.stories.iter().collect(), self.rows.clone());
            self.keep(rows.stories.iter().map(|story| wanted.contains(story)));
        }
        for values in &query.filters {
            let mut has_one = vec![false; self.alive.len()];
            for values in values.chunk_by(|a, b| a.0 == b.0) {
                let column = segments.part::<Terms>(segment, Part::Facet(values[0].0)).await?;
                column.find_any(values.iter().map(|(_, value)| value.as_str()), |row| has_one[row] = true);
            }
            self.keep(has_one);
        }
        for (filter, floor) in query.signals.iter().zip(floors) {
            let values = segments.part::<Vec<f32>>(segment, Part::Signal(filter.signal)).await?;
            self.keep(values.iter().map(|value| (*floor..=*filter.range.end() as f32).contains(value)));
        }
        for area in &query.areas {
            let points = segments.part::<Entries<Point>>(segment, Part::Points).await?;
            self.keep_rows(points.iter().filter(|(_, point)| area.contains(*point)).map(|(row, _)| *row));
        }
        if let Some(filter) = &query.amount {
            self.keep_amounts(filter).await?;
        }
        Ok(self)
    }

    async fn keep_text(&mut self, expression: &Expression) -> Result<(), Unreadable> {
        let mut found = vec![Found::default(); self.alive.len()];
        for (n, term) in expression.terms.iter().enumerate() {
            let part = if term.stemmed { Part::Stems } else { Part::Words };
            let column = self.segments.part::<Terms>(self.segment, part).await?;
            let end_of_title = column.id("").unwrap_or_default();
            column.find_run(&term.words, |row, before| {
                found[row].anywhere |= 1 << n;
                found[row].in_title |= u64::from(!before.contains(&end_of_title)) << n;
            });
        }
        let without_any = expression.holds(0);
        self.keep(
            found.iter().map(|found| if found.anywhere == 0 { without_any } else { expression.holds(found.anywhere) }),
        );
        self.found = found;
        Ok(())
    }

    async fn keep_amounts(&mut self, filter: &AmountFilter) -> Result<(), Unreadable> {
        let amounts = self.segments.part::<Entries<f64>>(self.segment, Part::Amounts).await?;
        let mut counts_it = vec![filter.objects.is_empty(); amounts.len()];
        for object in &filter.objects {
            let objects = self.segments.part::<Terms>(self.segment, Part::AmountObjects).await?;
            objects.find_run(object, |entry, _| counts_it[entry] = true);
        }
        let meets = |((_, amount), counts_it): &(&(u32, f64), bool)| *counts_it && filter.range.contains(amount);
        self.keep_rows(amounts.iter().zip(counts_it).filter(meets).map(|((row, _), _)| *row));
        Ok(())
    }

    fn keep_rows(&mut self, rows: impl Iterator<Item = u32>) {
        let mut listed = vec![false; self.alive.len()];
        rows.for_each(|row| listed[row as usize] = true);
        self.keep(listed);
    }

    fn keep(&mut self, verdicts: impl IntoIterator<Item = bool>) {
        self.alive.iter_mut().zip(verdicts).for_each(|(alive, verdict)| *alive &= verdict);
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

//! One segment's articles, as a query narrows them down. Each step looks only at the rows that are left.

use std::sync::Arc;

use watchbell_domain::news::area::Point;
use watchbell_domain::news::expression::{Expression, TERMS_MAX};
use watchbell_domain::news::facet::Facet;
use watchbell_domain::news::query::{AmountFilter, StoryQuery};
use watchbell_domain::news::search::Window;

use crate::segment::{Column, Entries, Part, Rows, Segment, Segments, Terms, Unreadable, position};

pub struct Candidates<'a> {
    segments: &'a Segments,
    pub segment: &'a Segment,
    pub rows: Arc<Rows>,
    /// The rows that are left, in order, each with what it holds of `q`.
    pub left: Vec<(u32, Found)>,
    /// How many rows were searched for `q`, and how many of them hold each term.
    pub searched: usize,
    pub holders: [u32; TERMS_MAX],
}

/// Which terms of `q` an article holds, a bit for each.
#[derive(Clone, Copy, Default)]
pub struct Found {
    pub anywhere: u64,
    pub in_title: u64,
}

impl Found {
    pub fn strength(self) -> u32 {
        self.anywhere.count_ones() + self.in_title.count_ones()
    }
}

impl<'a> Candidates<'a> {
    pub async fn within(segments: &'a Segments, segment: &'a Segment, window: Window) -> Result<Self, Unreadable> {
        let (rows, mut left) = (segments.part::<Rows>(segment, Part::Rows).await?, vec![]);
        for (span, _) in rows.batches().filter(|(_, batch)| window.overlaps(batch.indexed_at, batch.indexed_at)) {
            left.extend(span.map(|row| (row, Found::default())));
        }
        let mut hidden = rows.boilerplate.iter().peekable();
        left.retain(|(row, _)| {
            while hidden.next_if(|hidden| *hidden < row).is_some() {}
            hidden.peek() != Some(&row)
        });
        Ok(Self { segments, segment, rows, left, searched: 0, holders: [0; TERMS_MAX] })
    }

    pub async fn signal_values(&self, signal: usize) -> Result<Vec<f32>, Unreadable> {
        let values = self.segments.part::<Vec<f32>>(self.segment, Part::Signal(signal)).await?;
        Ok(self.left.iter().map(|(row, _)| values[*row as usize]).filter(|value| !value.is_nan()).collect())
    }

    /// `floors` holds the least value for each of the query's signals.
    pub async fn meeting(mut self, query: &StoryQuery, floors: &[f32]) -> Result<Self, Unreadable> {
        if !query.stories.is_empty() {
            self.left.retain(|(row, _)| query.stories.contains(&self.rows.stories[*row as usize]));
        }
        for values in &query.filters {
            self.keep_any(values).await?;
        }
        if let Some(expression) = &query.text {
            self.keep_text(expression).await?;
        }
        for (filter, floor) in query.signals.iter().zip(floors) {
            if let Some(values) = self.part::<Vec<f32>>(Part::Signal(filter.signal)).await? {
                self.left.retain(|(row, _)| (*floor..=*filter.range.end() as f32).contains(&values[*row as usize]));
            }
        }
        for area in &query.areas {
            if let Some(points) = self.part::<Entries<Point>>(Part::Points).await? {
                self.keep_entries(&points, |_, point| area.contains(*point));
            }
        }
        if let Some(filter) = &query.amount {
            self.keep_amounts(filter).await?;
        }
        Ok(self)
    }

    /// `None` once no row is left, which saves the download.
    async fn part<C: Column>(&self, part: Part) -> Result<Option<Arc<C>>, Unreadable> {
        if self.left.is_empty() { Ok(None) } else { self.segments.part(self.segment, part).await.map(Some) }
    }

    async fn keep_any(&mut self, values: &[(Facet, String)]) -> Result<(), Unreadable> {
        let mut columns = vec![];
        for values in values.chunk_by(|a, b| a.0 == b.0) {
            let Some(column) = self.part::<Terms>(Part::Facet(values[0].0)).await? else { break };
            columns.push((Vec::from_iter(values.iter().filter_map(|(_, value)| column.id(value))), column));
        }
        let has_one = |row| columns.iter().any(|(ids, column)| ids.iter().any(|id| column.row(row).contains(id)));
        self.left.retain(|(row, _)| has_one(*row));
        Ok(())
    }

    async fn keep_text(&mut self, expression: &Expression) -> Result<(), Unreadable> {
        self.searched = self.left.len();
        for (n, term) in expression.terms.iter().enumerate() {
            let Some(column) = self.part::<Terms>(if term.stemmed { Part::Stems } else { Part::Words }).await? else {
                break;
            };
            let Some((run, end_of_title)) = column.run(&term.words).zip(column.id("")) else { continue };
            for (row, found) in &mut self.left {
                let ids = column.row(*row);
                if let Some(at) = position(ids, &run) {
                    found.anywhere |= 1 << n;
                    found.in_title |= u64::from(!ids[..at].contains(&end_of_title)) << n;
                    self.holders[n] += 1;
                }
            }
        }
        // Rows hold few different sets of terms, so the last verdicts are mostly the next.
        let mut verdicts = [None; 64];
        self.left.retain(|(_, Found { anywhere, .. })| {
            let known = &mut verdicts[(anywhere % 61) as usize];
            known.take_if(|(terms, _)| terms != anywhere);
            known.get_or_insert_with(|| (*anywhere, expression.holds(*anywhere))).1
        });
        Ok(())
    }

    async fn keep_amounts(&mut self, filter: &AmountFilter) -> Result<(), Unreadable> {
        let Some(amounts) = self.part::<Entries<f64>>(Part::Amounts).await? else { return Ok(()) };
        let objects = if filter.objects.is_empty() { None } else { self.part::<Terms>(Part::AmountObjects).await? };
        let runs = Vec::from_iter(filter.objects.iter().filter_map(|object| objects.as_ref()?.run(object)));
        let counts_it = |entry| {
            objects.as_ref().is_none_or(|objects| runs.iter().any(|run| position(objects.row(entry), run).is_some()))
        };
        self.keep_entries(&amounts, |entry, amount| filter.range.contains(amount) && counts_it(entry));
        Ok(())
    }

    /// Keeps the rows with an entry that `meets`, which is also given the entry's place.
    fn keep_entries<T>(&mut self, entries: &Entries<T>, meets: impl Fn(u32, &T) -> bool) {
        let mut next = 0;
        self.left.retain(|(row, _)| {
            next += entries[next..].iter().take_while(|(owner, _)| owner < row).count();
            let mut own = (next as u32..).zip(&entries[next..]).take_while(|(_, (owner, _))| owner == row);
            own.any(|(at, (_, value))| meets(at, value))
        });
    }
}

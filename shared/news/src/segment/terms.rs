//! A column in which each row is a run of terms. It is searched by scanning, since a day's worth takes milliseconds.

use std::ops::Range;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Column;

#[derive(Default, Serialize, Deserialize)]
pub struct Terms {
    /// Every distinct term, in order and end to end. A term's id is its place here.
    dictionary: String,
    term_ends: Vec<u32>,
    /// Every row's ids, end to end.
    ids: Vec<u32>,
    row_lengths: Vec<u32>,
}

impl Terms {
    pub fn from_rows<'a>(rows: impl Iterator<Item = impl Iterator<Item = &'a str>>) -> Self {
        let (mut column, mut arrivals) = (Self::default(), HashMap::<&str, u32>::default());
        for row in rows {
            let start = column.ids.len();
            column.ids.extend(row.map(|term| {
                let next = arrivals.len() as u32;
                *arrivals.entry(term).or_insert(next)
            }));
            column.row_lengths.push((column.ids.len() - start) as u32);
        }
        let mut terms = Vec::from_iter(arrivals);
        terms.sort_unstable();
        let mut id_of_arrival = vec![0; terms.len()];
        for (id, (term, arrival)) in terms.into_iter().enumerate() {
            id_of_arrival[arrival as usize] = id as u32;
            column.dictionary.push_str(term);
            column.term_ends.push(column.dictionary.len() as u32);
        }
        column.ids.iter_mut().for_each(|id| *id = id_of_arrival[*id as usize]);
        column
    }

    pub fn concat(columns: &[Self]) -> Self {
        Self::from_rows(
            columns.iter().flat_map(|column| column.rows().map(move |row| row.iter().map(move |id| column.term(*id)))),
        )
    }

    /// The same rows with each term changed. A term is changed once, however often it is used.
    pub fn mapped(&self, change: impl Fn(&str) -> String) -> Self {
        let changed: Vec<_> = (0..self.term_ends.len()).map(|id| change(self.term(id as u32))).collect();
        Self::from_rows(self.rows().map(|row| row.iter().map(|id| changed[*id as usize].as_str())))
    }

    pub fn id(&self, term: &str) -> Option<u32> {
        let mut ids = 0..self.term_ends.len() as u32;
        while !ids.is_empty() {
            let middle = ids.start.midpoint(ids.end);
            match self.term(middle).cmp(term) {
                std::cmp::Ordering::Less => ids.start = middle + 1,
                std::cmp::Ordering::Equal => return Some(middle),
                std::cmp::Ordering::Greater => ids.end = middle,
            }
        }
        None
    }

    /// Calls `found` for each row that has any of `terms`.
    pub fn find_any<'a>(&self, terms: impl Iterator<Item = &'a str>, mut found: impl FnMut(usize)) {
        let ids: Vec<_> = terms.filter_map(|term| self.id(term)).collect();
        self.scan(&ids, |row, _, _| found(row));
    }

    /// Calls `found` wherever `terms` stand together, with the row and the ids before them in it.
    pub fn find_run(&self, terms: &[String], mut found: impl FnMut(usize, &[u32])) {
        let Some(run) = terms.iter().map(|term| self.id(term)).collect::<Option<Vec<_>>>() else { return };
        self.scan(&run[..1], |row, span, at| {
            if self.ids[at..span.end].starts_with(&run) {
                found(row, &self.ids[span.start..at]);
            }
        });
    }

    /// Calls `found` for each place that holds one of `wanted`, with its row and that row's places.
    fn scan(&self, wanted: &[u32], mut found: impl FnMut(usize, Range<usize>, usize)) {
        const STRIDE: usize = 32;
        let (mut rows, mut end) = (0, 0);
        for (n, stride) in self.ids.chunks(STRIDE).enumerate().take_while(|_| !wanted.is_empty()) {
            // Without an early exit the compiler compares a whole stride at once.
            if !wanted.iter().any(|wanted| stride.iter().fold(false, |seen, id| seen | (id == wanted))) {
                continue;
            }
            for at in (n * STRIDE..n * STRIDE + stride.len()).filter(|at| wanted.contains(&self.ids[*at])) {
                while end <= at {
                    (rows, end) = (rows + 1, end + self.row_lengths[rows] as usize);
                }
                found(rows - 1, end - self.row_lengths[rows - 1] as usize..end, at);
            }
        }
    }

    fn term(&self, id: u32) -> &str {
        let start = id.checked_sub(1).map_or(0, |before| self.term_ends[before as usize]);
        &self.dictionary[start as usize..self.term_ends[id as usize] as usize]
    }

    fn rows(&self) -> impl Iterator<Item = &[u32]> {
        self.row_lengths.iter().scan(self.ids.as_slice(), |rest, length| rest.split_off(..*length as usize))
    }
}

impl Column for Terms {
    fn weight(&self) -> usize {
        self.dictionary.len() + 4 * (self.term_ends.len() + self.ids.len() + self.row_lengths.len())
    }
}

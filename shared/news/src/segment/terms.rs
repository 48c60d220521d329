//! A column in which each row is a run of terms. It is searched by scanning, since a day's worth takes milliseconds.

use foldhash::HashMap;
use serde::{Deserialize, Serialize};

use super::Column;

#[derive(Default, Serialize, Deserialize)]
pub struct Terms {
    /// Every distinct term, in order and end to end. A term's id is its place here.
    dictionary: String,
    #[serde(with = "lengths")]
    term_ends: Vec<u32>,
    /// Every row's ids, end to end.
    ids: Vec<u32>,
    #[serde(with = "lengths")]
    row_ends: Vec<u32>,
}

impl Terms {
    pub fn from_rows<'a>(rows: impl Iterator<Item = impl Iterator<Item = &'a str>>) -> Self {
        let (mut column, mut arrivals) = (Self::default(), HashMap::<&str, u32>::default());
        for row in rows {
            column.ids.extend(row.map(|term| {
                let next = arrivals.len() as u32;
                *arrivals.entry(term).or_insert(next)
            }));
            column.row_ends.push(column.ids.len() as u32);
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

    /// The ids of the terms in this order, unless one is in no row.
    pub fn run(&self, terms: &[String]) -> Option<Vec<u32>> {
        terms.iter().map(|term| self.id(term)).collect()
    }

    pub fn row(&self, row: u32) -> &[u32] {
        &self.ids[span(&self.row_ends, row)]
    }

    fn term(&self, id: u32) -> &str {
        &self.dictionary[span(&self.term_ends, id)]
    }

    fn rows(&self) -> impl Iterator<Item = &[u32]> {
        (0..self.row_ends.len() as u32).map(|row| self.row(row))
    }
}

fn span(ends: &[u32], at: u32) -> std::ops::Range<usize> {
    at.checked_sub(1).map_or(0, |before| ends[before as usize] as usize)..ends[at as usize] as usize
}

/// Where `run` first stands in `row`.
pub fn position(row: &[u32], run: &[u32]) -> Option<usize> {
    // Most rows lack the first term, and `contains` compares many at once.
    row.contains(&run[0]).then(|| row.windows(run.len()).position(|ids| ids[0] == run[0] && ids == run))?
}

impl Column for Terms {
    fn weight(&self) -> usize {
        self.dictionary.len() + 4 * (self.term_ends.len() + self.ids.len() + self.row_ends.len())
    }
}

/// Ends are stored as lengths, which compress to next to nothing.
mod lengths {
    use serde::{Deserialize, Deserializer, Serializer};

    pub fn serialize<S: Serializer>(ends: &[u32], serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq((0..ends.len() as u32).map(|at| super::span(ends, at).len()))
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Vec<u32>, D::Error> {
        let mut ends = Vec::<u32>::deserialize(deserializer)?;
        (1..ends.len()).for_each(|at| ends[at] += ends[at - 1]);
        Ok(ends)
    }
}

//! What is kept of a story: exact counts, and a bounded sketch of its headlines.

use std::cmp::Reverse;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use watchbell_domain::time::Timestamp;

use super::Headline;
use super::reading::{Reading, Term};

const TERMS_MAX: usize = 64;
const FINGERPRINTS_MAX: usize = 32;
const NAMES_MAX: usize = 24;

/// Articles about one event.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Story {
    pub id: u64,
    /// The exact number of articles.
    pub count: u32,
    /// The greatest publication time and number among its articles.
    pub newest: (Timestamp, u64),
    /// When its last article was indexed.
    pub touched_at: Timestamp,
    /// The earliest publication time. Copies are left out, because theirs may be junk.
    pub(super) began_at: Timestamp,
    /// The number of the last article that brought a new wording.
    pub(super) reworded_by: u64,
    /// How many different headlines it has. A hundred copies of one say no more about the event than the first.
    pub(super) wordings: u32,
    /// Whether its first headline resembled no story at all, not even one that it could not join.
    pub(super) is_novel: bool,
    /// Hashed and sorted.
    outlets: Box<[u32]>,
    /// The heaviest terms of the wordings' sum, sorted by key.
    pub(super) terms: Box<[Term]>,
    /// Of the first and the latest wordings.
    pub(super) fingerprints: Box<[u64]>,
    /// From its first articles, sorted.
    pub(super) names: Box<[u32]>,
    /// The first stock symbol in its headlines.
    pub(super) ticker: Option<u32>,
    /// The first decimal figure in its headlines, in hundredths.
    pub(super) decimal: Option<u32>,
}

impl Story {
    /// How many different outlets carry it.
    pub fn outlets(&self) -> u32 {
        self.outlets.len() as u32
    }

    pub(super) fn empty(first: &Headline<'_>, is_novel: bool) -> Self {
        Self {
            id: first.number,
            count: 0,
            newest: (first.published_at, first.number),
            touched_at: first.indexed_at,
            began_at: first.published_at,
            reworded_by: first.number,
            wordings: 0,
            is_novel,
            outlets: Box::default(),
            terms: Box::default(),
            fingerprints: Box::default(),
            names: Box::default(),
            ticker: None,
            decimal: None,
        }
    }

    pub(super) fn has_same_wordings(&self, other: &Self) -> bool {
        let counts = |story: &Self| (story.reworded_by, story.wordings, story.is_novel, story.began_at);
        counts(self) == counts(other) && self.terms == other.terms && self.fingerprints == other.fingerprints
    }

    pub(super) fn is_only_from(&self, outlet: u32) -> bool {
        *self.outlets == [outlet]
    }

    /// How far `published_at` lies outside the story's span.
    pub(super) fn distance_to(&self, published_at: Timestamp) -> Duration {
        published_at.since(self.newest.0).max(self.began_at.since(published_at))
    }

    /// Unlike the end of the span, its middle falls behind, so a story cannot drift from topic to topic for ever.
    pub(super) fn distance_from_middle(&self, published_at: Timestamp) -> Duration {
        Duration::from_millis(self.began_at.millis().midpoint(self.newest.0.millis()).abs_diff(published_at.millis()))
    }

    pub(super) fn add(&mut self, headline: &Headline<'_>, reading: &Reading) {
        self.count = self.count.saturating_add(1);
        self.newest = self.newest.max((headline.published_at, headline.number));
        self.touched_at = self.touched_at.max(headline.indexed_at);
        insert_sorted(&mut self.outlets, &[reading.outlet], usize::MAX);
        insert_sorted(&mut self.names, &reading.names, NAMES_MAX);

        let Some(fingerprint) = reading.fingerprint.filter(|print| !self.fingerprints.contains(print)) else { return };
        let mut fingerprints = [&self.fingerprints[..], &[fingerprint]].concat();
        if fingerprints.len() > FINGERPRINTS_MAX {
            fingerprints.remove(FINGERPRINTS_MAX / 4);
        }
        self.fingerprints = fingerprints.as_slice().into();
        self.wordings = self.wordings.saturating_add(1);
        self.reworded_by = headline.number;
        self.began_at = self.began_at.min(headline.published_at);
        self.ticker = self.ticker.or(reading.ticker);
        self.decimal = self.decimal.or(reading.decimal);
        self.add_terms(&reading.terms);
    }

    fn add_terms(&mut self, added: &[Term]) {
        // The new terms go first, so that they win ties below and a full story can still learn words.
        let mut terms = added.to_vec();
        for &term in &self.terms {
            match added.binary_search_by_key(&term.key, |term| term.key) {
                Ok(position) => {
                    let same = &mut terms[position];
                    same.weight = same.weight.saturating_add(term.weight);
                    same.role = same.role.max(term.role);
                }
                Err(_) => terms.push(term),
            }
        }
        if terms.len() > TERMS_MAX {
            terms.sort_by_key(|term| Reverse(term.weight));
            terms.truncate(TERMS_MAX);
        }
        terms.sort_unstable_by_key(|term| term.key);
        self.terms = terms.as_slice().into();
    }
}

fn insert_sorted(set: &mut Box<[u32]>, keys: &[u32], len_max: usize) {
    let room = len_max.saturating_sub(set.len());
    let mut grown: Vec<u32> = keys.iter().copied().filter(|key| set.binary_search(key).is_err()).take(room).collect();
    if !grown.is_empty() {
        grown.extend_from_slice(set);
        grown.sort();
        *set = grown.as_slice().into();
    }
}

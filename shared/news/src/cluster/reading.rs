//! Turns a headline into the hashes that stories are compared by.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use watchbell_domain::news::words::{fold, is_unspaced};
use watchbell_domain::time::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::Headline;
use super::boilerplate::is_boilerplate;
use super::site_name::without_labels;
use super::vocabulary::{Kind, hash, is_stop_word, key_of, kind_of};

pub const TITLE_WEIGHT: u16 = 4;
const SLUG_WEIGHT: u16 = 3;
const WORDS_MAX: usize = 32;
const NAMES_MAX: usize = 16;
const EXCHANGES: [&str; 12] =
    ["NYSE", "NASDAQ", "Nasdaq", "OTC", "TSE", "TSX", "LON", "ASX", "CVE", "BATS", "ETR", "EPA"];

/// A word's stem, and how strongly it is present.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub key: u32,
    pub weight: u16,
}

#[derive(Default)]
pub struct Reading {
    pub published_at: Timestamp,
    pub outlet: u32,
    /// The same for every copy of a title. Boilerplate has none, and no terms.
    pub fingerprint: Option<u64>,
    /// Sorted by key.
    pub terms: Vec<Term>,
    /// The keys of the title's words that may be names or figures.
    pub capitalized: Vec<u32>,
    pub names: Vec<u32>,
    pub ticker: Option<u32>,
}

impl Reading {
    pub fn of(headline: &Headline<'_>) -> Self {
        let blank = Self { published_at: headline.published_at, outlet: hash(headline.outlet), ..Self::default() };
        let title = without_labels(headline.title, headline.outlet);
        let folded = fold(title);
        if folded.is_empty() || is_boilerplate(headline.title, headline.outlet) {
            return blank;
        }

        let mut terms: Vec<_> = keys(&folded).map(|key| Term { key, weight: TITLE_WEIGHT }).collect();
        let slug = slug_keys(headline.url, &terms);
        terms.extend(slug.into_iter().map(|key| Term { key, weight: SLUG_WEIGHT }));
        terms.sort_unstable_by_key(|term| (term.key, Reverse(term.weight)));
        terms.dedup_by_key(|term| term.key);

        let capitalized = title.split(' ').filter(|word| !word.starts_with(char::is_lowercase));
        let capitalized = keys(&fold(&capitalized.collect::<Vec<_>>().join(" "))).collect();

        // The smallest hashes, so that two long lists are cut to the same sample.
        let mut names: Vec<_> = headline.names.iter().map(|name| hash(name)).collect();
        names.sort_unstable();
        names.dedup();
        names.truncate(NAMES_MAX);

        let fingerprint = Some(xxh3_64(folded.as_bytes()));
        Self { fingerprint, terms, capitalized, names, ticker: ticker(headline.title), ..blank }
    }

    pub fn title_terms(&self) -> impl Iterator<Item = &Term> {
        self.terms.iter().filter(|term| term.weight >= TITLE_WEIGHT)
    }

    /// Whether two events are unlikely to have been given this same title.
    pub fn is_distinctive(&self) -> bool {
        let worth = |term: &Term| if kind_of(term.key) == Kind::Common { 1 } else { 2 };
        self.title_terms().map(worth).sum::<usize>() >= 5
    }
}

/// In scripts without spaces a pair of characters stands for a word.
fn keys(folded: &str) -> impl Iterator<Item = u32> {
    let mut previous = 0_u32;
    let key = move |word: &str| {
        if word.starts_with(is_unspaced) {
            let before = std::mem::replace(&mut previous, hash(word));
            return Some(before.rotate_left(7) ^ previous);
        }
        let is_lone_letter = word.len() == 1 && word.as_bytes()[0].is_ascii_alphabetic();
        (!is_lone_letter && !is_stop_word(word)).then(|| key_of(word))
    };
    folded.split_whitespace().filter_map(key).take(WORDS_MAX)
}

/// A URL often spells out the rest of a cut title, or an earlier wording. A part of it that repeats
/// little of the title is the site's own pattern instead.
fn slug_keys(url: &str, title: &[Term]) -> Vec<u32> {
    let path = url.split(['?', '#']).next().unwrap_or_default();
    let slugs = path.split('/').skip(3).filter(|part| part.contains(['-', '_']) && !part.contains('%')).map(|part| {
        let words = part.split(['-', '_', '.', ',', '+']);
        let words = words.filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic()));
        keys(&words.collect::<Vec<_>>().join(" ").to_ascii_lowercase()).collect::<Vec<_>>()
    });
    let repeated = |slug: &Vec<u32>| title.iter().filter(|term| slug.contains(&term.key)).count();
    slugs.max_by_key(repeated).filter(|slug| repeated(slug) >= 1).unwrap_or_default()
}

/// The symbol in `(NYSE:AJG)`.
fn ticker(title: &str) -> Option<u32> {
    title.split('(').skip(1).find_map(|rest| {
        let (exchange, symbol) = rest.split_once(')')?.0.split_once(':')?;
        EXCHANGES.iter().any(|known| exchange.starts_with(known)).then(|| hash(symbol.trim()))
    })
}

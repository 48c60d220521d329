//! What is known of English words before any news has been seen.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use watchbell_domain::news::words::stem;
use xxhash_rust::xxh3::xxh3_64;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Turns up in headlines about anything.
    Common,
    /// A country, state or large city.
    Place,
    Other,
}

static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words.txt").split_whitespace().collect());

static KINDS: LazyLock<HashMap<u32, Kind>> = LazyLock::new(|| {
    let common = include_str!("common_words.txt").split_whitespace().map(|word| (key_of(word), Kind::Common));
    let places = include_str!("places.txt").split_whitespace().map(|place| (key_of(place), Kind::Place));
    places.chain(common).collect()
});

/// Words that stand for another, as `chinese=china`.
static SYNONYMS: LazyLock<HashMap<&str, &str>> =
    LazyLock::new(|| include_str!("synonyms.txt").split_whitespace().filter_map(|pair| pair.split_once('=')).collect());

pub fn is_stop_word(word: &str) -> bool {
    STOP_WORDS.contains(word)
}

pub fn kind_of(key: u32) -> Kind {
    KINDS.get(&key).copied().unwrap_or(Kind::Other)
}

/// The key that a folded word shares with its other forms.
pub fn key_of(word: &str) -> u32 {
    hash(&stem(SYNONYMS.get(word).unwrap_or(&word)))
}

/// Stories are stored with these, so it must not change.
pub fn hash(text: &str) -> u32 {
    xxh3_64(text.as_bytes()) as u32
}

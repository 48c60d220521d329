//! What is known of English words before any news has been seen.

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};
use watchbell_domain::news::words::{is_unspaced, stem};
use xxhash_rust::xxh3::xxh3_64;

/// How many words of a text are read.
const WORDS_MAX: usize = 32;
const REMEMBERED_MAX: usize = 50_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    /// Turns up in headlines about anything.
    Common,
    /// Plain English, which says less about an event than a name does.
    Everyday,
    /// A country, state or large city.
    Place,
    Other,
}

impl Kind {
    /// How much sharing such a word says, against sharing a name.
    pub fn worth(self) -> f32 {
        match self {
            Self::Common => 0.5,
            Self::Everyday => 0.7,
            Self::Place | Self::Other => 1.0,
        }
    }
}

static STOP_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("stop_words.txt").split_whitespace().collect());

static KINDS: LazyLock<HashMap<u32, Kind>> = LazyLock::new(|| {
    let common = include_str!("common_words.txt").split_whitespace().map(|word| (key_of(word), Kind::Common));
    let places = include_str!("places.txt").split_whitespace().map(|place| (key_of(place), Kind::Place));
    let everyday = include_str!("everyday_words.txt").split_whitespace().map(|word| (key_of(word), Kind::Everyday));
    places.chain(everyday).chain(common).collect()
});

/// Words that stand for another, as `chinese=china`.
static SYNONYMS: LazyLock<HashMap<&str, &str>> =
    LazyLock::new(|| include_str!("synonyms.txt").split_whitespace().filter_map(|pair| pair.split_once('=')).collect());

/// Each line has the words for one way, a slash, and those for the other.
static SIDES: LazyLock<HashMap<u32, i8>> = LazyLock::new(|| {
    let lines = include_str!("opposites.txt").lines().filter_map(|line| line.split_once('/')).zip(1..);
    let sides = lines.flat_map(|((one, other), side): (_, i8)| [(one, side), (other, -side)]);
    sides.flat_map(|(words, side)| words.split_whitespace().map(move |word| (key_of(word), side))).collect()
});

/// Turns words into keys. It remembers the latest, as stemming would be a fifth of all the work.
#[derive(Default)]
pub struct Keys {
    by_word: HashMap<u64, Option<u32>>,
}

impl Keys {
    /// The keys of the words that carry meaning. In scripts without spaces a pair of characters stands for a word.
    pub fn of<'w>(&mut self, folded_words: impl Iterator<Item = &'w str>) -> Vec<u32> {
        if self.by_word.len() > REMEMBERED_MAX {
            self.by_word.clear();
        }
        let mut previous = 0_u32;
        let key = |word: &str| {
            if word.starts_with(is_unspaced) {
                let before = std::mem::replace(&mut previous, hash(word));
                return Some(before.rotate_left(7) ^ previous);
            }
            let key = || (!is_stop_word(word)).then(|| key_of(word));
            *self.by_word.entry(xxh3_64(word.as_bytes())).or_insert_with(key)
        };
        folded_words.filter_map(key).take(WORDS_MAX).collect()
    }
}

pub fn is_stop_word(word: &str) -> bool {
    (word.len() <= 1 && !word.starts_with(|letter: char| letter.is_ascii_digit())) || STOP_WORDS.contains(word)
}

pub fn kind_of(key: u32) -> Kind {
    KINDS.get(&key).copied().unwrap_or(Kind::Other)
}

/// A number that is the negative of its opposite's, for words such as `raise` and `cut`.
pub fn side_of(key: u32) -> Option<i8> {
    SIDES.get(&key).copied()
}

pub fn is_place(folded_word: &str) -> bool {
    kind_of(key_of(folded_word)) == Kind::Place
}

/// The key that a folded word shares with its other forms.
fn key_of(word: &str) -> u32 {
    hash(&stem(SYNONYMS.get(word).unwrap_or(&word)))
}

/// Stories are stored with these, so it must not change.
pub fn hash(text: &str) -> u32 {
    xxh3_64(text.as_bytes()) as u32
}

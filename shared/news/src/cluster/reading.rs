//! Turns a headline into the hashes that stories are compared by.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use watchbell_domain::news::words::{fold, is_unspaced};
use watchbell_domain::time::Timestamp;
use xxhash_rust::xxh3::xxh3_64;

use super::Headline;
use super::boilerplate::is_boilerplate;
use super::site_name::{names_place, without_labels};
use super::vocabulary::{Keys, Kind, hash, is_stop_word, kind_of};

/// The least that a word of the title weighs.
pub const TITLE_WEIGHT: u16 = 4;
/// For a word that is only in the URL.
const SLUG_WEIGHT: u16 = 3;
const NAMES_MAX: usize = 16;
const EXCHANGES: [&str; 12] =
    ["NYSE", "NASDAQ", "Nasdaq", "OTC", "TSE", "TSX", "LON", "ASX", "CVE", "BATS", "ETR", "EPA"];

/// A word's stem, and how strongly it is present.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Term {
    pub key: u32,
    pub weight: u16,
    pub role: Role,
}

/// How a title wrote a word. Where wordings disagree, a story keeps the greatest.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(from = "u8", into = "u8")]
pub enum Role {
    Word,
    Figure,
    Name,
}

// Stored as a number, because a variant's name would be most of a term's size.
impl From<Role> for u8 {
    fn from(role: Role) -> Self {
        role as Self
    }
}

impl From<u8> for Role {
    fn from(number: u8) -> Self {
        [Self::Figure, Self::Name].into_iter().find(|&role| role as u8 == number).unwrap_or(Self::Word)
    }
}

/// `terms` must be sorted by key.
pub fn find(terms: &[Term], key: u32) -> Option<&Term> {
    terms.binary_search_by_key(&key, |term| term.key).ok().map(|position| &terms[position])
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
    /// The title's first figure with a decimal point, in hundredths.
    pub decimal: Option<u32>,
    /// A law firm's call to investors: a long template in which only the company counts.
    pub is_legal_notice: bool,
}

impl Reading {
    pub fn of(headline: &Headline<'_>, keys: &mut Keys) -> Self {
        let blank = Self { published_at: headline.published_at, outlet: hash(headline.outlet), ..Self::default() };
        let title = without_labels(headline.title, headline.outlet);
        let folded = fold(title);
        if folded.is_empty() || is_boilerplate(headline.title, headline.outlet) {
            return blank;
        }

        let capitalized = title.split(' ').filter(|word| !word.starts_with(char::is_lowercase));
        let capitalized = keys.of(fold(&capitalized.collect::<Vec<_>>().join(" ")).split(' '));
        let is_title_case =
            title.split(' ').filter(|word| word.len() > 3 && word.starts_with(char::is_lowercase)).count() < 2;
        let words = keys.of(folded.split(' '));
        let roles = roles(title, &words, &capitalized, keys);
        let slug = slug_keys(headline.url, &words, keys);

        // The subject tends to come first, to be capitalized, and to survive into the URL.
        let in_title = words.iter().enumerate().map(|(position, &key)| {
            let stresses = [position < 2, !is_title_case && capitalized.contains(&key), slug.contains(&key)];
            let weight = TITLE_WEIGHT + stresses.into_iter().map(u16::from).sum::<u16>();
            Term { key, weight, role: roles[position] }
        });
        let mut terms: Vec<_> =
            in_title.chain(slug.iter().map(|&key| Term { key, weight: SLUG_WEIGHT, role: Role::Word })).collect();
        terms.sort_unstable_by_key(|term| (term.key, Reverse(term.weight)));
        terms.dedup_by_key(|term| term.key);

        // The smallest hashes, so that two long lists are cut to the same sample.
        let mut names: Vec<_> = headline.names.iter().map(|name| hash(name)).collect();
        names.sort_unstable();
        names.dedup();
        names.truncate(NAMES_MAX);

        let fingerprint = Some(xxh3_64(folded.as_bytes()));
        Self {
            fingerprint,
            terms,
            capitalized,
            names,
            ticker: ticker(headline.title),
            decimal: decimal(title),
            is_legal_notice: is_legal_notice(&folded),
            ..blank
        }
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

/// The role of each of a title's `words`, as far as its capitals tell.
fn roles(title: &str, words: &[u32], capitalized: &[u32], keys: &mut Keys) -> Vec<Role> {
    let is_plain = |word: &&str| word.len() > 2 && word.bytes().all(|byte| byte.is_ascii_lowercase());
    let is_sentence_case = title.split(' ').filter(is_plain).any(|word| !is_stop_word(word));
    let mut keys_of = |text: &str| if text.is_empty() { Vec::new() } else { keys.of(fold(text).split(' ')) };
    // Any word has a capital at the start of a clause.
    let openings = title.split([':', '?', '!', '|']).filter_map(|clause| clause.split_whitespace().next());
    let openings: Vec<_> = openings.filter(|word| word.contains(char::is_lowercase)).flat_map(&mut keys_of).collect();
    // As in `Site - Section - Headline`.
    let trail = title.contains(" - ").then(|| title.rsplit_once(" - ")).flatten();
    let trail = trail.filter(|(trail, rest)| trail.contains(" - ") && rest.len() > trail.len());
    let trail = keys_of(trail.map_or("", |(trail, _)| trail));
    let scene = if is_sentence_case { None } else { title.rsplit_once(" in ").or(title.rsplit_once(" In ")) };
    let scene = keys_of(scene.map(|(_, end)| end).filter(|end| names_place(end)).unwrap_or_default());
    let pieces = title.split(|letter: char| !letter.is_ascii_alphanumeric());
    let figures = keys.of(pieces.filter(|piece| piece.starts_with(char::is_numeric)));

    let has_no_capitals = title.starts_with(is_unspaced);
    let is_name = |position: usize, key: u32| {
        if has_no_capitals {
            // The place or the subject comes first. The second key is the first whole pair.
            return position == 1;
        }
        capitalized.contains(&key)
            && !trail.contains(&key)
            && match kind_of(key) {
                Kind::Place => true,
                Kind::Other => is_sentence_case || position == 0,
                Kind::Common | Kind::Everyday => scene.contains(&key) || (is_sentence_case && !openings.contains(&key)),
            }
    };
    let role = |(position, &key): (usize, &u32)| {
        if figures.contains(&key) {
            Role::Figure
        } else if is_name(position, key) {
            Role::Name
        } else {
            Role::Word
        }
    };
    words.iter().enumerate().map(role).collect()
}

/// Whole numbers are left out, because counts such as a death toll change within a story.
fn decimal(title: &str) -> Option<u32> {
    let figures =
        title.split(|letter: char| !letter.is_ascii_digit() && letter != '.').map(|figure| figure.trim_matches('.'));
    let figure: f32 = figures.filter(|figure| figure.contains('.')).find_map(|figure| figure.parse().ok())?;
    Some((figure * 100.0).round() as u32)
}

/// A URL often spells out the rest of a cut title, or an earlier wording. A part of it that repeats
/// none of the title is the site's own pattern instead.
fn slug_keys(url: &str, title: &[u32], keys: &mut Keys) -> Vec<u32> {
    let path = url.split(['?', '#']).next().unwrap_or_default().to_ascii_lowercase();
    let slugs = path.split('/').skip(3).filter(|part| part.contains(['-', '_']) && !part.contains('%')).map(|part| {
        let words = part.split(['-', '_', '.', ',', '+']);
        keys.of(words.filter(|word| word.bytes().all(|byte| byte.is_ascii_alphabetic())))
    });
    let repeated = |slug: &Vec<u32>| title.iter().filter(|key| slug.contains(key)).count();
    slugs.max_by_key(repeated).filter(|slug| repeated(slug) > 0).unwrap_or_default()
}

fn is_legal_notice(folded: &str) -> bool {
    let has_any = |phrases: &[&str]| phrases.iter().any(|phrase| folded.contains(phrase));
    has_any(&["investor", "shareholder", "stockholder"]) && has_any(&["class action", "deadline", "law firm", " llp"])
}

/// The symbol in `(NYSE:AJG)`.
fn ticker(title: &str) -> Option<u32> {
    title.split('(').skip(1).find_map(|rest| {
        let (exchange, symbol) = rest.split_once(')')?.0.split_once(':')?;
        EXCHANGES.iter().any(|known| exchange.starts_with(known)).then(|| hash(symbol.trim()))
    })
}

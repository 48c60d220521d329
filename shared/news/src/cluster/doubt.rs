//! Signs that like words tell of another event, as when two headlines fill in one template.

use super::reading::{Reading, TITLE_WEIGHT, Term, find};
use super::story::Story;
use super::vocabulary::{Kind, kind_of};

/// Shorter lists of names can miss each other by chance.
const NAMES_MIN: usize = 3;
/// Titles that differ in no more words than this may be one template.
const BLANKS_MAX: usize = 2;

/// How many times the likeness of `reading` to `story` should be halved.
pub fn doubts(reading: &Reading, story: &Story) -> f32 {
    let added = title_keys_missing(&reading.terms, &story.terms);
    let dropped = title_keys_missing(&story.terms, &reading.terms);
    let has_place = |keys: &[u32]| keys.iter().any(|&key| kind_of(key) == Kind::Place);
    let has_name = |keys: &[u32]| keys.iter().any(|&key| matches!(kind_of(key), Kind::Place | Kind::Other));
    let is_template = reading.is_legal_notice
        || (added.len().max(dropped.len()) <= BLANKS_MAX && added.iter().all(|key| reading.capitalized.contains(key)));

    let other_ticker = reading.ticker.zip(story.ticker).is_some_and(|(ours, theirs)| ours != theirs);
    let other_names = name_overlap(reading, story) == Some(0.0);
    let other_place = has_place(&added) && has_place(&dropped);
    let other_subject = is_template && has_name(&added) && has_name(&dropped);
    // An outlet repeats its own turns of phrase more often than its own news.
    let same_outlet = story.is_only_from(reading.outlet);

    [(other_ticker, 4.0), (other_names, 1.0), (other_place, 1.0), (other_subject, 1.0), (same_outlet, 0.5)]
        .into_iter()
        .filter_map(|(is_seen, halvings)| is_seen.then_some(halvings))
        .sum()
}

/// The share of the shorter list of names that is also in the other, when both are long enough to tell.
pub fn name_overlap(reading: &Reading, story: &Story) -> Option<f32> {
    let shorter = reading.names.len().min(story.names.len());
    let shared = reading.names.iter().filter(|name| story.names.binary_search(name).is_ok()).count();
    (shorter >= NAMES_MIN).then(|| shared as f32 / shorter as f32)
}

fn title_keys_missing(terms: &[Term], from: &[Term]) -> Vec<u32> {
    let keys = terms.iter().filter(|term| term.weight >= TITLE_WEIGHT).map(|term| term.key);
    keys.filter(|&key| find(from, key).is_none()).collect()
}

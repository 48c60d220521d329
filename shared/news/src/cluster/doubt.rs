//! Signs that like words tell of another event, as when two headlines fill in one template.

use super::reading::{Reading, Role, TITLE_WEIGHT, Term, find};
use super::story::Story;
use super::vocabulary::{Kind, kind_of, side_of};

/// Shorter lists of names can miss each other by chance.
const NAMES_MIN: usize = 3;
/// Titles that differ in no more words than this may be one template.
const BLANKS_MAX: usize = 2;
/// Fewer shared words than this do not show a template, as one subject goes by many names.
const FRAME_MIN: usize = 4;
/// A figure, such as a quake's magnitude, is seldom revised by more than this share.
const REVISION_MAX: f32 = 0.1;

pub struct Doubts {
    /// How many times the likeness should be halved.
    pub halvings: f32,
    /// The headline repeats the story but for who, where, how much or which way. No likeness outweighs that.
    pub is_swap: bool,
    /// They agree on the subject, and on nothing that is said of it.
    pub shares_only_names: bool,
}

pub fn doubts(reading: &Reading, story: &Story) -> Doubts {
    let (shared, added): (Vec<Term>, Vec<Term>) =
        reading.title_terms().partition(|term| find(&story.terms, term.key).is_some());
    let is_dropped = |term: &Term| term.weight >= TITLE_WEIGHT && find(&reading.terms, term.key).is_none();
    let dropped: Vec<_> = story.terms.iter().copied().filter(is_dropped).collect();
    // Each wording brings words of its own. What nearly all of them have is the story's core.
    let core_min = story.wordings.saturating_mul(TITLE_WEIGHT.into());
    let dropped_core: Vec<_> = dropped.iter().copied().filter(|term| u32::from(term.weight) >= core_min).collect();

    let blanks = added.len().max(dropped_core.len());
    let is_close = shared.len() >= if blanks <= BLANKS_MAX { blanks } else { 2 * blanks };
    let is_same_frame = blanks > 0
        && shared.len() >= FRAME_MIN
        && added.iter().chain(&dropped_core).all(|term| term.role != Role::Word);
    let is_template = reading.is_legal_notice
        || (added.len().max(dropped.len()) <= BLANKS_MAX
            && added.iter().all(|term| reading.capitalized.contains(&term.key)));

    let other_ticker = reading.ticker.zip(story.ticker).is_some_and(|(ours, theirs)| ours != theirs);
    let other_names = name_overlap(reading, story) == Some(0.0);
    let other_place = has_place(&added) && has_place(&dropped);
    let other_subject = is_template && has_rare_word(&added) && has_rare_word(&dropped);
    let other_name = is_close && has_name(&added) && has_name(&dropped_core);
    let other_figure = reading.decimal.zip(story.decimal).is_some_and(|(ours, theirs)| are_far_apart(ours, theirs));
    let other_way = added.iter().filter_map(|term| side_of(term.key)).any(|side| {
        weight_on(-side, &story.terms) >= core_min
            && weight_on(side, &story.terms) == 0
            && weight_on(-side, &reading.terms) == 0
    });
    // An outlet repeats its own turns of phrase more often than its own news.
    let same_outlet = story.is_only_from(reading.outlet);

    let signs = [other_names, other_place, other_subject, other_name, other_figure, other_way];
    let weighed = signs.map(|is_seen| (is_seen, 1.0)).into_iter().chain([(other_ticker, 4.0), (same_outlet, 0.5)]);
    // A title with a capital on every word cannot mark its names, so either side's mark counts.
    let is_name = |term: &Term| {
        term.role == Role::Name || find(&story.terms, term.key).is_some_and(|same| same.role == Role::Name)
    };
    Doubts {
        halvings: weighed.filter_map(|(is_seen, halvings)| is_seen.then_some(halvings)).sum(),
        is_swap: (is_close && (other_way || (other_place && has_place(&dropped_core))))
            || (is_same_frame && (other_name || other_figure)),
        shares_only_names: !added.is_empty() && !dropped.is_empty() && shared.iter().all(is_name),
    }
}

/// The share of the shorter list of names that is also in the other, when both are long enough to tell.
pub fn name_overlap(reading: &Reading, story: &Story) -> Option<f32> {
    let shorter = reading.names.len().min(story.names.len());
    let shared = reading.names.iter().filter(|name| story.names.binary_search(name).is_ok()).count();
    (shorter >= NAMES_MIN).then(|| shared as f32 / shorter as f32)
}

fn has_place(terms: &[Term]) -> bool {
    terms.iter().any(|term| kind_of(term.key) == Kind::Place)
}

fn has_rare_word(terms: &[Term]) -> bool {
    terms.iter().any(|term| matches!(kind_of(term.key), Kind::Place | Kind::Other))
}

fn has_name(terms: &[Term]) -> bool {
    terms.iter().any(|term| term.role == Role::Name)
}

fn are_far_apart(one: u32, other: u32) -> bool {
    one.abs_diff(other) as f32 > REVISION_MAX * one.max(other) as f32
}

fn weight_on(side: i8, terms: &[Term]) -> u32 {
    terms.iter().filter(|term| side_of(term.key) == Some(side)).map(|term| u32::from(term.weight)).sum()
}

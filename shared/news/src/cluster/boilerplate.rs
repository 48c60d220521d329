//! Recognizes page titles that are not headlines. They are hidden from search, so doubt means no.

use std::sync::LazyLock;

use foldhash::HashSet;
use watchbell_domain::news::words::fold;

use super::site_name::{names_outlet, without_site_name};

/// One a line. A title is boilerplate if it is one of these, with at most a date and filler around it.
static PHRASES: LazyLock<HashSet<&str>> = LazyLock::new(|| include_str!("boilerplate_phrases.txt").lines().collect());
static SECTION_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("section_words.txt").split_whitespace().collect());
static DATE_WORDS: LazyLock<HashSet<&str>> =
    LazyLock::new(|| include_str!("date_words.txt").split_whitespace().collect());

const FILLERS: [&str; 10] = ["a", "p", "at", "for", "of", "on", "in", "the", "to", "and"];
const STATUS_CODES: [&str; 7] = ["401", "403", "404", "429", "500", "502", "503"];
const SIGN_UP_OPENINGS: [&str; 5] = ["subscribe to ", "subscribe now ", "subscribe today ", "log in to ", "login to "];

/// Whether `title` is surely a paywall, an error, a section or a recurring digest.
pub fn is_boilerplate(title: &str, outlet: &str) -> bool {
    let title = without_site_name(title, outlet);
    let folded = fold(title);
    if names_outlet(title, outlet) || is_sign_up(&folded, title, outlet) || is_archive(title) {
        return true;
    }
    let words: Vec<_> = folded.split_whitespace().filter(|word| !is_date_or_filler(word)).collect();
    let has_figure = folded.contains(|letter: char| letter.is_ascii_digit());
    let has_date = folded.split(' ').any(|word| DATE_WORDS.contains(word));
    if words.is_empty() {
        // `1984` and `March for May` may be titles.
        return folded.is_empty() || folded == "404" || (has_figure && has_date);
    }
    // A figure that is no date or status code, as in `Local news 5`, may be what tells real titles apart.
    if has_figure && !has_date && !folded.split(' ').any(|word| STATUS_CODES.contains(&word)) {
        return false;
    }
    let phrase = words.join(" ");
    PHRASES.contains(phrase.as_str())
        || words.iter().all(|word| SECTION_WORDS.contains(word))
        || (phrase.ends_with(" news summary") && words.len() <= 6)
}

fn is_date_or_filler(word: &str) -> bool {
    let unit = word.trim_start_matches(|letter: char| letter.is_ascii_digit());
    DATE_WORDS.contains(word)
        || FILLERS.contains(&word)
        || (unit.len() < word.len() && matches!(unit, "" | "st" | "nd" | "rd" | "th" | "am" | "pm"))
}

/// `Subscribe to Netflix and pay more` could be a headline, so what follows must be short or the outlet's name.
fn is_sign_up(folded: &str, title: &str, outlet: &str) -> bool {
    let Some(rest) = SIGN_UP_OPENINGS.iter().find_map(|opening| folded.strip_prefix(opening)) else { return false };
    let is_sentence = title.contains([',', '?']) || rest.split(' ').count() > 5;
    !is_sentence || names_outlet(rest, outlet)
}

/// A blog's list of posts, as `Gardening Archives`. With more words it may be a sentence: `Fire Destroys Archives`.
fn is_archive(title: &str) -> bool {
    title.contains(" Archives - Page ") || title.strip_suffix(" Archives").is_some_and(|subject| !subject.contains(' '))
}

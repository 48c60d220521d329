//! Finds the site's name at either end of a page title.

use watchbell_domain::news::words::fold;

use super::vocabulary::is_place;

const SEPARATORS: [&str; 9] = [" - ", " | ", " – ", " — ", " :: ", " » ", " • ", " · ", " -- "];
const NAME_WORDS_MAX: usize = 7;
/// Bounds the work on a title made of separators.
const PARTS_MAX: usize = 4;
/// Words that a site's name has and its domain may lack.
const TRIMMINGS: [&str; 14] =
    ["the", "of", "and", "news", "online", "daily", "live", "magazine", "com", "co", "uk", "net", "org", "www"];

/// The title without a prefix or suffix that spells the outlet's name.
pub fn without_site_name<'t>(title: &'t str, outlet: &str) -> &'t str {
    let mut title = title.trim();
    for _ in 0..PARTS_MAX {
        if let Some((rest, _)) = split_suffix(title).filter(|(_, suffix)| names_outlet(suffix, outlet)) {
            title = rest;
        } else if let Some((_, rest)) = split_prefix(title).filter(|(prefix, _)| is_byline(prefix, outlet)) {
            title = rest;
        } else {
            break;
        }
    }
    title
}

/// Also drops short endings that are only probably a site or a section, as losing a few words harms clustering little.
pub(super) fn without_labels<'t>(title: &'t str, outlet: &str) -> &'t str {
    let words = |text: &str| text.split_whitespace().count();
    let mut title = without_site_name(title, outlet);
    for _ in 0..PARTS_MAX {
        let Some((rest, suffix)) = split_suffix(title) else { break };
        let is_after_bar = title[rest.len()..].trim_start().starts_with('|');
        let is_name = words(suffix) <= 4 && !suffix.split(' ').any(|word| word.starts_with(char::is_lowercase));
        let is_masthead = words(suffix) <= NAME_WORDS_MAX && has_masthead_word(suffix);
        let is_label = (is_after_bar && words(suffix) <= words(rest))
            || (is_name && is_masthead)
            || ((is_name || is_masthead) && words(rest) >= 5);
        if !is_label || words(rest) < 2 || names_place(suffix) {
            break;
        }
        title = without_site_name(rest, outlet);
    }
    title
}

/// A place, as in `… - South Korea`, may be all that tells two events apart.
pub(super) fn names_place(text: &str) -> bool {
    const OPENINGS: &str =
        "new north south east west northern southern eastern western central san los las el sri united";
    const ENDINGS: &str =
        "us states kingdom africa asia europe america arabia city county province beach bay valley coast island";
    let is_among = |list: &str, word: &str| list.split(' ').any(|known| known == word);
    let folded = fold(text);
    let mut words = folded.split(' ').filter(|word| !is_among(OPENINGS, word)).peekable();
    let is_plain_place = words.peek().is_some() && words.all(is_place);
    let ends_as_place = folded.rsplit(' ').next().is_some_and(|last| is_among(ENDINGS, last));
    is_plain_place || (ends_as_place && folded.split(' ').count() <= 2 && !has_masthead_word(text))
}

fn has_masthead_word(text: &str) -> bool {
    const WORDS: [&str; 19] = [
        "news",
        "times",
        "post",
        "herald",
        "daily",
        "journal",
        "tribune",
        "gazette",
        "chronicle",
        "observer",
        "press",
        "radio",
        "tv",
        "online",
        "magazine",
        "com",
        "reuters",
        "wire",
        "broadcasting",
    ];
    fold(text).split(' ').any(|word| WORDS.contains(&word))
}

fn split_suffix(title: &str) -> Option<(&str, &str)> {
    let found = SEPARATORS.iter().filter(|mark| title.contains(**mark)).filter_map(|mark| title.rsplit_once(mark));
    found.max_by_key(|(rest, _)| rest.len()).map(|(rest, suffix)| (rest.trim(), suffix.trim()))
}

fn split_prefix(title: &str) -> Option<(&str, &str)> {
    let marks = SEPARATORS.iter().chain(&[": "]);
    let found = marks.filter(|mark| title.contains(**mark)).filter_map(|mark| title.split_once(mark));
    found.min_by_key(|(prefix, _)| prefix.len()).map(|(prefix, rest)| (prefix.trim(), rest.trim()))
}

/// A prefix is often the subject, as in `Cleveland: …` on cleveland.com, so one plain word is not enough.
fn is_byline(prefix: &str, outlet: &str) -> bool {
    (prefix.contains([' ', '.']) || !prefix.contains(char::is_lowercase)) && names_outlet(prefix, outlet)
}

/// Whether the domain is made of the words of `text`, each whole or as its initial.
pub(super) fn names_outlet(text: &str, outlet: &str) -> bool {
    if text.split_whitespace().nth(NAME_WORDS_MAX).is_some() {
        return false;
    }
    let folded = fold(text);
    let words: Vec<_> = folded.split_whitespace().take(2 * NAME_WORDS_MAX).collect();
    let is_capitalized = !text.split(' ').any(|word| word.len() > 3 && word.starts_with(char::is_lowercase));
    let domain = outlet.trim_start_matches("www.").replace('-', "");
    let label = domain.split('.').next().unwrap_or_default();
    let labels =
        [label, label.trim_start_matches("the"), label.trim_end_matches("online"), label.trim_end_matches("news")];
    // Initials alone match by chance, as those of `Biden Backs Ceasefire` do on bbc.com.
    let has_whole_word = words.iter().any(|word| word.len() > 3 && label.contains(word));
    let may_abbreviate = is_capitalized && (has_whole_word || has_masthead_word(text));
    let whole = domain.replace('.', "");
    labels
        .into_iter()
        .chain([whole.as_str()])
        .any(|name| name.len() >= 2 && spells(&words, name, may_abbreviate && name.len() >= 3))
}

fn spells(words: &[&str], name: &str, may_abbreviate: bool) -> bool {
    let Some((word, others)) = words.split_first() else { return name.is_empty() };
    let goes_on_after = |part: &str| name.strip_prefix(part).is_some_and(|rest| spells(others, rest, may_abbreviate));
    goes_on_after(word)
        || (may_abbreviate && word.len() > 1 && word.get(..1).is_some_and(goes_on_after))
        || (TRIMMINGS.contains(word) && spells(others, name, may_abbreviate))
}

//! Finds the entries of an RSS or Atom document, leniently but never in part.

use html_escape::decode_html_entities;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use url::Url;
use watchbell_domain::problem::Problem;

use super::Entry;
use super::draft::Draft;
use crate::html::one_line;
use crate::link::base_within;
use crate::response::upstream_error;

const RSS_1: &str = "http://purl.org/rss/1.0/";
/// Their children are the entry's own. Any other element is taken whole, so that its children are not.
const WRAPPERS: [&str; 3] = ["media:group", "media:community", "media:content"];

pub fn read(document: &str, url: &Url) -> Result<Vec<Entry>, Problem> {
    let (root, mut rest) = match root_of(document).ok_or_else(not_a_feed)? {
        (Event::Start(root), rest) => (root, rest),
        _ => return Ok(vec![]),
    };
    let prefix = prefix_of(&root);
    let plain = |name: &str| name.strip_prefix(&prefix).unwrap_or(name).to_ascii_lowercase();
    let is_entry = |name: &str| matches!(&*plain(name), "item" | "entry");
    let (base, mut entries, mut open) =
        (base_within(url, attribute(&root, "xml:base").as_deref()), vec![], None::<Draft>);
    // Elements without a channel among them are some other document, such as an error.
    let (mut has_channel, mut has_elements) = (root.local_name().into_inner() == "feed", false);
    // Looking for an end that is not there reads ahead for nothing, and must not become quadratic.
    let mut unclosed_left = 200_000_000 / document.len();
    let mut language = attribute(&root, "xml:lang");
    loop {
        let event = next(&mut rest).ok_or_else(|| broken(entries.len()))?;
        match (&event, &mut open) {
            (Event::End(end), _) if end.name() == root.name() => break,
            (Event::End(end), _) if is_entry(end.name().into_inner()) => entries.extend(open.take().map(Draft::finish)),
            (Event::Start(start), _) if is_entry(start.name().into_inner()) => {
                let draft = Draft::new(
                    base_within(&base, attribute(start, "xml:base").as_deref()),
                    attribute(start, "rdf:about"),
                );
                entries.extend(open.replace(draft).map(Draft::finish));
                super::check_count(entries.len())?;
            }
            (Event::Start(start) | Event::Empty(start), None) => {
                has_channel |= start.local_name().into_inner().eq_ignore_ascii_case("channel");
                has_elements = true;
                if start.local_name().into_inner() == "language" {
                    language = rest.split('<').next().and_then(one_line).or(language);
                }
            }
            (Event::Empty(start), Some(draft)) => draft.take(&plain(start.name().into_inner()), start, ""),
            (Event::Start(start), Some(draft)) => {
                let name = plain(start.name().into_inner());
                if WRAPPERS.contains(&&*name) {
                    continue;
                }
                match take_inner(rest, start.name().into_inner(), is_entry) {
                    Some((inner, after)) => {
                        draft.take(&name, start, inner);
                        rest = after;
                    }
                    None if Draft::needs_text(&name, start) || unclosed_left == 0 => return Err(broken(entries.len())),
                    None => {
                        unclosed_left -= 1;
                        draft.take(&name, start, "");
                    }
                }
            }
            _ => {}
        }
    }
    entries.extend(open.map(Draft::finish));
    let entries = super::in_language(entries, language.as_deref());
    if has_channel || !has_elements || !entries.is_empty() { Ok(entries) } else { Err(not_a_feed()) }
}

/// The opening tag and what follows it, if it is a feed's.
pub fn root_of(document: &str) -> Option<(Event<'_>, &str)> {
    // Servers print warnings before the declaration.
    let mut rest = &document[document.find("<?xml").filter(|at| *at < 4_096).unwrap_or(0)..];
    loop {
        let event = next(&mut rest)?;
        match &event {
            Event::Start(root) => {
                let is_feed = matches!(&*root.local_name().into_inner().to_lowercase(), "rss" | "feed" | "rdf");
                return is_feed.then_some((event, rest));
            }
            Event::Empty(root) if matches!(root.local_name().into_inner(), "rss" | "feed") => {
                return Some((event, rest));
            }
            _ => {}
        }
    }
}

/// The feed's own, which comes before its entries.
pub fn title(document: &str) -> Option<String> {
    let (_, mut rest) = root_of(document)?;
    loop {
        let Event::Start(start) = next(&mut rest)? else { continue };
        match start.local_name().into_inner() {
            "item" | "entry" => return None,
            "title" => {
                let (inner, _) = take_inner(rest, start.name().into_inner(), |_| false)?;
                return one_line(&decode_html_entities(&inner.replace("<![CDATA[", "").replace("]]>", "")));
            }
            _ => {}
        }
    }
}

/// `None` at the end, or where the markup is beyond reading.
fn next<'a>(rest: &mut &'a str) -> Option<Event<'a>> {
    // Text between tags means nothing here, and may hold a stray `&`.
    *rest = &rest[rest.find('<')?..];
    let mut reader = Reader::from_str(rest);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends) = (false, true);
    let event = reader.read_event().ok()?;
    *rest = rest.get(reader.buffer_position() as usize..)?;
    Some(event)
}

/// An element's content and what follows its end, or `None` if its entry ends first. Only tags' names are looked at,
/// so the content may hold a bare `<` or unbalanced HTML.
fn take_inner<'a>(text: &'a str, name: &str, is_entry: impl Fn(&str) -> bool) -> Option<(&'a str, &'a str)> {
    let (mut at, mut own_depth, mut entry_depth) = (0, 0_usize, 0_usize);
    loop {
        at += text[at..].find('<')?;
        let tag = &text[at + 1..];
        if let Some((_, end)) =
            [("![CDATA[", "]]>"), ("!--", "-->")].into_iter().find(|(start, _)| tag.starts_with(start))
        {
            at += 1 + tag.find(end)?;
            continue;
        }
        let (is_end, tag) = tag.strip_prefix('/').map_or((false, tag), |tag| (true, tag));
        let (found, after) = tag.split_at(tag.find(|c: char| c.is_whitespace() || matches!(c, '>' | '/' | '<'))?);
        let depth = if found.eq_ignore_ascii_case(name) {
            Some(&mut own_depth)
        } else {
            is_entry(found).then_some(&mut entry_depth)
        };
        match depth {
            Some(0) if is_end => {
                return Some((&text[..at], after.split_once('>')?.1)).filter(|_| found.eq_ignore_ascii_case(name));
            }
            Some(depth) if is_end => *depth -= 1,
            Some(depth) => *depth += usize::from(!after[..after.find(['>', '<'])?].ends_with('/')),
            None => {}
        }
        at += 1;
    }
}

/// The prefix of the format's own elements: the root's in Atom, and the one bound to its namespace in RSS 1.0.
fn prefix_of(root: &BytesStart<'_>) -> String {
    let bindings = root
        .html_attributes()
        .with_checks(false)
        .flatten()
        .filter(|binding| binding.value == RSS_1)
        .collect::<Vec<_>>();
    let bound = bindings.iter().find_map(|binding| binding.key.into_inner().strip_prefix("xmlns:"));
    bound.map_or_else(
        || root.name().into_inner().strip_suffix("feed").unwrap_or_default().to_owned(),
        |prefix| format!("{prefix}:"),
    )
}

pub(super) fn attribute(start: &BytesStart<'_>, name: &str) -> Option<String> {
    let found =
        start.html_attributes().with_checks(false).flatten().find(|attribute| attribute.key.into_inner() == name)?;
    one_line(&decode_html_entities(&found.value))
}

fn not_a_feed() -> Problem {
    upstream_error("the source did not answer with an RSS, Atom or JSON feed; web/page reads HTML")
}

fn broken(entries: usize) -> Problem {
    upstream_error(format!("the feed is cut short or malformed after {entries} entries"))
}

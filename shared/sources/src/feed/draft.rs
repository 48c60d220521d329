//! One entry of an XML feed, as its elements are read.

use std::borrow::Cow;
use std::sync::LazyLock;

use html_escape::decode_html_entities;
use quick_xml::events::BytesStart;
use regex::Regex;
use url::Url;

use super::xml::attribute;
use super::{CATEGORIES_MAX, Entry};
use crate::html::{fragment_text, one_line};
use crate::link::absolute;

static ASIDES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<!\[CDATA\[(.*?)\]\]>|<!--.*?-->").expect("it is valid"));
static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?s)<(?:[a-z0-9]+:)?name(?: [^>]*)?>(.*?)</").expect("it is valid"));

pub struct Draft {
    entry: Entry,
    /// What stands in for a field whose own element is missing.
    fallback: Entry,
    base: Url,
}

impl Draft {
    pub fn new(base: Url, about: Option<String>) -> Self {
        Self { entry: Entry::default(), fallback: Entry { id: about, ..Entry::default() }, base }
    }

    /// Whether losing this element's content would make the entry look like another.
    pub fn needs_text(name: &str, start: &BytesStart<'_>) -> bool {
        let is_link = name == "link" && attribute(start, "href").is_none();
        is_link || matches!(name, "id" | "guid" | "title" | "description" | "summary" | "content")
    }

    /// The first of each kind stands.
    pub fn take(&mut self, name: &str, start: &BytesStart<'_>, inner: &str) {
        let Self { entry, fallback, base } = self;
        let (line, markup) = (|| one_line(&character_data(inner)), || markup_text(inner));
        // In Atom, text is plain unless its type says otherwise.
        let typed =
            || if attribute(start, "type").is_some_and(|kind| kind.contains("html")) { markup() } else { line() };
        let count = |name| attribute(start, name)?.parse().ok();
        let link = || {
            absolute(base, &attribute(start, "href").or_else(line)?)
                .filter(|_| attribute(start, "rel").is_none_or(|rel| rel == "alternate"))
        };
        match name {
            "id" => fill(&mut entry.id, line),
            "guid" => {
                fill(&mut entry.id, line);
                let is_link = attribute(start, "isPermaLink").is_none_or(|is_link| is_link == "true");
                fallback.url = line()
                    .filter(|id| is_link && id.starts_with("http"))
                    .and_then(|id| absolute(base, &id))
                    .or(fallback.url.take());
            }
            "title" => fill(&mut entry.title, || one_line(&typed()?)),
            "dc:title" | "itunes:title" | "media:title" => fill(&mut fallback.title, line),
            "link" => fill(&mut entry.url, link),
            "atom:link" => fill(&mut fallback.url, link),
            "enclosure" => fill(&mut fallback.url, || absolute(base, &attribute(start, "url")?)),
            "description" => fill(&mut entry.text, markup),
            "summary" => fill(&mut entry.text, typed),
            "content" if entry.text.is_none() => fill(&mut fallback.text, typed),
            "content:encoded" | "dc:description" | "itunes:summary" if entry.text.is_none() => {
                fill(&mut fallback.text, markup)
            }
            "media:description" => fill(&mut fallback.text, line),
            "pubdate" | "published" | "issued" | "dc:date" => fill(&mut entry.published, line),
            "updated" | "modified" | "atom:updated" => fill(&mut fallback.published, line),
            "author" | "dc:creator" => fill(&mut entry.author, || match NAME.captures(inner) {
                Some(name) => one_line(&character_data(&name[1])),
                None => line().filter(|_| !has_children(inner)),
            }),
            "category" | "dc:subject" if entry.categories.len() < CATEGORIES_MAX => {
                entry.categories.extend(attribute(start, "term").or_else(line))
            }
            "dc:language" => entry.language = line().map(Into::into),
            "slash:comments" => entry.comments = line().and_then(|count| count.parse().ok()),
            "media:statistics" => entry.views = count("views"),
            "media:starrating" => entry.likes = count("count"),
            _ => {}
        }
    }

    pub fn finish(self) -> Entry {
        let Self { entry, fallback, .. } = self;
        Entry {
            id: entry.id.or(fallback.id),
            title: entry.title.or(fallback.title),
            text: entry.text.or(fallback.text),
            url: entry.url.or(fallback.url),
            published: entry.published.or(fallback.published),
            ..entry
        }
    }
}

fn fill(field: &mut Option<String>, value: impl FnOnce() -> Option<String>) {
    if field.is_none() {
        *field = value();
    }
}

/// Undoes XML's escaping. HTML's entities are taken too, since feeds use them without declaring them.
fn character_data(inner: &str) -> Cow<'_, str> {
    if !inner.contains("<!") {
        return decode_html_entities(inner);
    }
    let (mut text, mut done) = (String::new(), 0);
    for aside in ASIDES.find_iter(inner) {
        let literal = aside.as_str().strip_prefix("<![CDATA[").and_then(|rest| rest.strip_suffix("]]>"));
        text.extend([&decode_html_entities(&inner[done..aside.start()]), literal.unwrap_or_default()]);
        done = aside.end();
    }
    (text + &decode_html_entities(&inner[done..])).into()
}

fn has_children(inner: &str) -> bool {
    inner.contains('<') && !inner.contains("<![CDATA[")
}

/// HTML comes escaped, in CDATA, or as child elements.
fn markup_text(inner: &str) -> Option<String> {
    if has_children(inner) { fragment_text(inner) } else { fragment_text(&character_data(inner)) }
}

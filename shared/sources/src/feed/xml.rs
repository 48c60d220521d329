//! The entries of an RSS or Atom document, read leniently but never in part.

use std::borrow::Cow;

use html_escape::decode_html_entities;
use quick_xml::Reader;
use quick_xml::events::{BytesStart, Event};
use url::Url;
use watchbell_domain::problem::Problem;

use super::{Entry, absolute};
use crate::html::{fragment_text, one_line};
use crate::response::upstream_error;

const ENTRIES_MAX: usize = 50_000;

/// An entry being read, with what it falls back on.
struct Draft {
    entry: Entry,
    base: Url,
    /// The full text, for an entry without a summary.
    content: Option<String>,
    enclosure: Option<String>,
}

pub fn read(document: &str, url: &Url) -> Result<Vec<Entry>, Problem> {
    let mut reader = Reader::from_str(document);
    let config = reader.config_mut();
    (config.check_end_names, config.allow_unmatched_ends, config.allow_dangling_amp, config.expand_empty_elements) =
        (false, true, true, false);
    let root = loop {
        match reader.read_event() {
            Ok(Event::Start(root))
                if matches!(root.local_name().into_inner().to_lowercase().as_str(), "rss" | "feed" | "rdf") =>
            {
                break root;
            }
            Ok(Event::Empty(root)) if matches!(root.local_name().into_inner(), "rss" | "feed") => return Ok(vec![]),
            Ok(Event::Start(_) | Event::Eof) | Err(_) => {
                return Err(upstream_error(
                    "the source did not answer with an RSS, Atom or JSON feed; web/page reads HTML",
                ));
            }
            Ok(_) => {}
        }
    };
    // Atom may give all its elements a prefix. RSS 1.0 has one on the root alone.
    let prefix = root.name().into_inner().strip_suffix("feed").unwrap_or_default().to_owned();
    let (base, mut entries, mut open) = (based(url, &root), vec![], None::<Draft>);
    let plain = |name: &str| name.strip_prefix(&prefix).unwrap_or(name).to_ascii_lowercase();
    loop {
        let event = reader.read_event().map_err(|_| broken(entries.len()))?;
        match &event {
            Event::End(end) if end.name() == root.name() => {
                return Ok(entries.into_iter().chain(open.map(Draft::finish)).collect());
            }
            Event::Eof => return Err(broken(entries.len())),
            Event::End(end) if matches!(&*plain(end.name().into_inner()), "item" | "entry") => {
                entries.extend(open.take().map(Draft::finish))
            }
            Event::Start(start) if matches!(&*plain(start.name().into_inner()), "item" | "entry") => {
                let entry = Entry { id: attribute(start, "rdf:about"), ..Entry::default() };
                entries.extend(
                    open.replace(Draft { entry, base: based(&base, start), content: None, enclosure: None })
                        .map(Draft::finish),
                );
            }
            Event::Start(start) | Event::Empty(start) => {
                let Some(draft) = &mut open else { continue };
                let name = plain(start.name().into_inner());
                let holds_text = matches!(event, Event::Start(_)) && has_text(&name, start);
                let inner = if holds_text {
                    reader.read_text(start.name()).map_err(|_| broken(entries.len()))?.into_inner()
                } else {
                    "".into()
                };
                draft.take(&name, start, &inner, &prefix);
            }
            _ => {}
        }
        if entries.len() > ENTRIES_MAX {
            return Err(upstream_error(format!("the feed has over {ENTRIES_MAX} entries")));
        }
    }
}

/// Other elements are stepped into, so one that is never closed cannot swallow the entries after it.
fn has_text(name: &str, start: &BytesStart<'_>) -> bool {
    let texts = [
        "id",
        "guid",
        "title",
        "description",
        "summary",
        "content",
        "content:encoded",
        "media:description",
        "pubdate",
        "published",
        "dc:date",
        "author",
        "dc:creator",
        "slash:comments",
        "source",
        "image",
    ];
    texts.contains(&name) || (name == "link" && attribute(start, "href").is_none())
}

impl Draft {
    /// The first of each kind stands.
    fn take(&mut self, name: &str, start: &BytesStart<'_>, inner: &str, prefix: &str) {
        let (entry, line) = (&mut self.entry, || one_line(&character_data(inner)));
        let count = |name| attribute(start, name)?.parse().ok();
        let kind = attribute(start, "type").unwrap_or_default();
        match name {
            "id" | "guid" => {
                entry.id = line().or(entry.id.take());
                let is_link = name == "guid" && attribute(start, "isPermaLink").is_none_or(|is_link| is_link == "true");
                self.enclosure = line().filter(|id| is_link && id.starts_with("http")).or(self.enclosure.take());
            }
            "title" if kind.contains("html") => fill(&mut entry.title, || one_line(&markup_text(inner)?)),
            "title" => fill(&mut entry.title, line),
            "link" if attribute(start, "rel").is_none_or(|rel| rel == "alternate") => {
                fill(&mut entry.url, || absolute(&self.base, &attribute(start, "href").or_else(line)?));
            }
            "enclosure" => fill(&mut self.enclosure, || attribute(start, "url")),
            "description" | "summary" if kind != "text" => fill(&mut entry.text, || markup_text(inner)),
            "summary" | "media:description" => fill(&mut entry.text, line),
            "content" if kind == "text" => fill(&mut self.content, line),
            "content" | "content:encoded" if entry.text.is_none() => fill(&mut self.content, || markup_text(inner)),
            "pubdate" | "published" | "dc:date" => fill(&mut entry.published, line),
            "author" | "dc:creator" => fill(&mut entry.author, || {
                let tagged = inner
                    .split_once(&format!("<{prefix}name>"))
                    .and_then(|(_, rest)| rest.split_once(&format!("</{prefix}name>")));
                one_line(&character_data(tagged.map_or(inner, |(name, _)| name)))
            }),
            "slash:comments" => entry.comments = line().and_then(|count| count.parse().ok()),
            "media:statistics" => entry.views = count("views"),
            "media:starrating" => entry.likes = count("count"),
            _ => {}
        }
    }

    fn finish(self) -> Entry {
        let Self { entry, base, content, enclosure } = self;
        Entry { text: entry.text.or(content), url: entry.url.or_else(|| absolute(&base, &enclosure?)), ..entry }
    }
}

fn fill(field: &mut Option<String>, value: impl FnOnce() -> Option<String>) {
    if field.is_none() {
        *field = value();
    }
}

/// Undoes XML's escaping. HTML's entities are taken too, since feeds use them without declaring them.
fn character_data(inner: &str) -> Cow<'_, str> {
    let mut pieces = inner.split("<![CDATA[");
    let mut text = decode_html_entities(pieces.next().unwrap_or_default());
    for (literal, rest) in pieces.map(|piece| piece.split_once("]]>").unwrap_or((piece, ""))) {
        text.to_mut().extend([literal, &decode_html_entities(rest)]);
    }
    text
}

/// HTML comes escaped, in CDATA, or as child elements.
fn markup_text(inner: &str) -> Option<String> {
    if inner.contains('<') && !inner.contains("<![CDATA[") {
        fragment_text(inner)
    } else {
        fragment_text(&character_data(inner))
    }
}

fn attribute(start: &BytesStart<'_>, name: &str) -> Option<String> {
    let found =
        start.html_attributes().with_checks(false).flatten().find(|attribute| attribute.key.into_inner() == name)?;
    one_line(&decode_html_entities(&found.value))
}

fn based(url: &Url, start: &BytesStart<'_>) -> Url {
    attribute(start, "xml:base").and_then(|base| url.join(&base).ok()).unwrap_or_else(|| url.clone())
}

fn broken(entries: usize) -> Problem {
    upstream_error(format!("the feed is cut short or malformed after {entries} entries"))
}

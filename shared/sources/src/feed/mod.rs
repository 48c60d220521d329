//! Reads RSS, Atom and JSON Feed.
//!
//! The feed libraries can return too few entries without an error, which would read as entries removed. So this walks the
//! XML itself, and a document that does not reach its closing tag is a failure.

mod date;
mod draft;
mod xml;

use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;
use watchbell_domain::canonical::ShortHash;
use watchbell_domain::json;
use watchbell_domain::problem::Problem;
use watchbell_outbound::Response;

use crate::html::{fragment_text, one_line};
use crate::link::{absolute, base_within};
use crate::record::{id, required, text, tidy};
use crate::response::{read_markup, upstream_error};

const ENTRIES_MAX: usize = 50_000;
const CATEGORIES_MAX: usize = 20;

#[derive(Debug, Default)]
pub struct Entry {
    pub id: Option<String>,
    pub title: Option<String>,
    pub text: Option<String>,
    pub url: Option<String>,
    /// As the feed wrote it.
    pub published: Option<String>,
    pub author: Option<String>,
    pub categories: Vec<String>,
    /// The feed's, unless the entry has its own.
    pub language: Option<Arc<str>>,
    pub views: Option<i64>,
    pub likes: Option<i64>,
    pub comments: Option<i64>,
}

pub fn read(response: &Response) -> Result<Vec<Entry>, Problem> {
    let document = read_markup(response);
    if !document.trim_start().starts_with('{') {
        return xml::read(&document, &response.url);
    }
    let feed =
        json::parse(&document).map_err(|fault| upstream_error(format!("the feed is not usable JSON: {fault}")))?;
    let items = required(
        feed["items"].as_array().filter(|_| is_json_feed(&feed)),
        "JSON Feed version and items; web/json reads other JSON",
    )?;
    check_count(items.len())?;
    let base = base_within(&response.url, None);
    Ok(in_language(items.iter().map(|item| json_entry(item, &base)).collect(), text(&feed["language"])))
}

/// Whether the document says that it is one, sound or not.
pub(crate) fn is_feed(document: &str) -> bool {
    match document.trim_start().bytes().next() {
        Some(b'{') => document.contains("jsonfeed") && json::parse(document).is_ok_and(|feed| is_json_feed(&feed)),
        Some(b'[') => false,
        _ => xml::root_of(document).is_some(),
    }
}

pub(crate) fn title(response: &Response) -> Option<String> {
    let document = read_markup(response);
    json::parse(&document).map_or_else(|_| xml::title(&document), |feed| one_line(text(&feed["title"])?))
}

fn is_json_feed(feed: &Value) -> bool {
    text(&feed["version"]).is_some_and(|version| version.contains("jsonfeed"))
}

fn json_entry(item: &Value, base: &Url) -> Entry {
    let first = |names: &[&str]| names.iter().find_map(|name| text(&item[name]));
    let tags = item["tags"].as_array().into_iter().flatten();
    Entry {
        id: id(&item["id"]),
        title: first(&["title"]).and_then(one_line),
        text: first(&["summary", "content_text"])
            .and_then(one_line)
            .or_else(|| fragment_text(first(&["content_html"])?)),
        url: first(&["url", "external_url"]).and_then(|link| absolute(base, link)),
        published: first(&["date_published"]).map(Into::into),
        author: text(&item["authors"][0]["name"]).or(text(&item["author"]["name"])).map(Into::into),
        categories: tags.filter_map(text).take(CATEGORIES_MAX).map(Into::into).collect(),
        language: first(&["language"]).map(Into::into),
        ..Entry::default()
    }
}

fn in_language(mut entries: Vec<Entry>, language: Option<&str>) -> Vec<Entry> {
    let language: Option<Arc<str>> = language.map(Into::into);
    entries.iter_mut().filter(|entry| entry.language.is_none()).for_each(|entry| entry.language = language.clone());
    entries
}

fn check_count(entries: usize) -> Result<(), Problem> {
    if entries > ENTRIES_MAX { Err(upstream_error(format!("the feed has over {ENTRIES_MAX} entries"))) } else { Ok(()) }
}

impl Entry {
    /// RFC 3339.
    pub fn published_at(&self) -> Option<String> {
        self.published.as_deref().and_then(date::parse)
    }

    /// An entry without an id is known by its link, or else by its title or text. Its date is no help: many feeds renew
    /// it on every request.
    pub fn into_record(self) -> Value {
        let digest =
            |text: &str| ShortHash::of(text.as_bytes()).0[..8].iter().map(|byte| format!("{byte:02x}")).collect();
        let published_at = self.published_at();
        let id = self
            .id
            .or(self.url.clone())
            .unwrap_or_else(|| digest(self.title.as_deref().or(self.text.as_deref()).unwrap_or_default()));
        tidy(json!({
            "content": {
                "id": id,
                "title": self.title,
                "text": self.text,
                "url": self.url,
                "published_at": published_at,
            },
            "author": {"username": self.author},
            "engagement": {"likes": self.likes, "comments": self.comments, "views": self.views},
        }))
    }
}

//! Reduces served data to a snapshot.

use std::fmt::Write;
use std::ops::{ControlFlow, Range};

use compact_str::format_compact;
use indexmap::IndexSet;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::canonical::{self, ContentHash, ShortHash};
use crate::field::{self, PATH_BYTES_MAX};
use crate::identity::{self, ItemKey, RECORD_KEY};
use crate::number::Number;
use crate::problem::shorten;
use crate::served::{Leg, Served};
use crate::snapshot::{FIELDS_MAX, FieldIndex, ITEMS_MAX, Item, Label, Snapshot, TAIL_KEYS_MAX};

const TITLE_FIELDS: [&str; 4] = ["content.title", "entity.name", "title", "name"];
const URL_FIELDS: [&str; 5] = ["content.url", "entity.url", "html_url", "url", "link"];
const TITLE_CHARS_MAX: usize = 300;
const URL_BYTES_MAX: usize = 2_048;

type Fields = IndexSet<String, foldhash::fast::RandomState>;

/// A result on its own. It holds none of the served text, so a large answer can be dropped once this is made.
#[derive(Debug, Clone)]
pub struct Observation {
    snapshot: Snapshot,
    is_recipe: bool,
    /// A recipe's legs that answered with nothing.
    empty_legs: Vec<String>,
    pub failed_legs: Vec<String>,
}

impl Observation {
    /// `named` are the fields that rules name. They are kept ahead of an item's other numbers.
    pub fn of(served: &Served, named: Vec<String>) -> Self {
        let list = served.items();
        let values = list.unwrap_or(std::slice::from_ref(&served.data));
        let mut fields = Fields::default();
        let mut items = Vec::with_capacity(values.len().min(ITEMS_MAX));
        let mut text = Vec::new();
        let mut spans = Vec::with_capacity(values.len() + served.rest.len());
        for value in served.values() {
            let value = &*value;
            let start = text.len();
            canonical::write(value, &mut text);
            let hash = ShortHash::of(&text[start..]);
            let key = if list.is_some() { key_in(served, value, hash) } else { RECORD_KEY.into() };
            if items.len() < ITEMS_MAX {
                let label = label(value);
                let (likeness, label) = (identity::likeness(value, &label), Some(Box::new(label)));
                let item = Item {
                    key: key.clone(),
                    hash,
                    numbers: vec![],
                    numeric_texts: vec![],
                    cut: false,
                    likeness,
                    is_numbered: false,
                    label,
                };
                items.push(NumberReader::read(item, value, &named, served.numbers_may_be_text, &mut fields));
            }
            spans.push((key, start..text.len()));
        }
        let has_id = |path: &String| values.iter().any(|value| identity::id_text(value, path).is_some());
        let mut tail: Vec<u64> =
            spans.iter().skip(ITEMS_MAX).take(TAIL_KEYS_MAX).map(|(key, _)| identity::digest(key)).collect();
        tail.extend(served.beyond.iter().map(|item| identity::digest(&key_in(served, item, ShortHash([0; 16])))));
        tail.sort_unstable();
        let snapshot = Snapshot {
            tail,
            count: spans.len() as u64,
            hash: if list.is_some() { hash_list(&text, spans) } else { ContentHash(Sha256::digest(&text).into()) },
            is_list: list.is_some(),

            fields: fields.into_iter().collect(),
            named,
            items,
            unseen_legs: vec![],
            id_field_missing: list.is_some_and(|list| !list.is_empty()) && !served.id_field.iter().all(has_id),
        };
        let is_empty = |leg: &&Leg| !leg.failed && !values.iter().any(|value| value["platform"] == *leg.platform);
        let empty_legs = served.legs.iter().filter(is_empty).map(|leg| leg.platform.clone()).collect();
        Self { snapshot, is_recipe: !served.legs.is_empty(), empty_legs, failed_legs: served.failed_legs() }
    }

    /// True when the result has this hash, whatever came before. A recipe's hash depends on the legs it carries over.
    pub fn has_hash(&self, hash: ContentHash) -> bool {
        !self.is_recipe && self.snapshot.hash == hash
    }

    pub fn is_list(&self) -> bool {
        self.snapshot.is_list
    }

    pub fn has_empty_list(&self) -> bool {
        self.snapshot.count == 0 || !self.empty_legs.is_empty()
    }

    /// True when the list, or one leg of it, had items in `previous` and has none now.
    pub fn has_emptied(&self, previous: &Snapshot) -> bool {
        match self.is_recipe {
            true => previous.items.iter().any(|item| is_in_legs(item, &self.empty_legs)),
            false => self.snapshot.count == 0 && previous.count > 0,
        }
    }

    pub fn named(&self) -> &[String] {
        &self.snapshot.named
    }

    /// The snapshot that follows `previous`. The items of a recipe's leg that answers for the first time are added to
    /// `previous` too: they are that leg's baseline, and not news.
    pub(crate) fn follow(self, previous: Option<&mut Snapshot>) -> Snapshot {
        let Self { mut snapshot, is_recipe, failed_legs, .. } = self;
        identity::number_repeats(&mut snapshot.items, previous.as_ref().map_or(&[], |previous| &previous.items));
        if !is_recipe {
            return snapshot;
        }
        match previous {
            None => snapshot.unseen_legs = failed_legs,
            Some(previous) => {
                let (unseen, first_seen): (Vec<_>, Vec<_>) =
                    previous.unseen_legs.iter().cloned().partition(|platform| failed_legs.contains(platform));
                copy_legs(&snapshot, previous, &first_seen);
                previous.hash = hash_items(&previous.items);
                copy_legs(previous, &mut snapshot, &failed_legs);
                snapshot.unseen_legs = unseen;
            }
        }
        snapshot.hash = hash_items(&snapshot.items);
        snapshot
    }
}

fn key_in(served: &Served, item: &Value, hash: ShortHash) -> ItemKey {
    let key = identity::key(item, hash, served.id_field.as_deref());
    match item.get("platform").and_then(Value::as_str) {
        Some(platform) if !served.legs.is_empty() => format_compact!("{platform}:{key}"),
        _ => key,
    }
}

/// The hash of `{"items":[…]}` with the items in key order.
fn hash_list(text: &[u8], mut spans: Vec<(ItemKey, Range<usize>)>) -> ContentHash {
    spans.sort_unstable_by(|(a, a_span), (b, b_span)| (a, &text[a_span.clone()]).cmp(&(b, &text[b_span.clone()])));
    let mut hasher = Sha256::new_with_prefix(b"{\"items\":[");
    for (position, (_, span)) in spans.into_iter().enumerate() {
        hasher.update(if position > 0 { &b","[..] } else { b"" });
        hasher.update(&text[span]);
    }
    ContentHash(hasher.chain_update(b"]}").finalize().into())
}

/// A recipe's hash covers its items' hashes, since those are all that is left of a failed leg.
fn hash_items(items: &[Item]) -> ContentHash {
    let mut hashes: Vec<[u8; 16]> = items.iter().map(|item| item.hash.0).collect();
    hashes.sort_unstable();
    ContentHash(Sha256::digest(hashes.as_flattened()).into())
}

fn is_in_legs(item: &Item, platforms: &[String]) -> bool {
    item.key.split_once(':').is_some_and(|(leg, _)| platforms.iter().any(|platform| platform == leg))
}

fn copy_legs(from: &Snapshot, to: &mut Snapshot, platforms: &[String]) {
    let mut fields: Fields = to.fields.drain(..).collect();
    for item in from.items.iter().filter(|item| is_in_legs(item, platforms)) {
        let mut item = item.clone();
        for (index, _) in item.numbers.iter_mut().chain(&mut item.numeric_texts) {
            *index = intern(&mut fields, &from.fields[*index as usize]);
        }
        to.items.push(item);
        to.count += 1;
    }
    to.fields = fields.into_iter().collect();
}

fn intern(fields: &mut Fields, path: &str) -> FieldIndex {
    fields.get_index_of(path).unwrap_or_else(|| fields.insert_full(path.to_owned()).0) as FieldIndex
}

fn label(item: &Value) -> Label {
    let text_at = |paths: &[&str]| paths.iter().find_map(|path| field::find(item, path)?.as_str());
    Label {
        title: text_at(&TITLE_FIELDS).or(item.as_str()).map(|title| shorten(title, TITLE_CHARS_MAX)),
        url: text_at(&URL_FIELDS).filter(|url| url.len() <= URL_BYTES_MAX).map(str::to_owned),
    }
}

struct NumberReader<'a> {
    item: Item,
    path: String,
    named: &'a [String],
    reads_text: bool,
    fields: &'a mut Fields,
}

impl<'a> NumberReader<'a> {
    fn read(mut item: Item, value: &Value, named: &'a [String], reads_text: bool, fields: &'a mut Fields) -> Item {
        for path in named {
            let number = match field::find(value, path) {
                Some(Value::Number(number)) => Number::parse(number.as_str()),
                Some(Value::String(text)) if reads_text => Number::from_text(text),
                _ => None,
            };
            item.numbers.extend(number.map(|number| (intern(fields, path), number)));
        }
        let mut reader = Self { item, path: String::new(), named, reads_text, fields };
        reader.item.cut |= reader.visit(value).is_break();
        reader.item
    }

    /// Breaks at the first number that does not fit.
    fn visit(&mut self, value: &Value) -> ControlFlow<()> {
        let parent = self.path.len();
        let dot = if parent > 0 { "." } else { "" };
        match value {
            Value::Object(fields) => {
                for (name, value) in fields.iter().filter(|(name, _)| parent + dot.len() + name.len() <= PATH_BYTES_MAX)
                {
                    self.path.extend([dot, name]);
                    self.visit(value)?;
                    self.path.truncate(parent);
                }
            }
            Value::Array(values) if parent < PATH_BYTES_MAX => {
                for (position, value) in values.iter().enumerate() {
                    write!(self.path, "{dot}{position}").expect("writing to memory cannot fail");
                    self.visit(value)?;
                    self.path.truncate(parent);
                }
            }
            _ if parent == 0 || self.named.contains(&self.path) => {}
            Value::Number(number) => {
                if let Some(number) = Number::parse(number.as_str()) {
                    keep(&mut self.item.numbers, self.fields, &self.path, number)?;
                }
            }
            Value::String(text) if self.reads_text => {
                if let Some(number) = Number::from_text(text) {
                    self.item.cut |= keep(&mut self.item.numeric_texts, self.fields, &self.path, number).is_break();
                }
            }
            _ => {}
        }
        ControlFlow::Continue(())
    }
}

fn keep(numbers: &mut Vec<(FieldIndex, Number)>, fields: &mut Fields, path: &str, number: Number) -> ControlFlow<()> {
    if numbers.len() == FIELDS_MAX {
        return ControlFlow::Break(());
    }
    let index = intern(fields, path);
    match numbers.iter_mut().find(|(kept, _)| *kept == index) {
        // `{"a.b": 1, "a": {"b": 2}}` has one path twice. Which is kept must not depend on key order.
        Some((_, kept)) => *kept = number.max(kept.clone()),
        None => numbers.push((index, number)),
    }
    ControlFlow::Continue(())
}

//! Reduces served data to a snapshot.

use std::ops::Range;

use compact_str::format_compact;
use foldhash::HashMap;
use indexmap::IndexSet;
use serde_json::Value;
use sha2::{Digest, Sha256};

use crate::canonical::{self, ContentHash, ShortHash};
use crate::field;
use crate::identity::{self, ItemKey, RECORD_KEY};
use crate::item_numbers::NumberReader;
use crate::lens::{Lens, Shape, add_rank};
use crate::problem::shorten;
use crate::rebase::rebase;
use crate::served::{Leg, Served};
use crate::snapshot::{FieldIndex, Item, Label, Snapshot, TAIL_KEYS_MAX};
use crate::text::Text;

const TITLE_FIELDS: [&str; 4] = ["content.title", "entity.name", "title", "name"];
const URL_FIELDS: [&str; 5] = ["content.url", "entity.url", "html_url", "url", "link"];
const TITLE_CHARS_MAX: usize = 300;
const URL_BYTES_MAX: usize = 2_048;

pub(crate) type Fields = IndexSet<String, foldhash::fast::RandomState>;

/// A result on its own. It holds only the text that rules name, so a large answer can be dropped once this is made.
#[derive(Debug, Clone)]
pub struct Observation {
    snapshot: Snapshot,
    in_earlier_shape: Option<Box<Snapshot>>,
    is_change_held: bool,
    is_recipe: bool,
    /// A recipe's legs that answered with nothing.
    empty_legs: Vec<String>,
    pub failed_legs: Vec<String>,
}

impl Observation {
    pub fn of(served: &Served, lens: Lens) -> Self {
        let values = served.items().unwrap_or_default();
        let is_empty = |leg: &&Leg| !leg.failed && !values.iter().any(|value| value["platform"] == *leg.platform);
        Self {
            snapshot: snapshot(served, lens),
            in_earlier_shape: None,
            is_change_held: false,
            is_recipe: !served.legs.is_empty(),
            empty_legs: served.legs.iter().filter(is_empty).map(|leg| leg.platform.clone()).collect(),
            failed_legs: served.failed_legs(),
        }
    }

    /// For the first result after an edit of the options, to be compared with a snapshot from before it.
    pub fn also_in(mut self, shape: &Shape, served: &Served) -> Self {
        let lens = Some(Lens { shape: shape.clone(), ..self.snapshot.lens.clone() })
            .filter(|lens| *lens != self.snapshot.lens);
        self.in_earlier_shape = lens.map(|lens| snapshot(served, lens).into());
        self
    }

    /// A change that awaits confirmation came before any edit, and so is not taken for the noise that the edit ignores.
    pub fn after_unconfirmed(self, is_change_held: bool) -> Self {
        Self { is_change_held, ..self }
    }

    /// `previous` in a form that can be compared with this, or `None` if there is none.
    pub(crate) fn in_own_shape(&mut self, previous: Snapshot) -> Option<Snapshot> {
        if previous.lens.shape == self.snapshot.lens.shape {
            return Some(previous);
        }
        let old = self.in_earlier_shape.take().filter(|old| old.lens.shape == previous.lens.shape)?;
        Some(rebase(previous, *old, &self.snapshot, &self.failed_legs, self.is_change_held))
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

fn snapshot(served: &Served, lens: Lens) -> Snapshot {
    let (list, items_max) = (served.items(), lens.items_max());
    let values = list.unwrap_or(std::slice::from_ref(&served.data));
    let (mut fields, mut items) = (Fields::default(), Vec::with_capacity(values.len().min(items_max)));
    let (mut text, mut spans) = (Vec::new(), Vec::with_capacity(values.len() + served.rest.len()));
    let (mut ranks, mut ignores_matched) = (HashMap::<String, usize>::default(), 0);
    for mut value in served.values() {
        // A recipe's legs are ranked apart, so that one that fails moves no other.
        let leg = value.get("platform").and_then(Value::as_str).filter(|_| !served.legs.is_empty()).map(str::to_owned);
        // The id that the target names is still the key if it is ignored.
        let may_lose_id = |path: &&String| !lens.shape.ignore.is_empty() && identity::id_text(&value, path).is_some();
        let named_key = served
            .id_field
            .as_ref()
            .filter(may_lose_id)
            .map(|_| key_in(served, leg.as_deref(), &value, ShortHash::default()));
        ignores_matched |= lens.shape.strip(&mut value);
        let start = text.len();
        canonical::write(&value, &mut text);
        let mut hash = ShortHash::of(&text[start..]);
        let key = match list {
            Some(_) => named_key.unwrap_or_else(|| key_in(served, leg.as_deref(), &value, hash)),
            None => RECORD_KEY.into(),
        };
        let label = (items.len() < items_max).then(|| label(&value));
        if lens.shape.rank && list.is_some() {
            add_rank(value.to_mut(), *ranks.entry(leg.unwrap_or_default()).and_modify(|rank| *rank += 1).or_insert(1));
            text.truncate(start);
            canonical::write(&value, &mut text);
            hash = ShortHash::of(&text[start..]);
        }
        if let Some(label) = label {
            let texts = lens.texts.iter().map(|path| (path.into(), Text::of(field::find(&value, path)))).collect();
            let (likeness, label) = (identity::likeness(&value, &label), Some(Box::new(label)));
            let item = Item { key: key.clone(), hash, likeness, texts, label, ..Item::default() };
            items.push(NumberReader::read(item, &value, &lens.numbers, served.numbers_may_be_text, &mut fields));
        }
        spans.push((key, start..text.len()));
    }
    let has_id = |path: &String| values.iter().any(|value| identity::id_text(value, path).is_some());
    let mut tail: Vec<u64> =
        spans.iter().skip(items_max).take(TAIL_KEYS_MAX).map(|(key, _)| identity::digest(key)).collect();
    let beyond = served.beyond.iter().map(|item| key_in(served, None, item, ShortHash::default()));
    tail.extend(beyond.map(|key| identity::digest(&key)));
    tail.sort_unstable();
    Snapshot {
        tail,
        count: spans.len() as u64,
        unmatched_ignores: if spans.is_empty() { 0 } else { !ignores_matched },
        hash: if list.is_some() { hash_list(&text, spans) } else { ContentHash(Sha256::digest(&text).into()) },
        is_list: list.is_some(),
        fields: fields.into_iter().collect(),
        lens,
        items,
        id_field_missing: list.is_some_and(|list| !list.is_empty()) && !served.id_field.iter().all(has_id),
        ..Snapshot::default()
    }
}

fn key_in(served: &Served, leg: Option<&str>, item: &Value, hash: ShortHash) -> ItemKey {
    let key = identity::key(item, hash, served.id_field.as_deref());
    match leg {
        Some(platform) => format_compact!("{platform}:{key}"),
        None => key,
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

pub(crate) fn is_in_legs(item: &Item, platforms: &[String]) -> bool {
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

pub(crate) fn intern(fields: &mut Fields, path: &str) -> FieldIndex {
    fields.get_index_of(path).unwrap_or_else(|| fields.insert_full(path.to_owned()).0) as FieldIndex
}

fn label(item: &Value) -> Label {
    let text_at = |paths: &[&str]| paths.iter().find_map(|path| field::find(item, path)?.as_str());
    Label {
        title: text_at(&TITLE_FIELDS).or(item.as_str()).map(|title| shorten(title, TITLE_CHARS_MAX)),
        url: text_at(&URL_FIELDS).filter(|url| url.len() <= URL_BYTES_MAX).map(str::to_owned),
    }
}

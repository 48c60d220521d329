//! Which item of one run is which item of the next.

use compact_str::{CompactString, format_compact};
use foldhash::{HashMap, HashSet};
use serde_json::Value;

use crate::canonical::{self, ShortHash};
use crate::field;
use crate::snapshot::Item;

pub type ItemKey = CompactString;

/// The key of a single record.
pub const RECORD_KEY: &str = "item";
const ID_FIELDS: [&str; 8] =
    ["content.id", "entity.id", "id", "author.id", "author.username", "content.url", "entity.url", "url"];
const ID_BYTES_MAX: usize = 400;

/// `path=value` for the first id that the item has, or else `hash=…`.
pub(crate) fn key(item: &Value, hash: ShortHash, id_field: Option<&str>) -> ItemKey {
    let id = id_field.into_iter().chain(ID_FIELDS).find_map(|path| Some((path, id_text(item, path)?)));
    match id {
        Some((path, id)) if id.len() <= ID_BYTES_MAX => format_compact!("{path}={id}"),
        Some((path, id)) => {
            let start = &id[..id.floor_char_boundary(ID_BYTES_MAX / 2)];
            format_compact!("{path}={start}…{}", short_hex(ShortHash::of(id.as_bytes())))
        }
        None => format_compact!("hash={}", short_hex(hash)),
    }
}

pub(crate) fn id_text(item: &Value, path: &str) -> Option<CompactString> {
    match field::find(item, path)? {
        Value::String(text) if !text.is_empty() => Some(text.into()),
        number @ Value::Number(_) => Some(canonical::to_string(number).into()),
        _ => None,
    }
}

fn short_hex(hash: ShortHash) -> String {
    hex::encode(&hash.0[..8])
}

/// Adds `#2`, `#3` to repeated keys. An item that is just as it was keeps the key it had, so repeats that only swap
/// places do not read as changed.
pub(crate) fn number_repeats(items: &mut [Item], previous: &[Item]) {
    let mut taken = HashSet::default();
    let mut repeats = false;
    for item in items.iter() {
        repeats |= !taken.insert(item.key.clone());
    }
    let had_repeats = previous.iter().any(|item| item.key.rsplit_once('#').is_some_and(|(key, _)| taken.contains(key)));
    if !repeats && !had_repeats {
        return;
    }

    let mut earlier: HashMap<ShortHash, Vec<&ItemKey>> = HashMap::default();
    for item in previous.iter().rev() {
        earlier.entry(item.hash).or_default().push(&item.key);
    }
    taken.clear();
    let mut unmatched = Vec::new();
    for item in items {
        match earlier.get_mut(&item.hash).and_then(Vec::pop) {
            Some(key) if taken.insert(key.clone()) => item.key = key.clone(),
            _ => unmatched.push(item),
        }
    }

    // An item that did change takes over an earlier key of its id before a new one is made.
    let mut vacant: HashMap<&str, Vec<&ItemKey>> = HashMap::default();
    for item in previous.iter().rev().filter(|item| !taken.contains(&item.key)) {
        let numbered = item.key.rsplit_once('#').filter(|(_, number)| number.parse::<u32>().is_ok());
        vacant.entry(numbered.map_or(&item.key, |(key, _)| key)).or_default().push(&item.key);
    }
    let mut next_number: HashMap<ItemKey, u32> = HashMap::default();
    for item in unmatched {
        let id = item.key.clone();
        if let Some(key) = vacant.get_mut(id.as_str()).and_then(Vec::pop) {
            item.key = key.clone();
        }
        while !taken.insert(item.key.clone()) {
            let number = next_number.entry(id.clone()).and_modify(|number| *number += 1).or_insert(2);
            item.key = format_compact!("{id}#{number}");
        }
    }
}

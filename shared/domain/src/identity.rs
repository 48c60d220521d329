//! Which item of one run is which item of the next.

use compact_str::{CompactString, format_compact};
use foldhash::{HashMap, HashSet};
use serde_json::Value;

use crate::canonical::{self, ShortHash};
use crate::field;
use crate::snapshot::{Item, Label};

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

pub fn has_usual_id(item: &Value) -> bool {
    ID_FIELDS.iter().any(|path| id_text(item, path).is_some())
}

pub fn id_text(item: &Value, path: &str) -> Option<CompactString> {
    match field::find(item, path)? {
        Value::String(text) if !text.is_empty() => Some(text.into()),
        number @ Value::Number(_) => Some(canonical::to_string(number).into()),
        _ => None,
    }
}

pub(crate) fn digest(key: &str) -> u64 {
    u128::from_le_bytes(ShortHash::of(key.as_bytes()).0) as u64
}

fn short_hex(hash: ShortHash) -> String {
    hex::encode(&hash.0[..8])
}

/// A digest of what tells apart the items that share an id, as the entries of some feeds do. Some also renew their dates
/// on every request, so a date counts only without a title.
pub(crate) fn likeness(item: &Value, label: &Label) -> u32 {
    let published = field::find(item, "content.published_at").and_then(Value::as_str).filter(|_| label.title.is_none());
    let parts = [label.url.as_deref(), label.title.as_deref(), published].into_iter().flatten();
    // FNV-1a: it is stored, so it must not depend on a library's version.
    parts.flat_map(str::bytes).fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

/// Adds `#2`, `#3` to repeated keys. An item that was there before keeps the key it had, so repeats that swap places do
/// not read as changed, and one that arrives as another leaves reads as new.
pub(crate) fn number_repeats(items: &mut [Item], previous: &[Item]) {
    let (mut ids, mut repeated) = (HashSet::default(), HashSet::default());
    for item in items.iter().filter(|item| !ids.insert(&item.key)) {
        repeated.insert(item.key.clone());
    }
    repeated.extend(previous.iter().filter(|item| item.is_numbered).map(|item| item.id().into()));
    if repeated.is_empty() {
        return;
    }

    let (mut unplaced, settled): (Vec<_>, Vec<_>) = items.iter_mut().partition(|item| repeated.contains(&item.key));
    let mut vacant: Vec<_> = previous.iter().filter(|item| repeated.contains(item.id())).collect();
    let tests: [fn(&Item, &Item) -> bool; 2] = [|a, b| a.hash == b.hash, |a, b| a.likeness == b.likeness];
    for is_same in tests {
        unplaced.retain_mut(|item| {
            let at = vacant.iter().position(|earlier| is_same(earlier, item) && earlier.id() == item.key);
            at.map(|at| vacant.remove(at))
                .map(|earlier| (item.key, item.is_numbered) = (earlier.key.clone(), earlier.is_numbered))
                .is_none()
        });
    }
    let mut taken: HashSet<ItemKey> =
        previous.iter().chain(settled.iter().map(|item| &**item)).map(|item| item.key.clone()).collect();
    let mut next_number: HashMap<ItemKey, u32> = HashMap::default();
    for item in unplaced {
        let id = item.key.clone();
        while !taken.insert(item.key.clone()) {
            let number = next_number.entry(id.clone()).and_modify(|number| *number += 1).or_insert(2);
            (item.key, item.is_numbered) = (format_compact!("{id}#{number}"), true);
        }
    }
}

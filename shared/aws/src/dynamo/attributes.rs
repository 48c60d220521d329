//! An item as DynamoDB attributes. Names are short because every write is billed for them.

use std::collections::HashMap;
use std::str::FromStr;

use aws_sdk_dynamodb::primitives::Blob;
use aws_sdk_dynamodb::types::AttributeValue;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::table::{Due, Item, Key};

pub const PARTITION: &str = "pk";
pub const SORT: &str = "sk";
pub const VERSION: &str = "v";
const BODY: &str = "b";
/// In seconds, as the table's time-to-live wants it.
pub const EXPIRES: &str = "ttl";
pub const DUE_INDEX: &str = "due";
pub const DUE_SHARD: &str = "shard";
/// The due time and then the key, so that it is unique and a query can resume among equal times.
pub const DUE_POSITION: &str = "due";
const COUNTER_PREFIX: &str = "n:";

/// A shard takes about 500 runs a second. Raising this is safe. Lowering it would strand what is due in the rest.
pub const DUE_SHARDS: u32 = 8;

pub type Attributes = HashMap<String, AttributeValue>;

pub fn number(value: impl ToString) -> AttributeValue {
    AttributeValue::N(value.to_string())
}

pub fn counter(name: &str) -> String {
    format!("{COUNTER_PREFIX}{name}")
}

pub fn position(at: Timestamp, key: &Key) -> String {
    format!("{:013} {key}", at.millis())
}

pub fn from_key(key: &Key) -> Attributes {
    Attributes::from([
        (PARTITION.into(), AttributeValue::S(key.partition.clone())),
        (SORT.into(), AttributeValue::S(key.sort.clone())),
    ])
}

pub fn from_item(item: &Item) -> Attributes {
    let mut attributes = from_key(&item.key);
    attributes.insert(VERSION.into(), number(item.version));
    attributes.insert(BODY.into(), AttributeValue::B(Blob::new(item.body.clone())));
    attributes.extend(item.counters.iter().map(|(name, count)| (counter(name), number(count))));
    attributes.extend(item.expires.map(|at| (EXPIRES.into(), number(at.seconds()))));
    if let Some(at) = item.due {
        let shard = item.key.partition.bytes().map(u32::from).sum::<u32>() % DUE_SHARDS;
        attributes.insert(DUE_SHARD.into(), number(shard));
        attributes.insert(DUE_POSITION.into(), AttributeValue::S(position(at, &item.key)));
    }
    attributes
}

pub fn to_item(mut attributes: Attributes) -> Option<Item> {
    let counter = |name: &String| Some((name.strip_prefix(COUNTER_PREFIX)?.to_owned(), number_at(&attributes, name)?));
    Some(Item {
        key: to_key(&attributes)?,
        version: number_at(&attributes, VERSION).unwrap_or(0),
        counters: attributes.keys().filter_map(counter).collect(),
        due: to_due(&attributes).map(|due| due.at),
        expires: number_at(&attributes, EXPIRES).map(|seconds: i64| Timestamp::from_millis(seconds * 1_000)),
        body: match attributes.remove(BODY) {
            Some(AttributeValue::B(body)) => body.into_inner(),
            _ => vec![],
        },
    })
}

pub fn to_key(attributes: &Attributes) -> Option<Key> {
    Some(Key::new(attributes.get(PARTITION)?.as_s().ok()?, attributes.get(SORT)?.as_s().ok()?))
}

pub fn to_due(attributes: &Attributes) -> Option<Due> {
    let (millis, _) = attributes.get(DUE_POSITION)?.as_s().ok()?.split_once(' ')?;
    Some(Due { at: Timestamp::from_millis(millis.parse().ok()?), key: to_key(attributes)? })
}

pub fn number_at<T: FromStr>(attributes: &Attributes, name: &str) -> Option<T> {
    attributes.get(name)?.as_n().ok()?.parse().ok()
}

//! The store: the small part of DynamoDB that the engine uses.

use std::collections::BTreeMap;
use std::fmt;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use watchbell_domain::time::Timestamp;

use super::BoxError;

pub const ACTIONS_MAX: usize = 100;
/// DynamoDB's 400 KB, less room for attribute names and the due index's keys.
pub const ITEM_BYTES_MAX: usize = 398 * 1_024;
pub const WRITE_BYTES_MAX: usize = 10 * ITEM_BYTES_MAX;
pub const KEY_BYTES_MAX: usize = 400;
/// A page ends with the item that takes it past this.
pub const PAGE_BYTES: usize = 1_024 * 1_024;

/// Reads see every finished write. An expired item is hidden, and counts as absent.
#[async_trait]
pub trait Table: Send + Sync {
    /// One result for each key, in the same order.
    async fn get_many(&self, keys: &[Key]) -> Result<Vec<Option<Item>>, TableError>;

    async fn range(&self, range: &Range) -> Result<RangePage, TableError>;

    /// What falls due after `after` and by `until`, in order. This index may lag, so an entry is only a hint.
    /// A page with more to follow holds about `page_size` entries, or several times that.
    async fn due(&self, after: Option<&Due>, until: Timestamp, page_size: usize) -> Result<DuePage, TableError>;

    /// All of the actions, durably, or none.
    async fn write(&self, actions: Vec<Action>) -> Result<(), TableError>;
}

#[derive(Debug, thiserror::Error)]
pub enum TableError {
    /// Names the first action whose condition or bound did not hold. Nothing was written.
    #[error("the condition on {0} does not hold")]
    Conflict(Key),
    #[error("the table refuses this write: {0}")]
    Invalid(&'static str),
    /// A write that fails like this may have been applied all the same.
    #[error("the table failed: {0}")]
    Unavailable(BoxError),
}

/// Both parts are printable ASCII without spaces.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Key {
    pub partition: String,
    pub sort: String,
}

impl Key {
    pub fn new(partition: impl Into<String>, sort: impl Into<String>) -> Self {
        Self { partition: partition.into(), sort: sort.into() }
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.partition, self.sort)
    }
}

pub type Counters = BTreeMap<String, i64>;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Item {
    pub key: Key,
    /// Drawn at random by each writer, so that a writer can recognise its own write.
    pub version: u64,
    pub body: Vec<u8>,
    pub counters: Counters,
    pub due: Option<Timestamp>,
    /// Kept to the second.
    pub expires: Option<Timestamp>,
}

impl Item {
    pub fn empty(key: Key) -> Self {
        Self { key, version: 0, body: vec![], counters: Counters::new(), due: None, expires: None }
    }

    pub fn size(&self) -> usize {
        let counters: usize = self.counters.keys().map(|name| name.len() + 16).sum();
        self.key.partition.len() + self.key.sort.len() + self.body.len() + counters
    }

    pub fn has_expired(&self, now: Timestamp) -> bool {
        self.expires.is_some_and(|expires| expires.seconds() <= now.seconds())
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Expect {
    Anything,
    Absent,
    Version(u64),
}

impl Expect {
    fn holds(self, version: Option<u64>) -> bool {
        match self {
            Self::Anything => true,
            Self::Absent => version.is_none(),
            Self::Version(expected) => version == Some(expected),
        }
    }
}

#[derive(Debug, Clone)]
pub enum Action {
    Put(Item, Expect),
    Delete(Key, Expect),
    /// Requires this version and changes nothing.
    Check(Key, u64),
    /// A missing item or counter starts at zero. The item keeps its version, and must be one that never expires.
    Add {
        key: Key,
        changes: Vec<CounterChange>,
        forget: Vec<String>,
    },
}

impl Action {
    pub fn key(&self) -> &Key {
        match self {
            Self::Put(Item { key, .. }, _) | Self::Delete(key, _) | Self::Check(key, _) | Self::Add { key, .. } => key,
        }
    }

    /// Judges this action against the item as it stands, for a store that has no conditions of its own. For an `Add`
    /// it returns the counters to store.
    pub fn counters_after(&self, version: Option<u64>, counters: Option<&Counters>) -> Result<Counters, TableError> {
        let conflict = || TableError::Conflict(self.key().clone());
        match self {
            Self::Put(_, expect) | Self::Delete(_, expect) => {
                expect.holds(version).then(Counters::new).ok_or_else(conflict)
            }
            Self::Check(_, expected) => (version == Some(*expected)).then(Counters::new).ok_or_else(conflict),
            Self::Add { changes, forget, .. } => {
                let mut counters = counters.cloned().unwrap_or_default();
                counters.retain(|name, _| !forget.contains(name));
                for change in changes {
                    let counter = counters.entry(change.name.clone()).or_default();
                    *counter = change.apply(*counter).ok_or_else(conflict)?;
                }
                Ok(counters)
            }
        }
    }
}

/// The bounds are inclusive, and apply to the counter's new value.
#[derive(Debug, Clone)]
pub struct CounterChange {
    pub name: String,
    pub by: i64,
    pub min: Option<i64>,
    pub max: Option<i64>,
}

impl CounterChange {
    pub fn new(name: impl Into<String>, by: i64) -> Self {
        Self { name: name.into(), by, min: None, max: None }
    }

    pub fn at_least(self, min: i64) -> Self {
        Self { min: Some(min), ..self }
    }

    pub fn at_most(self, max: i64) -> Self {
        Self { max: Some(max), ..self }
    }

    /// The new value, if it is within bounds.
    pub fn apply(&self, current: i64) -> Option<i64> {
        let bounds = self.min.unwrap_or(i64::MIN)..=self.max.unwrap_or(i64::MAX);
        current.checked_add(self.by).filter(|value| bounds.contains(value))
    }
}

/// Every adapter calls this first, so that a write that works on one machine also works on DynamoDB.
pub fn check_limits(actions: &[Action]) -> Result<(), TableError> {
    let sizes = actions.iter().map(|action| if let Action::Put(item, _) = action { item.size() } else { 0 });
    let is_valid = |part: &str| (1..=KEY_BYTES_MAX).contains(&part.len()) && part.bytes().all(|b| b.is_ascii_graphic());
    let fault = if actions.is_empty() || actions.len() > ACTIONS_MAX {
        "a write holds from 1 to 100 actions"
    } else if sizes.clone().any(|size| size > ITEM_BYTES_MAX) {
        "an item is over 400 KB"
    } else if sizes.sum::<usize>() > WRITE_BYTES_MAX {
        "the items together are over 4 MB"
    } else if !actions.iter().all(|action| is_valid(&action.key().partition) && is_valid(&action.key().sort)) {
        "a key is empty, too long, or not printable ASCII"
    } else if (1..actions.len()).any(|at| actions[..at].iter().any(|earlier| earlier.key() == actions[at].key())) {
        "two actions name one item"
    } else {
        return Ok(());
    };
    Err(TableError::Invalid(fault))
}

/// The items of one partition whose sort key starts with `prefix`.
#[derive(Debug, Clone)]
pub struct Range {
    pub partition: String,
    pub prefix: String,
    /// Starts beyond this sort key, which has the prefix and need not exist.
    pub after: Option<String>,
    pub descending: bool,
    pub limit: usize,
}

#[derive(Debug, Clone)]
pub struct RangePage {
    pub items: Vec<Item>,
    /// Where to go on from. A page may be short, even empty, and still have this.
    pub next: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct Due {
    pub at: Timestamp,
    pub key: Key,
}

impl Due {
    /// A position behind everything that is due at `at`.
    pub fn end_of(at: Timestamp) -> Self {
        Self { at, key: Key::new("~", "~") }
    }
}

#[derive(Debug, Clone)]
pub struct DuePage {
    pub entries: Vec<Due>,
    pub more: bool,
}

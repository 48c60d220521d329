//! What is kept of a result between runs: each item's key, hash and numbers, and never its text.

use serde::{Deserialize, Serialize};

use crate::canonical::{ContentHash, ShortHash};
use crate::identity::{self, ItemKey};
use crate::number::Number;

pub const ITEMS_MAX: usize = 500;
pub const TAIL_KEYS_MAX: usize = 20_000;
pub const FIELDS_MAX: usize = 64;

/// A position in a list of field paths, which spares storing each path once for each item.
pub type FieldIndex = u32;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub hash: ContentHash,
    pub is_list: bool,
    /// All the result's items, also those past [`ITEMS_MAX`].
    pub count: u64,
    pub fields: Vec<String>,
    /// The fields that rules named when this was taken. Every item that has one keeps it.
    pub named: Vec<String>,
    pub items: Vec<Item>,
    /// A recipe's legs that have never answered.
    pub unseen_legs: Vec<String>,
    pub id_field_missing: bool,
    /// Sorted digests of the keys past [`ITEMS_MAX`], so that an item that only moves across that line is no news.
    pub tail: Vec<u64>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Item {
    pub key: ItemKey,
    pub hash: ShortHash,
    pub numbers: Vec<(FieldIndex, Number)>,
    /// Text that reads as a number. A rule that names it later then has a value to start from.
    pub numeric_texts: Vec<(FieldIndex, Number)>,
    /// The item has more numbers than were kept.
    pub cut: bool,
    /// Tells apart items that share an id.
    pub likeness: u32,
    /// The key ends in a number that was added because its id repeats.
    pub is_numbered: bool,
    #[serde(skip)]
    pub label: Option<Box<Label>>,
}

/// How an alert names an item. Known only for the run in hand.
#[derive(Debug, Clone, Default, PartialEq)]
pub struct Label {
    pub title: Option<String>,
    pub url: Option<String>,
}

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Reading<'a> {
    Value(&'a Number),
    Absent,
    /// It may have been there, among the numbers that were not kept.
    Unknown,
}

/// One field, looked up once to be read from many items.
#[derive(Debug, Clone, Copy)]
pub struct Column {
    index: Option<FieldIndex>,
    named: bool,
}

impl Item {
    /// The key without a repeat's number.
    pub(crate) fn id(&self) -> &str {
        self.key.rsplit_once('#').filter(|_| self.is_numbered).map_or(&self.key, |(id, _)| id)
    }
}

impl Snapshot {
    pub(crate) fn has_in_tail(&self, item: &Item) -> bool {
        !self.tail.is_empty() && self.tail.binary_search(&identity::digest(item.id())).is_ok()
    }

    pub fn column(&self, path: &str) -> Column {
        self.column_at(self.fields.iter().position(|field| field == path).map(|index| index as FieldIndex), path)
    }

    pub(crate) fn column_at(&self, index: Option<FieldIndex>, path: &str) -> Column {
        Column { index, named: self.named.iter().any(|field| field == path) }
    }

    /// The paths of the numeric fields that at least one item has.
    pub fn numeric_fields(&self) -> impl Iterator<Item = &str> {
        let mut used = vec![false; self.fields.len()];
        for (index, _) in self.items.iter().flat_map(|item| &item.numbers) {
            used[*index as usize] = true;
        }
        self.fields.iter().zip(used).filter(|(_, used)| *used).map(|(field, _)| field.as_str())
    }
}

impl Column {
    /// Only what counts as a numeric field of the item.
    pub fn number(self, item: &Item) -> Option<&Number> {
        self.among(&item.numbers)
    }

    pub fn read(self, item: &Item) -> Reading<'_> {
        match self.number(item).or_else(|| self.among(&item.numeric_texts)) {
            Some(number) => Reading::Value(number),
            None if item.cut && !self.named => Reading::Unknown,
            None => Reading::Absent,
        }
    }

    fn among(self, numbers: &[(FieldIndex, Number)]) -> Option<&Number> {
        let wanted = self.index?;
        numbers.iter().find(|(index, _)| *index == wanted).map(|(_, number)| number)
    }
}

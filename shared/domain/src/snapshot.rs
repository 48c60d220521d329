//! What is kept of a result between runs: each item's key, hash and numbers, and only the text that a rule names.

use compact_str::CompactString;
use serde::{Deserialize, Serialize};

use crate::canonical::{ContentHash, ShortHash};
use crate::identity::{self, ItemKey};
use crate::lens::Lens;
use crate::memory::Memory;
use crate::number::Number;
use crate::text::Text;

pub const ITEMS_MAX: usize = 500;
pub const TAIL_KEYS_MAX: usize = 20_000;
pub const FIELDS_MAX: usize = 64;
/// Of all its texts together.
const TEXT_BYTES_MAX: usize = 2 * 1_024 * 1_024;

/// A position in a list of field paths, which spares storing each path once for each item.
pub type FieldIndex = u32;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    pub hash: ContentHash,
    pub is_list: bool,
    /// All the result's items, also those past the last that is kept.
    pub count: u64,
    pub fields: Vec<String>,
    /// As it was when this was taken.
    pub lens: Lens,
    pub items: Vec<Item>,
    /// A recipe's legs that have never answered.
    pub unseen_legs: Vec<String>,
    pub id_field_missing: bool,
    /// Sorted digests of the keys past the last that is kept, so that an item that only moves across that line is no news.
    pub tail: Vec<u64>,
    /// A bit for each ignored path that is in no item.
    pub unmatched_ignores: u32,
    pub memory: Memory,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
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
    /// One for each field that a text rule named.
    pub texts: Vec<(CompactString, Text)>,
    #[serde(skip)]
    pub label: Option<Box<Label>>,
}

/// How an alert names an item. Known only for the run in hand.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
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
    /// `None` if no rule named it at the time.
    pub fn text(&self, field: &str) -> Option<&Text> {
        self.texts.iter().find(|(kept, _)| kept == field).map(|(_, text)| text)
    }
    /// The key without a repeat's number.
    pub(crate) fn id(&self) -> &str {
        self.key.rsplit_once('#').filter(|_| self.is_numbered).map_or(&self.key, |(id, _)| id)
    }
}

impl Snapshot {
    /// Past the limit each text keeps an equal share. A change beyond that is still seen, but not shown.
    pub(crate) fn cut_texts(&mut self) {
        let mut texts = Vec::from_iter(self.items.iter_mut().flat_map(|item| &mut item.texts).map(|(_, text)| text));
        if texts.iter().filter_map(|text| text.as_str()).map(str::len).sum::<usize>() > TEXT_BYTES_MAX {
            let share = TEXT_BYTES_MAX / texts.len();
            texts.iter_mut().for_each(|text| text.cut(share));
        }
    }
    pub(crate) fn has_in_tail(&self, item: &Item) -> bool {
        !self.tail.is_empty() && self.tail.binary_search(&identity::digest(item.id())).is_ok()
    }

    pub fn column(&self, path: &str) -> Column {
        self.column_at(self.fields.iter().position(|field| field == path).map(|index| index as FieldIndex), path)
    }

    pub(crate) fn column_at(&self, index: Option<FieldIndex>, path: &str) -> Column {
        Column { index, named: self.lens.numbers.iter().any(|field| field == path) }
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

//! What an endpoint or a recipe answered.

use std::borrow::Cow;

use serde::ser::{Serialize, SerializeMap, Serializer};
use serde_json::value::{RawValue, to_raw_value};
use serde_json::{Value, json};

use crate::snapshot::ITEMS_MAX;

#[derive(Debug, Clone, Default)]
pub struct Served {
    /// `{"items": [...]}` is a list. Anything else is one record.
    pub data: Value,
    /// A long list's items after those in `data`, kept as text because that is far smaller.
    pub rest: Vec<Box<RawValue>>,
    /// Items that come next in a list that is cut to a window. They are not served, and one that moves up is no news.
    pub beyond: Vec<Value>,
    /// The field that the user named as each item's identity.
    pub id_field: Option<String>,
    /// True for a user's own JSON, where a rule may name a number that is written as text.
    pub numbers_may_be_text: bool,
    /// A recipe's legs, and empty otherwise. Each item of a recipe has a `platform` field.
    pub legs: Vec<Leg>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Leg {
    pub platform: String,
    pub failed: bool,
}

impl Served {
    pub fn record(data: Value) -> Self {
        Self { data, ..Self::default() }
    }

    pub fn list(items: Vec<Value>) -> Self {
        let mut data = json!({});
        data["items"] = Value::Array(items);
        Self::record(data)
    }

    /// Adds an item to a list.
    pub fn push(&mut self, item: Value) {
        match self.data["items"].as_array_mut().filter(|items| items.len() < ITEMS_MAX) {
            Some(items) => items.push(item),
            None => self.rest.extend(to_raw_value(&item)),
        }
    }

    /// Every item of a list, or the one record.
    pub fn values(&self) -> impl Iterator<Item = Cow<'_, Value>> {
        let rest = self.rest.iter().filter_map(|text| crate::json::parse(text.get()).ok()).map(Cow::Owned);
        self.items().unwrap_or(std::slice::from_ref(&self.data)).iter().map(Cow::Borrowed).chain(rest)
    }

    /// Without `rest`. `None` for a record: an object that has other fields beside `items` is one.
    pub fn items(&self) -> Option<&[Value]> {
        let fields = self.data.as_object().filter(|fields| fields.len() == 1)?;
        Some(fields.get("items")?.as_array()?)
    }

    /// A list's items, or the one record.
    pub fn items_mut(&mut self) -> &mut [Value] {
        match self.items() {
            Some(_) => self.data["items"].as_array_mut().map_or(&mut [], Vec::as_mut_slice),
            None => std::slice::from_mut(&mut self.data),
        }
    }

    pub fn failed_legs(&self) -> Vec<String> {
        self.legs.iter().filter(|leg| leg.failed).map(|leg| leg.platform.clone()).collect()
    }
}

/// The data as callers and events get it.
impl Serialize for Served {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        struct Items<'a>(&'a Served);

        impl Serialize for Items<'_> {
            fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_seq(self.0.values())
            }
        }
        if self.rest.is_empty() {
            return self.data.serialize(serializer);
        }
        let mut list = serializer.serialize_map(Some(1))?;
        list.serialize_entry("items", &Items(self))?;
        list.end()
    }
}

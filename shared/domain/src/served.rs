//! What an endpoint or a recipe answered.

use serde_json::{Value, json};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Served {
    /// `{"items": [...]}` is a list. Anything else is one record.
    pub data: Value,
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

    /// `None` for a record. An object that has other fields beside `items` is one.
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

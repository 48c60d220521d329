//! Finds the numbers in an item.

use std::fmt::Write;
use std::ops::ControlFlow;

use serde_json::Value;

use crate::field::{self, PATH_BYTES_MAX};
use crate::number::Number;
use crate::observation::{Fields, intern};
use crate::snapshot::{FIELDS_MAX, FieldIndex, Item};

pub(crate) struct NumberReader<'a> {
    item: Item,
    path: String,
    named: &'a [String],
    reads_text: bool,
    fields: &'a mut Fields,
}

impl<'a> NumberReader<'a> {
    /// `named` are kept ahead of the others.
    pub fn read(mut item: Item, value: &Value, named: &'a [String], reads_text: bool, fields: &'a mut Fields) -> Item {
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

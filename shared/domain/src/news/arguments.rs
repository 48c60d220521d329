//! Named arguments, which arrive as a query string's text or as JSON values and mean the same either way.

use std::fmt::Display;
use std::ops::RangeInclusive;

use serde_json::{Map, Value};

use super::moment::Moment;
use crate::problem::{Kind, Problem, quote, shorten, suggest};
use crate::time::Timestamp;

/// Null counts as left out.
#[derive(Debug, Clone, Default)]
pub struct Arguments(pub Map<String, Value>);

pub fn invalid(name: &str, fault: impl Display) -> Problem {
    Kind::InvalidParameter.because(format!("{name} {fault}"))
}

impl Arguments {
    pub fn check_names(&self, known: &[&str]) -> Result<(), Problem> {
        let Some(name) = self.0.keys().find(|name| !known.contains(&name.as_str())) else { return Ok(()) };
        let hint = suggest(name, known.iter().copied());
        Err(Kind::UnknownParameter.because(format!("{} is not a parameter here; {hint}", shorten(name, 60))))
    }

    pub fn get(&self, name: &str) -> Option<&Value> {
        self.0.get(name).filter(|value| !value.is_null())
    }

    /// `expected` says what `read` takes.
    pub fn read<T>(
        &self,
        name: &str,
        expected: impl Display,
        read: impl FnOnce(&str) -> Option<T>,
    ) -> Result<Option<T>, Problem> {
        let Some(value) = self.get(name) else { return Ok(None) };
        let read = as_text(value).and_then(|text| read(text.trim()));
        read.map(Some).ok_or_else(|| invalid(name, format!("must be {expected}; got {}", quote(value))))
    }

    pub fn text(&self, name: &str, chars_max: usize) -> Result<Option<String>, Problem> {
        let fits = |text: &str| (text.chars().count() <= chars_max).then(|| text.to_owned());
        self.read(name, format_args!("text of at most {chars_max} characters"), fits)
    }

    pub fn number(&self, name: &str, range: RangeInclusive<f64>) -> Result<Option<f64>, Problem> {
        let expected = format_args!("a number from {} to {}", range.start(), range.end());
        self.read(name, expected, |text| text.parse().ok().filter(|number| range.contains(number)))
    }

    pub fn whole(&self, name: &str, range: RangeInclusive<u64>) -> Result<Option<u64>, Problem> {
        let expected = format_args!("a whole number from {} to {}", range.start(), range.end());
        self.read(name, expected, |text| whole(text).filter(|number| range.contains(number)))
    }

    pub fn time(&self, name: &str) -> Result<Option<Timestamp>, Problem> {
        self.read(name, Moment::FORMS, Moment::parse)
    }

    pub fn choice<T: Copy>(&self, name: &str, choices: &[(&str, T)]) -> Result<Option<T>, Problem> {
        let names: Vec<_> = choices.iter().map(|(name, _)| *name).collect();
        let chosen = |text: &str| choices.iter().find(|(name, _)| *name == text).map(|(_, choice)| *choice);
        self.read(name, names.join(" or "), chosen)
    }

    /// The entries of a list, or of text with commas. There are none if it is left out.
    pub fn list(&self, name: &str) -> Result<Vec<&str>, Problem> {
        let Some(value) = self.get(name) else { return Ok(vec![]) };
        let entries = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
        let texts: Option<Vec<_>> = entries.iter().map(as_text).collect();
        let texts =
            texts.ok_or_else(|| invalid(name, format!("must be text or a list of it; got {}", quote(value))))?;
        Ok(texts.into_iter().flat_map(|text| text.split(',')).map(str::trim).filter(|text| !text.is_empty()).collect())
    }
}

pub fn whole(text: &str) -> Option<u64> {
    text.strip_suffix(".0").unwrap_or(text).parse().ok()
}

fn as_text(value: &Value) -> Option<&str> {
    match value {
        Value::String(text) => Some(text),
        Value::Number(number) => Some(number.as_str()),
        Value::Bool(flag) => Some(if *flag { "true" } else { "false" }),
        _ => None,
    }
}

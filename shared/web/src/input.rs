//! The pieces that queries and bodies are made of. Each checks itself, and describes itself to OpenAPI.

use std::borrow::Cow;

use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::de::{DeserializeOwned, Error};
use serde::{Deserialize, Deserializer};
use serde_json::Value;
use watchbell_domain::canonical;
use watchbell_domain::news::moment::Moment;
use watchbell_domain::problem::{Kind, Problem, quote, shorten};
use watchbell_domain::time::Timestamp;
use watchbell_engine::PageRequest;

use crate::body::JsonBody;

const NAME_CHARS_MAX: usize = 200;

/// Reads a JSON object. `place` is its path in the body, and is empty for the body itself.
pub fn object<T: DeserializeOwned>(value: Value, place: &str, malformed: Kind) -> Result<T, Problem> {
    if !value.is_object() {
        return Err(
            malformed.because(format!("{} must be a JSON object", if place.is_empty() { "the body" } else { place }))
        );
    }
    serde_path_to_error::deserialize(value).map_err(|error| {
        let path = [place, &error.path().to_string()].join(".");
        let path = shorten(path.trim_matches('.'), 100);
        malformed.because(format!("{path}{}{}", if path.is_empty() { "" } else { ": " }, error.inner()))
    })
}

/// For a field that may be left out, which is not the same as null.
pub fn present<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

macro_rules! inline_schema {
    ($schema:tt) => {
        fn schema_name() -> Cow<'static, str> {
            std::any::type_name::<Self>().into()
        }

        fn inline_schema() -> bool {
            true
        }

        fn json_schema(_: &mut SchemaGenerator) -> Schema {
            json_schema!($schema)
        }
    };
}

/// A whole number within bounds. In a query it arrives as text.
#[derive(Debug, Clone, Copy)]
pub struct Whole<const MIN: u64, const MAX: u64, const IN_QUERY: bool = false>(pub u64);

impl<'de, const MIN: u64, const MAX: u64, const IN_QUERY: bool> Deserialize<'de> for Whole<MIN, MAX, IN_QUERY> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        let digits = value.as_str().filter(|_| IN_QUERY).map_or_else(|| canonical::to_string(&value), str::to_owned);
        let number = digits.parse().ok().filter(|number| (MIN..=MAX).contains(number));
        number
            .map(Self)
            .ok_or_else(|| Error::custom(format!("must be a whole number from {MIN} to {MAX}; got {}", quote(&value))))
    }
}

impl<const MIN: u64, const MAX: u64, const IN_QUERY: bool> JsonSchema for Whole<MIN, MAX, IN_QUERY> {
    inline_schema!({"type": "integer", "minimum": MIN, "maximum": MAX});
}

/// `true` or `false` in a query.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Flag {
    False,
    True,
}

impl JsonSchema for Flag {
    inline_schema!({"type": "boolean"});
}

#[derive(Debug, Clone)]
pub struct Name(pub String);

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        match Value::deserialize(deserializer)? {
            Value::String(name) if name.chars().count() <= NAME_CHARS_MAX => Ok(Self(name)),
            other => Err(Error::custom(format!(
                "must be text of at most {NAME_CHARS_MAX} characters; got {}",
                quote(&other)
            ))),
        }
    }
}

impl JsonSchema for Name {
    inline_schema!({"type": "string", "maxLength": NAME_CHARS_MAX});
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct PageQuery<const SIZE: u64> {
    /// The `next` of the page before.
    pub after: Option<String>,
    /// How many to return. The default is the maximum.
    pub limit: Option<Whole<1, SIZE, true>>,
}

impl<const SIZE: u64> PageQuery<SIZE> {
    pub fn request(&self) -> PageRequest {
        PageRequest { after: self.after.clone(), limit: self.limit.map_or(SIZE, |limit| limit.0) as usize }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Since {
    /// Events made at or after this time, such as 2027-01-15T09:30:00Z or 20270115093000.
    #[schemars(example = &"2027-01-15T09:30:00Z")]
    since: String,
}

impl JsonBody for Since {}

impl Since {
    pub fn time(&self) -> Result<Timestamp, Problem> {
        since_time(&self.since)
    }
}

pub fn since_time(text: &str) -> Result<Timestamp, Problem> {
    Moment::parse(text.trim()).ok_or_else(|| Kind::InvalidParams.because(format!("since must be {}", Moment::FORMS)))
}

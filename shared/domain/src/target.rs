//! What a monitor calls.

use std::fmt;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::{Map, Value};

/// A target as a caller wrote it. The catalogue turns it into a [`Target`].
#[derive(Debug, Clone)]
pub struct TargetRequest {
    pub source: Source,
    pub params: Params,
    /// The URL that this endpoint was found from, which is only shown.
    pub url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Target {
    pub source: Source,
    pub params: Params,
    /// Headers and secrets. They go to the source and nowhere else.
    pub private_params: Params,
    /// The URL that `lookup` found this endpoint from.
    pub url: Option<String>,
}

#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Source {
    Endpoint { platform: String, endpoint: String },
    Recipe(String),
}

impl fmt::Display for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Endpoint { platform, endpoint } => write!(f, "{platform}/{endpoint}"),
            Self::Recipe(recipe) => f.write_str(recipe),
        }
    }
}

/// What one call costs in credits, at list price and at the most.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub struct Price {
    pub list: u64,
    pub max: u64,
}

/// A JSON object. It is stored as text, which keeps its numbers exact in any format.
#[derive(Clone, Default, PartialEq)]
pub struct Params(pub Map<String, Value>);

/// Names only, because values can be secret.
impl fmt::Debug for Params {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_set().entries(self.0.keys()).finish()
    }
}

impl Serialize for Params {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&serde_json::to_string(&self.0).map_err(serde::ser::Error::custom)?)
    }
}

impl<'de> Deserialize<'de> for Params {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        serde_json::from_str(&String::deserialize(deserializer)?).map(Self).map_err(de::Error::custom)
    }
}

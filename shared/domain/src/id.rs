//! Identifiers: a prefix and hex digits. Each kind has its own type, so one cannot stand in for another.

use std::fmt;

use compact_str::{CompactString, format_compact};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::time::Timestamp;

/// What makes an id unique. Ids sort by `tick`, and so by the time they were made.
#[derive(Debug, Clone, Copy)]
pub struct Stamp {
    pub tick: u64,
    pub random: u32,
}

impl Stamp {
    const DIGITS: usize = 22;

    /// When an id with these digits was made.
    pub fn time_of(digits: &str) -> Option<Timestamp> {
        Some(Timestamp::from_millis(i64::from_str_radix(digits.get(..14)?, 16).ok()? >> 12))
    }

    /// The first tick of a millisecond. The spare bits order the ids that one process makes within it.
    pub fn first_tick(at: Timestamp) -> u64 {
        (at.millis() as u64) << 12
    }
}

impl fmt::Display for Stamp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:014x}{:08x}", self.tick, self.random)
    }
}

macro_rules! id {
    ($name:ident, $prefix:literal) => {
        #[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema)]
        #[schemars(inline)]
        pub struct $name(#[schemars(with = "String")] CompactString);

        impl $name {
            /// `None` for text that no id of this kind could be, so that it never reaches a table key.
            pub fn parse(text: &str) -> Option<Self> {
                Self::from_digits(text.strip_prefix($prefix)?)
            }

            pub fn from_digits(digits: &str) -> Option<Self> {
                let valid = digits.len() == Stamp::DIGITS && digits.bytes().all(|byte| byte.is_ascii_hexdigit());
                valid.then(|| Self(format_compact!("{}{digits}", $prefix)))
            }

            pub fn digits(&self) -> &str {
                self.0.trim_start_matches($prefix)
            }

            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl From<Stamp> for $name {
            fn from(stamp: Stamp) -> Self {
                Self(format_compact!("{}{stamp}", $prefix))
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }
    };
}

id!(AccountId, "acc_");
id!(KeyId, "key_");
id!(MonitorId, "mon_");
id!(DeliveryId, "dlv_");
id!(RequestId, "req_");
id!(FeedId, "feed_");

/// Derived from the monitor and the run's number, so that an unchanged run need not store one.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, JsonSchema)]
#[schemars(inline)]
pub struct RunId(String);

impl RunId {
    pub fn new(monitor: &MonitorId, seq: u64) -> Self {
        Self(format!("run_{}{seq:06x}", monitor.digits()))
    }

    pub fn as_str(&self) -> &str {
        &self.0
    }
}

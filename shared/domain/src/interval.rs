//! How often a monitor runs, and when its next run falls due.

use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::problem::{Kind, Problem, quote};
use crate::time::{DAY, HOUR, Jitter, MINUTE, Timestamp};

/// Runs must land within 5 % of the interval. The other 3 % is left for queueing.
const JITTER_SHARE: f64 = 0.02;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum Interval {
    #[serde(rename = "15m")]
    QuarterHour,
    #[serde(rename = "1h")]
    Hour,
    #[serde(rename = "6h")]
    SixHours,
    #[serde(rename = "12h")]
    TwelveHours,
    #[serde(rename = "24h")]
    Day,
}

impl Interval {
    pub fn parse(value: &Value) -> Result<Self, Problem> {
        let interval = Self::deserialize(value).ok().filter(|_| value.is_string());
        interval.ok_or_else(|| {
            Kind::InvalidInterval
                .because(format!("interval must be one of 15m, 1h, 6h, 12h, 24h; got {}", quote(value)))
        })
    }

    pub fn duration(self) -> Duration {
        match self {
            Self::QuarterHour => MINUTE * 15,
            Self::Hour => HOUR,
            Self::SixHours => HOUR * 6,
            Self::TwelveHours => HOUR * 12,
            Self::Day => DAY,
        }
    }

    pub fn runs_per_month(self) -> u64 {
        (DAY * 30).as_secs() / self.duration().as_secs()
    }

    /// One interval after `last_due`. If that has passed too, the missed runs collapse into the one just made.
    pub fn next_due(self, last_due: Timestamp, now: Timestamp, jitter: Jitter) -> Timestamp {
        let wait = jitter.apply(self.duration(), JITTER_SHARE);
        if last_due + wait > now { last_due + wait } else { now + wait }
    }
}

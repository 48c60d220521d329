//! Times as the news routes and GDELT write them: fourteen digits, in UTC.

use std::borrow::Cow;
use std::fmt;

use jiff::civil::DateTime;
use jiff::tz::Offset;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{Serialize, Serializer};

use crate::time::Timestamp;

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment(pub Timestamp);

impl Moment {
    pub const FORMS: &str = "a time such as 20270115093000, 2027-01-15T09:30:00Z or 2027-01-15";

    /// Also takes ISO 8601 and RFC 2822. A time without an offset is in UTC.
    pub fn parse(text: &str) -> Option<Timestamp> {
        let in_utc = |time: DateTime| Offset::UTC.to_timestamp(time);
        let time = if text.len() == 14 && text.bytes().all(|byte| byte.is_ascii_digit()) {
            format!("{}T{}", &text[..8], &text[8..]).parse().and_then(in_utc)
        } else {
            text.parse()
                .or_else(|_| text.parse().and_then(in_utc))
                .or_else(|_| jiff::fmt::rfc2822::DateTimeParser::new().relaxed_weekday(true).parse_timestamp(text))
        };
        time.ok().map(|time| time.as_millisecond()).filter(|millis| *millis >= 0).map(Timestamp::from_millis)
    }
}

impl fmt::Display for Moment {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.utc().strftime("%Y%m%d%H%M%S").fmt(f)
    }
}

impl Serialize for Moment {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl JsonSchema for Moment {
    fn schema_name() -> Cow<'static, str> {
        "Moment".into()
    }

    fn json_schema(_: &mut SchemaGenerator) -> Schema {
        json_schema!({"type": "string", "pattern": "^[0-9]{14}$", "description": "YYYYMMDDHHMMSS, in UTC."})
    }
}

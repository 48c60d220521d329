//! Alert rules: what they are, and how they are read from and written as JSON.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::field::{self, COUNT, PATH_BYTES_MAX};
use crate::number::Number;
use crate::options::{optional, whole};
use crate::problem::{Kind, Problem, quote, shorten};
use crate::text::{PATTERN_BYTES_MAX, TextTest};

pub const RULES_MAX: usize = 10;
const KINDS: &str = "any_change, new_items, removed_items, field_change, threshold, text_change";
const LAST_ALERT: &str = "last_alert";
const BY_PERCENT: &str = "changed_by_pct";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Rule {
    AnyChange,
    NewItems { min_count: Option<u32>, remember_days: Option<u32> },
    RemovedItems { min_count: Option<u32> },
    TextChange { field: String, test: Option<TextTest> },
    FieldChange { field: String, movement: Movement, since_last_alert: bool },
    Threshold { field: String, op: Op, value: Number },
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Movement {
    Any,
    By(Op, Number),
    ByPercent(Number),
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Op {
    Gt,
    Lt,
    Gte,
    Lte,
}

impl Op {
    pub fn holds(self, left: &Number, right: &Number) -> bool {
        match self {
            Self::Gt => left > right,
            Self::Lt => left < right,
            Self::Gte => left >= right,
            Self::Lte => left <= right,
        }
    }
}

/// No rules, or an empty list, means any change.
pub fn parse_rules(rules: &Value) -> Result<Vec<Rule>, Problem> {
    let invalid = |message| Kind::InvalidRule.because(message);
    let rules = match rules {
        Value::Null => &[][..],
        Value::Array(rules) => rules,
        other => return Err(invalid(format!("rules must be a list of rule objects; got {}", quote(other)))),
    };
    match rules.len() {
        0 => Ok(vec![Rule::AnyChange]),
        1..=RULES_MAX => (rules.iter().enumerate())
            .map(|(index, rule)| Rule::parse(rule).map_err(|fault| invalid(format!("rules[{index}]{fault}"))))
            .collect(),
        count => Err(invalid(format!("rules may hold at most {RULES_MAX} rules; got {count}"))),
    }
}

impl Rule {
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::FieldChange { field, .. } | Self::Threshold { field, .. } | Self::TextChange { field, .. } => {
                Some(field)
            }
            Self::AnyChange | Self::NewItems { .. } | Self::RemovedItems { .. } => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::AnyChange => "any_change",
            Self::NewItems { .. } => "new_items",
            Self::RemovedItems { .. } => "removed_items",
            Self::FieldChange { .. } => "field_change",
            Self::Threshold { .. } => "threshold",
            Self::TextChange { .. } => "text_change",
        }
    }

    pub fn remember_days(&self) -> Option<u32> {
        if let Self::NewItems { remember_days, .. } = self { *remember_days } else { None }
    }

    /// Whether it depends on runs before the last.
    pub fn has_memory(&self) -> bool {
        self.remember_days().is_some() || matches!(self, Self::FieldChange { since_last_alert: true, .. })
    }

    pub fn to_json(&self) -> Value {
        let more = match self {
            Self::AnyChange | Self::TextChange { test: None, .. } => json!({}),
            Self::NewItems { min_count, remember_days } => {
                json!({"min_count": min_count, "remember_days": remember_days})
            }
            Self::RemovedItems { min_count } => json!({"min_count": min_count}),
            Self::FieldChange { movement, since_last_alert, .. } => {
                let since = since_last_alert.then_some(LAST_ALERT);
                match movement {
                    Movement::Any => json!({"since": since}),
                    Movement::By(op, value) => json!({"op": op, "value": value, "since": since}),
                    Movement::ByPercent(value) => json!({"op": BY_PERCENT, "value": value, "since": since}),
                }
            }
            Self::Threshold { op, value, .. } => json!({"op": op, "value": value}),
            Self::TextChange { test: Some(TextTest::Contains(text)), .. } => json!({"contains": text}),
            Self::TextChange { test: Some(TextTest::Matches(pattern)), .. } => json!({"matches": pattern}),
        };
        let mut keys = Map::from_iter([("on".into(), self.name().into()), ("field".into(), self.field().into())]);
        if let Value::Object(more) = more {
            keys.extend(more);
        }
        keys.retain(|_, value| !value.is_null());
        keys.into()
    }

    /// An error continues a sentence that starts with the rule's place, as in `rules[0]`.
    fn parse(rule: &Value) -> Result<Self, String> {
        let keys = rule.as_object().ok_or_else(|| format!(" must be an object with `on`; got {}", quote(rule)))?;
        let on = &rule["on"];
        let only = |allowed: &[&str]| match keys.keys().find(|key| !allowed.contains(&key.as_str())) {
            Some(stray) => {
                Err(format!(".{} is not allowed: {on} takes only {}", shorten(stray, 60), allowed.join(", ")))
            }
            None => Ok(()),
        };
        let min_count = || whole(rule, "min_count", 1..=u32::MAX);
        match on.as_str() {
            Some("any_change") => only(&["on"]).map(|()| Self::AnyChange),
            Some("new_items") => {
                only(&["on", "min_count", "remember_days"])?;
                Ok(Self::NewItems { min_count: min_count()?, remember_days: whole(rule, "remember_days", 1..=365)? })
            }
            Some("removed_items") => {
                only(&["on", "min_count"]).and_then(|()| Ok(Self::RemovedItems { min_count: min_count()? }))
            }
            Some("field_change") => {
                only(&["on", "field", "op", "value", "since"])?;
                let since_last_alert =
                    optional(rule, "since", LAST_ALERT, |since| (since == LAST_ALERT).then_some(()))?.is_some();
                Ok(Self::FieldChange {
                    field: parse_field(&rule["field"])?,
                    movement: parse_movement(rule, keys)?,
                    since_last_alert,
                })
            }
            Some("text_change") => {
                only(&["on", "field", "contains", "matches"])?;
                let field = Some(parse_field(&rule["field"])?).filter(|field| field != COUNT);
                Ok(Self::TextChange {
                    field: field.ok_or(".field must be a path to text, and $count is a number")?,
                    test: parse_text_test(rule)?,
                })
            }
            Some("threshold") => {
                only(&["on", "field", "op", "value"])?;
                let field = parse_field(&rule["field"])?;
                Ok(Self::Threshold { field, op: parse_op(&rule["op"], "")?, value: parse_value(&rule["value"])? })
            }
            _ => Err(format!(".on must be one of {KINDS}; got {}", quote(on))),
        }
    }
}

fn parse_text_test(rule: &Value) -> Result<Option<TextTest>, String> {
    let expected = format!("text of 1 to {PATTERN_BYTES_MAX} bytes");
    let text =
        |text: &Value| text.as_str().filter(|text| (1..=PATTERN_BYTES_MAX).contains(&text.len())).map(str::to_owned);
    let test = match (optional(rule, "contains", &expected, text)?, optional(rule, "matches", &expected, text)?) {
        (None, None) => return Ok(None),
        (Some(text), None) => TextTest::Contains(text),
        (None, Some(pattern)) => TextTest::Matches(pattern),
        (Some(_), Some(_)) => return Err(" takes contains or matches, not both".into()),
    };
    let fault = |error: regex::Error| {
        error.to_string().lines().last().unwrap_or_default().trim_start_matches("error: ").to_owned()
    };
    test.compile()
        .map_err(|error| format!(".matches must be a regular expression of modest size: {}", fault(error)))?;
    Ok(Some(test))
}

fn parse_field(path: &Value) -> Result<String, String> {
    path.as_str().filter(|path| field::is_path(path)).map(str::to_owned).ok_or_else(|| {
        let expected = format!("{COUNT} or a dotted path of at most {PATH_BYTES_MAX} bytes, such as engagement.likes");
        format!(".field must be {expected}; got {}", quote(path))
    })
}

fn parse_movement(rule: &Value, keys: &Map<String, Value>) -> Result<Movement, String> {
    if !keys.contains_key("op") && !keys.contains_key("value") {
        return Ok(Movement::Any);
    }
    if rule["op"] != BY_PERCENT {
        return Ok(Movement::By(parse_op(&rule["op"], ", changed_by_pct")?, parse_value(&rule["value"])?));
    }
    match parse_value(&rule["value"])? {
        percent if percent < Number::ZERO => {
            Err(format!(".value must be 0 or more, since {BY_PERCENT} counts both directions; got {percent}"))
        }
        percent => Ok(Movement::ByPercent(percent)),
    }
}

fn parse_op(op: &Value, also: &str) -> Result<Op, String> {
    let parsed = Op::deserialize(op).ok().filter(|_| op.is_string());
    parsed.ok_or_else(|| format!(".op must be one of gt, lt, gte, lte{also}; got {}", quote(op)))
}

fn parse_value(value: &Value) -> Result<Number, String> {
    let number = value.as_number().and_then(|number| Number::parse(number.as_str()));
    number.ok_or_else(|| format!(".value must be a number of at most 100 digits; got {}", quote(value)))
}

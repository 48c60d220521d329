//! Alert rules: what they are, and how they are read from and written as JSON.

use std::num::NonZeroU32;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::field::{self, COUNT, PATH_BYTES_MAX};
use crate::number::Number;
use crate::problem::{Kind, Problem, quote, shorten};

pub const RULES_MAX: usize = 10;
const KINDS: &str = "any_change, new_items, field_change, threshold";
const BY_PERCENT: &str = "changed_by_pct";

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Rule {
    AnyChange,
    NewItems { min_count: Option<NonZeroU32> },
    FieldChange { field: String, movement: Movement },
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

/// The fields that a snapshot must keep for these rules, in a fixed order.
pub fn named_fields(rules: &[Rule]) -> Vec<String> {
    let mut fields: Vec<_> = rules.iter().filter_map(Rule::field).filter(|field| *field != COUNT).collect();
    fields.sort_unstable();
    fields.dedup();
    fields.into_iter().map(str::to_owned).collect()
}

impl Rule {
    pub fn field(&self) -> Option<&str> {
        match self {
            Self::FieldChange { field, .. } | Self::Threshold { field, .. } => Some(field),
            Self::AnyChange | Self::NewItems { .. } => None,
        }
    }

    pub fn name(&self) -> &'static str {
        match self {
            Self::AnyChange => "any_change",
            Self::NewItems { .. } => "new_items",
            Self::FieldChange { .. } => "field_change",
            Self::Threshold { .. } => "threshold",
        }
    }

    pub fn to_json(&self) -> Value {
        let on = self.name();
        match self {
            Self::AnyChange | Self::NewItems { min_count: None } => json!({"on": on}),
            Self::NewItems { min_count } => json!({"on": on, "min_count": min_count}),
            Self::FieldChange { field, movement } => match movement {
                Movement::Any => json!({"on": on, "field": field}),
                Movement::By(op, value) => json!({"on": on, "field": field, "op": op, "value": value}),
                Movement::ByPercent(value) => {
                    json!({"on": on, "field": field, "op": BY_PERCENT, "value": value})
                }
            },
            Self::Threshold { field, op, value } => json!({"on": on, "field": field, "op": op, "value": value}),
        }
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
        match on.as_str() {
            Some("any_change") => only(&["on"]).map(|()| Self::AnyChange),
            Some("new_items") => {
                only(&["on", "min_count"])?;
                Ok(Self::NewItems { min_count: keys.get("min_count").map(parse_min_count).transpose()? })
            }
            Some("field_change") => {
                only(&["on", "field", "op", "value"])?;
                Ok(Self::FieldChange { field: parse_field(&rule["field"])?, movement: parse_movement(rule, keys)? })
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

fn parse_min_count(count: &Value) -> Result<NonZeroU32, String> {
    let whole = crate::canonical::to_string(count).parse().ok();
    whole.ok_or_else(|| format!(".min_count must be a whole number from 1 to {}; got {}", u32::MAX, quote(count)))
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

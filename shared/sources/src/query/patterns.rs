//! JSONPath's `match` and `search`. The library has these too, but compiles the pattern again for every value.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::{Regex, RegexBuilder};
use serde_json::Value;
use serde_json_path::functions::{LogicalType, ValueType};

const PATTERN_BYTES_MAX: usize = 256 * 1_024;

#[serde_json_path::function(name = "match")]
fn matches_whole(text: ValueType, pattern: ValueType) -> LogicalType {
    test(text.as_value(), pattern.as_value(), "^", "$")
}

#[serde_json_path::function(name = "search")]
fn matches_part(text: ValueType, pattern: ValueType) -> LogicalType {
    test(text.as_value(), pattern.as_value(), "", "")
}

/// As RFC 9535 has it, a pattern that is not valid matches nothing.
fn test(text: Option<&Value>, pattern: Option<&Value>, start: &str, end: &str) -> LogicalType {
    thread_local!(static COMPILED: RefCell<HashMap<String, Option<Regex>>> = RefCell::default());
    let Some((text, pattern)) = text.and_then(Value::as_str).zip(pattern.and_then(Value::as_str)) else {
        return false.into();
    };
    COMPILED.with_borrow_mut(|compiled| {
        if compiled.len() > 64 {
            compiled.clear();
        }
        let build = |pattern: &String| RegexBuilder::new(pattern).crlf(true).size_limit(PATTERN_BYTES_MAX).build().ok();
        compiled
            .entry(format!("{start}(?:{pattern}){end}"))
            .or_insert_with_key(build)
            .as_ref()
            .is_some_and(|regex| regex.is_match(text))
            .into()
    })
}

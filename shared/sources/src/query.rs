//! A user's JSONPath. Evaluating one cannot be interrupted, so only those whose time is linear in the document are taken.

use std::cell::RefCell;
use std::collections::HashMap;

use regex::{Regex, RegexBuilder};
use serde_json::Value;
use serde_json_path::JsonPath;
use serde_json_path::functions::{LogicalType, ValueType};
use watchbell_domain::problem::Problem;

use crate::args::invalid;

const NESTING_MAX: usize = 6;
/// The product of the sizes of its unions, as in `[0,1]['a','b']`, since each multiplies the matches.
const UNION_PRODUCT_MAX: usize = 16;
const PATTERN_BYTES_MAX: usize = 256 * 1_024;

pub struct Query {
    pub path: JsonPath,
    pub matches: Matches,
}

pub enum Matches {
    One,
    /// `within` is the part of the query before the first step that can match many.
    Many {
        within: Option<JsonPath>,
    },
}

impl Query {
    pub fn parse(select: &str) -> Result<Self, Problem> {
        let outline = outline(select);
        check_cost(&outline).map_err(|fault| invalid("select", fault))?;
        let path = JsonPath::parse(select)
            .map_err(|error| invalid("select", format!("must be a JSONPath such as $.data.items[*]: {error}")))?;
        let matches = first_of_many(&outline).map_or(Matches::One, |at| {
            let step_start = outline[..=at].rfind(['[', '.']).unwrap_or(0);
            Matches::Many { within: JsonPath::parse(&select[..step_start]).ok() }
        });
        Ok(Self { path, matches })
    }
}

/// The query with all that follows an opening quote blanked, byte for byte, which leaves its punctuation.
fn outline(select: &str) -> String {
    let (mut quote, mut escaped) = (None, false);
    let blank_quoted = |byte: u8| {
        let was_quoted = quote.is_some();
        match (quote, byte) {
            _ if escaped => escaped = false,
            (Some(_), b'\\') => escaped = true,
            (Some(open), _) if open == byte => quote = None,
            (None, b'\'' | b'"') => quote = Some(byte),
            _ => {}
        }
        if was_quoted || !byte.is_ascii() { '_' } else { char::from(byte) }
    };
    select.bytes().map(blank_quoted).collect()
}

fn first_of_many(outline: &str) -> Option<usize> {
    [outline.find(['*', '?', ':', ',']), outline.find("..")].into_iter().flatten().min()
}

fn check_cost(outline: &str) -> Result<(), String> {
    let (mut open, mut union_product) = (Vec::<(u8, usize)>::new(), 1_usize);
    for (at, byte) in outline.bytes().enumerate() {
        match (byte, open.last_mut()) {
            (b'[' | b'(', _) => open.push((byte, 1)),
            (b']' | b')', Some(_)) => {
                union_product = union_product.saturating_mul(open.pop().map_or(1, |(_, size)| size))
            }
            (b',', Some((b'[', size))) => *size += 1,
            (b',', Some(_)) if !outline[at + 1..].trim_start().starts_with(['\'', '"']) => {
                return Err("must quote the pattern of match or search".into());
            }
            (b'$', Some(_))
                if first_of_many(
                    outline[at..].split([' ', '=', '!', '<', '>', '&', '|', ')']).next().unwrap_or_default(),
                )
                .is_some() =>
            {
                return Err("may use $ within a filter only for a single value, as in $.limit".into());
            }
            _ => {}
        }
        if open.len() > NESTING_MAX {
            return Err(format!("may nest brackets at most {NESTING_MAX} deep"));
        }
    }
    match () {
        () if outline.matches("..").count() > 1 => Err("may use .. at most once".into()),
        () if union_product > UNION_PRODUCT_MAX => {
            Err(format!("may pick at most {UNION_PRODUCT_MAX} combinations with commas"))
        }
        () => Ok(()),
    }
}

// The library has these too, but compiles the pattern again for every value.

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

//! Reads JSON from sources and callers, keeping every digit of every number.

use std::borrow::Cow;

use serde::Deserialize;
use serde_json::Value;

pub const DEPTH_MAX: usize = 128;
/// A parsed value takes a hundred bytes or more, however short its text, so size alone does not bound memory.
pub const VALUES_MAX: usize = 1_000_000;
/// serde_json reads an object that opens with such a key as a number, or as JSON within a string.
const PARSER_KEY: &[u8] = b"\"$serde_json::private::";

#[derive(Debug, thiserror::Error)]
pub enum JsonError {
    #[error("it is nested more than {DEPTH_MAX} levels deep")]
    TooDeep,
    #[error("it holds more than {VALUES_MAX} values")]
    TooManyValues,
    #[error("it has a key that starts with $serde_json::private::, which cannot be read")]
    ReservedKey,
    #[error(transparent)]
    Syntax(#[from] serde_json::Error),
}

pub fn parse(text: &str) -> Result<Value, JsonError> {
    let text = screen(text, VALUES_MAX)?;
    let mut reader = serde_json::Deserializer::from_str(&text);
    reader.disable_recursion_limit(); // `screen` has applied ours, which is one level deeper.
    let value = Value::deserialize(&mut reader)?;
    reader.end()?;
    Ok(value)
}

/// Applies the limits, and mends the half emoji that an API leaves when it cuts text by UTF-16 units.
pub fn screen(text: &str, values_max: usize) -> Result<Cow<'_, str>, JsonError> {
    let bytes = text.as_bytes();
    let mut mended = Cow::Borrowed(text);
    let (mut at, mut depth, mut in_text, mut opens_object) = (0, 0_usize, false, false);
    let mut values = 0;
    while let Some(&byte) = bytes.get(at) {
        values += usize::from(matches!(byte, b',' | b'[' | b'{'));
        match byte {
            _ if values > values_max => return Err(JsonError::TooManyValues),
            b'"' if opens_object && bytes[at..].starts_with(PARSER_KEY) => return Err(JsonError::ReservedKey),
            b'"' => (in_text, opens_object) = (!in_text, false),
            b'\\' => match (escaped_unit(text, at), escaped_unit(text, at + 6)) {
                (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => at += 11,
                (Some(0xD800..=0xDFFF), _) => mended.to_mut().replace_range(at + 2..at + 6, "fffd"),
                _ => at += 1,
            },
            b'[' | b'{' if depth == DEPTH_MAX => return Err(JsonError::TooDeep),
            b'[' | b'{' => (depth, opens_object) = (depth + 1, byte == b'{'),
            b']' | b'}' => (depth, opens_object) = (depth.saturating_sub(1), false),
            _ => {}
        }
        at += 1;
        if in_text {
            at += bytes.get(at..).and_then(|rest| memchr::memchr2(b'"', b'\\', rest)).unwrap_or(bytes.len());
        }
    }
    Ok(mended)
}

fn escaped_unit(text: &str, at: usize) -> Option<u16> {
    u16::from_str_radix(text.get(at..at + 6)?.strip_prefix("\\u")?, 16).ok()
}

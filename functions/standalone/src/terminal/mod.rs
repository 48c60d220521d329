//! All that the commands print. Much of it is a source's text, which must not steer the terminal.

mod table;
pub mod words;

use std::fmt::Write as _;
use std::io::{self, ErrorKind, Write};

use anyhow::Result;
use serde_json::Value;
pub use watchbell_domain::chat::one_line;

pub use self::table::{details, table};

/// Whoever was reading has seen enough, as `head` has after ten lines.
#[derive(Debug, thiserror::Error)]
#[error("standard output is closed")]
pub struct ClosedPipe;

/// Lines on standard output.
pub fn say(lines: impl AsRef<str>) -> Result<()> {
    write(printable(lines.as_ref()).as_bytes())
}

/// Lines on standard error, which is no reason to fail.
pub fn note(lines: impl AsRef<str>) {
    drop(io::stderr().write_all(printable(lines.as_ref()).as_bytes()));
}

/// JSON leaves some control characters as they are. They occur only within its strings, where an escape means the same.
pub fn say_json(json: &str) -> Result<()> {
    let mut escaped = String::with_capacity(json.len() + 1);
    for letter in json.chars() {
        match letter != '\n' && watchbell_domain::chat::is_steering(letter) {
            true => write!(escaped, "\\u{:04x}", u32::from(letter))?,
            false => escaped.push(letter),
        }
    }
    write((escaped + "\n").as_bytes())
}

/// Exactly these bytes.
pub fn write(bytes: &[u8]) -> Result<()> {
    let mut output = io::stdout().lock();
    output.write_all(bytes).and_then(|()| output.flush()).map_err(|error| match error.kind() {
        ErrorKind::BrokenPipe => ClosedPipe.into(),
        _ => anyhow::Error::from(error).context("cannot write to standard output"),
    })
}

fn printable(lines: &str) -> String {
    lines.lines().map(|line| one_line(line) + "\n").collect()
}

/// A value of an answer, on one line. Null is empty.
pub fn text(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => one_line(text),
        Value::Array(values) => Vec::from_iter(values.iter().map(text)).join(", "),
        other => one_line(&other.to_string()),
    }
}

pub fn text_or(value: &Value, otherwise: &str) -> String {
    if value.is_null() { otherwise.into() } else { text(value) }
}

pub fn paragraphs(parts: impl IntoIterator<Item = String>) -> String {
    Vec::from_iter(parts.into_iter().filter(|part| !part.is_empty())).join("\n\n")
}

pub fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

//! Values that need not be on the command line, where other users and the shell's history would see them.
//!
//! They are read after clap is done, since its errors repeat a value.

use std::io::Read;

use anyhow::Result;
use encoding_rs_io::DecodeReaderBytesBuilder;
use serde_json::Value;

use crate::failure::Exit;

const FILE_BYTES_MAX: u64 = 1_024 * 1_024;

/// The variable for `env:NAME`, the file for `@FILE`, standard input for `@-`, or else the text itself.
pub fn read(given: &str) -> Result<String> {
    let text = match (given.strip_prefix("env:"), given.strip_prefix('@')) {
        (Some(name), _) => std::env::var(name).map_err(|_| Exit::BadInput.because(format!("{name} is not set")))?,
        (_, Some(path)) => file(path)?,
        _ => return Ok(given.into()),
    };
    let text = Some(text.trim().to_owned()).filter(|text| !text.is_empty());
    text.ok_or_else(|| Exit::BadInput.because(format!("{given} is empty")))
}

/// An editor on Windows may add a byte-order mark, or save UTF-16.
fn file(path: &str) -> Result<String> {
    let read = || {
        let bytes: Box<dyn Read> =
            if path == "-" { Box::new(std::io::stdin()) } else { Box::new(std::fs::File::open(path)?) };
        let mut decoder = DecodeReaderBytesBuilder::new();
        std::io::read_to_string(decoder.utf8_passthru(true).strip_bom(true).build(bytes.take(FILE_BYTES_MAX)))
    };
    read().map_err(|error| Exit::BadInput.because(format!("cannot read {path}: {error}")))
}

/// An object of each `NAME`, `separator` and `VALUE`, or null if there are none.
pub fn named(entries: &[String], separator: char, flag: &str) -> Result<Value> {
    let entry = |entry: &String| {
        let malformed = || Exit::BadInput.because(format!("{flag} must be a name, then {separator}, then its value"));
        let (name, value) = entry.split_once(separator).ok_or_else(malformed)?;
        Ok((name.trim().to_owned(), read(value.trim())?))
    };
    if entries.is_empty() { Ok(Value::Null) } else { entries.iter().map(entry).collect() }
}

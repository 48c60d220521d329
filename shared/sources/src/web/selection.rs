//! Picks the served data out of a JSON document.

use serde_json::{Map, Value};
use serde_json_path::JsonPath;
use watchbell_domain::field;
use watchbell_domain::number::Number;
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;

use crate::args::{Args, invalid};
use crate::exchange::upstream_error;

/// A query's parser and its evaluation both grow exponentially with these.
const NESTING_MAX: usize = 6;
const DESCENTS_MAX: usize = 2;

pub struct Selection {
    query: Option<(JsonPath, Matches)>,
    id: Option<String>,
    numbers: Vec<String>,
}

enum Matches {
    One,
    /// `within` is the part of the query before the first step that can match many.
    Many {
        within: Option<JsonPath>,
    },
}

impl Selection {
    pub fn from_args(args: &Args) -> Result<Self, Problem> {
        Self::new(args.optional("select"), args.optional("id"), args.list("numbers").map(str::to_owned).collect())
    }

    pub fn new(select: Option<&str>, id: Option<&str>, numbers: Vec<String>) -> Result<Self, Problem> {
        for (name, path) in
            id.map(|id| ("id", id)).into_iter().chain(numbers.iter().map(|path| ("numbers", path.as_str())))
        {
            if !field::is_path(path) {
                return Err(invalid(name, "must hold dotted paths within an item, such as offer.price"));
            }
        }
        Ok(Self { query: select.map(parse).transpose()?, id: id.map(str::to_owned), numbers })
    }

    pub fn apply(&self, document: Value) -> Result<Served, Problem> {
        let nothing = || upstream_error("select matches nothing in the source's answer");
        let selected = match &self.query {
            None => document,
            Some((query, Matches::One)) => query.query(&document).first().ok_or_else(nothing)?.clone(),
            // An error document sent with status 200 has no list at all, which is not the same as an empty one.
            Some((_, Matches::Many { within: Some(within) }))
                if !within.query(&document).first().is_some_and(|found| found.is_array() || found.is_object()) =>
            {
                return Err(nothing());
            }
            Some((query, Matches::Many { .. })) => copy_matches(query.query(&document).all(), &document)?,
        };
        let mut served = match selected {
            Value::Null if self.query.is_none() => return Err(upstream_error("the source answered with null")),
            Value::Array(items) => Served::list(items),
            Value::Object(_) => Served::record(selected),
            scalar => Served::record(Map::from_iter([("value".to_owned(), scalar)]).into()),
        };
        for item in served.items_mut() {
            self.numbers.iter().for_each(|path| read_as_number(item, path));
        }
        Ok(Served { id_field: self.id.clone(), numbers_may_be_text: true, ..served })
    }
}

fn parse(select: &str) -> Result<(JsonPath, Matches), Problem> {
    // Only the query's punctuation matters below, so quoted names are blanked, byte for byte.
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
    let outline: String = select.bytes().map(blank_quoted).collect();
    let depths = outline.bytes().scan(0_usize, |depth, byte| {
        *depth = (*depth + usize::from(matches!(byte, b'[' | b'('))).saturating_sub(matches!(byte, b']' | b')').into());
        Some(*depth)
    });
    if depths.max().unwrap_or(0) > NESTING_MAX || outline.matches("..").count() > DESCENTS_MAX {
        return Err(invalid(
            "select",
            format!("may nest brackets {NESTING_MAX} deep and use .. {DESCENTS_MAX} times, at most"),
        ));
    }
    let query = JsonPath::parse(select)
        .map_err(|error| invalid("select", format!("must be a JSONPath such as $.data.items[*]: {error}")))?;
    let first_many = [outline.find(['*', '?', ':', ',']), outline.find("..")].into_iter().flatten().min();
    let matches = first_many.map_or(Matches::One, |at| {
        let step_start = outline[..=at].rfind(['[', '.']).unwrap_or(0);
        Matches::Many { within: JsonPath::parse(&select[..step_start]).ok() }
    });
    Ok((query, matches))
}

/// Matches can hold one another, so their copies could be many times the size of the document.
fn copy_matches(matches: Vec<&Value>, document: &Value) -> Result<Value, Problem> {
    let mut room = 2 * weight(document) + 1_000_000;
    for found in &matches {
        room = room
            .checked_sub(weight(found))
            .ok_or_else(|| upstream_error("select matches the same data many times over; narrow it"))?;
    }
    Ok(matches.into_iter().cloned().collect())
}

fn weight(value: &Value) -> usize {
    32 + match value {
        Value::String(text) => text.len(),
        Value::Array(values) => values.iter().map(weight).sum(),
        Value::Object(fields) => fields.iter().map(|(name, value)| name.len() + weight(value)).sum(),
        _ => 0,
    }
}

/// Text that is no number, such as "sold out", stays as it is.
fn read_as_number(item: &mut Value, path: &str) {
    if let Some(value) = field::find_mut(item, path)
        && let Some(number) = value.as_str().and_then(Number::from_text)
    {
        *value = serde_json::json!(number);
    }
}

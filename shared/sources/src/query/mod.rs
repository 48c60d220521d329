//! A user's JSONPath.

mod cost;
mod patterns;

use serde_json::Value;
use serde_json_path::JsonPath;
use watchbell_domain::problem::Problem;

use crate::args::invalid;
use crate::param::is_name;
use crate::response::upstream_error;

pub struct Query {
    pub path: Path,
    pub matches: Matches,
    text: String,
}

pub enum Matches {
    One,
    /// `within` is the part of the query before the first step that can match many.
    Many {
        within: Option<JsonPath>,
    },
}

pub struct Path {
    parsed: JsonPath,
    /// A match can be found twice, or inside another.
    may_overlap: bool,
}

/// A query that judges each item of one array on its own.
pub struct ByItem {
    /// The keys that lead to the array.
    pub names: Vec<String>,
    /// The rest of the query, for an array of one item.
    pub path: Path,
}

impl Query {
    pub fn parse(select: &str) -> Result<Self, Problem> {
        // Checked here because the parser panics on an escape that the text ends in.
        let outline = outline(select)
            .ok_or_else(|| invalid("select", "must be a JSONPath such as $.data.items[*]: a quote is not closed"))?;
        cost::check(&outline).map_err(|fault| invalid("select", fault))?;
        let matches = first_of_many(&outline).map_or(Matches::One, |at| Matches::Many {
            within: JsonPath::parse(&select[..step_start(&outline, at)]).ok(),
        });
        Ok(Self { path: Path::parse(select)?, matches, text: select.into() })
    }

    /// For dotted names, followed by nothing, a wildcard, or a filter that does not look at the root.
    pub fn by_item(&self) -> Option<ByItem> {
        let outline = outline(&self.text)?;
        let (names, rest) =
            self.text.split_at(first_of_many(&outline).map_or(outline.len(), |at| step_start(&outline, at)));
        let names: Vec<String> = names.split('.').skip(1).map(str::to_owned).collect();
        let is_plain =
            !self.text[..self.text.len() - rest.len()].contains('[') && names.iter().all(|name| is_name(name, "_"));
        let rest = if rest.is_empty() { "[*]" } else { rest };
        let is_by_item =
            ["[*]", ".*", "[?"].iter().any(|start| rest.starts_with(start)) && !outline[1..].contains(['$', ',']);
        Some(ByItem { names, path: Path::parse(&format!("${rest}")).ok().filter(|_| is_plain && is_by_item)? })
    }
}

impl Path {
    fn parse(text: &str) -> Result<Self, Problem> {
        let parsed = JsonPath::parse(text)
            .map_err(|error| invalid("select", format!("must be a JSONPath such as $.data.items[*]: {error}")))?;
        Ok(Self { parsed, may_overlap: text.contains("..") || text.contains(',') })
    }

    /// The matches in order. Where it can, this moves them out of the document, which halves the memory.
    pub fn take_from(&self, document: &mut Value) -> Result<Vec<Value>, Problem> {
        let matches = self.parsed.query(document).all();
        if self.may_overlap {
            return copy(matches, document);
        }
        let mut places: Vec<(*const Value, usize)> = matches.into_iter().map(std::ptr::from_ref).zip(0..).collect();
        places.sort_unstable();
        let mut taken = vec![Value::Null; places.len()];
        take(document, &places, &mut taken);
        Ok(taken)
    }
}

fn take(value: &mut Value, places: &[(*const Value, usize)], taken: &mut [Value]) {
    match (places.binary_search_by_key(&std::ptr::from_ref(value), |(place, _)| *place), value) {
        (Ok(at), value) => taken[places[at].1] = value.take(),
        (_, Value::Array(values)) => values.iter_mut().for_each(|value| take(value, places, taken)),
        (_, Value::Object(fields)) => fields.values_mut().for_each(|value| take(value, places, taken)),
        _ => {}
    }
}

/// Matches that hold one another could be many times the size of the document.
fn copy(matches: Vec<&Value>, document: &Value) -> Result<Vec<Value>, Problem> {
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

/// The query with all that follows an opening quote blanked, byte for byte, which leaves its punctuation.
fn outline(select: &str) -> Option<String> {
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
    let outline = select.bytes().map(blank_quoted).collect();
    quote.is_none().then_some(outline)
}

fn first_of_many(outline: &str) -> Option<usize> {
    [outline.find(['*', '?', ':', ',']), outline.find("..")].into_iter().flatten().min()
}

fn step_start(outline: &str, at: usize) -> usize {
    outline[..=at].rfind(['[', '.']).unwrap_or(0)
}

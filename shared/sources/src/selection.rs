//! Picks the served data out of a JSON document.

use serde_json::{Map, Value};
use watchbell_domain::field;
use watchbell_domain::number::Number;
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;

use crate::args::{Args, invalid};
use crate::query::{Matches, Query};
use crate::response::upstream_error;

pub struct Selection {
    query: Option<Query>,
    id: Option<String>,
    numbers: Vec<String>,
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
        Ok(Self { query: select.map(Query::parse).transpose()?, id: id.map(str::to_owned), numbers })
    }

    pub fn apply(&self, mut document: Value) -> Result<Served, Problem> {
        let nothing = || upstream_error("select matches nothing in the source's answer");
        let reports_errors = document["errors"].as_array().is_some_and(|errors| !errors.is_empty());
        let selected = match &self.query {
            None => document,
            Some(Query { path, matches: Matches::One }) => {
                let place = path.query_located(&document).first().ok_or_else(nothing)?.location().to_json_pointer();
                document.pointer_mut(&place).ok_or_else(nothing)?.take()
            }
            // An error document sent with status 200 has no list at all, which is not the same as an empty one.
            Some(Query { matches: Matches::Many { within: Some(within) }, .. })
                if !within.query(&document).first().is_some_and(|found| found.is_array() || found.is_object()) =>
            {
                return Err(nothing());
            }
            Some(Query { path, .. }) => copy_matches(path.query(&document).all(), &document)?,
        };
        let mut served = match selected {
            Value::Null if self.query.is_none() => return Err(upstream_error("the source answered with null")),
            // How GraphQL says that it failed.
            Value::Null if reports_errors => {
                return Err(upstream_error("the source reports errors in place of what select names"));
            }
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

//! Picks the served data out of a JSON document.

use std::collections::HashMap;

use serde_json::value::RawValue;
use serde_json::{Map, Value};
use watchbell_domain::field;
use watchbell_domain::json::{self, VALUES_MAX};
use watchbell_domain::number::Number;
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;
use watchbell_outbound::Response;

use crate::args::{Args, invalid};
use crate::query::{Matches, Query};
use crate::redaction::Redactor;
use crate::response::{json_text, read_json, upstream_error};

/// From this size a list is parsed an item at a time, since a parsed document is many times the size of its text.
const ITEM_BY_ITEM_FROM_BYTES: usize = 1_024 * 1_024;

pub struct Selection {
    query: Query,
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
        Ok(Self { query: Query::parse(select.unwrap_or("$"))?, id: id.map(str::to_owned), numbers })
    }

    pub fn read(&self, response: &Response, redactor: &Redactor) -> Result<Served, Problem> {
        let finish = |item: &mut Value| {
            self.numbers.iter().for_each(|path| read_as_number(item, path));
            redactor.blank(item);
        };
        let served = match self.large_list(response, finish) {
            Some(list) => list,
            None => {
                let mut served = self.whole(read_json(response)?)?;
                served.items_mut().iter_mut().for_each(finish);
                served
            }
        };
        Ok(Served { id_field: self.id.clone(), numbers_may_be_text: true, ..served })
    }

    fn whole(&self, mut document: Value) -> Result<Served, Problem> {
        let nothing = || upstream_error("select matches nothing in the source's answer");
        let reports_errors = reports_errors(&document);
        let selected = match &self.query.matches {
            _ if document.is_null() => return Err(upstream_error("the source answered with null")),
            Matches::One => self.query.path.take_from(&mut document)?.pop().ok_or_else(nothing)?,
            // An error document sent with status 200 has no list at all, which is not the same as an empty one.
            Matches::Many { within: Some(within) }
                if !within.query(&document).first().is_some_and(|found| found.is_array() || found.is_object()) =>
            {
                return Err(nothing());
            }
            Matches::Many { .. } => self.query.path.take_from(&mut document)?.into(),
        };
        Ok(match selected {
            _ if reports_errors && (selected.is_null() || selected.as_array().is_some_and(Vec::is_empty)) => {
                return Err(upstream_error("the source reports errors in place of what select names"));
            }
            Value::Array(items) => Served::list(items),
            Value::Object(_) => Served::record(selected),
            scalar => Served::record(Map::from_iter([("value".to_owned(), scalar)]).into()),
        })
    }

    /// `None` leaves the document to be read whole, which also finds the words for whatever is wrong with it.
    fn large_list(&self, response: &Response, finish: impl Fn(&mut Value)) -> Option<Served> {
        let by_item = self.query.by_item().filter(|_| response.body.len() >= ITEM_BY_ITEM_FROM_BYTES)?;
        let (text, is_sound) = json_text(response);
        let text = json::screen(&text, usize::MAX).ok().filter(|_| is_sound)?;
        let mut list: &str = &text;
        for name in &by_item.names {
            list = serde_json::from_str::<HashMap<String, &RawValue>>(list).ok()?.get(name)?.get();
        }
        let entries =
            serde_json::from_str::<Vec<&RawValue>>(list).ok().filter(|entries| entries.len() <= VALUES_MAX)?;
        let mut served = Served::list(vec![]);
        for entry in entries {
            let mut alone = Value::Array(vec![json::parse(entry.get()).ok()?]);
            for mut item in by_item.path.take_from(&mut alone).ok()? {
                finish(&mut item);
                served.push(item);
            }
        }
        Some(served)
    }
}

/// The usual ways to say that a request failed, as GraphQL does even with status 200.
fn reports_errors(document: &Value) -> bool {
    let has = |name: &str| match &document[name] {
        Value::String(text) => !text.is_empty(),
        Value::Array(entries) => !entries.is_empty(),
        Value::Object(fields) => !fields.is_empty(),
        other => *other == true,
    };
    let has_no_data =
        document.as_object().is_some_and(|fields| !fields.values().any(|value| value.is_array() || value.is_object()));
    has("error") || has("errors") || (has_no_data && (has("message") || has("detail")))
}

/// Text that is no number, such as "sold out", stays as it is.
fn read_as_number(item: &mut Value, path: &str) {
    if let Some(value) = field::find_mut(item, path)
        && let Some(number) = value.as_str().and_then(Number::from_text)
    {
        *value = serde_json::json!(number);
    }
}

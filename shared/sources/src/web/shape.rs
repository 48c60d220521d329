//! Guesses where a JSON document keeps its list, and what tells the items apart.

use std::collections::HashSet;

use serde_json::Value;
use watchbell_domain::identity;

use crate::param::is_name;

const DEPTH_MAX: usize = 3;
const LIST_NAMES: [&str; 8] = ["items", "results", "data", "hits", "entries", "records", "rows", "features"];
const ID_NAMES: [&str; 12] =
    ["_id", "uuid", "guid", "objectID", "data.id", "sku", "key", "slug", "code", "symbol", "link", "name"];

/// The JSONPath of the one list of objects that a document is evidently about.
pub fn evident_list(document: &Value) -> Option<String> {
    let mut lists = vec![];
    add_lists(document, "$", 0, &mut lists);
    let size = |value: &Value| value.to_string().len();
    let has_usual_name = |name: &str| LIST_NAMES.contains(&name);
    // An empty array could be anything, unless its name says that it is the results.
    lists.retain(|(_, name, list)| list[0].is_object() || has_usual_name(name));
    match &lists[..] {
        [(path, name, list)] if has_usual_name(name) || size(list) * 2 >= size(document) => Some(path.clone()),
        [] | [_] => None,
        several => {
            several.iter().find(|(.., list)| size(list) * 10 >= size(document) * 9).map(|(path, ..)| path.clone())
        }
    }
}

/// An object with an id is a record, and the lists in it are only its parts.
fn add_lists<'a>(value: &'a Value, path: &str, depth: usize, lists: &mut Vec<(String, &'a str, &'a Value)>) {
    let fields = value.as_object().filter(|fields| depth < DEPTH_MAX && !fields.contains_key("id"));
    for (name, value) in fields.into_iter().flatten() {
        let is_plain = is_name(name, "_") && !name.starts_with(|letter: char| letter.is_ascii_digit());
        let path = if is_plain { format!("{path}.{name}") } else { format!("{path}[{}]", Value::from(name.as_str())) };
        match value {
            Value::Array(items) if items.iter().all(Value::is_object) => lists.push((path, name, value)),
            other => add_lists(other, &path, depth + 1, lists),
        }
    }
}

/// For items that have none of the usual ids. Without one, every edit would read as a new item.
pub fn id_field(items: &[Value]) -> Option<&'static str> {
    let tells_apart = |path: &&str| {
        let ids: Option<HashSet<_>> = items.iter().map(|item| identity::id_text(item, path)).collect();
        ids.is_some_and(|ids| ids.len() == items.len())
    };
    ID_NAMES.into_iter().find(tells_apart).filter(|_| !items.iter().all(identity::has_usual_id))
}

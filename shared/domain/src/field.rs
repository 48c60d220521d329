//! Dotted paths into an item, such as `offers.0.price`.

use serde_json::Value;

/// The number of items in a result, where a field's path is expected.
pub const COUNT: &str = "$count";
/// A number at a longer path still moves the hash, but is not a numeric field.
pub const PATH_BYTES_MAX: usize = 512;

pub fn is_path(text: &str) -> bool {
    text.len() <= PATH_BYTES_MAX && !text.split('.').any(|step| step.trim().is_empty())
}

/// The value at `path`. An object's keys may themselves hold dots.
pub fn find<'a>(value: &'a Value, path: &str) -> Option<&'a Value> {
    let step = |name: &str| match value {
        Value::Object(fields) => fields.get(name),
        Value::Array(values) => values.get(name.parse::<usize>().ok()?),
        _ => None,
    };
    step(path).or_else(|| path.match_indices('.').find_map(|(dot, _)| find(step(&path[..dot])?, &path[dot + 1..])))
}

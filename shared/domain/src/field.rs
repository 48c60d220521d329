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
    let nested = |(dot, _): (usize, &str)| find(step(value, &path[..dot])?, &path[dot + 1..]);
    step(value, path).or_else(|| path.match_indices('.').find_map(nested))
}

/// The same value as [`find`] gives.
pub fn find_mut<'a>(value: &'a mut Value, path: &str) -> Option<&'a mut Value> {
    if step(value, path).is_some() {
        return step_mut(value, path);
    }
    let leads_there =
        |dot: &usize| step(value, &path[..*dot]).and_then(|child| find(child, &path[dot + 1..])).is_some();
    let dot = path.match_indices('.').map(|(dot, _)| dot).find(leads_there)?;
    find_mut(step_mut(value, &path[..dot])?, &path[dot + 1..])
}

fn step<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    if value.is_array() { value.get(name.parse::<usize>().ok()?) } else { value.get(name) }
}

fn step_mut<'a>(value: &'a mut Value, name: &str) -> Option<&'a mut Value> {
    if value.is_array() { value.get_mut(name.parse::<usize>().ok()?) } else { value.get_mut(name) }
}

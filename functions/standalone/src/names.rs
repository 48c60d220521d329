//! Finds what a person called by its name.

use anyhow::Result;
use serde_json::Value;
use watchbell_domain::problem::shorten;

use crate::failure::Exit;
use crate::terminal::text;

/// The id of the one whose `field` is `given`. Part of a name is never enough, since the command may delete what it finds.
pub fn the_one_named(given: &str, candidates: &[Value], field: &str, noun: &str) -> Result<String> {
    let is_named = |entry: &&Value| text(&entry[field]).to_lowercase() == given.to_lowercase();
    let some_of = |entries: &[&Value]| {
        let shown = entries
            .iter()
            .take(5)
            .map(|entry| format!("{} ({})", text(&entry["id"]), shorten(&text(&entry[field]), 40)));
        Vec::from_iter(shown).join(", ")
    };
    match &Vec::from_iter(candidates.iter().filter(is_named).filter(|_| !given.is_empty()))[..] {
        [one] => Ok(text(&one["id"])),
        [] if candidates.is_empty() => Err(Exit::NotFound.because(format!("no {noun} has the id or {field} {given}"))),
        [] => {
            let others = some_of(&Vec::from_iter(candidates));
            Err(Exit::NotFound.because(format!("no {noun} has the id or {field} {given}; there is {others}")))
        }
        several => {
            Err(Exit::BadInput
                .because(format!("more than one {noun} is called {given}; use an id: {}", some_of(several))))
        }
    }
}

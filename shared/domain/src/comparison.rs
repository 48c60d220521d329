//! Two snapshots side by side, in full. Rules see this; the delta is its first hundred entries of each kind.

use foldhash::HashMap;

use crate::snapshot::{Item, Snapshot};

#[derive(Debug)]
pub struct Comparison<'a> {
    pub before: &'a Snapshot,
    pub after: &'a Snapshot,
    pub added: Vec<&'a Item>,
    pub removed: Vec<&'a Item>,
    /// Each item as it was and as it is.
    pub changed: Vec<(&'a Item, &'a Item)>,
    pub unchanged: Vec<(&'a Item, &'a Item)>,
    /// Some items only moved into or out of the first 500, and are in none of the lists above.
    pub has_crossings: bool,
}

impl<'a> Comparison<'a> {
    pub fn new(before: &'a Snapshot, after: &'a Snapshot) -> Self {
        let mut unmatched: HashMap<&str, &Item> = before.items.iter().map(|item| (item.key.as_str(), item)).collect();
        let (mut added, mut changed, mut unchanged) = (vec![], vec![], vec![]);
        for item in &after.items {
            match unmatched.remove(item.key.as_str()) {
                None => added.push(item),
                Some(earlier) if earlier.hash == item.hash => unchanged.push((earlier, item)),
                Some(earlier) => changed.push((earlier, item)),
            }
        }
        let mut removed: Vec<_> =
            before.items.iter().filter(|item| unmatched.contains_key(item.key.as_str())).collect();
        let crossed = added.extract_if(.., |item| before.has_in_tail(item)).count()
            + removed.extract_if(.., |item| after.has_in_tail(item)).count();
        Self { before, after, added, removed, changed, unchanged, has_crossings: crossed > 0 }
    }

    pub fn differs(&self) -> bool {
        self.before.hash != self.after.hash
    }
}

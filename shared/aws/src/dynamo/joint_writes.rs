//! Writes that add to the same counters go in one transaction. Apart they would cancel each other, and a cancelled
//! transaction is billed too.

use watchbell_engine::ports::table::{Action, CounterChange, TableError, check_limits};

use super::Connection;
use super::gather::{Calls, copy_of};

impl Connection {
    /// A write conflicts only on its own conditions. Any other failure is shared, and is not tried again singly, since
    /// the transaction may have landed.
    pub(super) async fn write_jointly(&self, mut waiting: Calls<Vec<Action>, ()>) {
        while !waiting.is_empty() {
            let mut members = vec![waiting.remove(0)];
            let mut joint = members[0].0.clone();
            members.extend(
                waiting.extract_if(.., |(next, _)| joined(&joint, next).map(|larger| joint = larger).is_some()),
            );
            let outcome = self.write_actions(&joint).await;
            let conflict = outcome.as_ref().err().and_then(|error| match error {
                TableError::Conflict(key) if members.len() > 1 => Some(key),
                _ => None,
            });
            for (actions, reply) in members {
                let own = match conflict.map(|key| actions.iter().position(|action| action.key() == key)) {
                    Some(None) => {
                        waiting.push((actions, reply));
                        continue;
                    }
                    // The counters had no room for all, but may have for some.
                    Some(Some(at)) if at + 1 == actions.len() => self.write_actions(&actions).await,
                    _ => outcome.as_ref().copied().map_err(copy_of),
                };
                drop(reply.send(own));
            }
        }
    }
}

/// One write that holds exactly when both would, one after the other. Both end by adding to the same item.
fn joined(first: &[Action], second: &[Action]) -> Option<Vec<Action>> {
    let (
        [first @ .., Action::Add { key, changes, forget }],
        [second @ .., Action::Add { changes: more, forget: also, .. }],
    ) = (first, second)
    else {
        return None;
    };
    if forget != also || changes.len() != more.len() {
        return None;
    }
    let changes = changes.iter().zip(more).map(|(one, other)| sum(one, other)).collect::<Option<_>>()?;
    let add = Action::Add { key: key.clone(), changes, forget: forget.clone() };
    Some([first, second, &[add]].concat()).filter(|joint| check_limits(joint).is_ok())
}

/// Only changes that move towards their one bound, since then a sum that is within it proves each step to be.
fn sum(one: &CounterChange, other: &CounterChange) -> Option<CounterChange> {
    let nears_its_bound =
        |change: &CounterChange| if change.by < 0 { change.max.is_none() } else { change.min.is_none() };
    let are_alike = (&one.name, one.min, one.max) == (&other.name, other.min, other.max);
    (are_alike && nears_its_bound(one) && nears_its_bound(other))
        .then_some(CounterChange { by: one.by.checked_add(other.by)?, ..one.clone() })
}

//! An action's condition and update, in DynamoDB's expression language.

use std::collections::HashMap;

use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::table::{Action, CounterChange, Expect};

use super::attributes::{self, Attributes, EXPIRES, PARTITION, VERSION};

/// DynamoDB refuses an empty map and an unused placeholder, so each is `None` until it is needed.
#[derive(Default)]
pub struct Expressions {
    pub condition: Option<String>,
    pub update: Option<String>,
    pub names: Option<HashMap<String, String>>,
    pub values: Option<Attributes>,
}

impl Expressions {
    pub fn of(action: &Action, now: Timestamp) -> Self {
        let mut expressions = Self::default();
        expressions.condition = match action {
            Action::Put(_, expect) | Action::Delete(_, expect) => expressions.expecting(*expect, now),
            Action::Check(_, version) => expressions.expecting(Expect::Version(*version), now),
            Action::Add { changes, forget, .. } => {
                expressions.update = Some(expressions.adding(changes, forget));
                let bounds: Vec<_> = changes.iter().filter_map(|change| expressions.bounding(change)).collect();
                (!bounds.is_empty()).then(|| bounds.join(" AND "))
            }
        };
        expressions
    }

    /// An expired item can linger for days, so conditions look at the expiry too.
    fn expecting(&mut self, expect: Expect, now: Timestamp) -> Option<String> {
        if expect == Expect::Anything {
            return None;
        }
        let (expires, now) = (self.name(EXPIRES), self.value(now.seconds()));
        Some(match expect {
            Expect::Version(version) => {
                format!(
                    "{} = {} AND (attribute_not_exists({expires}) OR {expires} > {now})",
                    self.name(VERSION),
                    self.value(version)
                )
            }
            _ => format!("attribute_not_exists({}) OR {expires} <= {now}", self.name(PARTITION)),
        })
    }

    fn adding(&mut self, changes: &[CounterChange], forget: &[String]) -> String {
        let add = |change: &CounterChange| {
            format!("{} {}", self.name(&attributes::counter(&change.name)), self.value(change.by))
        };
        let adds = changes.iter().map(add).collect::<Vec<_>>().join(", ");
        let removes = forget.iter().map(|name| self.name(&attributes::counter(name))).collect::<Vec<_>>().join(", ");
        if forget.is_empty() { format!("ADD {adds}") } else { format!("ADD {adds} REMOVE {removes}") }
    }

    /// A condition cannot do arithmetic, so the bounds are moved onto the old value.
    fn bounding(&mut self, change: &CounterChange) -> Option<String> {
        change.min.or(change.max)?;
        let name = self.name(&attributes::counter(&change.name));
        let bounds = [(">=", change.min), ("<=", change.max)].into_iter().filter_map(|(op, bound)| {
            Some(format!("{name} {op} {}", self.value(i128::from(bound?) - i128::from(change.by))))
        });
        let within = bounds.collect::<Vec<_>>().join(" AND ");
        Some(if change.apply(0).is_some() { format!("(attribute_not_exists({name}) OR {within})") } else { within })
    }

    fn name(&mut self, name: &str) -> String {
        let names = self.names.get_or_insert_default();
        let placeholder = format!("#n{}", names.len());
        names.insert(placeholder.clone(), name.to_owned());
        placeholder
    }

    fn value(&mut self, number: impl ToString) -> String {
        let values = self.values.get_or_insert_default();
        let placeholder = format!(":v{}", values.len());
        values.insert(placeholder.clone(), attributes::number(number));
        placeholder
    }
}

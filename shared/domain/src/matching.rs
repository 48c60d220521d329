//! Which rules a comparison fires, and on which items.

use serde::{Deserialize, Serialize};

use crate::comparison::Comparison;
use crate::field::COUNT;
use crate::identity::ItemKey;
use crate::number::Number;
use crate::rule::{Movement, Rule};
use crate::snapshot::{Item, Reading};

pub const MATCHED_ITEMS_MAX: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MatchedRule {
    pub index: usize,
    pub rule: Rule,
    pub items: Vec<MatchedItem>,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MatchedItem {
    pub key: ItemKey,
    pub title: Option<String>,
    pub url: Option<String>,
    pub from: Option<Number>,
    pub to: Option<Number>,
}

pub fn fired(rules: &[Rule], comparison: &Comparison<'_>) -> Vec<MatchedRule> {
    if !comparison.differs() {
        return vec![];
    }
    let matched =
        |(index, rule): (usize, &Rule)| Some(MatchedRule { index, items: fire(rule, comparison)?, rule: rule.clone() });
    rules.iter().enumerate().filter_map(matched).collect()
}

fn fire(rule: &Rule, comparison: &Comparison<'_>) -> Option<Vec<MatchedItem>> {
    match rule {
        Rule::AnyChange => Some(vec![]),
        Rule::NewItems { min_count } => {
            let enough = comparison.added.len() >= min_count.map_or(1, |count| count.get() as usize);
            enough.then(|| comparison.added.iter().take(MATCHED_ITEMS_MAX).map(|item| describe(item)).collect())
        }
        Rule::FieldChange { field, movement } => where_field(field, comparison, |from, to| match (from, movement) {
            (None, _) => false,
            (Some(from), _) if from == to => false,
            (Some(_), Movement::Any) => true,
            (Some(from), Movement::By(op, value)) => op.holds(&to.minus(from), value),
            (Some(from), Movement::ByPercent(percent)) => from.moved_by_percent(to, percent),
        }),
        Rule::Threshold { field, op, value } => where_field(field, comparison, |from, to| {
            op.holds(to, value) && !from.is_some_and(|from| op.holds(from, value))
        }),
    }
}

/// The items whose old and new value pass `test`. The old one is `None` if the item or the number is new.
fn where_field(
    field: &str,
    comparison: &Comparison<'_>,
    test: impl Fn(Option<&Number>, &Number) -> bool,
) -> Option<Vec<MatchedItem>> {
    if field == COUNT {
        let (from, to) = (Number::from(comparison.before.count), Number::from(comparison.after.count));
        let passes = test(Some(&from), &to);
        return passes
            .then(|| vec![MatchedItem { key: COUNT.into(), from: Some(from), to: Some(to), ..Default::default() }]);
    }
    let (before, after) = (comparison.before.column(field), comparison.after.column(field));
    let changed = comparison.changed.iter().map(|(earlier, item)| (before.read(earlier), *item));
    let added = comparison.added.iter().map(|item| (Reading::Absent, *item));
    let matched = changed.chain(added).filter_map(|(from, item)| {
        let from = match from {
            Reading::Value(from) => Some(from),
            Reading::Absent => None,
            Reading::Unknown => return None, // It may have been over the line all along.
        };
        let Reading::Value(to) = after.read(item) else { return None };
        test(from, to).then(|| MatchedItem { from: from.cloned(), to: Some(to.clone()), ..describe(item) })
    });
    Some(matched.take(MATCHED_ITEMS_MAX).collect::<Vec<_>>()).filter(|items| !items.is_empty())
}

fn describe(item: &Item) -> MatchedItem {
    let label = item.label.as_deref().cloned().unwrap_or_default();
    MatchedItem { key: item.key.clone(), title: label.title, url: label.url, from: None, to: None }
}

//! Which rules a comparison fires, and on which items.

use serde::{Deserialize, Serialize};

use crate::comparison::Comparison;
use crate::field::COUNT;
use crate::identity::ItemKey;
use crate::memory::{Anchors, Memory, Times};
use crate::number::Number;
use crate::rule::{Movement, Rule};
use crate::snapshot::{Item, Reading};
use crate::text::{TextMove, TextTest};

pub const MATCHED_ITEMS_MAX: usize = 50;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct MatchedRule {
    pub index: usize,
    pub rule: Rule,
    pub items: Vec<MatchedItem>,
    /// How many more there were than `items` holds.
    pub more: u64,
}

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MatchedItem {
    pub key: ItemKey,
    pub title: Option<String>,
    pub url: Option<String>,
    pub from: Option<Number>,
    pub to: Option<Number>,
    pub text: Option<TextMove>,
}

/// The first items that a rule fired on, and how many more there were.
#[derive(Default)]
struct Fired(Vec<MatchedItem>, u64);

/// `memory` is brought up to date with the comparison.
pub fn fired(rules: &[Rule], comparison: &Comparison<'_>, memory: &mut Memory, times: Times) -> Vec<MatchedRule> {
    if !comparison.differs() {
        return vec![];
    }
    let matched = |(index, rule): (usize, &Rule)| {
        let Fired(items, more) = fire(rule, comparison, memory, times)?;
        Some(MatchedRule { index, rule: rule.clone(), items, more })
    };
    let matched = rules.iter().enumerate().filter_map(matched).collect();
    memory.move_on(rules, comparison, times);
    matched
}

fn fire(rule: &Rule, comparison: &Comparison<'_>, memory: &mut Memory, times: Times) -> Option<Fired> {
    let at_least = |items: &[&Item], min_count: &Option<u32>| {
        Fired::of(items.iter(), |item| describe(item)).filter(|_| items.len() >= min_count.unwrap_or(1) as usize)
    };
    match rule {
        Rule::AnyChange => Some(Fired::default()),
        Rule::NewItems { min_count, remember_days: None } => at_least(&comparison.added, min_count),
        Rule::NewItems { min_count, remember_days: Some(days) } => {
            at_least(&memory.unseen(&comparison.added, *days, times.now), min_count)
        }
        Rule::RemovedItems { min_count } => at_least(&comparison.removed, min_count),
        Rule::FieldChange { field, movement, since_last_alert } => {
            let mut anchors = since_last_alert.then(|| memory.anchors(rule));
            anchors.iter_mut().for_each(|anchors| anchor_vanished(field, comparison, anchors));
            where_field(field, comparison, |key, before, to| {
                if before == Some(to) {
                    return None;
                }
                let from = anchors.as_mut().and_then(|anchors| anchors.remove(key)).or_else(|| before.cloned())?;
                if from != *to && movement.holds(&from, to) {
                    return Some(Some(from));
                }
                anchors.as_mut().filter(|_| from != *to).map(|anchors| anchors.insert(key.into(), from));
                None
            })
        }
        Rule::Threshold { field, op, value } => where_field(field, comparison, |_, from, to| {
            (op.holds(to, value) && !from.is_some_and(|from| op.holds(from, value))).then(|| from.cloned())
        }),
        Rule::TextChange { field, test } => where_text(field, test.as_ref(), comparison),
    }
}

/// A price that goes while its item is sold out is compared with the one that it comes back at.
fn anchor_vanished(field: &str, comparison: &Comparison<'_>, anchors: &mut Anchors) {
    let (before, after) = (comparison.before.column(field), comparison.after.column(field));
    for (earlier, item) in &comparison.changed {
        if let (Reading::Value(last), Reading::Absent) = (before.read(earlier), after.read(item)) {
            anchors.entry(item.key.clone()).or_insert_with(|| last.clone());
        }
    }
}

impl Movement {
    fn holds(&self, from: &Number, to: &Number) -> bool {
        match self {
            Self::Any => true,
            Self::By(op, value) => op.holds(&to.minus(from), value),
            Self::ByPercent(percent) => from.moved_by_percent(to, percent),
        }
    }
}

/// `test` is given each item's key, old value and new value, and answers a match with the value to report as `from`.
/// The old one is `None` if the item or the number is new.
fn where_field(
    field: &str,
    comparison: &Comparison<'_>,
    mut test: impl FnMut(&str, Option<&Number>, &Number) -> Option<Option<Number>>,
) -> Option<Fired> {
    if field == COUNT {
        let (before, to) = (Number::from(comparison.before.count), Number::from(comparison.after.count));
        let from = test(COUNT, Some(&before), &to)?;
        return Some(Fired(vec![MatchedItem { key: COUNT.into(), from, to: Some(to), ..Default::default() }], 0));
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
        Some((item, test(&item.key, from, to)?, to))
    });
    Fired::of(matched, |(item, from, to)| MatchedItem { from, to: Some(to.clone()), ..describe(item) })
}

/// Text that was not kept the last time, because its rule is new, has not changed.
fn where_text(field: &str, test: Option<&TextTest>, comparison: &Comparison<'_>) -> Option<Fired> {
    let pattern = std::cell::LazyCell::new(|| test.and_then(|test| test.compile().ok()));
    let matched = comparison.changed.iter().filter_map(|(earlier, item)| {
        let (from, to) = earlier.text(field).zip(item.text(field)).filter(|(from, to)| from != to)?;
        let passes = pattern.as_ref().is_none_or(|pattern| to.as_str().is_some_and(|text| pattern.is_match(text)));
        passes.then_some((item, from, to))
    });
    Fired::of(matched, |(item, from, to)| MatchedItem { text: Some(TextMove::of(from, to)), ..describe(item) })
}

impl Fired {
    fn of<T>(mut matches: impl Iterator<Item = T>, describe: impl Fn(T) -> MatchedItem) -> Option<Self> {
        let items = Vec::from_iter(matches.by_ref().take(MATCHED_ITEMS_MAX).map(describe));
        (!items.is_empty()).then(|| Self(items, matches.count() as u64))
    }
}

fn describe(item: &Item) -> MatchedItem {
    let label = item.label.as_deref().cloned().unwrap_or_default();
    MatchedItem { key: item.key.clone(), title: label.title, url: label.url, ..MatchedItem::default() }
}

/// Adds the matches of a run to those of the runs after it. Moves of a number that go on the same way become one. Any
/// other stays, since a price that fell and came back is still news.
pub fn sum_up(later: &mut Vec<MatchedRule>, earlier: Vec<MatchedRule>) {
    for matched in earlier {
        let Some(sum) = later.iter_mut().find(|sum| sum.rule == matched.rule) else {
            later.push(matched);
            continue;
        };
        sum.more += matched.more;
        for item in matched.items {
            match sum.items.iter().position(|known| known.key == item.key) {
                Some(at) if sum.items[at] == item => {}
                Some(at) if item.leads_on_to(&sum.items[at]) => sum.items[at].from = item.from,
                _ if sum.items.len() == MATCHED_ITEMS_MAX => sum.more += 1,
                at => sum.items.insert(at.unwrap_or(sum.items.len()), item),
            }
        }
    }
    later.sort_by_key(|matched| matched.index);
}

impl MatchedItem {
    fn leads_on_to(&self, next: &Self) -> bool {
        self.to.is_some() && self.to == next.from && (self.from < self.to) == (next.from < next.to)
    }
}

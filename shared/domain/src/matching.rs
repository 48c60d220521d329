//! Which rules a comparison fires, and on which items.

use serde::{Deserialize, Serialize};

use crate::comparison::Comparison;
use crate::field::COUNT;
use crate::identity::ItemKey;
use crate::memory::{Memory, Times};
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
            where_field(field, comparison, |key, before, to| {
                let before = before.filter(|before| *before != to)?;
                let from = anchors.as_mut().and_then(|anchors| anchors.remove(key)).unwrap_or_else(|| before.clone());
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

/// Adds the matches of a run to those of the runs after it. A number or short text then goes from its first value to
/// its last.
pub fn sum_up(later: &mut Vec<MatchedRule>, earlier: Vec<MatchedRule>) {
    for matched in earlier {
        let Some(sum) = later.iter_mut().find(|sum| sum.rule == matched.rule) else {
            later.push(matched);
            continue;
        };
        sum.more += matched.more;
        for item in matched.items {
            let is_diff = |item: &MatchedItem| matches!(item.text, Some(TextMove::Diff(_)));
            let same = sum.items.iter().position(|known| known.key == item.key && !is_diff(known) && !is_diff(&item));
            match (same, sum.items.len() < MATCHED_ITEMS_MAX) {
                (Some(at), _) => {
                    sum.items[at].from = item.from;
                    if let (Some(TextMove::Short { from, .. }), Some(TextMove::Short { from: first, .. })) =
                        (&mut sum.items[at].text, item.text)
                    {
                        *from = first;
                    }
                }
                (None, true) => sum.items.push(item),
                (None, false) => sum.more += 1,
            }
        }
    }
    later.sort_by_key(|matched| matched.index);
}

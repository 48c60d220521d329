//! Reasons why a monitor may not do what its owner expects, each with its remedy.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::field::COUNT;
use crate::matching::MatchedRule;
use crate::number::Number;
use crate::options::Options;
use crate::rule::Rule;
use crate::snapshot::{ITEMS_MAX, Item, Reading, Snapshot};
use crate::text::Text;

/// A leg is reported once it has failed this many runs in a row.
const LEG_FAILURES_NOTICED: u8 = 3;

#[derive(Debug, Clone, PartialEq, Serialize, JsonSchema)]
pub struct Notice {
    #[serde(rename = "type")]
    pub kind: NoticeKind,
    pub message: String,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum NoticeKind {
    WebhookDisabled,
    FieldNotFound,
    ItemRuleOnRecord,
    ThresholdAlreadyMet,
    ListTruncated,
    IdFieldNotFound,
    PlatformFailing,
    IgnoreNotFound,
    RankOnRecord,
    FieldUnavailable,
    BeyondRetention,
}

/// Kept small because every run rewrites it. Rules are named by their position.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Findings {
    field_not_found: Vec<u8>,
    item_rule_on_record: Vec<u8>,
    already_met: Vec<u8>,
    list_cut_from: Option<u64>,
    id_field_missing: bool,
    leg_failures: Vec<(String, u8)>,
    /// A bit for each ignored path.
    unmatched_ignores: u32,
    is_record: bool,
}

impl Findings {
    /// For rules that meet a result for the first time: at the baseline, and after they are edited.
    pub fn start(&mut self, rules: &[Rule], snapshot: &Snapshot) {
        self.already_met = (0..rules.len() as u8).collect();
        self.update(rules, snapshot, &[]);
    }

    pub fn update(&mut self, rules: &[Rule], snapshot: &Snapshot, fired: &[MatchedRule]) {
        let positions =
            |test: &dyn Fn(&Rule) -> bool| (0..).zip(rules).filter(|(_, rule)| test(rule)).map(|(at, _)| at).collect();
        self.field_not_found = positions(&|rule| is_in_no_item(rule, snapshot));
        self.item_rule_on_record = positions(&|rule| {
            !snapshot.is_list
                && (matches!(rule, Rule::NewItems { .. } | Rule::RemovedItems { .. }) || rule.field() == Some(COUNT))
        });
        self.already_met.retain(|&at| {
            let has_fired = fired.iter().any(|matched| matched.index == usize::from(at));
            !has_fired && rules.get(usize::from(at)).is_some_and(|rule| is_met(rule, snapshot))
        });
        self.list_cut_from = Some(snapshot.count).filter(|count| *count > snapshot.items.len() as u64);
        (self.id_field_missing, self.is_record) = (snapshot.id_field_missing, !snapshot.is_list);
        self.unmatched_ignores =
            (0..snapshot.lens.shape.ignore.len()).map(|n| snapshot.unmatched_ignores & 1 << n).sum();
    }

    /// They are about paths that have since been edited.
    pub fn forget_ignores(&mut self) {
        self.unmatched_ignores = 0;
    }

    pub fn count_leg_failures(&mut self, failed: &[String]) {
        let earlier =
            |leg: &String| self.leg_failures.iter().find(|(name, _)| name == leg).map_or(0, |(_, runs)| *runs);
        self.leg_failures = failed.iter().map(|leg| (leg.clone(), earlier(leg).saturating_add(1))).collect();
    }

    pub fn notices(&self, rules: &[Rule], options: &Options) -> Vec<Notice> {
        let field = |at: &u8| rules.get(usize::from(*at)).and_then(Rule::field).unwrap_or_default();
        let mut notices = vec![];
        let mut add = |kind, message| notices.push(Notice { kind, message });
        for at in &self.field_not_found {
            let is_text = matches!(rules.get(usize::from(*at)), Some(Rule::TextChange { .. }));
            let kind = if is_text { "text or a boolean" } else { "a number" };
            let remedy = match options.ignore.iter().any(|path| path == field(at)) {
                true => "That is because options.ignore leaves it out",
                false => "Pick one of the fields that a preview of the target lists",
            };
            add(
                NoticeKind::FieldNotFound,
                format!("rules[{at}] cannot fire: no item has {kind} at {}. {remedy}.", field(at)),
            );
        }
        for (n, path) in options.ignore.iter().enumerate().filter(|(n, _)| self.unmatched_ignores >> n & 1 == 1) {
            let remedy = "Give a path within one item, as a preview of the target lists them";
            add(
                NoticeKind::IgnoreNotFound,
                format!("options.ignore[{n}] ignores nothing: no item has {path}. {remedy}."),
            );
        }
        if options.rank && self.is_record {
            add(NoticeKind::RankOnRecord, "options.rank does nothing: the result is one record. Select a list.".into());
        }
        for at in &self.item_rule_on_record {
            let remedy = "Use any_change or a field's path, or select a list";
            add(NoticeKind::ItemRuleOnRecord, format!("rules[{at}] cannot fire: the result is one record. {remedy}."));
        }
        for at in &self.already_met {
            let remedy = "It fires only on a crossing, so move its value, or use field_change";
            add(
                NoticeKind::ThresholdAlreadyMet,
                format!("rules[{at}] was already met by {} when it began. {remedy}.", field(at)),
            );
        }
        if let Some(count) = self.list_cut_from {
            let remedy = "Raise options.max_items, or narrow the target so that the items you care about come first";
            let kept = options.max_items.map_or(ITEMS_MAX, |items| items as usize);
            add(
                NoticeKind::ListTruncated,
                format!("Only the first {kept} of {count} items are compared one by one. {remedy}."),
            );
        }
        if self.id_field_missing {
            let remedy = "Give id the path of a text or number field within an item";
            add(NoticeKind::IdFieldNotFound, format!("No item has the field that the target's id names. {remedy}."));
        }
        for (leg, runs) in self.leg_failures.iter().filter(|(_, runs)| *runs >= LEG_FAILURES_NOTICED) {
            let remedy = "Call its endpoint directly to see why, or leave it out of platforms";
            add(
                NoticeKind::PlatformFailing,
                format!("{leg} has failed the last {runs} runs, so its changes are not seen. {remedy}."),
            );
        }
        notices
    }
}

fn is_in_no_item(rule: &Rule, snapshot: &Snapshot) -> bool {
    let Some(field) = rule.field().filter(|field| *field != COUNT) else { return false };
    let column = snapshot.column(field);
    let lacks_it = |item: &Item| match rule {
        Rule::TextChange { .. } => item.text(field) == Some(&Text::Absent),
        _ => column.read(item) == Reading::Absent,
    };
    !snapshot.items.is_empty() && snapshot.items.iter().all(lacks_it)
}

fn is_met(rule: &Rule, snapshot: &Snapshot) -> bool {
    let Rule::Threshold { field, op, value } = rule else { return false };
    if field == COUNT {
        return op.holds(&Number::from(snapshot.count), value);
    }
    let column = snapshot.column(field);
    snapshot.items.iter().any(|item| matches!(column.read(item), Reading::Value(number) if op.holds(number, value)))
}

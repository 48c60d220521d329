//! The columns of each kind of export.

use watchbell_domain::id::{MonitorId, RunId};
use watchbell_domain::matching::MatchedRule;

use super::sheet::Cell::{self, Count, Flag, Null, Text};
use super::sheet::Sheet;
use crate::records::history::{Run, RunStatus};

pub const RUN_COLUMNS: [&str; 18] = [
    "seq",
    "run_id",
    "started_at",
    "finished_at",
    "trigger",
    "status",
    "credits_charged",
    "cached",
    "content_hash",
    "added",
    "removed",
    "changed",
    "count_from",
    "count_to",
    "truncated",
    "matched_rules",
    "error_type",
    "error_message",
];

pub const CHANGE_COLUMNS: [&str; 11] =
    ["seq", "run_id", "at", "truncated", "change", "item", "field", "from", "to", "delta", "pct"];

pub(super) fn write_run(sheet: &mut Sheet, monitor: &MonitorId, run: &Run) {
    let delta = run.reported_delta();
    let summary = delta.as_ref().map(|delta| delta.summary);
    let rule_name = |matched: &MatchedRule| format!("{}:{}", matched.index, matched.rule.name());
    let matched = run.matched.iter().map(rule_name).collect::<Vec<_>>().join(" ");
    let error_type = run.error.as_ref().map(|error| error.kind.name());
    sheet.row(&[
        Count(run.seq),
        Text(RunId::new(monitor, run.seq).as_str()),
        Text(&run.started_at.to_string()),
        Text(&run.finished_at.to_string()),
        Text(run.trigger.name()),
        Text(run.status.name()),
        Count(run.credits),
        Flag(run.cached),
        run.hash.map(|hash| hash.to_string()).as_deref().map_or(Null, Text),
        summary.map_or(Null, |summary| Count(summary.added)),
        summary.map_or(Null, |summary| Count(summary.removed)),
        summary.map_or(Null, |summary| Count(summary.changed)),
        delta.as_ref().map_or(Null, |delta| Count(delta.count.from)),
        if run.status == RunStatus::Failed { Null } else { Count(run.count) },
        Flag(delta.as_ref().is_some_and(|delta| delta.is_truncated())),
        Text(&matched),
        error_type.as_deref().map_or(Null, Text),
        run.error.as_ref().map_or(Null, |error| Text(&error.message)),
    ]);
}

pub(super) fn write_changes(sheet: &mut Sheet, monitor: &MonitorId, run: &Run) {
    let Some(delta) = run.delta.as_ref().filter(|_| run.status == RunStatus::Changed) else { return };
    let (run_id, at) = (RunId::new(monitor, run.seq), run.started_at.to_string());
    sheet.start_rows_with(&[Count(run.seq), Text(run_id.as_str()), Text(&at), Flag(delta.is_truncated())]);
    for (change, keys) in [("added", &delta.added), ("removed", &delta.removed)] {
        for key in keys {
            sheet.row(&[Text(change), Text(key), Null, Null, Null, Null, Null]);
        }
    }
    for change in &delta.changed {
        for (path, from, to) in delta.moved(change) {
            let (difference, percent) = (to.minus(from), from.percent_to(to));
            let percent = percent.as_ref().map_or(Null, Cell::Number);
            let [from, to, difference] = [from, to, &difference].map(Cell::Number);
            sheet.row(&[Text("changed"), Text(&change.key), Text(path), from, to, difference, percent]);
        }
    }
}

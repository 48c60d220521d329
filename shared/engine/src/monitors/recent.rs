//! What a row of a list says of a monitor. It is read from history, so that runs pay nothing for it.

use schemars::JsonSchema;
use serde::Serialize;
use watchbell_domain::delta::Delta;
use watchbell_domain::field::COUNT;
use watchbell_domain::identity::{ItemKey, RECORD_KEY};
use watchbell_domain::number::Number;
use watchbell_domain::problem::Problem;
use watchbell_domain::rule::Rule;
use watchbell_domain::time::Timestamp;

use super::history::History;
use super::{MonitorRecords, Status};
use crate::records::history::{Run, RunStatus};
use crate::records::monitor::{Definition, State};
use crate::view::MonitorView;
use crate::{Api, Error, Result, Session};

const RUNS_SHOWN: usize = 24;
/// Together they bound what one row reads. Records of quiet runs hold 32 each, so this is 4,000 runs back at most.
const RECORDS_READ_MAX: usize = 125;
const BYTES_READ_MAX: usize = 64 * 1_024;

#[derive(Default, Serialize, JsonSchema)]
pub struct Recent {
    health: MonitorHealth,
    /// The runs in a row on which the source failed.
    failures: u32,
    /// Why the last run failed.
    error: Option<Problem>,
    /// Null if none was found.
    last_change: Option<LastChange>,
    /// Without a last change: there has been none since this time.
    unchanged_since: Option<Timestamp>,
    /// The latest runs, up to 24, oldest first.
    runs: Vec<RecentRun>,
    /// The number that the runs' values are of: one that a rule names, or else one that moved.
    metric: Option<String>,
}

#[derive(Default, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum MonitorHealth {
    /// It has not run yet.
    #[default]
    Waiting,
    Ok,
    /// It has a notice, its webhook's last attempt failed, or its history is damaged.
    Attention,
    /// Its last run failed.
    Failing,
    Paused,
}

#[derive(Serialize, JsonSchema)]
struct LastChange {
    seq: u64,
    at: Timestamp,
    /// The first thing that changed, in words. It holds the source's text.
    summary: String,
    /// How many more things did.
    more: u64,
    /// A rule fired.
    alerted: bool,
}

#[derive(Serialize, JsonSchema)]
struct RecentRun {
    status: RunStatus,
    /// The items that were added, removed or changed.
    changes: u64,
    /// Null where the metric's value is not known.
    value: Option<Number>,
}

impl Api {
    pub async fn monitor_with_recent(&self, session: &Session, id: &str) -> Result<MonitorView> {
        self.view_with_recent(self.own_monitor(session, id).await?).await
    }

    pub(super) async fn view_with_recent(&self, monitor: MonitorRecords) -> Result<MonitorView> {
        let recent = match self.recent(&monitor.definition, &monitor.state).await {
            // One damaged record must not take the whole list with it.
            Err(Error::Unreadable { .. }) => None,
            recent => Some(recent?),
        };
        let view = self.view(monitor).await?;
        let is_troubled = recent.is_none()
            || !view.notices.is_empty()
            || view.webhook.as_ref().is_some_and(|webhook| webhook.consecutive_failures > 0);
        let health = match view.last_run_status {
            _ if view.status == Status::Paused => MonitorHealth::Paused,
            None => MonitorHealth::Waiting,
            Some(RunStatus::Failed) => MonitorHealth::Failing,
            Some(_) if is_troubled => MonitorHealth::Attention,
            Some(_) => MonitorHealth::Ok,
        };
        Ok(MonitorView { recent: Some(Recent { health, ..recent.unwrap_or_default() }), ..view })
    }

    /// All but its health.
    async fn recent(&self, definition: &Definition, state: &State) -> Result<Recent> {
        let mut history = History::new(&self.context, &definition.id, state, state.runs, RUNS_SHOWN)
            .within(RECORDS_READ_MAX, BYTES_READ_MAX);
        let is_news = |run: &Run| matches!(run.status, RunStatus::Changed | RunStatus::Baseline);
        // Newest first.
        let mut runs = vec![];
        while runs.len() < RUNS_SHOWN
            && let Some(run) = history.next().await?
        {
            runs.push(run);
        }
        let shown = runs.len();
        if !runs.iter().any(is_news) {
            history.skim();
            while let Some(run) = history.next().await? {
                runs.truncate(shown);
                if is_news(runs.push_mut(run)) {
                    break;
                }
            }
        }

        let (metric, values) = trend(&definition.rules, &runs).unzip();
        let mut values = values.into_iter().flatten();
        let mut recent_runs = Vec::from_iter(runs[..shown].iter().map(|run| {
            let summary = run.reported_delta().map(|delta| delta.summary).unwrap_or_default();
            let changes = summary.added + summary.removed + summary.changed;
            RecentRun { status: run.status, changes, value: values.next().flatten() }
        }));
        recent_runs.reverse();
        let error = runs.first().and_then(|run| run.error.clone());
        let reached = runs.iter().position(is_news).or(runs.len().checked_sub(1)).map(|at| runs.swap_remove(at));
        let (last_change, unchanged_since) = match reached {
            Some(run) if run.status == RunStatus::Changed => {
                let (seq, at, alerted) = (run.seq, run.started_at, !run.matched.is_empty());
                let (summary, more) = run.gist(&definition.id);
                (Some(LastChange { seq, at, summary, more, alerted }), None)
            }
            run => (None, run.filter(|_| state.seen.is_some()).map(|run| run.started_at)),
        };
        let (health, failures) = (MonitorHealth::default(), state.failures);
        Ok(Recent { health, failures, error, last_change, unchanged_since, runs: recent_runs, metric })
    }

    /// The number that a chart opens on.
    pub(super) async fn recent_metric(&self, definition: &Definition, state: &State) -> Result<Option<String>> {
        Ok(self.recent(definition, state).await?.metric)
    }
}

/// One number's value at each of `runs`, which are newest first. It is told by deltas alone, since a snapshot can be large.
fn trend(rules: &[Rule], runs: &[Run]) -> Option<(String, Vec<Option<Number>>)> {
    let is_named = |path: &str| rules.iter().any(|rule| rule.field() == Some(path));
    // A baseline begins another target.
    let runs = &runs[..runs.iter().position(|run| run.status == RunStatus::Baseline).map_or(runs.len(), |at| at + 1)];
    let succeeded = |run: &Run| run.status != RunStatus::Failed;
    let all_moves = || runs.iter().flat_map(|run| &run.delta).flat_map(moves);
    let named = all_moves().find(|(_, path, ..)| is_named(path));
    if named.is_none() && is_named(COUNT) {
        return Some((COUNT.into(), runs.iter().map(|run| succeeded(run).then(|| run.count.into())).collect()));
    }
    let (key, path, _, mut value) = named.or_else(|| all_moves().next().filter(|(key, ..)| *key == RECORD_KEY))?;
    let values = runs.iter().map(|run| {
        let step = run.delta.iter().flat_map(moves).find(|step| (step.0, step.1) == (key, path));
        let now = step.map_or(value, |(.., to)| to);
        value = step.map_or(value, |(_, _, from, _)| from);
        succeeded(run).then(|| now.clone())
    });
    Some((path.into(), values.collect()))
}

fn moves(delta: &Delta) -> impl Iterator<Item = (&ItemKey, &str, &Number, &Number)> {
    delta.changed.iter().flat_map(|change| delta.moved(change).map(|(path, from, to)| (&change.key, path, from, to)))
}

//! A metric over a monitor's runs.

use schemars::JsonSchema;
use serde::Serialize;
use watchbell_domain::field::COUNT;
use watchbell_domain::id::{MonitorId, RunId};
use watchbell_domain::number::Number;
use watchbell_domain::problem::{Kind, Problem, shorten, suggest};
use watchbell_domain::series::{Aggregate, Measure, Rewind, Scope, Stats};
use watchbell_domain::snapshot::Snapshot;
use watchbell_domain::time::Timestamp;

use super::MonitorRecords;
use super::history::History;
use crate::ports::table::TableError;
use crate::records::history::RunStatus;
use crate::records::monitor::{Definition, State};
use crate::store::keys;
use crate::{Api, Result, Session};

/// A list whose items all have fields of their own could otherwise pass Lambda's reply limit.
const METRICS_LISTED_MAX: usize = 5_000;

pub struct SeriesRequest {
    pub metric: Option<String>,
    pub item: Option<String>,
    pub agg: Option<Aggregate>,
    pub limit: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
#[serde(untagged)]
pub enum TimeSeries {
    /// The answer without `metric`: what can be asked for.
    Available { monitor_id: MonitorId, metrics: Vec<String>, items: Vec<String> },
    Points {
        monitor_id: MonitorId,
        metric: String,
        item: Option<String>,
        /// Null when one item was asked for.
        agg: Option<Aggregate>,
        /// Oldest first.
        points: Vec<Point>,
        stats: Box<Stats>,
    },
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Point {
    pub(super) seq: u64,
    run_id: RunId,
    pub(super) at: Timestamp,
    pub(super) status: RunStatus,
    pub(super) value: Option<Number>,
    items_with_value: u64,
    /// False when the value needed numbers that were never stored, or the run failed.
    pub(super) complete: bool,
    #[serde(skip)]
    pub(super) has_fired: bool,
}

impl Api {
    pub async fn time_series(&self, session: &Session, id: &str, request: SeriesRequest) -> Result<TimeSeries> {
        let (Definition { id: monitor_id, .. }, state, snapshot) =
            self.context.retrying(|| self.state_with_snapshot(session, id)).await?;
        let Some(metric) = request.metric.clone() else {
            let fields = snapshot.iter().flat_map(Snapshot::numeric_fields).take(METRICS_LISTED_MAX);
            let metrics = fields.chain([COUNT]).map(str::to_owned).collect();
            let items = snapshot.iter().flat_map(|snapshot| &snapshot.items).map(|item| item.key.to_string()).collect();
            return Ok(TimeSeries::Available { monitor_id, metrics, items });
        };
        let (points, agg) = self.points(&monitor_id, &state, snapshot.as_ref(), &metric, &request).await?;
        let values: Vec<_> =
            points.iter().filter(|point| point.complete).filter_map(|point| point.value.as_ref()).collect();
        let stats = Box::new(Stats::of(&values));
        Ok(TimeSeries::Points { monitor_id, metric, item: request.item, agg, points, stats })
    }

    /// Oldest first, with the way in which items were folded.
    pub(super) async fn points(
        &self,
        monitor_id: &MonitorId,
        state: &State,
        snapshot: Option<&Snapshot>,
        metric: &str,
        request: &SeriesRequest,
    ) -> Result<(Vec<Point>, Option<Aggregate>)> {
        let (scope, agg) = match (&request.item, request.agg) {
            (Some(_), Some(_)) => return Err(Kind::InvalidParams.because("give item or agg, not both").into()),
            (Some(item), None) => (Scope::Item(item.into()), None),
            (None, agg) => (Scope::All(agg.unwrap_or_default()), Some(agg.unwrap_or_default())),
        };

        let mut rewind = snapshot.map(|snapshot| Rewind::new(snapshot, metric, scope));
        let mut history = History::new(&self.context, monitor_id, state, state.runs, request.limit);
        let (mut points, mut metric_in_history, mut item_in_history) = (vec![], false, false);
        while points.len() < request.limit
            && let Some(run) = history.next().await?
        {
            let mut measure = Measure { value: None, items_with_value: 0, complete: false };
            if let Some(rewind) = rewind.as_mut().filter(|_| run.status != RunStatus::Failed) {
                rewind.set_count(run.count);
                run.delta.iter().for_each(|delta| rewind.learn(delta));
                measure = rewind.measure();
                match &run.delta {
                    Some(delta) => rewind.undo(delta),
                    None => rewind.forget(),
                }
            }
            if let Some(delta) = &run.delta {
                metric_in_history |= delta.fields.iter().any(|field| field == metric) || delta.gaps.covers(metric);
                item_in_history |= delta.is_truncated()
                    || request.item.as_ref().is_some_and(|item| delta.removed.iter().any(|key| key == item));
            }
            let (Measure { value, items_with_value, complete }, run_id) = (measure, RunId::new(monitor_id, run.seq));
            points.push(Point {
                seq: run.seq,
                run_id,
                at: run.started_at,
                status: run.status,
                value,
                items_with_value,
                complete,
                has_fired: !run.matched.is_empty(),
            });
        }
        if let Some(snapshot) = snapshot.filter(|snapshot| !snapshot.items.is_empty()) {
            let metric = Some(metric).filter(|_| !metric_in_history);
            check_known(snapshot, metric, request.item.as_deref().filter(|_| !item_in_history))?;
        }

        points.reverse();
        Ok((points, agg))
    }

    /// A run that commits between the two reads would shift every value by one run, so the state is read on both sides.
    pub(super) async fn state_with_snapshot(
        &self,
        session: &Session,
        id: &str,
    ) -> Result<(Definition, State, Option<Snapshot>)> {
        let MonitorRecords { definition, state, .. } = self.own_monitor(session, id).await?;
        let snapshot = self.context.read::<Snapshot>(keys::snapshot(&definition.id)).await?;
        if self.context.read::<State>(state.key.clone()).await?.is_none_or(|again| again.runs != state.runs) {
            return Err(TableError::Conflict(state.key).into());
        }
        Ok((definition.record, state.record, snapshot.map(|snapshot| snapshot.record)))
    }
}

/// A misspelt name would otherwise give a series of nulls, with no word on why.
fn check_known(snapshot: &Snapshot, metric: Option<&str>, item: Option<&str>) -> Result<(), Problem> {
    if let Some(metric) =
        metric.filter(|metric| *metric != COUNT && !snapshot.numeric_fields().any(|field| field == *metric))
    {
        let hint = suggest(metric, [COUNT].into_iter().chain(snapshot.numeric_fields().take(64)));
        return Err(
            Kind::InvalidParams.because(format!("metric {} is not a number in any item; {hint}", shorten(metric, 60)))
        );
    }
    if let Some(item) = item.filter(|key| !snapshot.items.iter().any(|item| item.key == key)) {
        let hint = "use a key that this route lists when it is called without metric";
        return Err(Kind::InvalidParams.because(format!("item {} is not stored; {hint}", shorten(item, 60))));
    }
    Ok(())
}

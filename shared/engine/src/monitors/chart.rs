//! All that drawing a metric takes, in one small answer.

use schemars::JsonSchema;
use serde::Serialize;
use watchbell_domain::field::COUNT;
use watchbell_domain::number::Number;
use watchbell_domain::rule::Rule;
use watchbell_domain::series::Aggregate;
use watchbell_domain::snapshot::Snapshot;

use super::SeriesRequest;
use super::timeseries::Point;
use crate::records::history::RunStatus;
use crate::{Api, Result, Session};

/// For the metrics, and again for the items.
const CHOICE_BYTES_MAX: usize = 4_000;

#[derive(Serialize, JsonSchema)]
pub struct Chart {
    metric: String,
    item: Option<String>,
    /// Null when one item was asked for.
    agg: Option<Aggregate>,
    is_list: bool,
    /// What else can be asked for.
    metrics: Vec<String>,
    items: Vec<String>,
    /// Those two were cut. The time series route lists them all.
    more_choices: bool,
    /// The run of the first time and value. The others follow it in order.
    first_seq: u64,
    /// In Unix seconds.
    times: Vec<i64>,
    /// Null where a value is not known in full.
    values: Vec<Option<Number>>,
    /// The runs on which a rule fired.
    alerts: Vec<u64>,
    /// The runs that failed.
    failures: Vec<u64>,
}

impl Api {
    pub async fn chart(&self, session: &Session, id: &str, mut request: SeriesRequest) -> Result<Chart> {
        let (definition, state, snapshot) = self.context.retrying(|| self.state_with_snapshot(session, id)).await?;
        let is_list = snapshot.as_ref().is_some_and(|snapshot| snapshot.is_list);
        let mut metrics = Vec::from_iter(snapshot.iter().flat_map(Snapshot::numeric_fields));
        metrics.extend((is_list || metrics.is_empty()).then_some(COUNT));
        let named = definition.rules.iter().filter_map(Rule::field).find(|field| metrics.contains(field));
        let metric = match request.metric.take().or(named.map(str::to_owned)) {
            Some(metric) => metric,
            None if is_list => COUNT.into(),
            None => {
                let moved = self.recent_metric(&definition, &state).await?;
                moved.filter(|metric| metrics.contains(&metric.as_str())).unwrap_or_else(|| metrics[0].into())
            }
        };
        if request.item.is_none() {
            request.agg = request.agg.or_else(|| nearest_to_threshold(&definition.rules, &metric));
        }
        let (points, agg) = self.points(&definition.id, &state, snapshot.as_ref(), &metric, &request).await?;

        let items = snapshot.iter().filter(|_| is_list).flat_map(|snapshot| &snapshot.items);
        let (items, more_items) = first_choices(items.map(|item| item.key.as_str()));
        let (metrics, more_metrics) = first_choices(metrics.into_iter());
        let seqs =
            |test: fn(&Point) -> bool| points.iter().filter(|point| test(point)).map(|point| point.seq).collect();
        Ok(Chart {
            metric,
            item: request.item,
            agg,
            is_list,
            metrics,
            items,
            more_choices: more_items || more_metrics,
            first_seq: points.first().map_or(1, |point| point.seq),
            times: points.iter().map(|point| point.at.seconds()).collect(),
            values: points.iter().map(|point| point.value.clone().filter(|_| point.complete)).collect(),
            alerts: seqs(|point| point.has_fired),
            failures: seqs(|point| point.status == RunStatus::Failed),
        })
    }
}

/// A threshold is for single items, so a sum would say nothing beside it.
fn nearest_to_threshold(rules: &[Rule], metric: &str) -> Option<Aggregate> {
    rules.iter().find_map(|rule| match rule {
        Rule::Threshold { field, op, .. } if field == metric => {
            Some(if op.holds(&Number::from(1), &Number::ZERO) { Aggregate::Max } else { Aggregate::Min })
        }
        _ => None,
    })
}

/// With whether there are more.
fn first_choices<'a>(all: impl Iterator<Item = &'a str>) -> (Vec<String>, bool) {
    let (mut choices, mut bytes) = (vec![], 0);
    for choice in all {
        bytes += choice.len() + 3;
        if bytes > CHOICE_BYTES_MAX {
            return (choices, true);
        }
        choices.push(choice.to_owned());
    }
    (choices, false)
}

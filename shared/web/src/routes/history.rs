//! The routes that read a monitor's past. All are free.

use axum::http::Method;
use axum::http::header::CONTENT_DISPOSITION;
use axum::response::{IntoResponse, Response};
use schemars::{JsonSchema, SchemaGenerator};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use watchbell_domain::id::{MonitorId, RequestId};
use watchbell_domain::problem::Kind;
use watchbell_domain::series::Aggregate;
use watchbell_engine::monitors::{
    CHANGE_COLUMNS, Chart, Export, ExportFormat, ExportKind, ExportRequest, RUN_COLUMNS, SeriesRequest, TimeSeries,
};
use watchbell_engine::view::RunWithDeliveries;
use watchbell_engine::{Page, Result, Session};

use crate::ask::Ask;
use crate::input::{Flag, PageQuery, Whole};
use crate::reply::{Data, Envelope, JSON, Metadata, Reply, with_body};
use crate::route::Route;

const SERIES_RUNS_DEFAULT: u64 = 200;

pub fn routes() -> Vec<Route> {
    let routes = [
        Route::new(Method::GET, "/v1/monitors/{id}/runs", runs)
            .named("listRuns", "Runs with their deltas and deliveries, newest first"),
        Route::new(Method::GET, "/v1/monitors/{id}/timeseries", time_series)
            .named("getTimeSeries", "A metric over the runs, or the list of metrics"),
        Route::new(Method::GET, "/v1/monitors/{id}/chart", chart)
            .named("getChart", "A time series in few bytes, with the runs that alerted or failed"),
        Route::new(Method::GET, "/v1/monitors/{id}/export", export)
            .named("exportMonitor", "The runs or the recorded changes, as CSV or JSON, oldest first")
            .refusing(&[Kind::ExportTooLarge]),
    ];
    routes.map(|route| route.refusing(&[Kind::MonitorNotFound])).into()
}

#[derive(Serialize, JsonSchema)]
struct RunList {
    runs: Vec<RunWithDeliveries>,
    next: Option<String>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunsQuery {
    /// The `next` of the page before.
    after: Option<String>,
    /// How many to return. The default is the maximum.
    limit: Option<Whole<1, 50, true>>,
    /// Keeps the first few entries of each run, and only the first and last of runs in a row that found nothing.
    brief: Option<Flag>,
}

async fn runs(ask: Ask<Session, RunsQuery>) -> Result<Data<RunList>> {
    let page = PageQuery { after: ask.query.after.clone(), limit: ask.query.limit }.request();
    let Page { items, next } = ask.api.runs(&ask.caller, ask.id(), page, ask.query.brief == Some(Flag::True)).await?;
    Ok(Data(RunList { runs: items, next }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct SeriesQuery {
    /// A numeric field's path, or `$count`. Without it, a time series lists the metrics and items, and a chart picks one.
    metric: Option<String>,
    /// One item's key.
    item: Option<String>,
    /// How to fold the metric over all items. The default is `sum`.
    agg: Option<Aggregate>,
    /// How many of the latest runs to consider. The default is 200.
    limit: Option<Whole<1, 1_000, true>>,
}

impl SeriesQuery {
    fn request(&self) -> SeriesRequest {
        let limit = self.limit.map_or(SERIES_RUNS_DEFAULT, |limit| limit.0) as usize;
        SeriesRequest { metric: self.metric.clone(), item: self.item.clone(), agg: self.agg, limit }
    }
}

async fn time_series(ask: Ask<Session, SeriesQuery>) -> Result<Data<TimeSeries>> {
    ask.api.time_series(&ask.caller, ask.id(), ask.query.request()).await.map(Data)
}

async fn chart(ask: Ask<Session, SeriesQuery>) -> Result<Data<Chart>> {
    ask.api.chart(&ask.caller, ask.id(), ask.query.request()).await.map(Data)
}

type Seq = Whole<1, 9_999_999_999, true>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct ExportQuery {
    /// The default is `runs`.
    kind: Option<ExportKind>,
    /// The default is `csv`.
    format: Option<ExportFormat>,
    /// The first run to include.
    from_seq: Option<Seq>,
    /// The last run to include.
    to_seq: Option<Seq>,
}

struct Download {
    export: Export,
    kind: ExportKind,
    format: ExportFormat,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Export")]
struct JsonExport {
    monitor_id: MonitorId,
    kind: ExportKind,
    /// The keys are the CSV's columns.
    rows: Vec<Map<String, Value>>,
}

async fn export(ask: Ask<Session, ExportQuery>) -> Result<Download> {
    let (kind, format) = (ask.query.kind.unwrap_or_default(), ask.query.format.unwrap_or_default());
    let [from_seq, to_seq] = [ask.query.from_seq, ask.query.to_seq].map(|seq| seq.map(|seq| seq.0));
    let export = ask.api.export(&ask.caller, ask.id(), ExportRequest { kind, format, from_seq, to_seq }).await?;
    Ok(Download { export, kind, format })
}

impl Reply for Download {
    fn respond(self, request_id: RequestId) -> Response {
        let Self { export: Export { monitor, body }, kind, format } = self;
        if format == ExportFormat::Csv {
            let name = format!(
                "attachment; filename=\"{monitor}-{}.csv\"",
                if kind == ExportKind::Runs { "runs" } else { "changes" }
            );
            return ([(CONTENT_DISPOSITION, name)], with_body("text/csv; charset=utf-8", body)).into_response();
        }
        // The rows are JSON already, and can be many megabytes, so they are spliced in and not parsed again.
        let data = JsonExport { monitor_id: monitor, kind, rows: vec![] };
        let envelope =
            json!(Envelope { success: true, data, metadata: Metadata { request_id, call: None }, error: None })
                .to_string();
        let (head, tail) = envelope.split_once("[]").expect("the empty rows are in the envelope");
        with_body(JSON, [head.as_bytes(), &body, tail.as_bytes()].concat())
    }

    fn content(generator: &mut SchemaGenerator) -> Value {
        let description = format!("Runs: {}. Changes: {}.", RUN_COLUMNS.join(", "), CHANGE_COLUMNS.join(", "));
        let mut content = Data::<JsonExport>::content(generator);
        content["text/csv"] = json!({"schema": {"type": "string", "description": description}});
        content
    }
}

//! A monitor's runs or recorded changes as a table, oldest first.

mod rows;
mod sheet;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watchbell_domain::id::MonitorId;
use watchbell_domain::problem::Kind;

pub use self::rows::{CHANGE_COLUMNS, RUN_COLUMNS};
use self::sheet::Sheet;
use super::MonitorRecords;
use super::history::History;
use crate::{Api, Result, Session};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportKind {
    #[default]
    Runs,
    Changes,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum ExportFormat {
    #[default]
    Csv,
    Json,
}

pub struct ExportRequest {
    pub kind: ExportKind,
    pub format: ExportFormat,
    /// Both ends are included.
    pub from_seq: Option<u64>,
    pub to_seq: Option<u64>,
}

pub struct Export {
    pub monitor: MonitorId,
    /// A CSV file, or a JSON array of rows.
    pub body: Vec<u8>,
}

impl Api {
    pub async fn export(&self, session: &Session, id: &str, request: ExportRequest) -> Result<Export> {
        let MonitorRecords { definition, state, .. } = self.own_monitor(session, id).await?;
        let (first, last) = (request.from_seq.unwrap_or(1), request.to_seq.unwrap_or(u64::MAX));
        if first > last {
            return Err(Kind::InvalidParams
                .because(format!("from_seq, {first}, must not be above to_seq, {last}"))
                .into());
        }
        let columns: &[_] = if request.kind == ExportKind::Runs { &RUN_COLUMNS } else { &CHANGE_COLUMNS };
        let mut sheet = Sheet::new(request.format, columns);
        let expected = last.min(state.runs).saturating_sub(first).min(1_000) as usize + 1;
        let mut history = History::new(&self.context, &definition.id, &state, last, expected);
        while let Some(run) = history.next().await?.filter(|run| run.seq >= first) {
            match request.kind {
                ExportKind::Runs => rows::write_run(&mut sheet, &definition.id, &run),
                ExportKind::Changes => rows::write_changes(&mut sheet, &definition.id, &run),
            }
            let bytes_max = self.context.options.reply_bytes_max;
            if sheet.end_group() > bytes_max {
                let (seq, last) = (run.seq, last.min(state.runs));
                let remedy = match seq < last {
                    true => format!("from_seq={}&to_seq={last} fits, and then go on from to_seq={seq}", seq + 1),
                    false => format!(
                        "run {seq} is too large even alone, so read it from the runs route and go on from to_seq={}",
                        seq - 1
                    ),
                };
                let message = format!(
                    "the export is over {bytes_max} bytes; ask for it in parts with from_seq and to_seq: {remedy}"
                );
                return Err(Kind::ExportTooLarge.because(message).into());
            }
        }
        Ok(Export { monitor: definition.record.id, body: sheet.finish() })
    }
}

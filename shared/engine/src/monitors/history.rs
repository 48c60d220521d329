//! Reads a monitor's runs, newest first, from its state's streak and its history records.

use watchbell_domain::id::MonitorId;

use crate::ports::table::ITEM_BYTES_MAX;
use crate::records::history::{HistoryRecord, Run, STREAK_RUNS_MAX};
use crate::records::monitor::State;
use crate::store::{Scan, Stored, keys};
use crate::{Context, Result};

pub(super) struct History<'a> {
    context: &'a Context,
    records: Scan<'a>,
    /// Oldest first.
    ready: Vec<Run>,
    /// Every run from this one on has been given out, or was not asked for.
    below: u64,
    records_left: usize,
    bytes_left: usize,
    runs_per_streak: usize,
}

impl<'a> History<'a> {
    /// The runs up to and including `last`. `expected` is about how many the caller will take.
    pub fn new(context: &'a Context, monitor: &MonitorId, state: &State, last: u64, expected: usize) -> Self {
        let last = last.min(state.runs);
        // A record is keyed by its last run, which can be a whole streak after the first one wanted.
        let beyond = keys::history(monitor, last + STREAK_RUNS_MAX as u64 + 1).sort;
        Self {
            context,
            records: Scan::descending(context, monitor.as_str(), keys::HISTORY, expected + 1).after(Some(beyond)),
            ready: state.streak.iter().flat_map(|streak| streak.runs()).collect(),
            below: last + 1,
            records_left: usize::MAX,
            bytes_left: usize::MAX,
            runs_per_streak: STREAK_RUNS_MAX,
        }
    }

    /// Ends early, after this many records or with the one that reaches this many stored bytes.
    pub fn within(self, records: usize, bytes: usize) -> Self {
        Self { records_left: records, bytes_left: bytes, ..self }
    }

    pub fn is_cut_short(&self) -> bool {
        self.below > 1 && (self.records_left == 0 || self.bytes_left == 0)
    }

    /// From here on, a streak's first run stands for all of it.
    pub fn skim(&mut self) {
        self.runs_per_streak = 1;
    }

    pub async fn next(&mut self) -> Result<Option<Run>> {
        while self.below > 1 {
            match self.ready.pop() {
                Some(run) if run.seq < self.below => {
                    self.below = run.seq;
                    return Ok(Some(run));
                }
                Some(_) => {}
                None if self.is_cut_short() => break,
                None => {
                    let Some(item) = self.records.next().await? else { break };
                    let bytes = item.size();
                    let Stored { record: HistoryRecord { streak, run }, parts, .. } = self.context.open(item).await?;
                    let bytes = parts.map_or(bytes, |parts| parts.count * ITEM_BYTES_MAX);
                    (self.records_left, self.bytes_left) =
                        (self.records_left - 1, self.bytes_left.saturating_sub(bytes));
                    let quiet = streak.iter().flat_map(|streak| streak.runs()).take(self.runs_per_streak);
                    self.ready.extend(quiet.chain(run.map(|run| run.into_owned())));
                }
            }
        }
        Ok(None)
    }
}

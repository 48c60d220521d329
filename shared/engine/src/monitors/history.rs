//! Reads a monitor's runs, newest first, from its state's streak and its history records.

use watchbell_domain::id::MonitorId;

use crate::records::history::{HistoryRecord, Run, STREAK_RUNS_MAX};
use crate::records::monitor::State;
use crate::store::{Scan, keys};
use crate::{Context, Result};

pub(super) struct History<'a> {
    context: &'a Context,
    records: Scan<'a>,
    /// Oldest first.
    ready: Vec<Run>,
    /// Every run from this one on has been given out, or was not asked for.
    below: u64,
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
        }
    }

    pub async fn next(&mut self) -> Result<Option<Run>> {
        while self.below > 1 {
            match self.ready.pop() {
                Some(run) if run.seq < self.below => {
                    self.below = run.seq;
                    return Ok(Some(run));
                }
                Some(_) => {}
                None => {
                    let Some(item) = self.records.next().await? else { break };
                    let HistoryRecord { streak, run } = self.context.open(item).await?.record;
                    self.ready
                        .extend(streak.iter().flat_map(|streak| streak.runs()).chain(run.map(|run| run.into_owned())));
                }
            }
        }
        Ok(None)
    }
}

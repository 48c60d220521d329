//! Past runs. Those that found nothing new are kept as a streak, at about ten bytes each.

use std::borrow::Cow;
use std::time::Duration;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watchbell_domain::canonical::ContentHash;
use watchbell_domain::chat::Labels;
use watchbell_domain::delta::Delta;
use watchbell_domain::id::DeliveryId;
use watchbell_domain::matching::MatchedRule;
use watchbell_domain::problem::Problem;
use watchbell_domain::time::Timestamp;

pub const STREAK_RUNS_MAX: usize = 32;

/// A streak, the run that ended it, or both.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct HistoryRecord<'a> {
    pub streak: Option<Streak>,
    pub run: Option<Cow<'a, Run>>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Run {
    pub seq: u64,
    pub trigger: Trigger,
    pub status: RunStatus,
    pub started_at: Timestamp,
    pub finished_at: Timestamp,
    pub credits: u64,
    pub cached: bool,
    pub hash: Option<ContentHash>,
    pub previous_hash: Option<ContentHash>,
    /// The number of items in the result, or zero for a failed run.
    pub count: u64,
    pub delta: Option<Delta>,
    pub matched: Vec<MatchedRule>,
    pub error: Option<Problem>,
    pub events: Vec<DeliveryId>,
    pub unconfirmed: Option<Unconfirmed>,
    /// Its matches were left to a cooldown's summary, which is stored under this run and id.
    pub suppressed: Option<(u64, DeliveryId)>,
    /// The titles of a list's first few changes, or of all that the summary will name if it was suppressed.
    pub labels: Labels,
}

/// A difference from the accepted result that does not count yet.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unconfirmed {
    pub runs: u32,
    pub delta: Delta,
}

impl Run {
    /// An unchanged run's stored delta says only how the snapshot was retaken, which is no change to report.
    pub fn reported_delta(&self) -> Option<Cow<'_, Delta>> {
        let delta = self.delta.as_ref()?;
        Some(match self.status {
            RunStatus::Changed => Cow::Borrowed(delta),
            _ => {
                Cow::Owned(Delta { partial_platforms: delta.partial_platforms.clone(), ..Delta::unchanged(self.count) })
            }
        })
    }

    /// True when a streak can hold all there is to say about this run.
    pub fn is_quiet(&self) -> bool {
        let has_news = self.unconfirmed.is_some() || !self.events.is_empty();
        self.status == RunStatus::Unchanged && !has_news && self.delta == Some(Delta::unchanged(self.count))
    }

    /// Each with the run that it is stored under.
    pub fn all_events(&self) -> impl Iterator<Item = (u64, &DeliveryId)> {
        self.events.iter().map(|id| (self.seq, id)).chain(self.suppressed.iter().map(|(seq, id)| (*seq, id)))
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum Trigger {
    Schedule,
    Manual,
}

impl Trigger {
    pub fn name(self) -> &'static str {
        match self {
            Self::Schedule => "schedule",
            Self::Manual => "manual",
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum RunStatus {
    Baseline,
    Changed,
    Unchanged,
    Failed,
}

impl RunStatus {
    pub fn name(self) -> &'static str {
        match self {
            Self::Baseline => "baseline",
            Self::Changed => "changed",
            Self::Unchanged => "unchanged",
            Self::Failed => "failed",
        }
    }
}

/// Consecutive quiet runs, which all saw one result.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Streak {
    first_seq: u64,
    first_second: i64,
    hash: Option<ContentHash>,
    count: u64,
    runs: Vec<QuietRun>,
}

#[derive(Debug, Clone, Copy, Serialize, Deserialize)]
struct QuietRun {
    seconds_after_first: i64,
    seconds_taken: u64,
    credits: u64,
    cached: bool,
    manual: bool,
}

impl Streak {
    pub fn starting_at(run: &Run) -> Self {
        Self {
            first_seq: run.seq,
            first_second: run.started_at.seconds(),
            hash: run.hash,
            count: run.count,
            runs: vec![],
        }
    }

    pub fn push(&mut self, run: &Run) {
        self.runs.push(QuietRun {
            seconds_after_first: run.started_at.seconds() - self.first_second,
            seconds_taken: (run.finished_at.seconds() - run.started_at.seconds()).max(0) as u64,
            credits: run.credits,
            cached: run.cached,
            manual: run.trigger == Trigger::Manual,
        });
    }

    pub fn is_full(&self) -> bool {
        self.runs.len() >= STREAK_RUNS_MAX
    }

    /// Oldest first.
    pub fn runs(&self) -> impl Iterator<Item = Run> {
        self.runs.iter().zip(self.first_seq..).map(|(quiet, seq)| {
            let started_at = Timestamp::from_millis((self.first_second + quiet.seconds_after_first) * 1_000);
            Run {
                seq,
                trigger: if quiet.manual { Trigger::Manual } else { Trigger::Schedule },
                status: RunStatus::Unchanged,
                started_at,
                finished_at: started_at + Duration::from_secs(quiet.seconds_taken),
                credits: quiet.credits,
                cached: quiet.cached,
                hash: self.hash,
                previous_hash: self.hash,
                count: self.count,
                delta: Some(Delta::unchanged(self.count)),
                matched: vec![],
                error: None,
                events: vec![],
                unconfirmed: None,
                suppressed: None,
                labels: Labels::new(),
            }
        })
    }
}

//! A monitor is these two records and its webhook, split by who writes them and how often.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watchbell_domain::canonical::ContentHash;
use watchbell_domain::findings::Findings;
use watchbell_domain::id::{AccountId, DeliveryId, KeyId, MonitorId};
use watchbell_domain::interval::Interval;
use watchbell_domain::lens::Lens;
use watchbell_domain::options::Options;
use watchbell_domain::rule::Rule;
use watchbell_domain::target::Target;
use watchbell_domain::time::Timestamp;

use super::history::{RunStatus, Streak};
use super::lease::Lease;
use super::log::Unlogged;
use crate::ports::catalogue::Revision;
use crate::ports::table::TableError;
use crate::store::keys;

/// Written by the API, always together with [`State`], so that a run's commit need only be conditional on that.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Definition {
    pub id: MonitorId,
    pub account: AccountId,
    pub key: KeyId,
    pub name: Option<String>,
    pub created_at: Timestamp,
    pub target: Target,
    pub interval: Interval,
    pub rules: Vec<Rule>,
    pub edits: u32,
    pub options: Options,
}

impl Definition {
    pub fn lens(&self) -> Lens {
        Lens::of(&self.rules, &self.options)
    }
}

/// Rewritten twice by every run, so it stays under 1 KB. Its item's due time is the next run, and is unset when paused.
#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub struct State {
    /// The `edits` of the definition that this state belongs with.
    pub edits: u32,
    pub paused: Option<PausedReason>,
    pub lease: Option<Lease>,
    pub runs: u64,
    pub credits_spent: u64,
    /// When the last scheduled run was due.
    pub last_due: Option<Timestamp>,
    pub last_run: Option<(Timestamp, RunStatus)>,
    pub seen: Option<Seen>,
    pub streak: Option<Streak>,
    pub findings: Findings,
    pub unlogged: Option<Unlogged>,
    /// The runs in a row that differed from `seen`, and are not yet confirmed.
    pub differing_runs: u32,
    /// The failures in a row, and whether a recovery is to be told.
    pub failures: u32,
    pub failure_reported: bool,
    pub cooldown: Option<Cooldown>,
}

impl State {
    /// A mismatch is reported as a conflict, since reading again mends it.
    pub fn belongs_with(&self, definition: &Definition) -> Result<(), TableError> {
        (self.edits == definition.edits).then_some(()).ok_or_else(|| TableError::Conflict(keys::state(&definition.id)))
    }
}

/// The accepted result, which the next is compared with.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Seen {
    pub hash: ContentHash,
    pub count: u64,
    pub is_list: bool,
    pub fetched_at: Timestamp,
    pub revision: Option<Revision>,
    /// The rules or options ask for other things than the snapshot kept, so it must be taken again even if nothing changed.
    pub retake: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum PausedReason {
    InsufficientCredits,
    KeyBudgetExceeded,
    KeyRevoked,
    User,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Cooldown {
    pub began_at: Timestamp,
    /// The first run that it suppressed, and the id of the event that will sum up.
    pub summary: Option<(u64, DeliveryId)>,
}

//! A monitor is three records, split by who writes them and how often.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watchbell_domain::canonical::ContentHash;
use watchbell_domain::findings::Findings;
use watchbell_domain::id::{AccountId, KeyId, MonitorId};
use watchbell_domain::interval::Interval;
use watchbell_domain::rule::Rule;
use watchbell_domain::signature::SigningSecret;
use watchbell_domain::target::Target;
use watchbell_domain::time::Timestamp;

use super::history::{RunStatus, Streak};
use super::lease::Lease;
use super::log::Unlogged;
use crate::ports::catalogue::Revision;
use crate::ports::table::TableError;
use crate::store::keys;

pub const WEBHOOK_FAILURES_MAX: u32 = 10;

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
}

impl State {
    /// A mismatch is reported as a conflict, since reading again mends it.
    pub fn belongs_with(&self, definition: &Definition) -> Result<(), TableError> {
        (self.edits == definition.edits).then_some(()).ok_or_else(|| TableError::Conflict(keys::state(&definition.id)))
    }
}

/// The last successful result.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Seen {
    pub hash: ContentHash,
    pub count: u64,
    pub is_list: bool,
    pub fetched_at: Timestamp,
    pub revision: Option<Revision>,
    /// The rules name other fields than the snapshot kept, so it must be taken again even if nothing changed.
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

/// Written by the API and the deliverer. It exists as long as its monitor or watch does, with or without a receiver.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Webhook {
    pub account: AccountId,
    pub receiver: Option<Receiver>,
    /// Raising this drops every pending delivery at once, since each holds the one it was made under.
    pub generation: u32,
    /// The key that pays for each attempt. A monitor's are free.
    #[serde(default)]
    pub payer: Option<KeyId>,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Receiver {
    pub url: String,
    pub secret: SigningSecret,
    pub consecutive_failures: u32,
}

impl Receiver {
    pub fn is_disabled(&self) -> bool {
        self.consecutive_failures >= WEBHOOK_FAILURES_MAX
    }
}

impl Webhook {
    pub fn enabled_receiver(&self) -> Option<&Receiver> {
        self.receiver.as_ref().filter(|receiver| !receiver.is_disabled())
    }
}

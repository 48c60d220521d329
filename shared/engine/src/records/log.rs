//! The request log. One item holds a list of entries.

use serde::{Deserialize, Serialize};
use watchbell_domain::id::{AccountId, KeyId, MonitorId, RequestId};
use watchbell_domain::news::watch::WatchId;
use watchbell_domain::problem::Kind;
use watchbell_domain::time::Timestamp;

use crate::ports::table::Key;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct LogEntry {
    pub id: RequestId,
    pub at: Timestamp,
    pub key: KeyId,
    /// The endpoint or recipe.
    pub source: String,
    pub run: Option<(MonitorId, u64)>,
    pub credits: u64,
    pub cached: bool,
    pub error: Option<Kind>,
    /// The part of `credits` that did not fit the balance or the key's limit.
    pub overage: u64,
    pub watch: Option<WatchId>,
    /// The events that were written with it, for the account's feed.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub events: Vec<Key>,
}

impl LogEntry {
    pub fn new(id: RequestId, at: Timestamp, key: KeyId, source: impl ToString, credits: u64) -> Self {
        Self {
            id,
            at,
            key,
            source: source.to_string(),
            run: None,
            credits,
            cached: false,
            error: None,
            overage: 0,
            watch: None,
            events: vec![],
        }
    }

    /// One without a source is there only to name events.
    pub fn is_request(&self) -> bool {
        !self.source.is_empty()
    }
}

/// An entry that was left to a shared log item, kept until that item is seen to hold it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unlogged {
    pub account: AccountId,
    pub item: RequestId,
    pub entry: LogEntry,
}

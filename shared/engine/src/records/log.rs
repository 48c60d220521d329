//! The request log. One item holds a list of entries.

use serde::{Deserialize, Serialize};
use watchbell_domain::id::{AccountId, KeyId, MonitorId, RequestId};
use watchbell_domain::problem::Kind;
use watchbell_domain::time::Timestamp;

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
}

/// An entry that was left to a shared log item, kept until that item is seen to hold it.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Unlogged {
    pub account: AccountId,
    pub item: RequestId,
    pub entry: LogEntry,
}

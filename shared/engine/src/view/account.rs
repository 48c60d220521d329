//! Accounts, keys and the request log, as callers see them.

use schemars::JsonSchema;
use serde::Serialize;
use watchbell_domain::id::{AccountId, KeyId, MonitorId, RequestId, RunId};
use watchbell_domain::news::watch::WatchId;
use watchbell_domain::problem::Kind;
use watchbell_domain::time::Timestamp;

use crate::records::account::{Account, ApiKey, KeyStatus};
use crate::records::log::LogEntry;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Account")]
pub struct AccountView {
    pub id: AccountId,
    pub name: Option<String>,
    pub created_at: Timestamp,
    /// Null for an unmetered account.
    pub credits_remaining: Option<u64>,
    pub trusted: bool,
    pub active_monitors: u64,
    pub monitor_limit: u64,
    pub watches: u64,
    pub watch_limit: u64,
    pub watch_floor_minutes: u64,
}

impl AccountView {
    pub(crate) fn new(account: Account, balance: u64, active_monitors: u64, watches: u64) -> Self {
        let Account { id, name, created_at, metered, trusted, monitor_limit, watch_limit, watch_floor_minutes } =
            account;
        let credits_remaining = metered.then_some(balance);
        Self {
            id,
            name,
            created_at,
            credits_remaining,
            trusted,
            active_monitors,
            monitor_limit,
            watches,
            watch_limit,
            watch_floor_minutes,
        }
    }
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "OwnAccount")]
pub struct OwnAccountView {
    #[serde(flatten)]
    pub account: AccountView,
    /// The key that made this request.
    pub key: KeyView,
    /// The account's last 90 UTC days, oldest first. Days without use are left out.
    pub usage_by_day: Vec<UsageDay>,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct UsageDay {
    pub date: String,
    pub requests: u64,
    pub credits: u64,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "ApiKey")]
pub struct KeyView {
    pub id: KeyId,
    pub account_id: AccountId,
    pub name: Option<String>,
    /// Shown once, when the key is made.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    pub created_at: Timestamp,
    pub status: KeyStatus,
    /// What the key may spend in a UTC month.
    pub credit_limit: Option<u64>,
    /// What it has spent in this one.
    pub credits_used: u64,
    pub overage: bool,
    /// The part of `credits_used` that did not fit its limit or the balance.
    pub overage_credits: u64,
}

impl KeyView {
    pub(crate) fn new(key: ApiKey, credits_used: u64, overage_credits: u64) -> Self {
        let ApiKey { id, account, name, created_at, status, credit_limit, overage, .. } = key;
        Self {
            id,
            account_id: account,
            name,
            key: None,
            created_at,
            status,
            credit_limit,
            credits_used,
            overage,
            overage_credits,
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "LoggedRequest")]
pub struct RequestView {
    pub id: RequestId,
    pub at: Timestamp,
    pub key_id: KeyId,
    /// The endpoint, as `platform/endpoint`, the recipe, or a news call such as `stories`.
    pub endpoint: String,
    pub monitor_id: Option<MonitorId>,
    pub run_id: Option<RunId>,
    pub watch_id: Option<WatchId>,
    pub credits_charged: u64,
    /// The part of those that was overage.
    pub overage_credits: u64,
    pub cached: bool,
    /// Why the run failed.
    pub error_type: Option<Kind>,
}

impl From<LogEntry> for RequestView {
    fn from(LogEntry { id, at, key, source, run, credits, cached, error, overage, watch, .. }: LogEntry) -> Self {
        let run_id = run.as_ref().map(|(monitor, seq)| RunId::new(monitor, *seq));
        let monitor_id = run.map(|(monitor, _)| monitor);
        Self {
            id,
            at,
            key_id: key,
            endpoint: source,
            monitor_id,
            run_id,
            watch_id: watch,
            credits_charged: credits,
            overage_credits: overage,
            cached,
            error_type: error,
        }
    }
}

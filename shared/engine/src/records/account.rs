//! Accounts and their keys.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watchbell_domain::id::{AccountId, KeyId};
use watchbell_domain::time::Timestamp;

use crate::ports::catalogue::Caller;

/// On the ledger item.
pub const BALANCE: &str = "balance";
/// On the counts item.
pub const ACTIVE_MONITORS: &str = "monitors";
pub const KEYS: &str = "keys";
pub const WATCHES: &str = "watches";

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Account {
    pub id: AccountId,
    pub name: Option<String>,
    pub created_at: Timestamp,
    /// Whether the account has a balance.
    pub metered: bool,
    pub trusted: bool,
    pub monitor_limit: u64,
    pub watch_limit: u64,
    pub watch_floor_minutes: u64,
}

impl Account {
    pub fn caller(&self) -> Caller {
        Caller { account: self.id.clone(), trusted: self.trusted }
    }
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct ApiKey {
    pub id: KeyId,
    pub account: AccountId,
    pub name: Option<String>,
    pub created_at: Timestamp,
    #[serde(with = "serde_bytes")]
    pub hash: [u8; 32],
    pub status: KeyStatus,
    pub credit_limit: Option<u64>,
    pub overage: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum KeyStatus {
    Active,
    Suspended,
    Revoked,
}

/// The ledger's counter of a limited key's use in one month.
pub fn key_use(key: &KeyId, month: u32) -> String {
    format!("{month}:{}", key.digits())
}

pub fn month_of_counter(name: &str) -> Option<u32> {
    name.split_once(':')?.0.parse().ok()
}

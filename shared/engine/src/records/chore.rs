//! A tombstone: items that are to be deleted in the background.

use serde::{Deserialize, Serialize};
use watchbell_domain::time::Timestamp;

use super::log::Unlogged;

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Chore {
    pub partition: String,
    /// Empty for the whole partition.
    pub prefix: String,
    /// By this time no run that began earlier can still write under the prefix.
    pub last_pass_at: Timestamp,
    /// Taken over from a deleted monitor's state.
    pub unlogged: Option<Unlogged>,
}

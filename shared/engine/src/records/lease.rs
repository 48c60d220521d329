//! A claim on a run or an attempt, so that a repeated message does not repeat the work.

use std::time::Duration;

use serde::{Deserialize, Serialize};
use watchbell_domain::time::Timestamp;

use crate::Context;

/// Longer than the deadlines of the work that it covers.
pub const LEASE_TIME: Duration = Duration::from_secs(70);
/// Work that has been interrupted this often may be what kills its worker, and is recorded as failed.
pub const INTERRUPTIONS_MAX: u8 = 3;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub struct Lease {
    token: u32,
    process: u32,
    until: Timestamp,
    /// How many leases on this work expired before this one.
    pub interruptions: u8,
}

impl Lease {
    /// `None` while `current` is still held.
    pub fn take(current: Option<Self>, context: &Context) -> Option<Self> {
        let now = context.now();
        let holder_died = |lease: &Self| context.options.sole_process && lease.process != context.process;
        if current.is_some_and(|lease| lease.until > now && !holder_died(&lease)) {
            return None;
        }
        let interruptions = current.map_or(0, |lease| lease.interruptions.saturating_add(1));
        Some(Self { token: context.random(), process: context.process, until: now + LEASE_TIME, interruptions })
    }

    pub fn is_hopeless(&self) -> bool {
        self.interruptions >= INTERRUPTIONS_MAX
    }
}

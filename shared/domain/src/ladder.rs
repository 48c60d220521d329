//! When a failed attempt is tried again.

use std::time::Duration;

use crate::time::{HOUR, Jitter, Timestamp};

#[derive(Debug, Clone, Copy)]
pub struct Ladder {
    waits: &'static [Duration],
    repeats_last_wait: bool,
    jitter_share: f64,
}

const WAITS: [Duration; 5] = [
    Duration::from_mins(1),
    Duration::from_mins(5),
    Duration::from_mins(30),
    HOUR.saturating_mul(2),
    HOUR.saturating_mul(12),
];

const WATCH_WAITS: [Duration; 3] = [Duration::from_mins(1), Duration::from_mins(5), Duration::from_mins(25)];

impl Ladder {
    pub const MONITOR_WEBHOOK: Self = Self { waits: &WAITS, repeats_last_wait: false, jitter_share: 0.2 };
    pub const WATCH_WEBHOOK: Self = Self { waits: &WATCH_WAITS, repeats_last_wait: false, jitter_share: 0.0 };
    /// The bus is the operator's own, and is promised every event.
    pub const BUS: Self = Self { waits: WAITS.split_at(3).0, repeats_last_wait: true, jitter_share: 0.2 };
    pub const SINGLE_ATTEMPT: Self = Self { waits: &[], repeats_last_wait: false, jitter_share: 0.0 };

    pub fn attempts_max(self) -> usize {
        self.waits.len() + 1
    }

    /// When to try again after attempt number `failed` (from 1), or `None` to give up. A wait that the receiver has
    /// `asked` for may lengthen ours, up to the next step's.
    pub fn retry_at(self, failed: u32, now: Timestamp, jitter: Jitter, asked: Duration) -> Option<Timestamp> {
        let beyond = self.waits.last().filter(|_| self.repeats_last_wait);
        let wait = self.waits.get((failed as usize).saturating_sub(1)).or(beyond)?;
        let longest = self.waits.get(failed as usize).unwrap_or(wait);
        Some(now + jitter.apply(*wait, self.jitter_share).max(asked.min(*longest)))
    }
}

//! Which of GDELT's files are still to be read. A file is known by its slot, a quarter hour.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use watchbell_domain::news::moment::Moment;
use watchbell_domain::time::{DAY, HOUR, MINUTE, Timestamp};
use watchbell_engine::ports::stories::Coverage;

use super::{GdeltSettings, Stream};

pub const SLOT: Duration = Duration::from_mins(15);
/// As far as a watch's first run, or a query's usual window, can look back.
const BACKFILL: Duration = DAY;
/// How much of an outage is made up for. Stories stay open for no longer.
const CATCH_UP_MAX: Duration = DAY.saturating_mul(3);
const GIVE_UP_AFTER: Duration = HOUR.saturating_mul(6);
const TRIES_MIN: u32 = 3;
const AWAITED_FOR: Duration = Duration::from_mins(15);
const RETRY_WAIT_MAX: Duration = Duration::from_mins(20);

/// The two streams can be at different slots.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursors([Cursor; 2]);

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Cursor {
    pub is_polled: bool,
    /// The newest slot that GDELT has listed, and the newest that was read.
    pub listed: Option<Timestamp>,
    read: Option<Timestamp>,
    pub pending: BTreeMap<Timestamp, Pending>,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Pending {
    noticed_at: Timestamp,
    pub try_at: Timestamp,
    pub tries: u32,
    /// For a file of a backfill: when it counts as indexed.
    pub dated: Option<Timestamp>,
    /// Whether watches are to wait for it.
    is_awaited: bool,
    /// `None` until a list has named the file.
    pub checksum: Option<Checksum>,
}

/// Why a file was not read.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Miss {
    /// It is not listed, not there, or not sound.
    File,
    /// GDELT did not answer, which says nothing about the file.
    Outage,
}

/// MD5.
pub type Checksum = [u8; 16];

impl Cursors {
    pub fn of(&self, stream: Stream) -> &Cursor {
        &self.0[stream as usize]
    }

    pub fn of_mut(&mut self, stream: Stream) -> &mut Cursor {
        &mut self.0[stream as usize]
    }

    /// A file that is only late does not count, since it is dated when it comes and so no window can pass it by.
    pub fn coverage(&self, settings: &GdeltSettings, now: Timestamp) -> Coverage {
        let cursors = || settings.streams().map(|stream| self.of(stream));
        if cursors().any(|cursor| !cursor.is_polled || cursor.pending.values().any(|pending| pending.is_awaited)) {
            return Coverage::Starting;
        }
        if cursors().any(|cursor| cursor.read < Some(now - HOUR)) { Coverage::Stale } else { Coverage::Complete }
    }
}

impl Cursor {
    /// Takes up every slot to `newest`. If polling starts with this, they are a backfill.
    pub fn list(&mut self, newest: Timestamp, checksum: Checksum, now: Timestamp) {
        let is_backfill = !std::mem::replace(&mut self.is_polled, true);
        let reach = if is_backfill { BACKFILL } else { CATCH_UP_MAX };
        let slots = std::iter::successors(Some(newest), |slot| Some(*slot - SLOT));
        for slot in slots.take_while(|slot| *slot >= newest - reach && Some(*slot) > self.listed) {
            let dated = is_backfill.then(|| now - newest.since(slot));
            self.pending.insert(
                slot,
                Pending { noticed_at: now, try_at: now, tries: 0, dated, is_awaited: is_backfill, checksum: None },
            );
        }
        self.listed = self.listed.max(Some(newest));
        self.pending.entry(newest).and_modify(|pending| pending.checksum = Some(checksum));
    }

    pub fn finish(&mut self, slot: Timestamp) {
        self.pending.remove(&slot);
        self.read = self.read.max(Some(slot));
    }

    /// Tries again later, waiting as long again as it has so far, or gives the file up.
    pub fn fail(&mut self, slot: Timestamp, miss: Miss, now: Timestamp) {
        let Some(pending) = self.pending.get_mut(&slot) else { return };
        let waited = now.since(pending.noticed_at);
        (pending.try_at, pending.tries) = (now + waited.clamp(MINUTE, RETRY_WAIT_MAX), pending.tries + 1);
        if miss == Miss::File || waited >= AWAITED_FOR {
            // Watches move on without it. If it is recent it is then dated when it comes, so that they still see it.
            pending.is_awaited = false;
            pending.dated.take_if(|dated| pending.noticed_at.since(*dated) <= HOUR);
        }
        if waited >= CATCH_UP_MAX || (miss == Miss::File && waited >= GIVE_UP_AFTER && pending.tries >= TRIES_MIN) {
            tracing::warn!(slot = %Moment(slot), "a GDELT file was given up");
            self.pending.remove(&slot);
        }
    }

    /// What was not read is left to the next backfill.
    pub fn stop(&mut self) {
        let unread = self.pending.first_key_value().map(|(slot, _)| *slot - SLOT);
        *self = Self { listed: unread.or(self.listed), read: self.read, ..Self::default() };
    }
}

//! Which of GDELT's files are still to be read. A file is known by its slot, a quarter hour.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use watchbell_domain::time::{DAY, HOUR, MINUTE, Timestamp};

use super::{GdeltSettings, Stream};

pub const SLOT: Duration = Duration::from_mins(15);
/// As far as a watch's first run, or a query's usual window, can look back.
const BACKFILL: Duration = DAY;
/// How much of an outage is made up for. Stories stay open for no longer.
const CATCH_UP_MAX: Duration = DAY.saturating_mul(3);
const GIVE_UP_AFTER: Duration = HOUR.saturating_mul(6);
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
    /// For a backfilled file that is yet to be tried. One that comes late is dated like any other, since watches have
    /// moved on by then.
    pub dated: Option<Timestamp>,
    /// `None` until a list has named the file.
    pub checksum: Option<Checksum>,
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
    pub fn is_stale(&self, settings: &GdeltSettings, now: Timestamp) -> bool {
        settings.streams().map(|stream| self.of(stream)).any(|cursor| {
            let is_backfilling = cursor.pending.values().any(|pending| pending.dated.is_some());
            !cursor.is_polled || is_backfilling || cursor.read < Some(now - HOUR)
        })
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
            self.pending.insert(slot, Pending { noticed_at: now, try_at: now, dated, checksum: None });
        }
        self.listed = self.listed.max(Some(newest));
        self.pending.entry(newest).and_modify(|pending| pending.checksum = Some(checksum));
    }

    pub fn finish(&mut self, slot: Timestamp) {
        self.pending.remove(&slot);
        self.read = self.read.max(Some(slot));
    }

    /// Tries again later, waiting as long again as it has so far, or gives the file up.
    pub fn fail(&mut self, slot: Timestamp, now: Timestamp) {
        let Some(pending) = self.pending.get_mut(&slot) else { return };
        let waited = now.since(pending.noticed_at);
        (pending.try_at, pending.dated) = (now + waited.clamp(MINUTE, RETRY_WAIT_MAX), None);
        if waited >= GIVE_UP_AFTER {
            self.pending.remove(&slot);
        }
    }

    /// What was not read is left to the next backfill.
    pub fn stop(&mut self) {
        let unread = self.pending.first_key_value().map(|(slot, _)| *slot - SLOT);
        *self = Self { listed: unread.or(self.listed), read: self.read, ..Self::default() };
    }
}

//! Turns the due index into delayed messages.

use std::sync::Arc;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use watchbell_domain::time::{HOUR, Timestamp};

use crate::ports::queue::{DELAY_MAX, Delayed, Lane, Message};
use crate::ports::table::{Due, Expect};
use crate::store::{Write, keys};
use crate::{Context, Result};

/// Three ticks' worth, so that one that is late or lost delays nothing.
const LOOK_AHEAD: Duration = Duration::from_secs(180);
/// Allows for the index lagging and for clocks that differ.
const LOOK_AHEAD_MARGIN: Duration = Duration::from_secs(20);
/// Work that is this late has lost its message or its worker. It is longer than a lease.
const OVERDUE_AFTER: Duration = Duration::from_secs(90);
const SWEEP_ENTRIES_MAX: usize = 50_000;
const SWEEP_REST: Duration = Duration::from_mins(3);
/// A pass that finds more than this has met a backlog, and sending it all again soon would only add to it.
const BACKLOG_ENTRIES: u64 = 1_000;
const PAGE_SIZE: usize = 1_000;
/// A Lambda invocation is paid for while it waits, so the runs of a message share that cost.
const RUNS_PER_MESSAGE_MAX: usize = 50;
const DELIVERIES_PER_MESSAGE_MAX: usize = 20;
/// How long a run may wait for company: about 1 % of the shortest interval.
const RUN_GROUPING: Duration = Duration::from_secs(8);

pub struct Scheduler {
    context: Arc<Context>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
struct Cursor {
    queued_through: Timestamp,
    sweep: Sweep,
}

/// One pass over overdue work. It keeps up with work that becomes overdue, and starts over after a rest.
#[derive(Debug, Default, Serialize, Deserialize)]
struct Sweep {
    after: Option<Due>,
    started_at: Timestamp,
    found: u64,
    caught_up: bool,
    backlog_passes: u32,
}

impl Sweep {
    fn start_over_if_rested(&mut self, now: Timestamp) {
        let backlog_passes = if self.found > BACKLOG_ENTRIES { (self.backlog_passes + 1).min(5) } else { 0 };
        if self.caught_up && now.since(self.started_at) >= (SWEEP_REST * 2_u32.pow(backlog_passes)).min(HOUR) {
            *self = Self { started_at: now, backlog_passes, ..Self::default() };
        }
    }
}

impl Scheduler {
    pub const TICK: Duration = Duration::from_secs(60);

    pub fn new(context: Arc<Context>) -> Self {
        Self { context }
    }

    /// Call about once every [`Self::TICK`]. Two calls at once only repeat messages.
    pub async fn tick(&self) -> Result<()> {
        let now = self.context.now();
        let mut cursor = match self.context.read::<Cursor>(keys::scheduler()).await {
            Ok(Some(cursor)) => cursor.record,
            // It holds nothing that the index does not, so a damaged one must not stop every monitor.
            Ok(None) | Err(crate::Error::Unreadable { .. }) => Cursor::default(),
            Err(error) => return Err(error),
        };
        let overdue = now - OVERDUE_AFTER;
        // A cursor beyond the look-ahead was written before the clock was set back.
        let trusted = Some(cursor.queued_through).filter(|through| *through <= now + LOOK_AHEAD + LOOK_AHEAD_MARGIN);
        let mut after = Some(Due::end_of(trusted.unwrap_or_default().max(overdue)));
        self.queue_range(&mut after, now + LOOK_AHEAD, usize::MAX).await?;
        cursor.queued_through = now + LOOK_AHEAD;

        let sweep = &mut cursor.sweep;
        if trusted.is_none() || sweep.started_at == Timestamp::EPOCH {
            *sweep = Sweep { started_at: now, ..Sweep::default() };
        }
        sweep.start_over_if_rested(now);
        let found = self.queue_range(&mut sweep.after, overdue, SWEEP_ENTRIES_MAX).await?;
        (sweep.found, sweep.caught_up) = (sweep.found + found as u64, found < SWEEP_ENTRIES_MAX);
        self.save(&cursor).await
    }

    /// For a queue that does not outlive its process: queues all that an earlier one may have held.
    pub async fn take_up_all(&self) -> Result<()> {
        let now = self.context.now();
        let found = self.queue_range(&mut None, now + LOOK_AHEAD, usize::MAX).await? as u64;
        let sweep = Sweep { after: Some(Due::end_of(now)), started_at: now, found, caught_up: true, backlog_passes: 0 };
        self.save(&Cursor { queued_through: now + LOOK_AHEAD, sweep }).await
    }

    /// What the health route reports, for a host that raises alarms.
    pub async fn overdue(&self) -> Result<Duration> {
        self.context.overdue().await
    }

    async fn save(&self, cursor: &Cursor) -> Result<()> {
        let mut write = Write::new(&self.context);
        write.put(keys::scheduler(), cursor, Expect::Anything);
        write.commit().await
    }

    /// Moves `after` along, and returns how many entries it queued.
    async fn queue_range(&self, after: &mut Option<Due>, until: Timestamp, entries_max: usize) -> Result<usize> {
        let mut queued = 0;
        while queued < entries_max && after.as_ref().is_none_or(|after| *after < Due::end_of(until)) {
            let page = self.context.table.due(after.as_ref(), until, PAGE_SIZE).await?;
            *after = Some(page.entries.last().filter(|_| page.more).cloned().unwrap_or(Due::end_of(until)));
            queued += page.entries.len();
            if !page.entries.is_empty() {
                self.context.queue.send(group(page.entries, self.context.now())).await?;
            }
        }
        Ok(queued)
    }
}

impl Context {
    /// How late the oldest work that is due and not done is.
    pub(crate) async fn overdue(&self) -> Result<Duration> {
        let now = self.now();
        let oldest = self.table.due(None, now, 1).await?.entries.into_iter().next();
        Ok(oldest.map_or(Duration::ZERO, |due| now.since(due.at)))
    }

    /// Queues work that the scheduler may already be past. If that fails the sweep finds it, so the caller goes on.
    pub(crate) async fn queue_if_near(&self, mut entries: Vec<Due>) {
        let now = self.now();
        entries.retain(|due| match keys::lane(&due.key) {
            Lane::Runs => due.at <= now + LOOK_AHEAD + LOOK_AHEAD_MARGIN,
            Lane::Deliveries => due.at <= now + DELAY_MAX,
        });
        entries.sort();
        if !entries.is_empty()
            && let Err(error) = self.queue.send(group(entries, now)).await
        {
            tracing::warn!(%error, "work was not queued, and waits for the sweep");
        }
    }
}

/// Packs entries, which come in order, into few messages. None arrives before it is due.
fn group(entries: Vec<Due>, now: Timestamp) -> Vec<Delayed> {
    let (runs, deliveries): (Vec<_>, Vec<_>) = entries.into_iter().partition(|due| keys::lane(&due.key) == Lane::Runs);
    let mut messages: Vec<Delayed> = vec![];
    for (lane, entries, most, window) in [
        (Lane::Runs, runs, RUNS_PER_MESSAGE_MAX, RUN_GROUPING),
        (Lane::Deliveries, deliveries, DELIVERIES_PER_MESSAGE_MAX, Duration::ZERO),
    ] {
        for due in entries {
            let has_room = |open: &&mut Delayed| {
                let work = &open.message.work;
                open.lane == lane && work.len() < most && due.at <= now.max(work[0].at + window)
            };
            match messages.last_mut().filter(has_room) {
                Some(open) => {
                    open.at = due.at;
                    open.message.work.push(due);
                }
                None => messages.push(Delayed { at: due.at, lane, message: Message { work: vec![due] } }),
            }
        }
    }
    messages
}

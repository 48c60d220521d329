//! Use by day and by key, summed from the request log so that a run pays no write for it.
//!
//! A stored tally covers the log up to a point, and readers add what came since.

use std::collections::BTreeMap;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use watchbell_domain::id::{AccountId, KeyId};
use watchbell_domain::time::{DAY, Timestamp};

use crate::ports::table::Due;
use crate::records::log::LogEntry;

use crate::store::{Scan, Stored, Write, keys};
use crate::{Context, Error, Result};

const DAYS_KEPT: i64 = 90;
/// The tally is brought up to date about once in this many log items, within the bounds below.
const ITEMS_PER_TALLY: u32 = 200;
pub(crate) const TALLY_WAIT_MIN: Duration = Duration::from_mins(5);
const TALLY_WAIT_MAX: Duration = DAY;

#[derive(Debug, Clone, Default, Serialize, Deserialize)]
pub(crate) struct Tally {
    through: Option<String>,
    scheduled_at: Timestamp,
    /// By days since the epoch.
    days: BTreeMap<i64, DayUse>,
    /// Each key's latest month, and its credits in that month.
    keys: ByKey,
    /// The part of those that was overage.
    overage: ByKey,
}

type ByKey = BTreeMap<KeyId, (u32, u64)>;

#[derive(Debug, Clone, Copy, Default, Serialize, Deserialize)]
pub(crate) struct DayUse {
    pub requests: u64,
    pub credits: u64,
}

impl Tally {
    pub fn starting(now: Timestamp) -> Self {
        Self { scheduled_at: now, ..Self::default() }
    }

    pub fn used_by(&self, key: &KeyId, month: u32) -> u64 {
        in_month(&self.keys, key, month)
    }

    pub fn overage_of(&self, key: &KeyId, month: u32) -> u64 {
        in_month(&self.overage, key, month)
    }

    /// Oldest first, and only days with use.
    pub fn days(&self) -> impl Iterator<Item = (Timestamp, DayUse)> {
        self.days.iter().map(|(day, usage)| (Timestamp::EPOCH + DAY * *day as u32, *usage))
    }

    fn count(&mut self, entry: LogEntry) {
        let today = entry.at.seconds() / DAY.as_secs() as i64;
        let day = self.days.entry(today).or_default();
        (day.requests, day.credits) = (day.requests + 1, day.credits + entry.credits);
        while self.days.first_key_value().is_some_and(|(oldest, _)| *oldest <= today - DAYS_KEPT) {
            self.days.pop_first();
        }
        if entry.overage > 0 {
            add_in_month(&mut self.overage, entry.key.clone(), entry.at.month(), entry.overage);
        }
        add_in_month(&mut self.keys, entry.key, entry.at.month(), entry.credits);
    }
}

fn in_month(sums: &ByKey, key: &KeyId, month: u32) -> u64 {
    sums.get(key).filter(|(latest, _)| *latest == month).map_or(0, |(_, credits)| *credits)
}

fn add_in_month(sums: &mut ByKey, key: KeyId, month: u32, more: u64) {
    match sums.entry(key).or_default() {
        (latest, credits) if *latest == month => *credits += more,
        outdated if outdated.0 < month => *outdated = (month, more),
        _ => {}
    }
}

impl Context {
    /// The tally as of now.
    pub(crate) async fn usage(&self, account: &AccountId) -> Result<Tally> {
        let mut settled = self.stored_tally(account).await?;
        let (current, settled_items) = self.catch_up(account, &mut settled).await?;
        if settled_items >= ITEMS_PER_TALLY {
            self.save_tally(settled).await?;
        }
        Ok(current)
    }

    pub(crate) async fn do_tally(&self, account: &AccountId, due: &Due) -> Result<()> {
        let mut tally = self.stored_tally(account).await?;
        if tally.due != Some(due.at) {
            return Ok(());
        }
        let (_, items) = self.catch_up(account, &mut tally).await?;
        let (now, waited) = (self.now(), self.now().since(tally.scheduled_at));
        let wait = (waited * ITEMS_PER_TALLY / items.max(1)).min(waited * 2).clamp(TALLY_WAIT_MIN, TALLY_WAIT_MAX);
        (tally.scheduled_at, tally.due) = (now, Some(now + wait));
        self.save_tally(tally).await
    }

    async fn stored_tally(&self, account: &AccountId) -> Result<Stored<Tally>> {
        self.read(keys::usage(account)).await?.ok_or_else(|| Error::unreadable(&keys::usage(account), "it is missing"))
    }

    /// Adds to `settled` the items that no earlier one can still join. Returns the tally of the whole log, and how many
    /// items were settled.
    async fn catch_up(&self, account: &AccountId, settled: &mut Tally) -> Result<(Tally, u32)> {
        let settled_below = self.log_settled_below();
        let mut scan = Scan::ascending(self, &keys::log_partition(account), "", 1_000).after(settled.through.clone());
        let (mut current, mut settled_items) = (None, 0);
        while let Some(item) = scan.next().await? {
            let item = Stored::<Vec<LogEntry>>::open(item)?;
            let tally = if item.key.sort.as_str() < settled_below.as_str() {
                (settled.through, settled_items) = (Some(item.key.sort), settled_items + 1);
                &mut *settled
            } else {
                current.get_or_insert_with(|| settled.clone())
            };
            item.record.into_iter().filter(LogEntry::is_request).for_each(|entry| tally.count(entry));
        }
        Ok((current.unwrap_or_else(|| settled.clone()), settled_items))
    }

    /// A conflict means that someone else has counted the same items.
    async fn save_tally(&self, mut tally: Stored<Tally>) -> Result<()> {
        let mut write = Write::new(self);
        write.save(&mut tally);
        write.commit().await.or_else(|error| if error.is_conflict() { Ok(()) } else { Err(error) })
    }
}

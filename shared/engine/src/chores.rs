//! Deleting in the background: a deleted monitor's or watch's items, unused parts, and history that has aged out.

use std::time::Duration;

use futures::future::try_join_all;
use watchbell_domain::id::MonitorId;
use watchbell_domain::time::DAY;

use crate::ports::table::{Action, Due, Expect};
use crate::records::chore::Chore;
use crate::records::history::HistoryRecord;
use crate::records::log::Unlogged;
use crate::request_log::Logged;
use crate::store::{Scan, Write, keys};
use crate::{Context, Result};

const RUNS_KEPT: u64 = 1_000;
const RUNS_KEPT_FOR: Duration = DAY.saturating_mul(90);
const TRIM_EVERY_RUNS: u64 = 100;
const DELETES_AT_ONCE: usize = 50;
/// By then a run that was under way has ended, and its log entry has settled.
const LAST_PASS_AFTER: Duration = Duration::from_mins(5);

impl Write<'_> {
    /// Has all that a deleted monitor or watch leaves cleared in the background.
    pub(crate) fn clear_partition(&mut self, partition: &str, unlogged: Option<Unlogged>) {
        let now = self.context.now();
        let chore =
            Chore { partition: partition.into(), prefix: String::new(), last_pass_at: now + LAST_PASS_AFTER, unlogged };
        self.schedule(keys::chore(partition, ""), &chore, now);
    }
}

impl Context {
    pub(crate) async fn do_chore(&self, due: &Due) -> Result<()> {
        let Some(mut chore) = self.read::<Chore>(due.key.clone()).await?.filter(|chore| chore.due == Some(due.at))
        else {
            return Ok(());
        };
        let is_last_pass = due.at >= chore.last_pass_at;
        self.delete_range(&chore.partition, &chore.prefix, None).await?;

        let mut write = Write::new(self);
        if is_last_pass {
            write.delete(chore.key.clone(), chore.unchanged());
            if let Some(unlogged) = &chore.unlogged
                && write.settle(unlogged).await? != Logged::Yes
            {
                write.log(&unlogged.account, vec![unlogged.entry.clone()], false);
            }
        } else {
            chore.due = Some(chore.last_pass_at);
            write.queue(&chore.key, chore.due);
            write.save(&mut chore);
        }
        // After a conflict, either a copy of the message has done this or the sweep brings it back.
        write.commit().await.or_else(|error| if error.is_conflict() { Ok(()) } else { Err(error) })
    }

    /// Called after each run. One that fails is made up for by the next.
    pub(crate) async fn trim_history(&self, monitor: &MonitorId, runs: u64) -> Result<()> {
        if runs <= RUNS_KEPT || !runs.is_multiple_of(TRIM_EVERY_RUNS) {
            return Ok(());
        }
        let (last_surplus, cutoff) = (keys::history(monitor, runs - RUNS_KEPT).sort, self.now() - RUNS_KEPT_FOR);
        let mut oldest = Scan::ascending(self, monitor.as_str(), keys::HISTORY, 10);
        let mut aged_out = None;
        while let Some(item) = oldest.next().await?.filter(|item| item.key.sort <= last_surplus) {
            let HistoryRecord { streak, run } = self.open(item).await?.record;
            match run.map(|run| run.into_owned()).or_else(|| streak?.runs().last()) {
                Some(last) if last.finished_at < cutoff => aged_out = Some(last.seq),
                _ => break,
            }
        }
        let Some(seq) = aged_out else { return Ok(()) };
        // Each kind goes before the kinds that it points to.
        for prefix in [keys::HISTORY, keys::DELIVERIES, keys::EVENTS, keys::RUN_PARTS] {
            self.delete_range(monitor.as_str(), prefix, Some(keys::at_seq(prefix, seq + 1))).await?;
        }
        Ok(())
    }

    /// One write an item, since a transaction would double the price.
    async fn delete_range(&self, partition: &str, prefix: &str, below: Option<String>) -> Result<()> {
        let mut scan = Scan::descending(self, partition, prefix, DELETES_AT_ONCE).after(below);
        loop {
            let mut deletes = vec![];
            while deletes.len() < DELETES_AT_ONCE
                && let Some(item) = scan.next().await?
            {
                deletes.push(self.table.write(vec![Action::Delete(item.key, Expect::Anything)]));
            }
            if try_join_all(deletes).await?.len() < DELETES_AT_ONCE {
                return Ok(());
            }
        }
    }
}

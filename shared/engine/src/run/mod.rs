//! A run is a lease, a fetch and one commit. Scheduled and manual runs take the same path.

mod claim;
mod commit;
mod company;
mod fetch;
mod judge;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::{Mutex, Semaphore};
use watchbell_domain::id::{MonitorId, RequestId};
use watchbell_domain::time::Timestamp;

use self::claim::Claimed;
use self::company::{Company, Member};
use self::fetch::Fetched;
use crate::billing::Payer;
use crate::ports::catalogue::Catalogue;
use crate::ports::queue::{Delayed, Lane, Message};
use crate::ports::stories::Stories;
use crate::ports::table::Due;
use crate::records::history::{Run, Trigger};
use crate::records::lease::INTERRUPTIONS_MAX;
use crate::store::keys::Work;
use crate::worker::{self, AT_ONCE_MAX};
use crate::{Context, Error, Result, Worker};

const PUT_OFF_WAIT: Duration = Duration::from_secs(8);
/// After this it is left to the sweep, which keeps the chain of messages within what Lambda takes for a loop.
const PUT_OFF_RETRIES_FOR: Duration = Duration::from_secs(60);

pub struct Runner {
    pub(crate) context: Arc<Context>,
    pub(crate) catalogue: Arc<dyn Catalogue>,
    pub(crate) stories: Arc<dyn Stories>,
    slots: Semaphore,
    /// Held by a run on its last try, so that in one process it cannot take another such run down with it.
    last_try: Mutex<()>,
}

#[derive(Clone, Copy)]
pub(crate) enum Cause<'a> {
    Schedule { due: Timestamp, member: &'a Member<'a> },
    Manual { request: &'a RequestId },
}

impl Cause<'_> {
    fn trigger(self) -> Trigger {
        match self {
            Self::Schedule { .. } => Trigger::Schedule,
            Self::Manual { .. } => Trigger::Manual,
        }
    }
}

pub(crate) enum Outcome {
    Committed(Box<Committed>),
    /// The monitor is deleted, the message is stale, or a watch needs nothing more.
    Nothing,
    /// Another run holds the monitor, or took it over.
    Busy,
    /// The last try was interrupted, so the next must not share a worker.
    WantsToBeAlone,
    PutOff(String),
}

pub(crate) struct Committed {
    pub run: Run,
    pub payer: Payer,
    pub unpaid: bool,
    pub fetched_at: Option<Timestamp>,
}

#[async_trait]
impl Worker for Runner {
    async fn handle(&self, message: &Message) -> Result<()> {
        let company = Company::of(message.work.len());
        let outcome = worker::each(message, &self.slots, |due| Box::pin(self.work(due, company.member()))).await;
        company.log.write(&self.context).await;
        outcome
    }
}

impl Runner {
    pub fn new(context: Arc<Context>, catalogue: Arc<dyn Catalogue>, stories: Arc<dyn Stories>) -> Self {
        Self { context, catalogue, stories, slots: Semaphore::new(AT_ONCE_MAX), last_try: Mutex::new(()) }
    }

    async fn work(&self, due: &Due, member: Member<'_>) -> Result<()> {
        let outcome = match Work::at(&due.key) {
            Work::Run(monitor) => self.run(&monitor, Cause::Schedule { due: due.at, member: &member }).await?,
            Work::Watch(watch) => self.run_watch(&watch, due.at, member.company.is_one).await?,
            Work::Summary(monitor) => {
                return self.context.retrying(|| self.context.sum_up_cooldown(&monitor, due)).await;
            }
            Work::Replay => return self.context.retrying(|| self.context.continue_replay(due)).await,
            Work::Tally(account) => return self.context.do_tally(&account, due).await,
            Work::Chore => return self.context.do_chore(due).await,
            Work::Unknown => return Err(Error::unreadable(&due.key, "it is due, but is no known kind of work")),
        };
        let now = self.context.now();
        let at = match outcome {
            Outcome::WantsToBeAlone => now,
            Outcome::PutOff(_) if now.since(due.at) < PUT_OFF_RETRIES_FOR => {
                now + self.context.jitter().apply(PUT_OFF_WAIT, 0.25)
            }
            _ => return Ok(()),
        };
        let message = Message { work: vec![due.clone()] };
        Ok(self.context.queue.send(vec![Delayed { at, lane: Lane::Runs, message }]).await?)
    }

    pub(crate) async fn run(&self, monitor: &MonitorId, cause: Cause<'_>) -> Result<Outcome> {
        let mut last_try = None;
        let claim = loop {
            let may_try_last = last_try.is_some() || cause.trigger() == Trigger::Manual;
            match self.context.retrying(|| self.claim(monitor, cause, may_try_last)).await? {
                Claimed::Yes(claim) => break claim,
                Claimed::LastTry => last_try = Some(self.last_try.lock().await),
                Claimed::No(outcome) => return Ok(outcome),
            }
        };

        let fetched = match claim.lease.is_hopeless() {
            true => Fetched::interrupted(INTERRUPTIONS_MAX),
            false => self.fetch(&claim, cause).await?,
        };
        if let Cause::Schedule { member, .. } = cause
            && fetched.is_as_before(&claim)
        {
            member.wait_for_the_rest(&self.context).await;
        }
        let outcome = self.commit(*claim, fetched, cause).await?;
        match &outcome {
            Outcome::Committed(committed) => {
                let Run { seq, trigger, status, credits, cached, error, matched, started_at, finished_at, .. } =
                    &committed.run;
                let (trigger, status, took_ms) =
                    (trigger.name(), status.name(), finished_at.since(*started_at).as_millis() as u64);
                let error = error.as_ref().map(|error| error.message.as_str());
                tracing::info!(%monitor, seq, trigger, status, credits, cached, rules_fired = matched.len(), took_ms, error, "run");
                if let Err(error) = self.context.trim_history(monitor, *seq).await {
                    tracing::warn!(%monitor, %error, "old history was not trimmed");
                }
            }
            Outcome::PutOff(cause) => tracing::warn!(%monitor, cause, "run put off"),
            _ => {}
        }
        Ok(outcome)
    }
}

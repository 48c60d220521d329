//! Records a run. State, history, snapshot, charge, log entry, events and deliveries land together or not at all.

use std::borrow::Cow;

use serde_json::value::RawValue;
use watchbell_domain::chat::Labels;
use watchbell_domain::snapshot::Snapshot;

use super::claim::Claim;
use super::fetch::Fetched;
use super::judge::LABELS_MAX;
use super::{Cause, Committed, Outcome, Runner};
use crate::billing::Payer;
use crate::ports::table::CounterChange;
use crate::records::account::ACTIVE_MONITORS;
use crate::records::delivery::EventType;
use crate::records::history::{HistoryRecord, Run, RunStatus, Streak};
use crate::records::log::{LogEntry, Unlogged};
use crate::records::monitor::{Definition, State};
use crate::records::webhook::Webhook;
use crate::request_log::Logged;
use crate::store::{Stored, Write, keys};
use crate::view::EventView;
use crate::{Error, Result};

const COMMIT_TRIES_MAX: usize = 25;

/// One try at a commit, as it is put together.
pub(super) struct Draft<'a> {
    pub write: Write<'a>,
    pub definition: &'a Definition,
    pub state: Stored<State>,
    pub run: Run,
    pub events: Vec<EventType>,
    /// The new result, if it was compared item by item.
    pub snapshot: Option<Snapshot>,
}

impl Runner {
    /// After a conflict the monitor is read again and the same answer is judged afresh, so an edit made meanwhile is
    /// respected and the source is not called twice.
    pub(super) async fn commit(&self, mut claim: Claim, mut fetched: Fetched, cause: Cause<'_>) -> Result<Outcome> {
        for _ in 0..COMMIT_TRIES_MAX {
            match self.try_commit(&claim, &fetched, cause).await {
                Err(error) if error.is_conflict_on(&keys::ledger(&claim.payer.account.id)) => {
                    claim.payer = claim.payer.read_again(&self.context).await?;
                    if let Fetched::Result(reading) = &fetched
                        && let Err(shortfall) = claim.payer.afford(reading.credits)
                    {
                        fetched = Fetched::Unpaid(shortfall);
                    }
                }
                Err(error) if error.is_conflict() => match self.read(&claim.definition.id).await? {
                    None => return Ok(Outcome::Nothing),
                    Some((_, state)) if state.lease != Some(claim.lease) => return Ok(Outcome::Busy),
                    Some(current) => (claim.definition, claim.state) = current,
                },
                outcome => return outcome,
            }
        }
        Err(Error::Contended)
    }

    async fn try_commit(&self, claim: &Claim, fetched: &Fetched, cause: Cause<'_>) -> Result<Outcome> {
        let (mut draft, payer) = (Draft::new(Write::new(&self.context), claim, cause), &claim.payer);
        let (mut data, mut fetched_at) = (None, None);
        match fetched {
            Fetched::Result(reading) => {
                draft.succeed(reading).await?;
                (data, fetched_at) = (reading.data.as_deref(), Some(reading.fetched_at));
            }
            Fetched::Failed(problem) => {
                draft.run.error = Some(problem.clone());
                draft.count_failure();
            }
            Fetched::Unpaid(shortfall) => {
                draft.run.error = Some(shortfall.problem.clone());
                draft.events.push(EventType::RunFailed);
            }
            Fetched::PutOff(cause) => {
                draft.write.save(&mut draft.state); // It stays due.
                return draft.write.commit().await.map(|()| Outcome::PutOff(cause.clone()));
            }
        }

        draft.reschedule(cause);
        if let (Fetched::Unpaid(shortfall), None) = (fetched, draft.state.paused) {
            (draft.state.paused, draft.state.due) = (Some(shortfall.reason), None);
            draft.write.add(keys::counts(&payer.account.id), vec![CounterChange::new(ACTIVE_MONITORS, -1)], vec![]);
            draft.events.push(EventType::Paused);
        }
        draft.emit_events(data).await?;
        draft.add_to_history();
        let promised = draft.log(payer, cause).await?;

        let Draft { mut write, mut state, run, .. } = draft;
        // Its message may have come while this run held the lease, and been dropped.
        write.queue(&state.key, state.due.filter(|due| *due <= run.finished_at || state.due != claim.state.due));
        write.save(&mut state);
        // Last, so that a conflict is blamed on the ledger only when everything else held.
        payer.charge(&mut write, run.credits);
        write.commit().await?;
        if let (Cause::Schedule { member, .. }, Some(promised)) = (cause, promised) {
            member.company.log.add(promised);
        }
        let unpaid = matches!(fetched, Fetched::Unpaid(_));
        Ok(Outcome::Committed(Box::new(Committed { run, payer: payer.clone(), unpaid, fetched_at })))
    }
}

impl<'a> Draft<'a> {
    /// Starts as a failed run.
    fn new(write: Write<'a>, claim: &'a Claim, cause: Cause<'_>) -> Self {
        let mut state = claim.state.clone();
        state.lease = None;
        let run = Run {
            seq: state.runs + 1,
            trigger: cause.trigger(),
            status: RunStatus::Failed,
            started_at: claim.started_at,
            finished_at: write.context.now(),
            credits: 0,
            cached: false,
            hash: None,
            previous_hash: state.seen.as_ref().map(|seen| seen.hash),
            count: 0,
            delta: None,
            matched: vec![],
            error: None,
            events: vec![],
            unconfirmed: None,
            suppressed: None,
            labels: Labels::new(),
        };
        Self { write, definition: &claim.definition, state, run, events: vec![], snapshot: None }
    }

    /// A due time that the API has set since the run began is left alone.
    fn reschedule(&mut self, cause: Cause<'_>) {
        let Cause::Schedule { due, .. } = cause else { return };
        self.state.last_due = Some(due);
        if self.state.due == Some(due) {
            self.state.due =
                Some(self.definition.interval.next_due(due, self.run.finished_at, self.write.context.jitter()));
        }
    }

    async fn emit_events(&mut self, data: Option<&RawValue>) -> Result<()> {
        if self.events.is_empty() {
            return Ok(());
        }
        let context = self.write.context;
        // Without a webhook record the monitor is deleted, and the commit is about to conflict.
        let Some(webhook) = context.read::<Webhook>(keys::webhook(&self.definition.id)).await? else { return Ok(()) };
        for &event_type in &self.events {
            let event =
                EventView::new(context.new_id(), event_type, self.run.finished_at, self.definition, &self.state);
            self.run.events.push(event.id.clone());
            let labels = webhook.chat_format().map(|_| self.labels(LABELS_MAX)).unwrap_or_default();
            self.write.emit(event.about(&self.run, data), labels, self.run.seq, &webhook);
        }
        Ok(())
    }

    fn add_to_history(&mut self) {
        let (id, run, state) = (&self.definition.id, &self.run, &mut self.state.record);
        // A full streak is already fact, so it can go ahead as a plain write. Readers skip runs that they meet twice.
        if let Some(full) = state.streak.take_if(|streak| streak.is_full()) {
            self.write.put_ahead(keys::history(id, state.runs), &HistoryRecord { streak: Some(full), run: None });
        }
        if run.is_quiet() {
            state.streak.get_or_insert_with(|| Streak::starting_at(run)).push(run);
        } else {
            let record = HistoryRecord { streak: state.streak.take(), run: Some(Cow::Borrowed(run)) };
            self.write.put_large(keys::history(id, run.seq), &record, &keys::at_seq(keys::RUN_PARTS, run.seq));
        }
        state.runs = run.seq;
        state.credits_spent += run.credits;
        state.last_run = Some((run.started_at, run.status));
    }

    /// Returns the entry if it is left to the message's shared log item.
    async fn log(&mut self, payer: &Payer, cause: Cause<'_>) -> Result<Option<Unlogged>> {
        let (context, run, account) = (self.write.context, &self.run, &payer.account.id);
        let id = if let Cause::Manual { request } = cause { request.clone() } else { context.new_id() };
        let entry = LogEntry {
            run: Some((self.definition.id.clone(), run.seq)),
            cached: run.cached,
            error: run.error.as_ref().map(|error| error.kind),
            ..LogEntry::new(id, run.finished_at, payer.key.id.clone(), &self.definition.target.source, run.credits)
        };
        let mut entries = vec![];
        if let Some(earlier) = self.state.unlogged.take() {
            match self.write.settle(&earlier).await? {
                Logged::Yes => {}
                Logged::NotYet => self.state.unlogged = Some(earlier),
                Logged::Never => entries.push(earlier.entry),
            }
        }
        let is_plain_write = run.is_quiet() && !payer.counts(run.credits) && entries.is_empty();
        match cause {
            Cause::Schedule { member, .. } if is_plain_write && self.state.unlogged.is_none() => {
                self.state.unlogged = Some(member.company.log.promise(context, account, entry));
                Ok(self.state.unlogged.clone())
            }
            _ => {
                entries.push(entry);
                self.write.log(account, entries, payer.debits(run.credits));
                Ok(None)
            }
        }
    }
}

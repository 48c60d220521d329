//! Changing a monitor.

use watchbell_domain::chat::Format;
use watchbell_domain::interval::Interval;
use watchbell_domain::options::Options;
use watchbell_domain::rule::Rule;
use watchbell_domain::signature::SigningSecret;
use watchbell_domain::target::{Target, TargetRequest};

use super::webhook::no_webhook;
use super::{MonitorRecords, Status, commit_counting};
use crate::records::monitor::{Cooldown, Definition, PausedReason, State};
use crate::records::webhook::{Receiver, Webhook};
use crate::store::{Stored, Write, keys};
use crate::view::MonitorView;
use crate::{Api, Result, Session};

/// `None` leaves a setting as it is, and `Some(None)` clears it.
#[derive(Debug, Clone, Default)]
pub struct MonitorChanges {
    pub name: Option<Option<String>>,
    pub target: Option<TargetRequest>,
    pub interval: Option<Interval>,
    pub rules: Option<Vec<Rule>>,
    pub options: Option<Options>,
    pub webhook: Option<Option<WebhookChange>>,
    pub status: Option<Status>,
    /// The calling key is to pay from now on.
    pub to_current_key: bool,
}

#[derive(Debug, Clone)]
pub struct WebhookChange {
    pub url: Option<String>,
    pub format: Option<Format>,
}

impl Api {
    pub async fn change_monitor(
        &self,
        session: &Session,
        id: &str,
        mut changes: MonitorChanges,
    ) -> Result<MonitorView> {
        let url = changes.webhook.iter_mut().flatten().find_map(|webhook| webhook.url.as_mut());
        if url.is_some() || changes.target.is_some() {
            self.own_items(session, id).await?; // A monitor that is not there is the first thing to say.
        }
        if let Some(url) = url {
            *url = self.checked_url(session, url).await?;
        }
        let target = match changes.target.take() {
            Some(target) => Some(self.runner.catalogue.resolve(target, &session.account.caller()).await?),
            None => None,
        };
        self.context.retrying(|| self.try_change(session, id, changes.clone(), target.clone())).await
    }

    async fn try_change(
        &self,
        session: &Session,
        id: &str,
        changes: MonitorChanges,
        target: Option<Target>,
    ) -> Result<MonitorView> {
        let MonitorRecords { mut definition, mut state, mut webhook } = self.own_monitor(session, id).await?;
        state.belongs_with(&definition)?;
        let (was_due, had_secret) = (state.due, webhook.receiver.is_some());
        let mut write = Write::new(&self.context);

        if let Some(name) = changes.name {
            definition.name = name;
        }
        if changes.to_current_key {
            definition.record.key = session.key.id.clone();
        }
        if let Some(interval) = changes.interval.filter(|interval| *interval != definition.interval) {
            definition.interval = interval;
            self.move_next_run(&mut state, interval);
        }
        if let Some(target) = target.filter(|target| *target != definition.target) {
            definition.target = target;
            // Taking the lease away keeps a run in progress from committing what it saw of the old target.
            (state.seen, state.lease, state.findings, state.differing_runs) = Default::default();
            (state.failures, state.failure_reported, state.cooldown) = Default::default();
            state.due = state.due.map(|_| self.context.now());
        }
        let (rules, options) =
            (changes.rules.unwrap_or(definition.rules.clone()), changes.options.unwrap_or(definition.options.clone()));
        if rules != definition.rules || options != definition.options {
            self.rejudge(&mut write, &mut definition, &mut state, rules, options).await?;
        }
        if let Some(change) = changes.webhook {
            self.point_webhook(&mut webhook, change)?;
            write.save(&mut webhook);
        }
        let more_active = changes.status.map_or(0, |status| self.set_status(&mut state, status));

        let price = self.runner.catalogue.price(&definition.target).await?;
        definition.edits += 1;
        state.edits = definition.edits;
        write.queue(&state.key, state.due.filter(|_| state.due != was_due));
        write.save(&mut definition);
        write.save(&mut state);
        commit_counting(write, session, more_active).await?;
        let view = MonitorView::new(definition.record, &state, state.due, &webhook, price);
        Ok(view.with_secret(webhook.secret().filter(|_| !had_secret)))
    }

    async fn rejudge(
        &self,
        write: &mut Write<'_>,
        definition: &mut Definition,
        state: &mut State,
        rules: Vec<Rule>,
        options: Options,
    ) -> Result<()> {
        definition.rules = rules;
        let old = std::mem::replace(&mut definition.options, options);
        if let Some(seen) = &mut state.seen
            && let Some(snapshot) = self.context.last_snapshot(&definition.id).await?
        {
            seen.retake = snapshot.lens != definition.lens();
            state.findings.start(&definition.rules, &snapshot);
            if snapshot.lens.shape.ignore != definition.options.ignore {
                state.findings.forget_ignores();
            }
        }
        if let Some(Cooldown { began_at, summary: Some(summary) }) = &state.cooldown
            && old.cooldown != definition.options.cooldown
        {
            let ends_at = (*began_at + definition.options.cooldown().unwrap_or_default()).max(self.context.now());
            write.schedule(keys::summary(&definition.id, &summary.1), summary, ends_at);
        }
        Ok(())
    }

    /// A run that is already due stays due, and schedules the next on the new interval itself.
    fn move_next_run(&self, state: &mut Stored<State>, interval: Interval) {
        let now = self.context.now();
        if let (Some(due), Some(last_due)) = (state.due, state.last_due)
            && due > now
        {
            state.due = Some(interval.next_due(last_due, last_due, self.context.jitter()).max(now));
        }
    }

    /// A format that was chosen stays for as long as the URL does.
    fn point_webhook(&self, webhook: &mut Webhook, change: Option<WebhookChange>) -> Result<()> {
        match (change, &mut webhook.receiver) {
            (None, _) => (webhook.receiver, webhook.generation) = (None, webhook.generation + 1),
            (Some(WebhookChange { url, format }), Some(receiver)) => {
                let is_same = url.as_ref().is_none_or(|url| *url == receiver.url);
                receiver.chosen_format = format.or(receiver.chosen_format.filter(|_| is_same));
                if let Some(url) = url {
                    (receiver.url, receiver.consecutive_failures) = (url, 0);
                }
            }
            (Some(WebhookChange { url, format }), None) => {
                let secret = SigningSecret::new(self.context.random());
                webhook.receiver = Some(Receiver::new(url.ok_or_else(no_webhook)?, format, secret));
            }
        }
        Ok(())
    }

    /// Returns the change in the number of active monitors. One that is activated runs at once.
    fn set_status(&self, state: &mut Stored<State>, status: Status) -> i64 {
        let more_active;
        (state.paused, state.due, more_active) = match (Status::of(state), status) {
            (Status::Active, Status::Paused) => (Some(PausedReason::User), None, -1),
            (Status::Paused, Status::Active) => (None, Some(self.context.now()), 1),
            _ => return 0,
        };
        more_active
    }
}

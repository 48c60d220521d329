//! Changing a monitor.

use watchbell_domain::interval::Interval;
use watchbell_domain::rule::{Rule, named_fields};

use super::{MonitorRecords, Status, commit_counting};
use crate::records::monitor::{PausedReason, Receiver, State, Webhook};
use crate::store::{Stored, Write};
use crate::view::MonitorView;
use crate::{Api, Result, Session};

/// `None` leaves a setting as it is, and `Some(None)` clears it.
#[derive(Debug, Clone, Default)]
pub struct MonitorChanges {
    pub name: Option<Option<String>>,
    pub interval: Option<Interval>,
    pub rules: Option<Vec<Rule>>,
    pub webhook_url: Option<Option<String>>,
    pub status: Option<Status>,
}

impl Api {
    pub async fn change_monitor(
        &self,
        session: &Session,
        id: &str,
        mut changes: MonitorChanges,
    ) -> Result<MonitorView> {
        if let Some(Some(url)) = &mut changes.webhook_url {
            self.own_items(session, id).await?; // A monitor that is not there is the first thing to say.
            *url = self.checked_url(session, url).await?;
        }
        self.context.retrying(|| self.try_change(session, id, changes.clone())).await
    }

    async fn try_change(&self, session: &Session, id: &str, changes: MonitorChanges) -> Result<MonitorView> {
        let MonitorRecords { mut definition, mut state, mut webhook } = self.own_monitor(session, id).await?;
        state.belongs_with(&definition)?;
        let price = self.runner.catalogue.price(&definition.target).await?;
        let (was_due, had_secret) = (state.due, webhook.receiver.is_some());
        let mut write = Write::new(&self.context);

        if let Some(name) = changes.name {
            definition.name = name;
        }
        if let Some(interval) = changes.interval.filter(|interval| *interval != definition.interval) {
            definition.interval = interval;
            self.move_next_run(&mut state, interval);
        }
        if let Some(rules) = changes.rules.filter(|rules| *rules != definition.rules) {
            if let Some(snapshot) = self.context.last_snapshot(&definition.id).await? {
                state.findings.start(&rules, &snapshot);
                state.seen.iter_mut().for_each(|seen| seen.retake = snapshot.named != named_fields(&rules));
            }
            definition.rules = rules;
        }
        if let Some(url) = changes.webhook_url {
            self.point_webhook(&mut webhook, url);
            write.save(&mut webhook);
        }
        let more_active = changes.status.map_or(0, |status| self.set_status(&mut state, status));

        definition.edits += 1;
        state.edits = definition.edits;
        write.queue(&state.key, state.due.filter(|_| state.due != was_due));
        write.save(&mut definition);
        write.save(&mut state);
        commit_counting(write, session, more_active).await?;
        let view = MonitorView::new(definition.record, &state, state.due, &webhook, price);
        Ok(if had_secret { view } else { view.with_secret(&webhook) })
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

    fn point_webhook(&self, webhook: &mut Webhook, url: Option<String>) {
        webhook.generation += u32::from(url.is_none());
        webhook.receiver = url.map(|url| match webhook.receiver.take() {
            Some(receiver) => Receiver { url, consecutive_failures: 0, ..receiver },
            None => self.new_receiver(url),
        });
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

//! Records how an attempt went.

use std::time::Duration;

use watchbell_domain::time::Timestamp;

use super::Deliverer;
use super::claim::Claim;
use crate::Result;
use crate::ports::sender::Sent;
use crate::ports::table::{CounterChange, Due, Expect, Key};
use crate::records::delivery::{Attempt, Delivery, DeliveryStatus, Destination};
use crate::records::watch::FAILURES;
use crate::records::webhook::Webhook;
use crate::store::{Write, keys};

/// A bus delivery never gives up and a replay starts again, so only its latest attempts are kept.
const ATTEMPTS_KEPT: usize = 10;

impl Deliverer {
    /// The attempt, the next due time and the webhook's failure count land together.
    pub(super) async fn record(&self, claim: &Claim, started_at: Timestamp, sent: &Sent) -> Result<()> {
        let due = Due { at: claim.delivery.due.unwrap_or_default(), key: claim.delivery.key.clone() };
        let current = self.read(&due).await?.filter(|(delivery, _)| delivery.lease == Some(claim.lease));
        let Some((mut delivery, mut webhook)) = current else { return Ok(()) };
        let mut write = Write::new(&self.context);
        delivery.lease = None;
        let (status_code, error) = match sent {
            Sent::Answered(status @ 200..=299) => (Some(*status), None),
            Sent::Answered(status @ 300..=399) => {
                (Some(*status), Some(format!("HTTP {status}: redirects are not followed")))
            }
            Sent::Answered(status) | Sent::AskedToWait(status, _) => (Some(*status), Some(format!("HTTP {status}"))),
            Sent::Failed(cause) => (None, Some(cause.clone())),
            Sent::PutOff(cause) => {
                tracing::warn!(owner = delivery.owner, delivery = delivery.event, cause, "attempt put off");
                write.save(&mut delivery); // It stays due, so the sweep brings it back.
                return write.commit().await;
            }
        };
        let (ok, number) = (error.is_none(), delivery.attempts.last().map_or(1, |last| last.number + 1));
        if delivery.attempts.len() == ATTEMPTS_KEPT {
            delivery.attempts.remove(0);
        }
        delivery.attempts.push(Attempt { number, at: started_at, status_code, error: error.clone() });
        delivery.prepaid = false;

        let to_bus = delivery.destination == Destination::Bus;
        let is_monitors = !to_bus && !delivery.is_of_watch();
        if is_monitors && !delivery.is_outdated_by(&webhook) && count_attempt(&mut webhook, &claim.webhook, ok) {
            write.save(&mut webhook);
        }
        let asked = if let Sent::AskedToWait(_, wait) = sent { *wait } else { Duration::ZERO };
        let step = number - delivery.attempts_before_ladder;
        (delivery.status, delivery.due) =
            match delivery.ladder().retry_at(step, self.context.now(), self.context.jitter(), asked) {
                _ if ok => (DeliveryStatus::Delivered, None),
                None => (DeliveryStatus::Failed, None),
                Some(_) if delivery.is_outdated_by(&webhook) => (DeliveryStatus::Dropped, None),
                retry_at => (DeliveryStatus::Pending, retry_at),
            };
        if !to_bus && !is_monitors && delivery.due.is_none() {
            self.count_event(&mut write, &delivery.key, ok).await?;
            // Not before, since an item that expired while it was due would stay in DynamoDB's due index.
            delivery.expires = delivery.kept_until();
        }
        if to_bus && ok {
            write.delete(delivery.key.clone(), delivery.unchanged());
        } else {
            write.queue(&delivery.key, delivery.due);
            write.save(&mut delivery);
        }
        write.commit().await?;
        let (Delivery { owner, event: id, .. }, event) = (&*delivery, delivery.event_type.name());
        let to = if to_bus { "bus" } else { "webhook" };
        tracing::info!(owner, delivery = id, event, to, attempt = number, ok, status_code, error, "attempt");
        Ok(())
    }

    /// A watch counts the events in a row whose delivery ended in failure.
    async fn count_event(&self, write: &mut Write<'_>, delivery: &Key, ok: bool) -> Result<()> {
        let failures = keys::failures_beside(delivery);
        if !ok {
            write.add(failures, vec![CounterChange::new(FAILURES, 1)], vec![]);
        } else if !self.context.counters(failures.clone()).await?.is_empty() {
            write.delete(failures, Expect::Anything);
        }
        Ok(())
    }
}

/// Updates a monitor's run of failed attempts, and says whether anything changed. `used` is the webhook as the attempt found it.
fn count_attempt(webhook: &mut Webhook, used: &Webhook, ok: bool) -> bool {
    let used_url = used.receiver.as_ref().map(|receiver| &receiver.url);
    let Some(receiver) = webhook.receiver.as_mut().filter(|receiver| Some(&receiver.url) == used_url) else {
        return false;
    };
    let failures = if ok { 0 } else { receiver.consecutive_failures + 1 };
    let changed = std::mem::replace(&mut receiver.consecutive_failures, failures) != failures;
    if receiver.is_disabled() {
        webhook.generation += 1;
    }
    changed
}

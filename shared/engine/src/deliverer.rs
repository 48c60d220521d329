//! Makes one attempt at a delivery: claim it, send it, record the outcome.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use tokio::sync::Semaphore;
use watchbell_domain::time::Timestamp;

use crate::ports::queue::Message;
use crate::ports::sender::{Bus, Post, Sender, Sent};
use crate::ports::table::Due;
use crate::records::account::Account;
use crate::records::delivery::{Attempt, Delivery, DeliveryStatus, Destination, Event};
use crate::records::lease::{INTERRUPTIONS_MAX, Lease};
use crate::records::monitor::Webhook;
use crate::store::{Stored, Write, keys};
use crate::view::event::without_details;
use crate::worker::{self, AT_ONCE_MAX};
use crate::{Context, Result, Worker};

const ATTEMPT_DEADLINE: Duration = Duration::from_secs(5);
/// A bus delivery never gives up, so only its latest attempts are kept.
const ATTEMPTS_KEPT: usize = 10;

pub struct Deliverer {
    context: Arc<Context>,
    pub(crate) sender: Arc<dyn Sender>,
    bus: Option<Arc<dyn Bus>>,
    slots: Semaphore,
}

#[async_trait]
impl Worker for Deliverer {
    async fn handle(&self, message: &Message) -> Result<()> {
        worker::each(message, &self.slots, |due| Box::pin(self.attempt(due))).await
    }
}

struct Claim {
    lease: Lease,
    delivery: Stored<Delivery>,
    webhook: Webhook,
}

impl Deliverer {
    pub fn new(context: Arc<Context>, sender: Arc<dyn Sender>, bus: Option<Arc<dyn Bus>>) -> Self {
        Self { context, sender, bus, slots: Semaphore::new(AT_ONCE_MAX) }
    }

    pub(crate) async fn attempt(&self, due: &Due) -> Result<()> {
        let Some(claim) = self.context.retrying(|| self.claim(due)).await? else { return Ok(()) };
        let started_at = self.context.now();
        let sent = match claim.lease.is_hopeless() {
            true => Sent::Failed(format!("the attempt was interrupted {INTERRUPTIONS_MAX} times")),
            false => self.send(&claim).await?,
        };
        self.context.retrying(|| self.record(&claim, started_at, &sent)).await
    }

    /// `None` when the message is stale, someone else is at work, or there is nothing left to send to.
    async fn claim(&self, due: &Due) -> Result<Option<Claim>> {
        let Some((mut delivery, webhook)) = self.read(due).await? else { return Ok(None) };
        let Some(lease) = Lease::take(delivery.lease, &self.context) else { return Ok(None) };
        let mut write = Write::new(&self.context);
        let claim = if delivery.destination == Destination::Bus && self.bus.is_none() {
            write.delete(delivery.key.clone(), delivery.unchanged());
            None
        } else if delivery.is_outdated_by(&webhook) {
            (delivery.status, delivery.due, delivery.lease) = (DeliveryStatus::Dropped, None, None);
            write.save(&mut delivery);
            None
        } else {
            delivery.lease = Some(lease);
            write.save(&mut delivery);
            Some(Claim { lease, delivery, webhook: webhook.record })
        };
        write.commit().await?;
        Ok(claim)
    }

    /// `None` when the entry is stale or the monitor is deleted. A chore clears a deleted monitor's deliveries.
    async fn read(&self, due: &Due) -> Result<Option<(Stored<Delivery>, Stored<Webhook>)>> {
        match self.context.items([due.key.clone(), keys::webhook_beside(&due.key)]).await? {
            [Some(delivery), Some(webhook)] if delivery.due == Some(due.at) => {
                Ok(Some((Stored::open(delivery)?, Stored::open(webhook)?)))
            }
            _ => Ok(None),
        }
    }

    async fn send(&self, Claim { delivery, webhook, .. }: &Claim) -> Result<Sent> {
        let wanted = [keys::event(&delivery.monitor, delivery.seq, &delivery.event), keys::account(&webhook.account)];
        let [Some(event), Some(account)] = self.context.items(wanted).await? else {
            return Ok(Sent::Failed("the event is no longer stored".into()));
        };
        let Event(body) = self.context.open(event).await?.record;
        let event_type = delivery.event_type.name();
        Ok(match (delivery.destination, &self.bus, &webhook.receiver) {
            (Destination::Bus, Some(bus), _) => {
                let body = if body.len() > bus.body_bytes_max() { without_details(&body) } else { body };
                bus.put(event_type, delivery.created_at, body.into()).await
            }
            (Destination::Webhook { .. }, _, Some(receiver)) => {
                let headers = vec![
                    ("Content-Type", "application/json".into()),
                    ("User-Agent", "Onekey-Monitors/1.0".into()),
                    ("Onekey-Event", event_type.into()),
                    ("Onekey-Monitor-Id", delivery.monitor.to_string()),
                    ("Onekey-Delivery-Id", delivery.event.to_string()),
                    ("Onekey-Signature", receiver.secret.sign(&body, self.context.now())),
                ];
                let (url, trusted) = (receiver.url.clone(), Stored::<Account>::open(account)?.trusted);
                self.sender.post(Post { url, trusted, headers, body: body.into(), deadline: ATTEMPT_DEADLINE }).await
            }
            _ => Sent::Failed("there is nowhere to send it".into()),
        })
    }

    /// The attempt, the next due time and the webhook's failure count land together.
    async fn record(&self, claim: &Claim, started_at: Timestamp, sent: &Sent) -> Result<()> {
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
            Sent::Answered(status) => (Some(*status), Some(format!("HTTP {status}"))),
            Sent::Failed(cause) => (None, Some(cause.clone())),
            Sent::PutOff(cause) => {
                tracing::warn!(monitor = %delivery.monitor, delivery = %delivery.event, cause, "attempt put off");
                write.save(&mut delivery); // It stays due, so the sweep brings it back.
                return write.commit().await;
            }
        };
        let (ok, number) = (error.is_none(), delivery.attempts.last().map_or(1, |last| last.number + 1));
        if delivery.attempts.len() == ATTEMPTS_KEPT {
            delivery.attempts.remove(0);
        }
        delivery.attempts.push(Attempt { number, at: started_at, status_code, error: error.clone() });

        let to_bus = delivery.destination == Destination::Bus;
        if !to_bus && !delivery.is_outdated_by(&webhook) && count_attempt(&mut webhook, &claim.webhook, ok) {
            write.save(&mut webhook);
        }
        (delivery.status, delivery.due) =
            match delivery.ladder().retry_at(number, self.context.now(), self.context.jitter()) {
                _ if ok => (DeliveryStatus::Delivered, None),
                None => (DeliveryStatus::Failed, None),
                Some(_) if delivery.is_outdated_by(&webhook) => (DeliveryStatus::Dropped, None),
                retry_at => (DeliveryStatus::Pending, retry_at),
            };
        if to_bus && ok {
            write.delete(delivery.key.clone(), delivery.unchanged());
        } else {
            write.queue(&delivery.key, delivery.due);
            write.save(&mut delivery);
        }
        write.commit().await?;
        let (monitor, event, to) =
            (&delivery.monitor, delivery.event_type.name(), if to_bus { "bus" } else { "webhook" });
        tracing::info!(%monitor, delivery = %delivery.event, event, to, attempt = number, ok, status_code, error, "attempt");
        Ok(())
    }
}

/// Updates the run of failures, and says whether anything changed. `used` is the webhook as the attempt found it.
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

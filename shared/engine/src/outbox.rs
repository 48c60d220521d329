//! Stores an event and its deliveries, in the same write as whatever caused it.

use watchbell_domain::time::Timestamp;

use crate::ports::table::{Due, Expect, Key};
use crate::records::delivery::{Delivery, DeliveryStatus, Destination, Event, EventType, WATCH_EVENTS_KEPT_FOR};
use crate::records::lease::LEASE_TIME;
use crate::records::monitor::Webhook;
use crate::store::{Write, keys};
use crate::view::{EventView, WatchWebhook};

impl Write<'_> {
    /// Returns the webhook's delivery, if there is a webhook to send to.
    pub(crate) fn emit(&mut self, event: EventView<'_>, seq: u64, webhook: &Webhook) -> Option<Due> {
        let key = keys::event(&event.monitor.id, seq, &event.id);
        let delivery = delivery(&key, seq, event.id.to_string(), event.event_type, event.created_at);
        self.put_large(key.clone(), &Event(event.into_body()), &keys::at_seq(keys::RUN_PARTS, seq));
        self.deliver(&key, delivery, webhook)
    }

    pub(crate) fn emit_for_watch(&mut self, body: &WatchWebhook, webhook: &Webhook) {
        let (key, now) = (keys::watch_event(&body.event.watch_id, &body.event_id), self.context.now());
        let event = Event(serde_json::to_vec(body).expect("events hold nothing that JSON cannot"));
        self.put(key.clone(), &event, Expect::Anything).expires = Some(now + WATCH_EVENTS_KEPT_FOR);
        self.deliver(&key, delivery(&key, 0, body.event_id.clone(), body.event.kind.into(), now), webhook);
    }

    fn deliver(&mut self, event: &Key, mut delivery: Delivery, webhook: &Webhook) -> Option<Due> {
        let now = delivery.created_at;
        if self.context.options.events_to_bus {
            self.schedule(keys::bus_delivery_of(event), &delivery, now);
        }
        webhook.enabled_receiver()?;
        delivery.destination = Destination::Webhook { generation: webhook.generation };
        let key = keys::webhook_delivery_of(event);
        if delivery.event_type != EventType::Test {
            self.schedule(key.clone(), &delivery, now);
            return Some(Due { at: now, key });
        }
        // The caller makes this attempt. It falls due later, so that a worker takes it up only if the caller dies.
        self.put(key.clone(), &delivery, Expect::Anything).due = Some(now + LEASE_TIME);
        Some(Due { at: now + LEASE_TIME, key })
    }
}

fn delivery(key: &Key, seq: u64, event: String, event_type: EventType, created_at: Timestamp) -> Delivery {
    let (owner, destination, status) = (key.partition.clone(), Destination::Bus, DeliveryStatus::Pending);
    Delivery {
        owner,
        seq,
        event,
        event_type,
        created_at,
        destination,
        status,
        attempts: vec![],
        lease: None,
        prepaid: false,
    }
}

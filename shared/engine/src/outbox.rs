//! Stores an event and its deliveries, in the same write as whatever caused it.

use std::time::Duration;

use watchbell_domain::chat::Labels;

use crate::ports::table::{Due, Expect, Key};
use crate::records::delivery::{Delivery, Destination, Event, EventType, WATCH_EVENTS_KEPT_FOR};
use crate::records::lease::LEASE_TIME;
use crate::records::webhook::Webhook;
use crate::store::{Write, keys};
use crate::view::{EventView, WatchWebhook};

impl Write<'_> {
    /// Returns the webhook's delivery, if there is a webhook to send to.
    pub(crate) fn emit(&mut self, event: EventView<'_>, labels: Labels, seq: u64, webhook: &Webhook) -> Option<Due> {
        let key = keys::event(&event.monitor.id, seq, &event.id);
        let delivery = Delivery::new(key.partition.clone(), event.id.to_string(), event.event_type, event.created_at);
        self.put_large(key.clone(), &Event { body: event.into_body(), labels }, &keys::at_seq(keys::RUN_PARTS, seq));
        self.deliver(&key, delivery, webhook, Duration::ZERO)
    }

    /// `place` is the number of events that its run has had before it.
    pub(crate) fn emit_for_watch(&mut self, event: &WatchWebhook, place: u32, webhook: &Webhook) {
        let (key, now) = (keys::watch_event(&event.event.watch_id, &event.event_id), self.context.now());
        let body = serde_json::to_vec(event).expect("events hold nothing that JSON cannot");
        self.put(key.clone(), &Event { body, labels: Labels::new() }, Expect::Anything).expires =
            Some(now + WATCH_EVENTS_KEPT_FOR);
        let delivery = Delivery::new(key.partition.clone(), event.event_id.clone(), event.event.kind.into(), now);
        self.deliver(&key, delivery, webhook, webhook.pace() * place);
    }

    fn deliver(&mut self, event: &Key, mut delivery: Delivery, webhook: &Webhook, wait: Duration) -> Option<Due> {
        let now = delivery.created_at;
        self.unlogged_events.push(event.clone());
        if self.context.options.events_to_bus {
            self.schedule(keys::bus_delivery_of(event), &delivery, now);
        }
        webhook.enabled_receiver()?;
        delivery.destination = Destination::Webhook { generation: webhook.generation };
        let key = keys::webhook_delivery_of(event);
        if delivery.event_type != EventType::Test {
            self.schedule(key.clone(), &delivery, now + wait);
            return Some(Due { at: now + wait, key });
        }
        // The caller makes this attempt. It falls due later, so that a worker takes it up only if the caller dies.
        self.put(key.clone(), &delivery, Expect::Anything).due = Some(now + LEASE_TIME);
        Some(Due { at: now + LEASE_TIME, key })
    }
}

//! Stores an event and its deliveries, in the same write as whatever caused it.

use crate::ports::table::{Due, Expect};
use crate::records::delivery::{Delivery, DeliveryStatus, Destination, Event, EventType};
use crate::records::lease::LEASE_TIME;
use crate::records::monitor::Webhook;
use crate::store::{Write, keys};
use crate::view::EventView;

impl Write<'_> {
    /// Returns the webhook's delivery, if there is a webhook to send to.
    pub(crate) fn emit(&mut self, event: EventView<'_>, seq: u64, webhook: &Webhook) -> Option<Due> {
        let (monitor, id, now) = (event.monitor.id.clone(), event.id.clone(), event.created_at);
        let is_test = event.event_type == EventType::Test;

        let mut delivery = Delivery {
            monitor: monitor.clone(),
            seq,
            event: id.clone(),
            event_type: event.event_type,
            created_at: now,
            destination: Destination::Bus,
            status: DeliveryStatus::Pending,
            attempts: vec![],
            lease: None,
        };
        let parts_under = keys::at_seq(keys::RUN_PARTS, seq);
        self.put_large(keys::event(&monitor, seq, &id), &Event(event.into_body()), &parts_under);
        if self.context.options.events_to_bus {
            self.schedule(keys::bus_delivery(&monitor, seq, &id), &delivery, now);
        }

        webhook.enabled_receiver()?;
        delivery.destination = Destination::Webhook { generation: webhook.generation };
        let key = keys::webhook_delivery(&monitor, seq, &id);
        if !is_test {
            self.schedule(key.clone(), &delivery, now);
            return Some(Due { at: now, key });
        }
        // The caller makes this attempt. It falls due later, so that a worker takes it up only if the caller dies.
        self.put(key.clone(), &delivery, Expect::Anything).due = Some(now + LEASE_TIME);
        Some(Due { at: now + LEASE_TIME, key })
    }
}

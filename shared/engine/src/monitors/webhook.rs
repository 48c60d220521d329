//! A monitor's webhook: its URL, its secret, the test event, and replay.

use watchbell_domain::address::Purpose;
use watchbell_domain::options::COOLDOWN_MAX;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_domain::signature::SigningSecret;
use watchbell_domain::time::{HOUR, Timestamp};

use super::{MonitorRecords, not_found};
use crate::records::delivery::{Delivery, EventType};
use crate::replay::{Replay, Replayed};
use crate::store::Write;
use crate::view::{DeliveryView, EventView, MonitorView};
use crate::{Api, Result, Session};

impl Api {
    pub async fn test_webhook(&self, session: &Session, id: &str) -> Result<DeliveryView> {
        let store_event = || async {
            let MonitorRecords { definition, state, webhook } = self.own_monitor(session, id).await?;
            webhook.receiver.as_ref().ok_or_else(no_webhook)?;
            let event = EventView::new(self.context.new_id(), EventType::Test, self.context.now(), &definition, &state);
            let mut write = Write::new(&self.context);
            write.check(&webhook);
            let due = write.emit(event, Default::default(), state.runs, &webhook).ok_or_else(|| {
                Kind::WebhookDisabled
                    .because("the webhook was switched off after repeated failures; PATCH webhook.url to switch it on")
            })?;
            write.log_events(&definition.account, &definition.record.key);
            write.commit().await.map(|()| (due, webhook))
        };
        let (due, webhook) = self.context.retrying(store_event).await?;
        self.deliverer.attempt(&due).await?;
        let delivery = self.context.read::<Delivery>(due.key).await?.ok_or_else(not_found)?;
        Ok(DeliveryView::new(delivery, &webhook))
    }

    pub async fn rotate_secret(&self, session: &Session, id: &str) -> Result<MonitorView> {
        let rotate = || async {
            let MonitorRecords { definition, state, mut webhook } = self.own_monitor(session, id).await?;
            let price = self.runner.catalogue.price(&definition.target).await?;
            webhook
                .receiver
                .as_mut()
                .ok_or_else(no_webhook)?
                .rotate(SigningSecret::new(self.context.random()), self.context.now());
            let mut write = Write::new(&self.context);
            write.save(&mut webhook);
            write.commit().await?;
            Ok(MonitorView::new(definition.record, &state, state.due, &webhook, price).with_secret(webhook.secret()))
        };
        self.context.retrying(rotate).await
    }

    /// It also switches a disabled webhook on, since that is the state that an outage leaves it in.
    pub async fn replay_monitor(&self, session: &Session, id: &str, since: Timestamp) -> Result<Replayed> {
        let enable = || async {
            let MonitorRecords { mut webhook, .. } = self.own_monitor(session, id).await?;
            let receiver = webhook.receiver.as_mut().ok_or_else(no_webhook)?;
            if std::mem::take(&mut receiver.consecutive_failures) > 0 {
                let mut write = Write::new(&self.context);
                write.save(&mut webhook);
                write.commit().await?;
            }
            Ok(webhook)
        };
        let webhook = self.context.retrying(enable).await?;
        // A summary is given its id when the cooldown first suppresses something.
        let horizon = Some(since - COOLDOWN_MAX - HOUR);
        self.context.replay(Replay { since, horizon, below: None }, &webhook).await
    }

    pub(super) async fn checked_url(&self, session: &Session, url: &str) -> Result<String> {
        let checked = self.deliverer.check_url(url, Purpose::Webhook, session).await;
        checked.map_err(|fault| Kind::WebhookUrlRejected.because(format!("webhook.url {fault}")))?;
        Ok(url.trim().to_owned())
    }
}

pub(super) fn no_webhook() -> Problem {
    Kind::WebhookDisabled.because("this monitor has no webhook; PATCH webhook.url to give it one")
}

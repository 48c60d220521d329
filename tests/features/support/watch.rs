//! A watch, as its owner sees it.

use super::*;

pub struct Watch<'a> {
    world: &'a World,
    pub user: Client,
    pub id: String,
    pub created: Value,
}

impl World {
    /// It runs every 15 minutes unless `settings` say otherwise. Its first run has not been made.
    pub async fn new_watch(&self, user: &Client, settings: Value) -> Watch<'_> {
        let answer = user.post("/watches", with(json!({"interval_minutes": 15}), settings)).await;
        assert_eq!(answer.status, 201, "{}", answer.text());
        let created = answer.json();
        Watch { world: self, user: user.clone(), id: created["id"].as_str().unwrap().into(), created }
    }

    /// Settings with a webhook to the receiver's `/hook`.
    pub fn hooked(&self) -> Value {
        json!({"webhook_url": self.receiver.url("/hook")})
    }
}

impl Watch<'_> {
    pub fn route(&self, rest: &str) -> String {
        format!("/watches/{}{rest}", self.id)
    }

    pub async fn get(&self) -> Value {
        self.user.get(&self.route("")).await.bare()
    }

    pub async fn events(&self) -> Vec<Value> {
        events_of(&self.user, &self.id).await
    }

    /// Indexes these, and lets 15 minutes pass.
    pub async fn sees(&self, articles: &[Value]) {
        self.world.index(articles).await;
        self.world.advance(SLOT).await;
    }
}

/// Through all the pages, newest first.
pub async fn events_of(user: &Client, id: &str) -> Vec<Value> {
    let (mut events, mut after) = (vec![], String::new());
    loop {
        let page = user.get(&format!("/watches/{id}/events?limit=100{after}")).await.bare();
        events.extend(page["events"].as_array().unwrap().iter().cloned());
        let Some(next) = page["next_after"].as_str() else { return events };
        after = format!("&after={next}");
    }
}

//! What must hold of the watches once the faults have stopped.

use std::collections::{BTreeMap, BTreeSet};

use watchbell_domain::news::moment::Moment;
use watchbell_domain::news::story::StoryId;
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::table::Item;

use super::Simulation;
use super::audit::Totals;
use crate::support::*;

pub async fn check(simulation: &Simulation, totals: &mut Totals) {
    let parse = |body: &[u8]| serde_json::from_slice::<Value>(body).unwrap();
    let name = |event: &Value, id: &str| format!("{} {}", event["watch_id"], event[id]);
    let (mut posts, mut alive) = (BTreeMap::<String, Vec<(Value, bool)>>::new(), BTreeSet::new());
    for (event, accepted) in simulation.outside.state().posted.iter().map(|(body, accepted)| (parse(body), *accepted)) {
        posts.entry(name(&event, "event_id")).or_default().push((event, accepted));
    }
    let on_bus = BTreeSet::from_iter(simulation.outside.state().bus.iter().map(|body| name(&parse(body), "event_id")));

    for user in &simulation.users {
        for watch in user.get("/watches").await.bare()["watches"].as_array().unwrap() {
            let id = watch["id"].as_str().unwrap();
            let events = watch::events_of(user, id).await;
            for event in &events {
                let (sent, delivery) =
                    (posts.get(&name(event, "id")).map_or(&[][..], Vec::as_slice), &event["delivery"]);
                assert!(on_bus.contains(&name(event, "id")), "the bus never heard of {event}");
                assert!(
                    sent.iter().all(|(body, _)| body["story"] == event["story"]),
                    "an event was recorded twice: {event}"
                );
                match delivery["status"].as_str().unwrap() {
                    "delivered" => {
                        assert!(sent.iter().any(|(_, accepted)| *accepted) && delivery["attempts"].as_u64() <= Some(4))
                    }
                    status => assert_eq!((status, &delivery["attempts"]), ("failed", &json!(4))),
                }
            }
            check_stories(simulation, watch, &events);
            check_charges(simulation, user, watch, &events).await;
            totals.watch_events += events.len();
            alive.insert(id.to_owned());
        }
    }
    assert!(simulation.outside.state().deleted.iter().all(|id| !alive.contains(id)), "a deleted watch came back");
    // The table clears away what has expired.
    let lasts = |item: &&Item| item.expires.is_none_or(|at| at > simulation.outside.clock.now());
    for Item { key, .. } in simulation.outside.table.items.lock().unwrap().values().filter(lasts) {
        assert!(!key.partition.starts_with("w-") || alive.contains(&key.partition), "{key} was left behind");
    }
}

/// A story is new once, each growth starts where its last event ended, and no recent one was missed.
fn check_stories(simulation: &Simulation, watch: &Value, events: &[Value]) {
    let (mut told, now) = (BTreeMap::<&str, Vec<(Option<u64>, u64)>>::new(), simulation.outside.clock.now());
    // What an older run saw may have been forgotten since.
    let is_remembered = |event: &Value| Moment::parse(&event["id"].as_str().unwrap()[..14]).unwrap() > now - DAY * 7;
    for event in events {
        let step = (event["previous_outlets"].as_u64(), event["story"]["outlets"].as_u64().unwrap());
        told.entry(event["story"]["story_id"].as_str().unwrap())
            .or_default()
            .extend(is_remembered(event).then_some(step));
    }
    for steps in told.values_mut() {
        steps.sort();
        assert!(steps.windows(2).all(|pair| pair[1].0 == Some(pair[0].1)), "a story was told twice: {steps:?}");
    }
    let since = Moment::parse(watch["created_at"].as_str().unwrap()).unwrap().max(now - DAY * 6);
    for (id, _) in (0..).zip(&simulation.outside.state().stories_began).filter(|(_, began_at)| **began_at >= since) {
        assert!(told.contains_key(&*StoryId(id).to_string()), "story {id} was missed by {watch}");
    }
}

/// Only for a watch whose feed still holds all of its events.
async fn check_charges(simulation: &Simulation, user: &Client, watch: &Value, events: &[Value]) {
    let (log, age) = (
        user.log().await,
        simulation.outside.clock.now().since(Moment::parse(watch["created_at"].as_str().unwrap()).unwrap()),
    );
    let charges = |endpoint: &str| {
        log.iter().filter(|entry| entry["watch_id"] == watch["id"] && entry["endpoint"] == endpoint).count() as u64
    };
    let attempts: u64 = events.iter().map(|event| event["delivery"]["attempts"].as_u64().unwrap()).sum();
    assert!(age >= DAY * 7 || charges("watches/delivery") == attempts, "attempts and their charges differ");
    assert!(charges("watches/run") <= 1 + age.as_secs() / 1_800, "a run was charged twice");
}

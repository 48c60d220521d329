//! `GET /v1/events`.

use std::collections::HashSet;

use crate::support::*;

on_both!(
    every_kind_of_event_is_in_the_feed_once,
    an_event_that_commits_late_is_not_missed,
    a_long_feed_is_paged_and_can_be_narrowed,
    the_feed_is_the_accounts_own_and_outlives_a_deleted_monitor,
);

/// Follows the feed as its description says to.
struct Reader<'a> {
    user: &'a Client,
    query: String,
    unsettled: HashSet<String>,
}

impl<'a> Reader<'a> {
    async fn from_now(world: &World, user: &'a Client) -> Self {
        world.advance(SECOND).await;
        let mut reader = Self { user, query: String::new(), unsettled: HashSet::new() };
        assert!(reader.news().await.is_empty());
        reader
    }

    async fn news(&mut self) -> Vec<Value> {
        let mut news = vec![];
        loop {
            let page = self.user.get(&format!("/v1/events?{}", self.query)).await.data();
            for entry in page["events"].as_array().unwrap() {
                let id = entry["id"].to_string();
                if entry["settled"] == true && !self.unsettled.remove(&id) {
                    news.push(entry["event"].clone());
                } else if entry["settled"] == false {
                    assert!(self.unsettled.insert(id), "an unsettled event came twice");
                    news.push(entry["event"].clone());
                }
            }
            self.query = format!("after={}", page["next"].as_str().unwrap());
            if page["more"] == false {
                return news;
            }
        }
    }
}

async fn every_kind_of_event_is_in_the_feed_once(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({"interval": "24h", "options": {"cooldown": "1h"}})).await;
    monitor.sees(json!({"n": 2})).await;
    let mut reader = Reader::from_now(world, &world.user).await;
    monitor.sees(json!({"n": 3})).await;
    monitor.sees(Reply::status(500)).await;
    monitor.post("/webhook/test").await.data();
    assert_eq!(each(&reader.news().await, "/type"), json!(["monitor.run_failed", "test"]));

    world.advance(HOUR + MINUTE).await;
    assert_eq!(reader.news().await, [monitor.events().pop().unwrap()]);
    world.advance(MINUTE * 3).await;
    assert!(reader.news().await.is_empty() && reader.unsettled.is_empty());
    // The test and the summary are not requests.
    let usage = world.user.get("/account").await.json()["usage_by_day"].take();
    let requests: u64 = usage.as_array().unwrap().iter().map(|day| day["requests"].as_u64().unwrap()).sum();
    assert_eq!((world.user.log().await.len(), requests), (4, 4));
}

async fn an_event_that_commits_late_is_not_missed(world: &World) {
    let settings = json!({"webhook": null, "interval": "24h"});
    let (slow, quick) = (world.monitor(json!(1), settings.clone()).await, world.monitor(json!(1), settings).await);
    let mut reader = Reader::from_now(world, &world.user).await;
    slow.serve(json!(2));
    quick.serve(json!(2));
    let stall = world.table.stall_write_to("log#", 0);
    let meanwhile = async {
        stall.reached().await;
        quick.post("/run").await.data();
        assert_eq!(each(&reader.news().await, "/monitor/id"), json!([quick.id]));
        stall.release();
    };
    tokio::join!(slow.post("/run"), meanwhile).0.data();
    world.advance(MINUTE * 3).await;
    assert_eq!(each(&reader.news().await, "/monitor/id"), json!([slow.id]));
}

async fn a_long_feed_is_paged_and_can_be_narrowed(world: &World) {
    let (since, mut reader) = (moment(world.now()), Reader::from_now(world, &world.user).await);
    world.index(&Vec::from_iter((0..70).flat_map(|story| copies(&headline(story), 0..2)))).await;
    let everything = json!({"language": "en"});
    let watches =
        [world.new_watch(&world.user, everything.clone()).await, world.new_watch(&world.user, everything).await];
    world.settle().await;
    let news = reader.news().await;
    for watch in &watches {
        let ids = news.iter().filter(|event| event["watch_id"] == *watch.id).map(|event| event["event_id"].to_string());
        assert_eq!(HashSet::<String>::from_iter(ids).len(), 70);
    }
    assert_eq!(news.len(), 140);

    let narrowed = world.user.get(&format!("/v1/events?since={since}&of={}", watches[1].id)).await.data();
    assert_eq!(each(&narrowed["events"], "/event/watch_id"), json!(vec![&watches[1].id; 70]));
    world.user.get("/v1/events?after=1").await.refused(422, "INVALID_PARAMS", &["after"]);
    world.user.get("/v1/events?since=noon").await.refused(422, "INVALID_PARAMS", &["since"]);
}

async fn the_feed_is_the_accounts_own_and_outlives_a_deleted_monitor(world: &World) {
    let other = world.metered(0).await;
    let (gone, kept) = (world.monitor(json!(1), json!({})).await, world.monitor(json!(1), json!({})).await);
    let (mut ours, mut theirs) = (Reader::from_now(world, &world.user).await, Reader::from_now(world, &other).await);
    gone.sees(json!(2)).await;
    kept.sees(json!(2)).await;
    world.user.delete(&gone.route("")).await.data();
    world.settle().await;
    assert_eq!(each(&ours.news().await, "/monitor/id"), json!([kept.id]));
    theirs.query += &format!("&of={}", kept.id);
    assert!(theirs.news().await.is_empty());
}

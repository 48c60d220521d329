//! Runs and attempts that are repeated, cut off or overtaken.

use std::collections::BTreeSet;

use crate::support::*;

on_both!(
    a_run_that_is_cut_off_at_any_write_records_each_event_once,
    tens_of_thousands_of_remembered_stories_change_nothing,
    a_run_in_progress_does_not_bring_a_deleted_watch_back,
    an_interrupted_attempt_is_charged_once,
);

fn stories(numbers: std::ops::Range<usize>, outlets: std::ops::Range<usize>) -> Vec<Value> {
    numbers.flat_map(|story| copies(&headline(story), outlets.clone())).collect()
}

fn distinct(events: &[Value]) -> usize {
    BTreeSet::from_iter(events.iter().map(|event| event["story"]["story_id"].to_string())).len()
}

async fn charges(watch: &Watch<'_>, endpoint: &str) -> usize {
    watch.user.log().await.iter().filter(|entry| entry["watch_id"] == watch.id && entry["endpoint"] == endpoint).count()
}

async fn a_run_that_is_cut_off_at_any_write_records_each_event_once(world: &World) {
    world.index(&stories(0..110, 0..1)).await;
    for (after, is_applied) in [(0, false), (0, true), (2, false), (3, true)] {
        let watch = world.new_watch(&world.metered(100).await, json!({"minimum_outlets": 1})).await;
        world.table.fail_later_write_to(" e#", after, is_applied);
        assert_eq!(world.settle().await, 1);
        assert_eq!(watch.events().await.len(), if after == 3 { 100 } else { 0 });

        world.advance(MINUTE * 5).await;
        let events = watch.events().await;
        assert_eq!((events.len(), distinct(&events), charges(&watch, "watches/run").await), (100, 100, 1));
        assert!(events.iter().all(|event| event["recorded_at"] == watch.created["created_at"]));
        watch.user.delete(&watch.route("")).await.bare();
        world.settle().await;
    }
    assert!(world.bus_events().is_none_or(|events| events.len() == 400));
}

async fn tens_of_thousands_of_remembered_stories_change_nothing(world: &World) {
    let settings = json!({"minimum_outlets": 1, "notify_on": ["story_growth"]});
    let watch = world.new_watch(&world.metered(1_000).await, with(world.hooked(), settings)).await;
    world.index(&stories(0..20_000, 0..1)).await;
    world.advance(MINUTE).await;
    assert_eq!(watch.events().await.len(), 0);

    world.index(&Vec::from_iter((0..100).flat_map(|n| stories(n * 200..n * 200 + 1, 1..5)))).await;
    world.table.fail_later_write_to(" e#", 1, true);
    world.advance(SLOT * 2).await;
    let (events, heard) = (watch.events().await, world.receiver.received("/hook"));
    assert_eq!((events.len(), distinct(&events), heard.len()), (100, 100, 100));
    assert!(events.iter().all(|event| event["previous_outlets"] == 1 && event["delivery"]["attempts"] == 1));
    assert_eq!([charges(&watch, "watches/run").await, charges(&watch, "watches/delivery").await], [3, 100]);
}

async fn a_run_in_progress_does_not_bring_a_deleted_watch_back(world: &World) {
    world.index(&stories(0..60, 0..2)).await;
    for writes in 0..3 {
        let watch = world.new_watch(&world.user, json!({})).await;
        let stall = world.table.stall_write_to(" e#", writes);
        tokio::join!(world.settle(), async {
            stall.reached().await;
            watch.user.delete(&watch.route("")).await.bare();
            stall.release();
        });
        world.advance(MINUTE * 6).await;
        assert_eq!(world.table.keys_in(&watch.id).await, [] as [String; 0]);
    }
    assert_eq!(world.user.get("/watches").await.bare()["count"], 0);
}

async fn an_interrupted_attempt_is_charged_once(world: &World) {
    world.index(&stories(0..1, 0..2)).await;
    let watch = world.new_watch(&world.metered(10).await, world.hooked()).await;
    // The run's write and the claim pass, and the outcome is lost.
    world.table.fail_later_write_to("#webhook", 2, false);
    world.advance(MINUTE * 5).await;
    assert_eq!((world.receiver.received("/hook").len(), charges(&watch, "watches/delivery").await), (2, 1));
    assert_eq!(watch.events().await[0]["delivery"]["attempts"], 1);
}

//! The watermark, and runs that could not read all of their window.

use crate::support::*;

on_both!(
    a_story_in_an_unreadable_segment_is_reported_late,
    what_piles_up_in_an_outage_is_worked_off,
    a_failed_run_is_incomplete_and_free,
    a_field_that_nothing_supplies_holds_the_watermark,
    a_first_watch_starts_gdelt_and_waits_for_its_backfill,
);

async fn progress(watch: &Watch<'_>) -> (Value, Value) {
    let mut now = watch.get().await;
    (now["watermark"].take(), now["consecutive_incomplete"].take())
}

async fn a_story_in_an_unreadable_segment_is_reported_late(world: &World) {
    let watch = world.new_watch(&world.user, json!({})).await;
    world.advance(MINUTE).await;
    world.index(&copies(&headline(0), 0..2)).await;
    let (file, hidden) = (world.segment_files().remove(0), world.segment_folder().with_file_name("hidden"));
    std::fs::rename(&file, &hidden).unwrap();
    for story in 1..=4 {
        watch.sees(&copies(&headline(story), 0..2)).await;
        assert_eq!(progress(&watch).await, (json!("20270115100000"), json!(story)));
    }
    assert_eq!(each(&watch.events().await, "/story/title"), json!([4, 3, 2, 1].map(headline)));

    std::fs::rename(&hidden, &file).unwrap();
    world.advance(SLOT).await;
    assert_eq!(each(&watch.events().await, "/story/title"), json!([0, 4, 3, 2, 1].map(headline)));
    assert_eq!(progress(&watch).await, (json!("20270115104600"), json!(0)));
    let runs = Vec::from_iter(world.user.log().await.into_iter().filter(|entry| entry["endpoint"] == "watches/run"));
    assert_eq!(each(&runs, "/credits_charged"), json!([1, 1, 1, 1, 1, 1]));
}

async fn what_piles_up_in_an_outage_is_worked_off(world: &World) {
    let watch = world.new_watch(&world.user, json!({"minimum_outlets": 1})).await;
    world.advance(MINUTE).await;
    world.index(&Vec::from_iter((0..209).map(|story| article("a.com", &headline(story))))).await;
    world.clock.skip(HOUR * 5);
    watch.sees(&[article("a.com", &headline(209))]).await;
    world.advance(SLOT * 2).await;
    assert_eq!((watch.events().await.len(), progress(&watch).await), (210, (json!("20270115150100"), json!(0))));
}

async fn a_failed_run_is_incomplete_and_free(world: &World) {
    world.index(&copies(&headline(0), 0..2)).await;
    world.table.damage("shelf#news", "manifest").await;
    let watch = world.new_watch(&world.metered(10).await, json!({})).await;
    world.advance(SLOT).await;
    assert_eq!(watch.user.balance().await, 9);
    assert_eq!(progress(&watch).await, (Value::Null, json!(2)));
}

async fn a_field_that_nothing_supplies_holds_the_watermark(world: &World) {
    world.index(&copies(&headline(0), 0..2)).await;
    let watch = world.new_watch(&world.user, json!({"near": "52,4", "minimum_outlets": 1})).await;
    world.settle().await;
    assert_eq!(progress(&watch).await, (Value::Null, json!(1)));
    assert_eq!(watch.get().await["notices"][0]["type"], "field_unavailable");

    watch.sees(&[with(article("a.nl", &headline(1)), json!({"coordinates": [[52, 4]]}))]).await;
    assert_eq!((progress(&watch).await.1, watch.get().await.get("notices")), (json!(0), None));
    assert_eq!(watch.events().await.len(), 1);
}

async fn a_first_watch_starts_gdelt_and_waits_for_its_backfill(world: &World) {
    world.restart_with(&[("WATCHBELL_GDELT", "auto")]).await;
    for (story, age) in [HOUR * 2, MINUTE * 45, Duration::ZERO].into_iter().enumerate() {
        let rows = ["a", "b"]
            .map(|outlet| gkg_row(world.now() - age, &format!("https://{outlet}.com/{story}"), &headline(story), &[]));
        world.publish_gkg(world.now() - age, zipped(rows.concat()));
    }
    let watch = world.new_watch(&world.user, json!({})).await;
    world.settle().await;
    assert_eq!(progress(&watch).await, (Value::Null, json!(1)));

    world.indexer().woken().await;
    world.index_round().await;
    world.advance(SECOND * 10).await;
    assert_eq!(each(&watch.events().await, "/story/title"), json!([2, 1].map(headline)));
    assert_eq!(watch.get().await["next_run_at"], "20270115101500");
    let runs = Vec::from_iter(world.user.log().await.into_iter().filter(|entry| entry["endpoint"] == "watches/run"));
    assert_eq!(each(&runs, "/credits_charged"), json!([0, 1]));
    assert_eq!(progress(&watch).await, (json!("20270115100000"), json!(0)));

    watch.user.delete(&watch.route("")).await.bare();
    let asked = world.source.all_received().len();
    world.index_round().await;
    assert_eq!(world.source.all_received().len(), asked);
}

#[tokio::test]
#[ignore = "needs the news data"]
async fn recorded_stories_reach_a_receiver_and_then_grow() {
    let world = World::new(Backend::Sqlite).await;
    world.restart_with(&[("WATCHBELL_GDELT", "auto")]).await;
    world.publish_gkg(world.now(), recorded_news(REAL_GKG));
    world.new_watch(&world.user, with(json!({"q": "shooting OR Wimbledon OR riots"}), world.hooked())).await;
    world.index_round().await;
    world.settle().await;
    let heard = || Vec::from_iter(world.receiver.received("/hook").iter().map(|request| request.json()));
    let title = "Hunt for suspects after shooting at street party leaves two dead";
    let new = heard();
    new.iter().for_each(|event| println!("{} outlets: {}", event["story"]["outlets"], event["story"]["title"]));
    assert!(new.len() >= 3 && new.iter().all(|event| event["kind"] == "new_story"));

    let story = world.index(&copies(title, 0..40)).await.remove(0);
    world.advance(SLOT).await;
    let before =
        new.iter().find(|event| event["story"]["story_id"] == story).unwrap()["story"]["outlets"].as_u64().unwrap();
    let growth = heard().split_off(new.len());
    assert_eq!(
        [each(&growth, "/previous_outlets"), each(&growth, "/current_outlets")],
        [json!([before]), json!([before + 40])]
    );
}

//! What a watch records, and its feed.

use crate::support::*;

on_both!(
    a_story_is_reported_again_at_a_step_or_after_ten_more_outlets,
    notify_on_chooses_the_kinds,
    an_event_says_what_moved_and_what_matched,
    the_first_run_looks_back_an_hour_or_one_interval,
    a_story_that_is_not_seen_for_seven_days_is_new_again,
    a_run_reports_the_hundred_newest_that_have_news,
    the_feed_is_paged_by_id_and_kept_seven_days,
);

/// The events, oldest first, for a story that has these many outlets at one run after another.
async fn reported(world: &World, story: usize, settings: Value, outlets: &[usize]) -> Vec<(Option<u64>, u64)> {
    let title = headline(story);
    let watch = world.new_watch(&world.user, with(json!({"q": title}), settings)).await;
    world.settle().await;
    for count in outlets {
        watch.sees(&copies(&title, 0..*count)).await;
    }
    let events = watch.events().await;
    watch.user.delete(&watch.route("")).await.bare();
    events
        .iter()
        .rev()
        .map(|event| (event["previous_outlets"].as_u64(), event["story"]["outlets"].as_u64().unwrap()))
        .collect()
}

async fn a_story_is_reported_again_at_a_step_or_after_ten_more_outlets(world: &World) {
    let cases: [(u32, &[usize], &[u64]); 5] = [
        (2, &[1, 3, 4, 5, 12, 15, 24, 25, 34, 35, 39, 40, 49, 50], &[3, 5, 15, 25, 35, 40, 50]),
        (2, &[3, 45], &[3, 45]),
        (2, &[95, 99, 100, 109, 110], &[95, 100, 110]),
        (1, &[1, 2], &[1]),
        (6, &[5, 6, 14, 15], &[6, 15]),
    ];
    for (story, (minimum, seen, expected)) in cases.into_iter().enumerate() {
        let before = [None].into_iter().chain(expected.iter().copied().map(Some));
        let expected = Vec::from_iter(before.zip(expected.iter().copied()));
        assert_eq!(reported(world, story, json!({"minimum_outlets": minimum}), seen).await, expected);
    }
}

async fn notify_on_chooses_the_kinds(world: &World) {
    assert_eq!(reported(world, 0, json!({"notify_on": ["new_story"]}), &[3, 5, 20]).await, [(None, 3)]);
    assert_eq!(reported(world, 1, json!({"notify_on": ["story_growth"]}), &[1, 6, 14, 16]).await, [(Some(6), 16)]);
}

async fn an_event_says_what_moved_and_what_matched(world: &World) {
    let watch = world.new_watch(&world.user, json!({"language": "fra"})).await;
    world.settle().await;
    let title = "Container backlog spreads to northern European ports";
    let french = with(article("a.fr", title), json!({"language": "fra", "published_at": "20270115080000"}));
    let newest = with(article("b.com", title), json!({"published_at": "20270115091200"}));
    let story = world.index(&[french.clone(), newest.clone()]).await.remove(0);
    world.advance(SLOT).await;
    watch
        .sees(&Vec::from_iter(
            copies(title, 0..3).into_iter().map(|old| with(old, json!({"published_at": "20270115070000"}))),
        ))
        .await;

    let shown = |count: u32| json!({"story_id": story, "title": title, "url": newest["url"], "count": count, "outlets": count, "published_at": "20270115091200"});
    let both = json!({
        "watch_id": watch.id, "occurred_at": "20270115091200",
        "match": {"title": title, "url": french["url"], "source": "a.fr", "language": "fra", "published_at": "20270115080000", "indexed_at": "20270115100000"},
        "delivery": {"status": "none", "attempts": 0, "last_status": null, "last_error": null, "next_attempt_at": null, "delivered_at": null},
    });
    let growth = json!({
        "id": format!("20270115103000-story_growth-{story}-5"), "kind": "story_growth", "recorded_at": "20270115103000",
        "story": shown(5), "previous_outlets": 2, "current_outlets": 5,
    });
    let new = json!({"id": format!("20270115101500-new_story-{story}"), "kind": "new_story", "recorded_at": "20270115101500", "story": shown(2)});
    assert_eq!(watch.events().await, [with(growth, both.clone()), with(new, both)]);
    assert!(world.bus_events().is_none_or(|events| each(&events, "/kind") == json!(["new_story", "story_growth"])));
}

async fn the_first_run_looks_back_an_hour_or_one_interval(world: &World) {
    for (story, wait) in [MINUTE * 2, MINUTE * 118, MINUTE * 2, MINUTE * 59].into_iter().enumerate() {
        world.index(&copies(&headline(story), 0..2)).await;
        world.advance(wait).await;
    }
    let short = world.new_watch(&world.user, json!({})).await;
    let long = world.new_watch(&world.user, json!({"interval_minutes": 180})).await;
    world.advance(HOUR * 4).await;
    assert_eq!(each(&short.events().await, "/story/title"), json!([headline(3)]));
    assert_eq!(each(&long.events().await, "/story/title"), json!([3, 2, 1].map(headline)));
}

async fn a_story_that_is_not_seen_for_seven_days_is_new_again(world: &World) {
    let watches = [
        world.new_watch(&world.user, json!({"language": "fra", "minimum_outlets": 1, "interval_minutes": 720})).await,
        world.new_watch(&world.user, json!({"language": "deu", "minimum_outlets": 1, "interval_minutes": 720})).await,
    ];
    // Each watch last sees the story on the first day. Articles in English keep it open.
    for (day, languages) in [(0, "fra,deu"), (2, "eng"), (4, "eng"), (6, "eng"), (7, "fra"), (8, "deu")] {
        while world.now() < clock::START + DAY * day {
            world.advance(HOUR * 12).await;
            world.index_round().await;
        }
        world
            .index(&[json!({"url": format!("https://a.com/{day}"), "title": headline(0), "language": languages})])
            .await;
    }
    world.advance(HOUR * 12).await;
    assert_eq!(watches[0].events().await, [] as [Value; 0]);
    assert_eq!(each(&watches[1].events().await, "/kind"), json!(["new_story"]));
}

async fn a_run_reports_the_hundred_newest_that_have_news(world: &World) {
    let dated = |story: usize, outlets| {
        let published_at = moment(world.now() - SECOND * (1_000 - story as u32));
        copies(&headline(story), 0..outlets)
            .into_iter()
            .map(move |article| with(article, json!({"published_at": published_at})))
    };
    // The newest 120 have one outlet, and so nothing to report.
    world.index(&Vec::from_iter((0..250).flat_map(|story| dated(story, if story < 130 { 2 } else { 1 })))).await;
    let watch = world.new_watch(&world.user, json!({})).await;
    world.settle().await;
    assert_eq!(each(&watch.events().await, "/story/title"), Value::from_iter((30..130).rev().map(headline)));
    assert_eq!(watch.get().await["truncated"], true);

    world.advance(SLOT).await;
    assert_eq!((watch.events().await.len(), watch.get().await.get("truncated")), (130, None));
}

async fn the_feed_is_paged_by_id_and_kept_seven_days(world: &World) {
    let watch = world.new_watch(&world.user, json!({"interval_minutes": 1440, "minimum_outlets": 1})).await;
    for stories in [0..15, 15..25] {
        // The later run's stories were published earlier.
        let published_at = moment(world.now() - DAY * stories.start as u32);
        world
            .index(&Vec::from_iter(
                stories.map(|story| with(article("a.com", &headline(story)), json!({"published_at": published_at}))),
            ))
            .await;
        world.advance(HOUR * 23).await;
    }
    let page = async |query: &str| watch.user.get(&watch.route(&format!("/events{query}"))).await;
    let first = page("").await.bare();
    assert_eq!((&first["watch_id"], &first["next_after"]), (&json!(watch.id), &first["events"][19]["id"]));
    let rest = page(&format!("?limit=5&after={}", first["next_after"].as_str().unwrap())).await.bare();
    assert_eq!((rest["events"].as_array().unwrap().len(), &rest["next_after"]), (5, &Value::Null));
    let all = watch.events().await;
    assert!(all.is_sorted_by(|newer, older| newer["id"].as_str() > older["id"].as_str()));
    assert!(all[0]["occurred_at"].as_str() < all[24]["occurred_at"].as_str());
    page("?limit=101").await.problem(400, "invalid_parameter", &["1 to 100"]);
    page("?after=newest").await.problem(400, "invalid_parameter", &["after"]);
    page("?offset=1").await.problem(400, "unknown_parameter", &["offset"]);

    for (wait, kept) in [(DAY * 7 - HOUR * 46 - SECOND, 25), (SECOND, 10), (DAY, 0)] {
        world.advance(wait).await;
        assert_eq!(watch.events().await.len(), kept);
    }
}

//! The index under merging, ageing, damage and writers that race.

use std::collections::{BTreeMap, BTreeSet};

use futures::future::join_all;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use watchbell_domain::news::query::StoryQuery;
use watchbell_domain::news::search::Window;
use watchbell_engine::ports::stories::Stories;

use crate::support::*;

#[test]
fn opening_the_folder_clears_only_abandoned_drafts() {
    let folder = tempfile::TempDir::new().unwrap();
    let files = [("1-1.segment#1", DAY), ("2-2.segment#1", Duration::ZERO), ("3-3.segment", DAY)];
    for (name, age) in files {
        let file = std::fs::File::create(folder.path().join(name)).unwrap();
        file.set_modified(std::time::SystemTime::now() - age).unwrap();
    }
    watchbell_local::open_folder(folder.path()).unwrap();
    assert_eq!(files.map(|(name, _)| folder.path().join(name).exists()), [false, true, true]);
}

on_both!(
    merging_changes_no_answer,
    a_query_in_flight_outlives_a_merge,
    old_segments_are_dropped_and_deleted,
    a_damaged_segment_makes_answers_partial_and_stops_nothing,
    racing_and_failing_writers_count_each_article_once,
    many_small_batches_stay_few_segments,
);

/// Two rounds an hour apart, after which only live segments are left.
async fn sweep(world: &World) {
    for _ in 0..3 {
        world.index_round().await;
        world.advance(HOUR).await;
    }
}

async fn merging_changes_no_answer(world: &World) {
    let (start, mut rng) = (world.now(), StdRng::seed_from_u64(2));
    for batch in 0..12 {
        let articles = (0..rng.random_range(1..300)).map(|n| {
            let (story, pick) = (rng.random_range(0..400), rng.random_range(0..10));
            let fields = json!({
                "url": format!("https://outlet{pick}.com/{batch}/{n}"), "summary": format!("note {pick}"), "topic": format!("t{pick}"),
                "coordinates": [[pick, 0]], "amounts": [{"amount": pick, "object": format!("o{pick}")}], "signals": {"tone": pick},
            });
            with(article("a.com", &if story == 0 { "Access denied".into() } else { headline(story) }), fields)
        });
        world.index(&Vec::from_iter(articles)).await;
        world.advance(MINUTE * 20).await;
    }
    let window = format!("from={}&to={}", moment(start + MINUTE * 30), moment(start + MINUTE * 210));
    let answers = async || {
        let queries = [
            "",
            "q=\"note 3\"&sort=relevance",
            "topic=t4,t5&sort=outlets",
            "near=7,0",
            "amount_object=o2&amount_min=2",
            "signals=tone:9:",
        ];
        let mut answers =
            join_all(queries.map(async |query| world.search(&format!("{window}&limit=100&{query}")).await)).await;
        assert!(answers.iter().all(|answer| answer["total"].as_u64().unwrap() > 50 && answer["partial"] == false));
        answers.push(
            world
                .user
                .get(&format!("/stories/{}", answers[2]["stories"][0]["story_id"].as_str().unwrap()))
                .await
                .bare(),
        );
        answers
    };
    let before = answers().await;
    assert_eq!(world.segment_files().len(), 12);
    for (wait, files) in [(Duration::ZERO, 4), (DAY * 3, 1)] {
        world.advance(wait).await;
        sweep(world).await;
        world.restart_with(&[]).await;
        assert_eq!(world.segment_files().len(), files);
        assert!(answers().await == before);
    }
}

async fn a_query_in_flight_outlives_a_merge(world: &World) {
    for story in 0..3 {
        world.index(&copies(&headline(story), 0..2)).await;
    }
    let window = Window { from: world.now(), to: None };
    world.index_round().await;
    world.advance(MINUTE * 59).await;
    world.restart_with(&[]).await;
    let index = world.indexer();
    let in_flight = index.open().await.unwrap();
    for _ in 0..60 {
        world.advance(MINUTE).await;
        world.index_round().await;
    }
    let found = in_flight.find(&StoryQuery::default(), window).await;
    assert_eq!((found.hits.len(), found.partial, world.segment_files().len()), (3, false, 4));
}

async fn old_segments_are_dropped_and_deleted(world: &World) {
    let story = world.index(&copies(&headline(0), 0..2)).await.remove(0);
    std::fs::write(world.segment_folder().join("notes.txt"), "not ours").unwrap();
    world.table.fail_write_to("manifest");
    assert_eq!(
        world.admin.send("POST", "/admin/articles", article("a.com", &headline(1)).to_string()).await.status,
        500
    );
    world.advance(DAY * 8 - HOUR * 3).await;
    sweep(world).await;
    assert_eq!(world.segment_files().len(), 2);
    assert_eq!(world.user.get(&format!("/stories/{story}")).await.bare()["count"], 2);

    world.advance(SECOND).await;
    sweep(world).await;
    assert_eq!(world.segment_files(), [world.segment_folder().join("notes.txt")]);
    world.user.get(&format!("/stories/{story}")).await.problem(404, "not_found", &["8 days"]);
    assert_ne!(world.index(&copies(&headline(0), 0..1)).await, [story]);
}

async fn a_damaged_segment_makes_answers_partial_and_stops_nothing(world: &World) {
    let lost = world.index(&copies(&headline(0), 0..2)).await.remove(0);
    let (file, user) = (world.segment_files().remove(0), world.metered(10).await);
    let whole = std::fs::read(&file).unwrap();
    let flipped = Vec::from_iter(whole.iter().enumerate().map(|(at, byte)| byte ^ u8::from(at + 3 == whole.len())));
    for (n, damaged) in [Some(flipped), Some(whole[..10].to_vec()), None].into_iter().enumerate() {
        damaged.map_or_else(|| std::fs::remove_file(&file), |bytes| std::fs::write(&file, bytes)).unwrap();
        world.advance(HOUR).await;
        world.restart_with(&[]).await;
        world.index(&copies(&headline(n + 1), 0..2)).await;
        world.index_round().await;
        let found = user.get("/stories").await.bare();
        assert_eq!((&found["total"], &found["partial"]), (&json!(n + 1), &json!(true)));
        assert_eq!(world.search(&format!("from={}", moment(world.now()))).await["partial"], false);
        user.get(&format!("/stories/{lost}")).await.problem(503, "unavailable", &[]);
    }
    assert_eq!(user.balance().await, 7);
    std::fs::write(&file, whole).unwrap();
    assert_eq!(world.search("").await["total"], 4);
}

async fn racing_and_failing_writers_count_each_article_once(world: &World) {
    let mut writers = vec![];
    for _ in 0..3 {
        world.restart_with(&[]).await;
        writers.push(Client::new(world.current_router(), world.admin.header.clone()));
    }
    let (mut rng, mut story_of) = (StdRng::seed_from_u64(3), BTreeMap::new());
    for round in 0..12 {
        if round % 3 == 0 {
            world.table.fail_write_to("manifest");
        }
        let mut line = || {
            format!("{}\n", article(&format!("o{}.com", rng.random_range(0..20)), &headline(rng.random_range(0..8))))
        };
        let posts =
            writers.iter().map(|writer| writer.send("POST", "/admin/articles", [line(), line(), line()].concat()));
        for answer in join_all(Vec::from_iter(posts)).await.into_iter().filter(|answer| answer.status != 500) {
            for placed in answer.data()["articles"].as_array().unwrap() {
                assert_eq!(
                    *story_of.entry(placed["url"].to_string()).or_insert(placed["story_id"].clone()),
                    placed["story_id"]
                );
            }
        }
        world.advance(MINUTE * 25).await;
        world.index_round().await;
    }
    let stories = world.search("").await["stories"].take();
    assert_eq!(BTreeSet::from_iter(story_of.values().map(Value::to_string)).len(), 8);
    assert_eq!(stories.as_array().unwrap().len(), 8);
    for story in stories.as_array().unwrap() {
        let sent = story_of.values().filter(|id| **id == story["story_id"]).count();
        assert_eq!([&story["count"], &story["outlets"]], [sent; 2]);
    }
}

async fn many_small_batches_stay_few_segments(world: &World) {
    for outlet in 0..210 {
        world.index(&copies(&headline(0), outlet..outlet + 1)).await;
    }
    let manifest = world.table.items().await.into_iter().find(|item| item.key.sort == "manifest").unwrap();
    assert!(manifest.body.len() < 1_000, "{}", manifest.body.len());
    assert_eq!(each(&world.search("").await["stories"], "/outlets"), json!([210]));
}

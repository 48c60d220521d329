//! What a list of monitors says of each one's recent past, and searching it.

use crate::support::*;

on_both!(
    a_row_has_the_last_change_in_words_and_a_trend,
    each_kind_of_change_is_worded,
    health_follows_the_monitor,
    a_change_is_found_behind_a_long_calm,
    a_row_reads_only_so_far_back,
    damaged_history_spoils_only_its_own_row,
    a_search_finds_names_and_targets,
);

async fn recent(monitor: &Monitor<'_>) -> Value {
    monitor.get("?include=recent").await.data()["recent"].take()
}

async fn a_row_has_the_last_change_in_words_and_a_trend(world: &World) {
    let rules = json!([{"on": "threshold", "field": "stars", "op": "gte", "value": 2_000}]);
    let monitor = world.monitor(json!({"forks": 1, "stars": 1_000}), json!({"rules": rules})).await;
    let first = recent(&monitor).await;
    assert_eq!(
        (&first["last_change"], &first["unchanged_since"]),
        (&json!(null), &monitor.last_run().await["started_at"])
    );

    monitor.sees(json!({"forks": 2, "stars": 1_500})).await;
    monitor.sees(Reply::status(500)).await;
    let crossed = monitor.sees(json!({"forks": 2, "stars": 3_000})).await;
    monitor.sees(json!({"forks": 2, "stars": 3_000})).await;
    let row = world.user.get("/v1/monitors?include=recent").await.data()["monitors"][0]["recent"].take();
    assert_eq!(
        row["last_change"],
        json!({"seq": 4, "at": crossed["started_at"], "summary": "stars: 1,500 → 3,000, +100.00 %", "more": 0, "alerted": true})
    );
    assert_eq!(
        (&row["metric"], each(&row["runs"], "/value")),
        (&json!("stars"), json!([1_000, 1_500, null, 3_000, 3_000]))
    );
    assert_eq!(each(&row["runs"], "/status"), json!(["baseline", "changed", "failed", "changed", "unchanged"]));
    assert_eq!(each(&row["runs"], "/changes"), json!([0, 1, 0, 1, 0]));
    assert_eq!(monitor.read().await.get("recent"), None);
    world.user.get("/v1/monitors?include=all").await.refused(422, "INVALID_PARAMS", &["include", "recent"]);
}

async fn each_kind_of_change_is_worded(world: &World) {
    let posts = |count: u32| (0..count).map(|n| json!({"id": n, "title": format!("Post {n}")})).collect::<Value>();
    let page = |last: &str| json!({"title": "Shop", "text": format!("{}{last}", "A line that stays.\n".repeat(20))});
    let (text, never) = (json!({"on": "text_change", "field": "text"}), json!({"on": "new_items", "min_count": 99}));
    let cases = [
        (json!({"on": "new_items"}), posts(1), posts(9), ("New: Post 1", 7, true)),
        (never, posts(9), posts(1), ("Gone: id=1", 7, false)),
        (json!({"on": "any_change"}), posts(1), posts(2), ("New: Post 1", 0, true)),
        (text.clone(), page("Open\n"), page("Closed\n"), ("text: “Open” → “Closed”", 0, true)),
        (text.clone(), page("We open at 9 é\n"), page("We open at 9 è\n"), ("text: “…9 é” → “…9 è”", 0, true)),
        (text, page(""), page("Sold out\n"), ("text: added “Sold out”", 0, true)),
        (json!({"on": "any_change"}), json!({"a": "x"}), json!({"a": "y"}), ("The content changed", 0, true)),
    ];
    for (rule, before, after, (summary, more, alerted)) in cases {
        let monitor = world.monitor(before, json!({"rules": [rule]})).await;
        monitor.sees(after).await;
        let change = recent(&monitor).await["last_change"].take();
        assert_eq!(json!([change["summary"], change["more"], change["alerted"]]), json!([summary, more, alerted]));
    }
}

async fn health_follows_the_monitor(world: &World) {
    let monitor = world.new_monitor(&world.user, json!({"n": 1}), json!({})).await;
    assert_eq!(recent(&monitor).await["health"], "waiting");
    world.settle().await;
    assert_eq!(recent(&monitor).await["health"], "ok");
    monitor.sees(Reply::status(500)).await;
    let failed = monitor.sees(Reply::status(500)).await;
    let row = recent(&monitor).await;
    assert_eq!(json!([row["health"], row["failures"], row["error"]]), json!(["failing", 2, failed["error"]]));
    monitor.change(json!({"rules": [{"on": "field_change", "field": "missing"}]})).await.data();
    monitor.sees(json!({"n": 1})).await;
    assert_eq!(recent(&monitor).await["health"], "attention");
    monitor.change(json!({"status": "paused"})).await.data();
    assert_eq!(recent(&monitor).await["health"], "paused");
}

async fn a_change_is_found_behind_a_long_calm(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({})).await;
    for _ in 0..70 {
        monitor.sees(json!({"n": 2})).await;
    }
    let row = recent(&monitor).await;
    assert_eq!((&row["last_change"]["seq"], each(&row["runs"], "/value")), (&json!(2), json!(vec![2; 24])));
}

async fn a_row_reads_only_so_far_back(world: &World) {
    let monitor = world.monitor(json!({"n": 1}), json!({"webhook": null})).await;
    monitor.sees(json!({"n": 2})).await;
    for _ in 0..124 {
        monitor.sees(Reply::status(500)).await;
    }
    assert_eq!(recent(&monitor).await["last_change"]["seq"], 2);
    monitor.sees(Reply::status(500)).await;
    let row = recent(&monitor).await;
    assert!(row["last_change"].is_null() && row["unchanged_since"].is_string(), "{row}");
}

async fn damaged_history_spoils_only_its_own_row(world: &World) {
    let damaged = world.monitor(json!({"n": 1}), json!({})).await;
    world.clock.skip(MINUTE);
    world.monitor(json!({"n": 1}), json!({})).await;
    world.table.damage(&damaged.id, "r#0000000001").await;
    let list = world.user.get("/v1/monitors?include=recent").await.data();
    assert_eq!(each(&list["monitors"], "/recent/health"), json!(["ok", "attention"]));
}

async fn a_search_finds_names_and_targets(world: &World) {
    let mut paths = vec![];
    for name in ["Kettle price", "Toaster price", "Kettle stock"] {
        paths.push(world.monitor(json!({}), json!({"name": name})).await.path);
        world.clock.skip(MINUTE);
    }
    let found = async |query: &str| each(&world.user.all(&format!("/v1/monitors?{query}"), "monitors").await, "/name");
    assert_eq!(found("search=KETTLE&limit=1").await, json!(["Kettle stock", "Kettle price"]));
    assert_eq!(found("search=price+kettle").await, json!(["Kettle price"]));
    assert_eq!(found(&format!("search=toaster+{}", paths[1])).await, json!(["Toaster price"]));
    assert_eq!(found("search=fridge").await, json!([]));
}

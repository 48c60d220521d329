//! The small answers that the console draws its pages from.

use crate::support::*;

on_both!(
    brief_runs_keep_their_first_entries_and_real_counts,
    brief_runs_step_over_a_long_calm,
    a_chart_picks_its_metric_and_marks_alerts_and_failures,
    a_chart_of_a_list_follows_the_item_nearest_its_threshold,
    a_backtest_can_list_only_its_latest_runs,
    watches_can_be_listed_a_few_at_a_time,
    a_brief_suggestion_cuts_its_items,
);

fn list(items: u32, n: u32) -> Value {
    (0..items).map(|id| json!({"id": format!("item-number-{id}"), "n": n + id})).collect()
}

async fn brief_runs_keep_their_first_entries_and_real_counts(world: &World) {
    let monitor = world.monitor(list(60, 0), json!({"rules": [{"on": "field_change", "field": "n"}]})).await;
    for n in 1..=20 {
        monitor.sees(list(60, n)).await;
    }
    let page = monitor.get("/runs?brief=true").await;
    let run = &page.data()["runs"][0];
    assert_eq!(each(&run["delta"]["changed"], "/fields/n/to"), json!([20, 21, 22, 23, 24]));
    assert_eq!(
        json!([run["abridged"], run["delta"]["summary"]["changed"], run["matched_rules"][0]["count"]]),
        json!([true, 60, 60])
    );
    assert!(page.text().len() < 64_000 && page.data()["next"].is_string());
    let all = world.user.all(&monitor.route("/runs?brief=true"), "runs").await;
    assert_eq!((all.len(), all[20].get("abridged")), (21, None));
    assert_eq!(monitor.get("/runs?brief=false").await.data()["runs"][0].get("abridged"), None);
}

async fn brief_runs_step_over_a_long_calm(world: &World) {
    let monitor = world.monitor(json!({"n": 0}), json!({})).await;
    for n in [1; 40].into_iter().chain([2; 4]) {
        monitor.sees(json!({"n": n})).await;
    }
    for limit in [3, 50] {
        let runs = world.user.all(&monitor.route(&format!("/runs?brief=true&limit={limit}")), "runs").await;
        assert_eq!(each(&runs, "/seq"), json!([45, 43, 42, 41, 3, 2, 1]), "{limit}");
    }
}

async fn a_chart_picks_its_metric_and_marks_alerts_and_failures(world: &World) {
    let monitor = world.new_monitor(&world.user, json!({"id": 7, "n": 1}), json!({})).await;
    assert_eq!(monitor.get("/chart").await.data()["values"], json!([]));
    world.settle().await;
    monitor.sees(Reply::status(500)).await;
    let last = monitor.sees(json!({"id": 7, "n": 5})).await;
    let chart = monitor.get("/chart").await.data();
    assert_eq!(
        json!([chart["metric"], chart["metrics"], chart["values"], chart["alerts"], chart["failures"]]),
        json!(["n", ["id", "n"], [1, null, 5], [3], [2]])
    );
    let chart = monitor.get("/chart?metric=id&limit=1").await.data();
    assert_eq!(
        json!([chart["first_seq"], chart["times"], chart["values"]]),
        json!([3, [time(&last["started_at"]).seconds()], [7]])
    );
    monitor.get("/chart?metric=m").await.refused(422, "INVALID_PARAMS", &["metric m"]);
}

async fn a_chart_of_a_list_follows_the_item_nearest_its_threshold(world: &World) {
    let rules = json!([{"on": "threshold", "field": "n", "op": "lt", "value": 0}]);
    let monitor = world.monitor(list(400, 10), json!({"rules": rules})).await;
    let chart = monitor.get("/chart").await.data();
    assert_eq!(json!([chart["agg"], chart["values"], chart["more_choices"]]), json!(["min", [10], true]));
    assert_eq!(monitor.get("/chart?item=id%3Ditem-number-399").await.data()["values"], json!([409]));
}

async fn a_backtest_can_list_only_its_latest_runs(world: &World) {
    let monitor = world.monitor(json!({"n": 0}), json!({})).await;
    for n in 1..=3 {
        monitor.sees(json!({"n": n})).await;
    }
    let result = world.user.post(&monitor.route("/backtest?latest=2"), json!({})).await.data();
    assert_eq!(
        (each(&result["fired"], "/seq"), &result["totals"]),
        (json!([3, 4]), &json!({"fired": 3, "unknown": 0}))
    );
}

async fn watches_can_be_listed_a_few_at_a_time(world: &World) {
    for label in ["first", "second"] {
        world.new_watch(&world.user, json!({"label": label, "q": "port"})).await;
        world.clock.skip(MINUTE);
    }
    let page = world.user.get("/watches?limit=1").await.json();
    assert_eq!((each(&page["watches"], "/label"), &page["count"]), (json!(["second"]), &json!(2)));
    let rest = world.user.get(&format!("/watches?after={}", page["next_after"].as_str().unwrap())).await.json();
    assert_eq!(each(&rest["watches"], "/label"), json!(["first"]));
}

async fn a_brief_suggestion_cuts_its_items(world: &World) {
    let item =
        |id: u32| json!({"id": id, "text": "word ".repeat(2_000), "numbers": vec![1_000_000; id as usize * 1_000]});
    world.source.set("/long", (0..9).map(item).collect::<Value>());
    let body = json!({"url": world.source.url("/long")});
    let suggestion = world.user.post("/v1/monitors/suggest?brief=true", body).await.data();
    let items = suggestion["items"].as_array().unwrap();
    assert_eq!((items.len(), &suggestion["count"], &items[1]["data"]), (8, &json!(9), &Value::Null));
    assert!((600..=701).contains(&items[0]["data"]["text"].as_str().unwrap().chars().count()));
    let preview = world.user.post("/v1/monitors/preview?brief=true", json!({"target": suggestion["target"]})).await;
    assert_eq!(preview.data()["items"], suggestion["items"]);
}

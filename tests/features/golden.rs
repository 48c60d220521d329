//! Records as a release stored them must open, whole, in every later one.
//!
//! `golden/format-1.json` holds one of each kind of record, and what the API said about them when they were written.
//! Once a format is released its file is never rewritten. Until then: `cargo test --workspace write_golden -- --ignored`.

use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::table::{Action, Expect, Item, Key, Table};

use crate::support::network::PUBLIC;
use crate::support::*;

on_both!(format_1_opens_and_carries_on);

const STORY: &str = "Ferry runs aground off Gotland";
const SEARCH: &str = "/hn.algolia.com/api/v1/search_by_date";

fn hits(points: u64) -> Value {
    json!({"hits": (0..points.min(40)).map(|id| json!({"objectID": id.to_string(), "title": "t", "points": points})).collect::<Vec<_>>()})
}

/// Later releases may add to an answer, but everything that was there must stay.
fn assert_holds(now: &Value, then: &Value, place: &str) {
    match (now, then) {
        (Value::Object(now), Value::Object(then)) => {
            then.iter().for_each(|(name, then)| assert_holds(&now[name], then, &format!("{place}.{name}")))
        }
        (Value::Array(now), Value::Array(then)) if now.len() == then.len() => {
            now.iter().zip(then).for_each(|(now, then)| assert_holds(now, then, place))
        }
        _ => assert_eq!(now, then, "{place}"),
    }
}

async fn format_1_opens_and_carries_on(world: &World) {
    let golden: Value = serde_json::from_str(include_str!("golden/format-1.json")).unwrap();
    for item in golden["items"].as_array().unwrap() {
        let at = |field: &str| item[field].as_i64().map(Timestamp::from_millis);
        let (partition, sort) = item["key"].as_str().unwrap().split_once(' ').unwrap();
        let (body, counters) = (
            hex::decode(item["body"].as_str().unwrap()).unwrap(),
            serde_json::from_value(item["counters"].clone()).unwrap(),
        );
        let item =
            Item { key: Key::new(partition, sort), version: 1, body, counters, due: at("due"), expires: at("expires") };
        world.table.write(vec![Action::Put(item, Expect::Anything)]).await.unwrap();
    }
    std::fs::create_dir_all(world.segment_folder()).unwrap();
    for (name, bytes) in golden["segments"].as_object().unwrap() {
        std::fs::write(world.segment_folder().join(name), hex::decode(bytes.as_str().unwrap()).unwrap()).unwrap();
    }
    world.clock.set(Timestamp::from_millis(golden["now"].as_i64().unwrap()));
    let user = Client::new(world.admin.router.clone(), Some(("x-api-key", golden["key"].as_str().unwrap().into())));
    for (path, then) in golden["answers"].as_object().unwrap() {
        assert_holds(&user.get(path).await.json(), then, path);
    }

    world.source.set(SEARCH, hits(41));
    world.restart_with(&[]).await;
    world.index(&copies(STORY, 2..5)).await;
    world.advance(HOUR + MINUTE * 5).await;
    let monitor = user.all("/v1/monitors", "monitors").await.pop().unwrap();
    let runs = user.get(&format!("/v1/monitors/{}/runs", monitor["id"].as_str().unwrap())).await.data()["runs"].take();
    assert_eq!(runs[0]["delta"]["changed"][0]["fields"]["engagement.likes"]["from"], 40);
    assert!(
        runs[2]["deliveries"][0]["attempts"].as_array().unwrap().len() > 1,
        "the pending delivery was not taken up"
    );
    assert!(world.table.keys_in("chore#").await.is_empty());
    let watch = user.get("/watches").await.bare()["watches"][0]["id"].take();
    let events = watch::events_of(&user, watch.as_str().unwrap()).await;
    assert_eq!(each(&events, "/previous_outlets"), json!([2, null]), "the story or the watch's memory was lost");
}

#[tokio::test]
#[ignore = "rewrites the golden file"]
async fn write_golden() {
    let world = World::new(Backend::Sqlite).await;
    let user = world.admin.new_account(json!({"name": "golden", "credits": 100, "trusted": true})).await;
    world.admin.patch(&format!("/admin/keys/{}", user.key), json!({"credit_limit": 50})).await.data();
    let rules = json!([
        {"on": "any_change"}, {"on": "new_items", "min_count": 2}, {"on": "field_change", "field": "missing"},
        {"on": "field_change", "field": "engagement.likes", "op": "changed_by_pct", "value": 0.5},
        {"on": "field_change", "field": "$count", "op": "lt", "value": 1e40},
        {"on": "threshold", "field": "engagement.likes", "op": "gte", "value": 2},
        {"on": "new_items", "remember_days": 7}, {"on": "removed_items"}, {"on": "text_change", "field": "content.title", "matches": "t"},
        {"on": "field_change", "field": "engagement.likes", "op": "gte", "value": 500, "since": "last_alert"},
    ]);
    let target = json!({"platform": "hackernews", "endpoint": "search", "params": {"query": "golden"}});
    world.network.answer_once("hooks.example.com", &[PUBLIC]);
    world.source.set(SEARCH, Reply::from(hits(1)).header("etag", "\"1\""));
    let settings =
        json!({"name": "golden", "target": target, "rules": rules, "webhook": {"url": "https://hooks.example.com/"}});
    let monitor = world.new_monitor(&user, "", settings).await;
    let (paused, deleted) = (
        world.new_monitor(&user, json!({"p": "1.5"}), json!({})).await,
        world.new_monitor(&user, json!(1), json!({})).await,
    );
    world.index(&copies(STORY, 0..2)).await;
    let watch = world.new_watch(&user, with(world.hooked(), json!({"q": "ferry", "interval_minutes": 60}))).await;
    world.advance(HOUR + MINUTE * 10).await;
    paused.change(json!({"status": "paused", "rules": [{"on": "field_change", "field": "p"}], "options": {"cooldown": "6h", "ignore": ["x"]}})).await.data();
    paused.sees(json!({"p": "1.25"})).await;
    paused.sees(json!({"p": "1"})).await;
    paused.sees(Reply::status(404)).await;
    world.source.set(SEARCH, hits(40));
    monitor.sees("").await;
    monitor.sees("").await;
    user.delete(&deleted.route("")).await.data();

    let routes = [monitor.route("/runs"), paused.route("/runs"), monitor.route("/timeseries?metric=engagement.likes")];
    // These are charged, so they are asked first here and last when the file is read.
    let priced = [watch.route("/events"), "/stories?q=ferry".into()];
    let (mut answers, mut priced_answers) = (json!({}), json!({}));
    for path in priced {
        priced_answers[&path] = user.get(&path).await.json();
    }
    for path in routes.into_iter().chain(["/account", "/v1/monitors", "/v1/requests"].map(Into::into)) {
        let mut answer = user.get(&path).await.json();
        answer.as_object_mut().unwrap().shift_remove("metadata");
        answers[path] = answer;
    }
    answers.as_object_mut().unwrap().extend(priced_answers.as_object().unwrap().clone());
    let segments = Value::from_iter(
        world
            .segment_files()
            .iter()
            .map(|file| (file.file_name().unwrap().to_str().unwrap(), hex::encode(std::fs::read(file).unwrap()))),
    );
    let stored = world
        .table
        .items()
        .await
        .into_iter()
        .filter(|item| !item.key.to_string().contains(&world.user.account) && item.key.partition != world.user.key);
    let items = stored.map(|item| {
        let [due, expires] = [item.due, item.expires].map(|at| at.map(Timestamp::millis));
        json!({"key": item.key.to_string(), "due": due, "expires": expires, "counters": item.counters, "body": hex::encode(item.body)}).to_string()
    });
    let head = format!("\"now\": {}, \"key\": {}", world.now().millis(), json!(user.header.unwrap().1));
    let text = format!(
        "{{{head},\n\"answers\": {answers},\n\"segments\": {segments},\n\"items\": [\n{}\n]}}\n",
        items.collect::<Vec<_>>().join(",\n")
    );
    std::fs::write(concat!(env!("CARGO_MANIFEST_DIR"), "/features/golden/format-1.json"), text).unwrap();
}

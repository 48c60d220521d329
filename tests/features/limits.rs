//! Each limit, on both sides of its edge.

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};

use crate::support::*;

on_both!(
    a_list_keeps_its_first_500_items,
    an_item_keeps_64_numbers_and_named_ones_come_first,
    a_delta_lists_100_entries_and_rules_see_them_all,
    a_body_over_64_kb_drops_its_data,
    a_source_may_be_10_mb_and_128_deep,
    the_largest_legal_monitor_works,
);

fn list(ids: std::ops::Range<u32>, n: impl Fn(u32) -> u32) -> Value {
    ids.map(|id| json!({"id": id, "n": n(id)})).collect()
}

fn len(list: &Value) -> usize {
    list.as_array().unwrap().len()
}

async fn a_list_keeps_its_first_500_items(world: &World) {
    let monitor = world.monitor(list(0..501, |_| 0), json!({})).await;
    assert_eq!(len(&monitor.get("/timeseries").await.data()["items"]), 500);
    let run = monitor.sees(list(0..501, |id| (id == 500).into())).await;
    assert_eq!(
        (&run["status"], &run["delta"]["changed"], &run["delta"]["count"]["to"]),
        (&json!("changed"), &json!([]), &json!(501))
    );
    assert_eq!(
        each(&monitor.sees(list(0..501, |id| (id >= 499).into())).await["delta"]["changed"], "/id"),
        json!(["id=499"])
    );

    // An item that only crosses the line, either way, is neither added nor removed.
    let delta = monitor.sees(list(1..501, |id| (id >= 499).into())).await["delta"].take();
    assert_eq!((&delta["added"], &delta["removed"]), (&json!([]), &json!(["id=0"])));
    let delta = monitor.sees(list(0..501, |id| (id >= 499).into())).await["delta"].take();
    assert_eq!((&delta["added"], &delta["removed"]), (&json!(["id=0"]), &json!([])));
}

async fn an_item_keeps_64_numbers_and_named_ones_come_first(world: &World) {
    let wide = |n: u32| (0..70).map(|field| (format!("f{field}"), json!(n))).collect::<Value>();
    let names = |fields: &mut dyn Iterator<Item = u32>| fields.map(|field| format!("f{field}")).collect::<Vec<_>>();
    let named = json!({"rules": [{"on": "field_change", "field": "f69"}]});
    for (settings, expected) in [(json!({}), names(&mut (0..64))), (named, names(&mut [69].into_iter().chain(0..63)))] {
        let monitor = world.monitor(wide(1), settings).await;
        let run = monitor.sees(wide(2)).await;
        assert_eq!(
            run["delta"]["changed"][0]["fields"].as_object().unwrap().keys().cloned().collect::<Vec<_>>(),
            expected
        );
        assert_eq!(monitor.webhooks().len(), 1);
    }
}

async fn a_delta_lists_100_entries_and_rules_see_them_all(world: &World) {
    let rules = json!([
        {"on": "new_items", "min_count": 101}, {"on": "field_change", "field": "n"},
        {"on": "field_change", "field": "n", "op": "gt", "value": 5},
    ]);
    let monitor = world.monitor(list(0..200, |_| 0), json!({"rules": rules})).await;
    let at_the_limit = monitor.sees(list(100..300, |_| 1)).await;
    assert_eq!(
        (at_the_limit["delta"].get("truncated"), each(&at_the_limit["matched_rules"], "/index")),
        (None, json!([1]))
    );

    monitor.sees(list(0..300, |_| 0)).await;
    let run = monitor.sees(list(120..401, |id| if id == 299 { 9 } else { 1 })).await;
    let delta = &run["delta"];
    assert_eq!(
        (["added", "removed", "changed"].map(|list| len(&delta[list])), &delta["truncated"]),
        ([100; 3], &json!(true))
    );
    assert_eq!(delta["summary"], json!({"added": 101, "removed": 120, "changed": 180}));
    assert_eq!([0, 1].map(|rule| len(&run["matched_rules"][rule]["items"])), [50, 50]);
    assert_eq!(each(&run["matched_rules"][2]["items"], "/id"), json!(["id=299"]));
}

async fn a_body_over_64_kb_drops_its_data(world: &World) {
    let record = |n: usize, padding: usize| json!({"n": n, "text": "x".repeat(padding)});
    let monitor = world.monitor(record(1, 0), json!({})).await;
    monitor.sees(record(2, 0)).await;
    let room = 65_536 - monitor.webhooks()[0].body.len();
    // Going from 2 to 4 and from 4 to 8 writes as many digits as from 1 to 2.
    monitor.sees(record(4, room)).await;
    monitor.sees(record(8, room + 1)).await;
    monitor.sees(record(16, 100_000)).await;
    let events = monitor.events();
    assert_eq!(
        (monitor.webhooks()[1].body.len(), each(&events, "/data_omitted")),
        (65_536, json!([null, null, true, true]))
    );
    assert_eq!(
        (events[2].get("data"), &events[2]["delta"]["changed"][0]["fields"]["n"]["to"]),
        (Some(&Value::Null), &json!(8))
    );
}

async fn a_source_may_be_10_mb_and_128_deep(world: &World) {
    let padded = |bytes: usize| Reply::ok(format!("1{}", " ".repeat(bytes - 1)));
    let monitor = world.monitor(padded(10 * 1_024 * 1_024), json!({})).await;
    for too_large in [padded(10 * 1_024 * 1_024 + 1), padded(10 * 1_024 * 1_024 + 1).endless()] {
        assert_eq!(monitor.sees(too_large).await["error"]["message"], "the answer is larger than the limit of 10 MB");
    }
    monitor.sees(&*format!("{}1{}", "{\"a\":".repeat(128), "}".repeat(128))).await;
    assert_eq!(monitor.statuses().await, json!(["baseline", "failed", "failed", "changed"]));
}

async fn the_largest_legal_monitor_works(world: &World) {
    // Every item has names of its own, and they are random, so that nothing can be shared or compressed away.
    let name = |rng: &mut StdRng| hex::encode(rng.random::<[u8; 100]>());
    let rng = &mut StdRng::seed_from_u64(1);
    let names: Vec<Vec<String>> = (0..500).map(|_| (0..64).map(|_| name(rng)).collect()).collect();
    let mut document = || {
        let mut item = |(id, names): (usize, &Vec<String>)| {
            let fields: Vec<_> = names.iter().map(|name| format!("\"{name}\":{}", rng.random::<u32>())).collect();
            format!("{{\"id\":\"{id}\",{}}}", fields.join(","))
        };
        Reply::ok(format!("[{}]", names.iter().enumerate().map(&mut item).collect::<Vec<_>>().join(",")))
    };
    let rules: Vec<Value> = names[0][..10].iter().map(|field| json!({"on": "field_change", "field": field})).collect();
    let user = world.metered(10).await;
    let monitor = world.new_monitor(&user, document(), json!({"rules": rules})).await;
    world.settle().await;
    for _ in 0..2 {
        let run = monitor.sees(document()).await;
        assert_eq!((&run["delta"]["summary"]["changed"], len(&run["matched_rules"])), (&json!(500), 10));
        let event = monitor.events().pop().unwrap();
        assert!(
            event["delta"] == run["delta"] && event["delta"]["changed"][99]["fields"].as_object().unwrap().len() == 64
        );
    }
    let page = monitor.get("/runs").await;
    assert!(page.bytes.len() < 5_000_000 && page.data()["next"].is_string());
    for event in world.bus_events().into_iter().flatten() {
        assert!(event.to_string().len() < 250_000 && event["delta"]["summary"]["changed"] == 500);
    }

    // A commit that fails leaves parts behind, and so does each replaced snapshot.
    monitor.serve(document());
    world.table.fail_write_to(" snapshot");
    assert_eq!(monitor.post("/run").await.status, 500);
    let snapshots = async || {
        let parts = world
            .table
            .keys_in(&monitor.id)
            .await
            .into_iter()
            .filter(|sort| sort.starts_with("q#") && sort.ends_with("#0"));
        parts.count()
    };
    assert_eq!(snapshots().await, 4);
    world.advance(MINUTE * 20).await;
    assert_eq!((snapshots().await, user.balance().await), (1, json!(7)));
    let series = monitor.get(&format!("/timeseries?item=id%3D0&metric={}", names[0][0])).await.data();
    assert_eq!(each(&series["points"], "/complete"), json!([true, true, true]));
}

//! A monitor that cannot do its job says so.

use crate::support::*;

on_both!(each_cause_gets_a_notice, notices_follow_the_data_and_the_rules);

async fn kinds(monitor: &Monitor<'_>) -> Value {
    each(&monitor.read().await["notices"], "/type")
}

async fn each_cause_gets_a_notice(world: &World) {
    let long_list: Value = (0..501).map(|id| json!({"id": id})).collect();
    let cases = [
        (
            json!({"n": 1}),
            json!({"rules": [{"on": "field_change", "field": "m"}]}),
            "field_not_found",
            "rules[0] cannot fire: no item has a number at m",
        ),
        (
            json!({"n": 1}),
            json!({"rules": [{"on": "any_change"}, {"on": "new_items"}]}),
            "item_rule_on_record",
            "rules[1]",
        ),
        (
            json!({"n": 1}),
            json!({"rules": [{"on": "threshold", "field": "n", "op": "gte", "value": 1}]}),
            "threshold_already_met",
            "crossing",
        ),
        (long_list, json!({}), "list_truncated", "500 of 501"),
        (json!([{"slug": "a"}]), json!({"params": {"id": "slgu"}}), "id_field_not_found", "id"),
    ];
    for (data, settings, kind, words) in cases {
        let notices = world.monitor(data, settings).await.read().await["notices"].take();
        assert_eq!(each(&notices, "/type"), json!([kind]));
        assert!(notices[0]["message"].as_str().unwrap().contains(words), "{notices}");
    }
    let healthy = json!({"rules": [{"on": "new_items"}, {"on": "threshold", "field": "n", "op": "gte", "value": 5}]});
    for data in [json!([]), json!([{"id": 1}, {"id": 2, "n": 1}])] {
        assert_eq!(kinds(&world.monitor(data, healthy.clone()).await).await, json!([]));
    }
}

async fn notices_follow_the_data_and_the_rules(world: &World) {
    let above = |value: i64| json!({"rules": [{"on": "threshold", "field": "n", "op": "gt", "value": value}]});
    let monitor = world.monitor(json!({"n": 5}), above(1)).await;
    let steps = [
        (json!({"n": 6}), json!(["threshold_already_met"])),
        (json!({"n": 0}), json!([])),
        (json!({"n": 7}), json!([])),
    ];
    for (data, expected) in
        steps.into_iter().chain([(json!({"m": 1}), json!(["field_not_found"])), (json!({"n": 3}), json!([]))])
    {
        monitor.sees(data).await;
        assert_eq!(kinds(&monitor).await, expected);
    }
    assert_eq!(each(&monitor.change(above(2)).await.data()["notices"], "/type"), json!(["threshold_already_met"]));
    assert_eq!(monitor.change(above(9)).await.data()["notices"], json!([]));

    // This field was not kept, so it is known to be over the line only at the next run.
    let wide = |n: i64| {
        (0..70).map(|field| (format!("f{field}"), json!(0))).chain([("n".into(), json!(n))]).collect::<Value>()
    };
    let monitor = world.monitor(wide(1), json!({})).await;
    monitor.change(above(9)).await.data();
    monitor.sees(wide(500)).await;
    assert_eq!(kinds(&monitor).await, json!(["threshold_already_met"]));
}

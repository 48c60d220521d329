//! Bad input gets its error type and a message that names the field, and costs and stores nothing.

use crate::support::*;

on_both!(bad_monitors_are_refused, bad_rules_are_refused, bad_changes_are_refused, bodies_are_read_as_people_save_them);

async fn bad_monitors_are_refused(world: &World) {
    let (user, before) = (world.metered(5).await, world.table.items().await);
    let github = |params| json!({"target": {"platform": "github", "endpoint": "repo", "params": params}});
    let cases: Vec<(Value, &str, &[&str])> = vec![
        (json!({"interval": "5m"}), "INVALID_INTERVAL", &["interval", "15m, 1h, 6h, 12h, 24h", "5m"]),
        (json!({"interval": 3600}), "INVALID_INTERVAL", &["interval"]),
        (json!({"interval": null}), "INVALID_INTERVAL", &["interval"]),
        (json!({"target": null}), "INVALID_TARGET", &["target", "object"]),
        (json!({"target": {"platform": "github"}}), "INVALID_TARGET", &["platform and endpoint"]),
        (
            json!({"target": {"platform": "github", "endpoint": "repo", "recipe": "lookup"}}),
            "INVALID_TARGET",
            &["either"],
        ),
        (
            json!({"target": {"platform": "gitub", "endpoint": "repo"}}),
            "INVALID_TARGET",
            &["gitub", "did you mean github"],
        ),
        (
            json!({"target": {"platform": "github", "endpoint": "stargazers"}}),
            "INVALID_TARGET",
            &["stargazers", "repo"],
        ),
        (json!({"target": {"recipe": "magic"}}), "INVALID_TARGET", &["recipe magic"]),
        (github(json!([])), "INVALID_TARGET", &["target.params"]),
        (json!({"nmae": "x"}), "INVALID_TARGET", &["nmae", "name"]),
        (json!({"name": 5}), "INVALID_TARGET", &["name", "text"]),
        (json!({"name": "x".repeat(201)}), "INVALID_TARGET", &["name", "200"]),
        (json!({"webhook": "https://example.com"}), "INVALID_TARGET", &["webhook", "object"]),
        (json!({"webhook": {}}), "INVALID_TARGET", &["webhook", "url"]),
        (github(json!({"owner": "a"})), "INVALID_PARAMS", &["repo", "required"]),
        (github(json!({"owner": "a", "repo": "b", "ownr": "c"})), "INVALID_PARAMS", &["ownr", "did you mean owner"]),
        (github(json!({"owner": "a/../b", "repo": "c"})), "INVALID_PARAMS", &["owner", "letters"]),
        (github(json!({"owner": "a", "repo": ".."})), "INVALID_PARAMS", &["repo"]),
        (
            json!({"target": {"platform": "hackernews", "endpoint": "item", "params": {"id": "8863x"}}}),
            "INVALID_PARAMS",
            &["id", "whole"],
        ),
        (json!({"params": {"select": "items["}}), "INVALID_PARAMS", &["select", "JSONPath"]),
        (json!({"params": {"select": "$..a..b..c"}}), "INVALID_PARAMS", &["select", "at most once"]),
        (json!({"params": {"id": "a..b"}}), "INVALID_PARAMS", &["id", "dotted"]),
        (json!({"params": {"method": "DELETE"}}), "INVALID_PARAMS", &["method", "GET, POST"]),
        (json!({"params": {"body": {}}}), "INVALID_PARAMS", &["body", "POST"]),
        (json!({"params": {"headers": {"Host": "x"}}}), "INVALID_PARAMS", &["headers", "sets that header itself"]),
        (json!({"params": {"headers": {"X-Key": "a\r\nb: c"}}}), "INVALID_PARAMS", &["headers", "line break"]),
        (json!({"params": {"url": world.source.url("/?k={{key}}")}}), "INVALID_PARAMS", &["url", "{{key}}", "secrets"]),
    ];
    for (settings, kind, words) in cases {
        user.post("/v1/monitors", world.monitor_body("/x", settings)).await.refused(422, kind, words);
    }
    for (body, word) in [("", "target"), ("[]", "object"), ("{\"name\": ", "JSON"), (&"[".repeat(200), "128")] {
        user.send("POST", "/v1/monitors", body.to_owned()).await.refused(422, "INVALID_TARGET", &[word]);
    }
    user.send("POST", "/v1/monitors", b"{\"name\": \"caf\xe9\"}".to_vec()).await.refused(
        422,
        "INVALID_TARGET",
        &["UTF-8"],
    );
    user.send("POST", "/v1/monitors", " ".repeat(1_024 * 1_024 + 1)).await.refused(413, "PAYLOAD_TOO_LARGE", &["1 MB"]);
    assert_eq!(world.table.items().await, before);
    assert!(world.source.all_received().is_empty());
}

async fn bad_rules_are_refused(world: &World) {
    let cases: Vec<(Value, &[&str])> = vec![
        (json!("any_change"), &["rules[1]", "object"]),
        (json!({}), &["rules[1].on", "any_change, new_items, removed_items, field_change, threshold, text_change"]),
        (json!({"on": "change"}), &["rules[1].on"]),
        (json!({"on": "any_change", "field": "n"}), &["rules[1].field", "not allowed"]),
        (json!({"on": "new_items", "count": 1}), &["rules[1].count", "min_count"]),
        (json!({"on": "new_items", "min_count": 0}), &["rules[1].min_count", "from 1"]),
        (json!({"on": "new_items", "min_count": 1.5}), &["min_count"]),
        (json!({"on": "new_items", "min_count": "2"}), &["min_count"]),
        (json!({"on": "field_change"}), &["rules[1].field", "dotted path"]),
        (json!({"on": "field_change", "field": "a."}), &["rules[1].field"]),
        (json!({"on": "field_change", "field": "n", "op": "gt"}), &["rules[1].value", "number"]),
        (json!({"on": "field_change", "field": "n", "value": 1}), &["rules[1].op", "changed_by_pct"]),
        (json!({"on": "field_change", "field": "n", "op": "eq", "value": 1}), &["rules[1].op", "gt, lt, gte, lte"]),
        (
            json!({"on": "field_change", "field": "n", "op": "changed_by_pct", "value": -1}),
            &["rules[1].value", "0 or more"],
        ),
        (json!({"on": "threshold", "field": "n"}), &["rules[1].op"]),
        (json!({"on": "threshold", "field": "n", "op": "gt"}), &["rules[1].value"]),
        (json!({"on": "threshold", "field": "n", "op": "gt", "value": "5"}), &["rules[1].value"]),
        (json!({"on": "threshold", "field": "n", "op": "gt", "value": true}), &["rules[1].value"]),
        (json!({"on": "threshold", "field": "n", "op": "changed_by_pct", "value": 5}), &["rules[1].op"]),
    ];
    let create = async |rules| world.user.post("/v1/monitors", world.monitor_body("/x", json!({"rules": rules}))).await;
    for (rule, words) in cases {
        create(json!([{"on": "any_change"}, rule])).await.refused(422, "INVALID_RULE", words);
    }
    create(json!({"on": "any_change"})).await.refused(422, "INVALID_RULE", &["list"]);
    create(json!(vec![json!({"on": "any_change"}); 11])).await.refused(422, "INVALID_RULE", &["at most 10", "11"]);
    assert_eq!(create(json!(vec![json!({"on": "any_change"}); 10])).await.status, 201);
}

async fn bad_changes_are_refused(world: &World) {
    let monitor = world.monitor(json!({}), json!({})).await;
    let before = world.table.items().await;
    let cases = [
        (json!({"interval": "2h"}), "INVALID_INTERVAL", "interval"),
        (json!({"interval": null}), "INVALID_INTERVAL", "interval"),
        (json!({"rules": [{"on": "x"}]}), "INVALID_RULE", "rules[0].on"),
        (json!({"status": "off"}), "INVALID_TARGET", "paused"),
        (json!({"runs": 0}), "INVALID_TARGET", "runs"),
        (json!({"webhook": {"url": "http://example.com"}}), "WEBHOOK_URL_REJECTED", "https"),
    ];
    for (mut changes, kind, word) in cases {
        changes["name"] = "must not be saved".into();
        monitor.change(changes).await.refused(422, kind, &[word]);
    }
    assert_eq!(world.table.items().await, before);
}

async fn bodies_are_read_as_people_save_them(world: &World) {
    let text = serde_json::to_string_pretty(&world.monitor_body("/x", json!({"name": "café 🙂"}))).unwrap();
    let marked = format!("\u{feff}{}\r\n", text.replace('\n', "\r\n"));
    let utf16: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let padded = format!("{text}{}", " ".repeat(1_024 * 1_024 - text.len()));
    for body in [marked.into_bytes(), utf16, padded.into_bytes()] {
        assert_eq!(world.user.send("POST", "/v1/monitors", body).await.data()["name"], "café 🙂");
    }
}

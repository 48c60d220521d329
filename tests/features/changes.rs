//! Hashes, item identity and deltas.

use rand::rngs::StdRng;
use rand::seq::SliceRandom;
use rand::{RngExt, SeedableRng};
use sha2::{Digest, Sha256};

use crate::support::*;

on_both!(
    the_hash_is_sha256_of_canonical_json,
    a_record_is_one_item_with_its_moves,
    numbers_stay_exact,
    a_list_reports_added_removed_and_changed,
    identity_is_the_first_id_present,
    an_item_without_an_id_is_removed_and_added,
    an_id_that_ends_like_a_repeat_is_not_one,
    repeated_ids_are_numbered_and_keep_their_numbers,
    nothing_is_stripped_from_a_users_json,
    the_payload_is_not_kept_between_runs,
    shuffling_and_respelling_never_change_anything,
);

async fn the_hash_is_sha256_of_canonical_json(world: &World) {
    let cases = [
        (
            r#"{"b": [2, 1.50, -0.0, 1E3], "a": {"z": null, "y": "\u00e9\n"}}"#,
            "{\"a\":{\"y\":\"é\\n\",\"z\":null},\"b\":[2,1.5,0,1000]}",
        ),
        (r#"[{"n": 1, "id": "b"}, {"id": "a"}]"#, r#"{"items":[{"id":"a"},{"id":"b","n":1}]}"#),
        ("7", r#"{"value":7}"#),
    ];
    for (served, canonical) in cases {
        let monitor = world.monitor(served, json!({})).await;
        assert_eq!(monitor.last_run().await["content_hash"], hex::encode(Sha256::digest(canonical)));
    }
}

async fn a_record_is_one_item_with_its_moves(world: &World) {
    let record = |stars, title, price, zero, debt| json!({"id": 9, "title": title, "stats": {"stars": stars}, "offers": [{"price": price}], "zero": zero, "debt": debt});
    let monitor = world.monitor(record(250835, "a", 0.1, 0, -50), json!({})).await;
    let fields = json!({
        "stats.stars": {"from": 250835, "to": 250901, "delta": 66, "pct": 0.0263},
        "offers.0.price": {"from": 0.1, "to": 0.3, "delta": 0.2, "pct": 200},
        "zero": {"from": 0, "to": 4, "delta": 4, "pct": null},
        "debt": {"from": -50, "to": -25, "delta": 25, "pct": 50},
    });
    let delta = json!({
        "added": [], "removed": [], "changed": [{"id": "item", "fields": fields}],
        "count": {"from": 1, "to": 1}, "summary": {"added": 0, "removed": 0, "changed": 1},
    });
    assert_eq!(monitor.sees(record(250901, "a", 0.3, 4, -25)).await["delta"], delta);
    let renamed = monitor.sees(record(250901, "b", 0.3, 4, -25)).await;
    assert_eq!(
        (&renamed["status"], &renamed["delta"]["changed"]),
        (&json!("changed"), &json!([{"id": "item", "fields": {}}]))
    );
}

async fn numbers_stay_exact(world: &World) {
    let cases = [
        (
            "9007199254740993",
            "9007199254740994",
            r#"{"from":9007199254740993,"to":9007199254740994,"delta":1,"pct":0}"#,
        ),
        (
            "18446744073709551615",
            "1",
            r#"{"from":18446744073709551615,"to":1,"delta":-18446744073709551614,"pct":-100}"#,
        ),
        ("-9223372036854775808", "9223372036854775807", r#""delta":18446744073709551615,"pct":200}"#),
        ("3", "1", r#""pct":-66.6667}"#),
        ("1e-7", "2.5E-7", r#"{"from":0.0000001,"to":0.00000025,"delta":0.00000015,"pct":150}"#),
        ("1e400", "3e400", r#""pct":200}"#),
        ("1e999999999", "2e999999999", r#""fields":{}"#),
    ];
    for (from, to, expected) in cases {
        let monitor = world.monitor(&*format!("{{\"n\":{from}}}"), json!({})).await;
        assert_eq!(monitor.sees(&*format!("{{\"n\":{to}}}")).await["status"], "changed");
        for text in [monitor.get("/runs").await.text(), std::str::from_utf8(&monitor.webhooks()[0].body).unwrap()] {
            assert!(text.contains(expected), "{text} lacks {expected}");
        }
    }
}

async fn a_list_reports_added_removed_and_changed(world: &World) {
    let monitor = world.monitor(json!([{"id": 1, "n": 1}, {"id": 2}, {"id": 3}]), json!({})).await;
    let run = monitor.sees(json!({"items": [{"id": 5}, {"id": 3}, {"id": 1, "n": 2}, {"id": "x"}]})).await;
    let delta = json!({
        "added": ["id=5", "id=x"], "removed": ["id=2"],
        "changed": [{"id": "id=1", "fields": {"n": {"from": 1, "to": 2, "delta": 1, "pct": 100}}}],
        "count": {"from": 3, "to": 4}, "summary": {"added": 2, "removed": 1, "changed": 1},
    });
    assert_eq!(run["delta"], delta);
    assert_eq!(run["previous_hash"], monitor.runs().await[0]["content_hash"]);
}

async fn identity_is_the_first_id_present(world: &World) {
    let paths = ["content.id", "entity.id", "id", "author.id", "author.username", "content.url", "entity.url", "url"];
    let items: Vec<Value> = (0..paths.len())
        .map(|first| {
            let mut item = json!({"id": null});
            for path in &paths[first..] {
                *path.split('.').fold(&mut item, |value, step| &mut value[step]) = "v".into();
            }
            item
        })
        .collect();
    let monitor = world.monitor(json!([]), json!({})).await;
    assert_eq!(monitor.sees(json!(items)).await["delta"]["added"], json!(paths.map(|path| format!("{path}=v"))));
}

async fn an_item_without_an_id_is_removed_and_added(world: &World) {
    let monitor = world.monitor(json!([{"n": 1}, "same"]), json!({})).await;
    let delta = monitor.sees(json!(["same", {"n": 2}])).await["delta"].take();
    assert_eq!(delta["summary"], json!({"added": 1, "removed": 1, "changed": 0}));
    assert!(delta["added"][0].as_str().unwrap().starts_with("hash=") && delta["added"] != delta["removed"]);
}

async fn repeated_ids_are_numbered_and_keep_their_numbers(world: &World) {
    let list = |items: &[(&str, i64)]| items.iter().map(|(id, n)| json!({"id": id, "n": n})).collect::<Value>();
    let monitor = world.monitor(json!([]), json!({})).await;
    assert_eq!(
        monitor.sees(list(&[("a", 1), ("a", 2), ("a", 3)])).await["delta"]["added"],
        json!(["id=a", "id=a#2", "id=a#3"])
    );
    assert_eq!(monitor.sees(list(&[("a", 3), ("a", 1), ("a", 2)])).await["status"], "unchanged");

    let delta = monitor.sees(list(&[("a", 3), ("a", 20), ("a", 1)])).await["delta"].take();
    assert_eq!(
        delta["changed"],
        json!([{"id": "id=a#2", "fields": {"n": {"from": 2, "to": 20, "delta": 18, "pct": 900}}}])
    );
    let delta = monitor.sees(list(&[("a", 3)])).await["delta"].take();
    assert_eq!((&delta["removed"], &delta["changed"]), (&json!(["id=a#2", "id=a"]), &json!([])));
    assert_eq!(each(&monitor.sees(list(&[("a", 4)])).await["delta"]["changed"], "/id"), json!(["id=a#3"]));
}

async fn nothing_is_stripped_from_a_users_json(world: &World) {
    for field in ["age_s", "cached", "request_id", "computed", "_warnings"] {
        let monitor = world.monitor(json!({field: 1, "items": []}), json!({})).await;
        assert_eq!(monitor.sees(json!({field: 2, "items": []})).await["delta"]["changed"][0]["fields"][field]["to"], 2);
    }
}

async fn the_payload_is_not_kept_between_runs(world: &World) {
    world.monitor(json!([{"id": 1, "title": "a secret title", "text": "a secret text"}]), json!({})).await;
    assert!(world.table.items().await.iter().all(|item| !String::from_utf8_lossy(&item.body).contains("a secret")));
}

async fn shuffling_and_respelling_never_change_anything(world: &World) {
    /// The same list each time, in another order and spelling. `nudge` alters one last digit.
    fn spell(items: &[[i64; 3]], nudge: Option<usize>, rng: &mut StdRng) -> String {
        let spell_item = |(at, [id, a, b]): (usize, &[i64; 3])| {
            let b = if nudge == Some(at) { format!("{b}.00000000000000000000001") } else { format!("{b}.0") };
            let a = [a.to_string(), format!("{a}.000"), format!("{}e-2", a * 100)][rng.random_range(0..3)].clone();
            let mut fields = [format!("\"id\": {id}"), format!("\"a\":{a}"), format!("\"b\" : [{b}]")];
            fields.shuffle(rng);
            format!("{{{}}}", fields.join(","))
        };
        let mut items: Vec<String> = items.iter().enumerate().map(spell_item).collect();
        items.shuffle(rng);
        format!("[{}]", items.join(",\n"))
    }
    for seed in 0..12 {
        let rng = &mut StdRng::seed_from_u64(seed);
        let items: Vec<[i64; 3]> =
            (0..rng.random_range(1..12)).map(|_| [0..6, -3..3, -3..3].map(|range| rng.random_range(range))).collect();
        let monitor = world.monitor(&*spell(&items, None, rng), json!({"webhook": null})).await;
        assert_eq!(monitor.sees(&*spell(&items, None, rng)).await["status"], "unchanged", "seed {seed}");
        let run = monitor.sees(&*spell(&items, Some(rng.random_range(0..items.len())), rng)).await;
        assert_eq!(run["delta"]["summary"], json!({"added": 0, "removed": 0, "changed": 1}), "seed {seed}");
    }
}

async fn an_id_that_ends_like_a_repeat_is_not_one(world: &World) {
    let monitor = world.monitor(json!([{"id": "a#5", "n": 1}]), json!({})).await;
    assert_eq!(
        monitor.sees(json!([{"id": "a", "n": 9}])).await["delta"]["summary"],
        json!({"added": 1, "removed": 1, "changed": 0})
    );
    let run = monitor.sees(json!([{"id": "a#2", "n": 1}, {"id": "a", "n": 9}, {"id": "a", "n": 8}])).await;
    assert_eq!(run["delta"]["added"], json!(["id=a#2", "id=a#3"]));
    let run = monitor.sees(json!([{"id": "a#2", "n": 2}, {"id": "a", "n": 7}, {"id": "a", "n": 6}])).await;
    assert_eq!(run["delta"]["summary"], json!({"added": 0, "removed": 0, "changed": 3}));
}

//! Runs and changes as CSV and JSON.

use crate::support::*;

on_both!(
    runs_export_one_row_each,
    changes_export_one_row_for_each_item_and_field,
    formulas_are_neutralised_and_negative_numbers_are_not,
    a_large_export_is_refused_or_whole
);

fn read_csv(answer: &Answer) -> Vec<Value> {
    let rows =
        csv::Reader::from_reader(&answer.bytes[..]).into_deserialize::<std::collections::BTreeMap<String, String>>();
    rows.map(|row| json!(row.unwrap())).collect()
}

/// The JSON rows, after checking that the CSV says the same.
async fn export(monitor: &Monitor<'_>, query: &str) -> Value {
    let rows = monitor.get(&format!("/export?format=json&{query}")).await.data()["rows"].take();
    let as_text = |value: &Value| value.as_str().map_or_else(|| value.to_string().replace("null", ""), str::to_owned);
    let row_as_text = |row: &Value| {
        row.as_object().unwrap().iter().map(|(name, value)| (name.clone(), as_text(value))).collect::<Value>()
    };
    let expected: Vec<Value> = rows.as_array().unwrap().iter().map(row_as_text).collect();
    assert_eq!(read_csv(&monitor.get(&format!("/export?{query}")).await), expected);
    rows
}

async fn with_history(world: &World) -> Monitor<'_> {
    let rules = json!({"rules": [{"on": "new_items"}, {"on": "any_change"}]});
    let monitor = world.monitor(json!([{"id": "a,\"é\"\n", "n": 4, "m": 0}, {"id": "b"}]), rules).await;
    let next = json!([{"id": "a,\"é\"\n", "n": 3, "m": 0.5}, {"id": "c"}, {"id": "d"}]);
    for answer in [next.clone().into(), next.into(), Reply::status(404)] {
        monitor.sees(answer).await;
    }
    monitor
}

async fn runs_export_one_row_each(world: &World) {
    let monitor = with_history(world).await;
    let (rows, runs) = (export(&monitor, "").await, monitor.runs().await);
    let changed = json!({
        "seq": 2, "run_id": runs[1]["id"], "started_at": runs[1]["started_at"], "finished_at": runs[1]["finished_at"], "trigger": "manual",
        "status": "changed", "credits_charged": 1, "cached": false, "content_hash": runs[1]["content_hash"], "added": 2, "removed": 1,
        "changed": 1, "count_from": 2, "count_to": 3, "truncated": false, "matched_rules": "0:new_items 1:any_change",
        "error_type": null, "error_message": null,
    });
    assert_eq!((&rows[1], each(&rows, "/status")), (&changed, each(&runs, "/status")));
    assert_eq!((each(&rows, "/count_to"), &rows[3]["error_type"]), (json!([2, 3, 3, null]), &json!("NOT_FOUND")));
    assert_eq!(each(&export(&monitor, "from_seq=2&to_seq=3").await, "/seq"), json!([2, 3]));
    assert_eq!(export(&monitor, "from_seq=9").await, json!([]));

    let download = monitor.get("/export").await;
    assert_eq!(download.headers["content-type"], "text/csv; charset=utf-8");
    assert_eq!(download.headers["content-disposition"], format!("attachment; filename=\"{}-runs.csv\"", monitor.id));
    for (query, word) in
        [("kind=all", "changes"), ("format=xlsx", "csv"), ("from_seq=3&to_seq=2", "from_seq"), ("to_seq=x", "to_seq")]
    {
        monitor.get(&format!("/export?{query}")).await.refused(422, "INVALID_PARAMS", &[word]);
    }
}

async fn changes_export_one_row_for_each_item_and_field(world: &World) {
    let rows = export(&with_history(world).await, "kind=changes").await;
    let cells = |row: &Value| {
        json!(["seq", "change", "item", "field", "from", "to", "delta", "pct"].map(|column| &row[column]))
    };
    let expected = json!([
        [2, "added", "id=c", null, null, null, null, null],
        [2, "added", "id=d", null, null, null, null, null],
        [2, "removed", "id=b", null, null, null, null, null],
        [2, "changed", "id=a,\"é\"\n", "n", 4, 3, -1, -25],
        [2, "changed", "id=a,\"é\"\n", "m", 0, 0.5, 0.5, null],
    ]);
    assert_eq!(rows.as_array().unwrap().iter().map(cells).collect::<Value>(), expected);

    let monitor = world.monitor(json!([]), json!({})).await;
    monitor.sees((0..101).collect::<Value>()).await;
    assert_eq!(
        (&rows[0]["truncated"], each(&export(&monitor, "kind=changes").await, "/truncated")),
        (&json!(false), json!(vec![true; 100]))
    );
}

async fn formulas_are_neutralised_and_negative_numbers_are_not(world: &World) {
    let names = ["=SUM(A1,B1)", "+1", "-1", "@x", "\tx", "\rx", " =x", "＝x"];
    let record = |n: i64| names.iter().chain(&["a=b"]).map(|name| (name.to_string(), json!(n))).collect::<Value>();
    let monitor = world.monitor(record(-1), json!({})).await;
    monitor.sees(record(-3)).await;
    let rows = read_csv(&monitor.get("/export?kind=changes").await);
    assert_eq!(
        each(&rows, "/field"),
        names.iter().map(|name| format!("'{name}")).chain(["a=b".into()]).collect::<Value>()
    );
    assert_eq!(["from", "to", "delta", "pct"].map(|column| &rows[0][column]), ["-1", "-3", "-2", "-200"]);
    assert_eq!(monitor.get("/export?kind=changes&format=json").await.data()["rows"][0]["field"], names[0]);
}

async fn a_large_export_is_refused_or_whole(world: &World) {
    let item = |id: u32, n: u32| {
        (0..20)
            .map(|field| (format!("{field:\"<400}"), json!(n)))
            .chain([("id".into(), json!(id.to_string()))])
            .collect::<Value>()
    };
    let list = |n: u32| (0..100).map(|id| item(id, n)).collect::<Value>();
    let monitor = world.monitor(list(0), json!({"webhook": null})).await;
    for n in 1..=3 {
        monitor.sees(list(n)).await;
    }
    let whole = monitor.get("/export?kind=changes").await;
    if world.aws.is_none() {
        return assert_eq!(read_csv(&whole).len(), 6_000);
    }
    // The text is 5 MB, but Lambda would carry it with every quote escaped.
    whole.refused(413, "EXPORT_TOO_LARGE", &["from_seq=4&to_seq=4", "to_seq=3"]);
    let part = monitor.get("/export?kind=changes&from_seq=4&to_seq=4").await;
    assert!(read_csv(&part).len() == 2_000 && json!(part.text()).to_string().len() < 6_000_000);
}

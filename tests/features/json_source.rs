//! `web/json`.

use crate::support::*;

on_both!(
    select_decides_between_a_list_and_a_record,
    text_is_read_as_a_number_where_asked,
    documents_read_alike_however_they_are_saved,
    headers_and_secrets_go_to_the_source_and_nowhere_else,
    secrets_stay_on_their_origin,
    a_modification_date_is_trusted_only_once_it_has_settled,
    identical_calls_at_once_share_one_fetch,
    an_error_in_place_of_a_list_is_a_failed_run,
    a_validator_does_not_follow_a_redirect,
    queries_that_would_take_too_long_are_refused,
    a_large_list_reads_just_like_a_small_one,
);

async fn select_decides_between_a_list_and_a_record(world: &World) {
    let document = json!({"data": {"rows": [{"n": 1}, {"n": 2}], "total": 2, "a*,b": {"n": 3}, "gone": null, "tags": ["ab", "cab", "a"]}});
    let cases = [
        ("$.data.rows", json!({"items": [{"n": 1}, {"n": 2}]})),
        ("$.data.rows[0]", json!({"n": 1})),
        ("$.data.total", json!({"value": 2})),
        ("$.data.gone", json!({"value": null})),
        ("$.data['a*,b']", json!({"n": 3})),
        ("$.data.rows[?@.n > 1]", json!({"items": [{"n": 2}]})),
        ("$.data.rows[?@.n > 5]", json!({"items": []})),
        ("$.data.rows[:1].n", json!({"items": [1]})),
        ("$..total", json!({"items": [2]})),
        ("$.data.rows[?@.n==$.data.total][*]", json!({"items": [2]})),
        ("$.data.tags[?match(@, 'a.')]", json!({"items": ["ab"]})),
        ("$.data.tags[?search(@, 'a.')]", json!({"items": ["ab", "cab"]})),
    ];
    for (select, expected) in cases {
        assert_eq!(world.read_web("json", document.clone(), &[("select", select)]).await.data(), expected, "{select}");
    }
    for select in ["$.data.rows", "$.data.rows[*]", "$.data.*"] {
        world.read_web("json", json!({"error": "busy"}), &[("select", select)]).await.refused(
            502,
            "UPSTREAM_ERROR",
            &["select matches nothing"],
        );
    }
}

async fn text_is_read_as_a_number_where_asked(world: &World) {
    let numbers = [
        (" 9.90 ", "9.9"),
        ("$1,299.00", "1299"),
        ("1.299,50 €", "1299.5"),
        ("1.001 ETH", "1.001"),
        ("1.299", "1.299"),
        ("1,299", "1299"),
        ("0,299", "0.299"),
        ("9,99", "9.99"),
        ("CHF 1'250.5", "1250.5"),
        ("₹1,23,456", "123456"),
        ("-$5", "-5"),
        (".5", "0.5"),
        ("12%", "12"),
        ("1e3", "1000"),
        ("007", "7"),
        ("18446744073709551615", "18446744073709551615"),
    ];
    let others = ["sold out", "1.299 €", "1,299 €", "1.2k", "5 to 9", "2027-01-15", "1.2.3", "v2", "12:30", ""]
        .map(|text| (text, json!(text).to_string()));
    let cases: Vec<_> = numbers.map(|(text, number)| (text, number.to_owned())).into_iter().chain(others).collect();
    let document: Value = cases.iter().map(|(text, _)| json!({"a": {"p": text}, "q": text})).collect();
    let items = world.read_web("json", document, &[("numbers", "a.p,missing")]).await.data()["items"].take();
    for ((text, expected), item) in cases.iter().zip(items.as_array().unwrap()) {
        assert_eq!((&item["a"]["p"].to_string(), &item["q"]), (expected, &json!(text)));
    }

    let monitor = world.monitor(json!({"p": "$10.00"}), json!({"rules": [{"on": "field_change", "field": "p"}]})).await;
    assert_eq!(
        monitor.sees(json!({"p": "$9.50"})).await["matched_rules"][0]["items"],
        json!([{"id": "item", "field": "p", "from": 10, "to": 9.5}])
    );
}

async fn documents_read_alike_however_they_are_saved(world: &World) {
    let monitor = world.monitor(json!({"name": "café"}), json!({})).await;
    let marked = "\u{feff}{\r\n\t\"name\": \"café\"\r\n}\r\n";
    let latin1 = || Reply::ok(&b"{\"name\":\"caf\xe9\"}"[..]);
    let gzipped = hex::decode("1f8b0800000000000203ab56ca4bcc4d55b2524a4e4c3bbc52a91600564a2f5510000000").unwrap();
    let spellings = [
        marked.into(),
        Reply::ok(marked.encode_utf16().flat_map(u16::to_be_bytes).collect::<Vec<_>>()),
        latin1().header("content-type", "text/plain; charset=ISO-8859-1"),
        Reply::ok(gzipped).header("content-encoding", "gzip"),
    ];
    for reply in spellings {
        assert_eq!(monitor.sees(reply).await["status"], "unchanged");
    }
    let undeclared = monitor.sees(Reply::ok(&b"{\"name\": \"caf\xe9\"}"[..])).await;
    assert!(undeclared["error"]["message"].as_str().unwrap().contains("not valid UTF-8"));
}

async fn headers_and_secrets_go_to_the_source_and_nowhere_else(world: &World) {
    let params = json!({
        "url": world.source.url("/private?key={{key}}"), "method": "POST", "body": {"query": {"token": "{{ key }}"}},
        "headers": {"Authorization": "Bearer hush-header", "X-Env": "production"}, "secrets": {"key": "hush&\"secret", "pin": "12345678"},
    });
    world.source.set("/private", json!({"n": 1}));
    let monitor = world.monitor("", json!({"params": params})).await;
    let fetch = &world.source.received("/private")[0];
    assert_eq!(
        [&fetch.method, &fetch.query, fetch.header("authorization")],
        ["POST", "key=hush%26%22secret", "Bearer hush-header"]
    );
    assert_eq!(
        (fetch.json(), fetch.header("content-type")),
        (json!({"query": {"token": "hush&\"secret"}}), "application/json")
    );
    assert!(fetch.header("user-agent").starts_with("Watchbell/"));

    let echo = json!({"next": "/?key=hush%26%22secret&k=hush%2526%22secret", "hush-header": ["hush&\"secret", 12345678, "production"]});
    for reply in [
        echo.clone().into(),
        Reply::from(echo.clone()).header("content-encoding", "gzip"),
        Reply::status(401).body(echo.to_string()),
    ] {
        world.source.set("/private", reply);
        monitor.sees("").await;
    }
    assert_eq!(
        monitor.events()[0]["data"],
        json!({"next": "/?key=[secret]&k=[secret]", "[secret]": ["[secret]", "[secret]", "production"]})
    );
    let shown =
        json!([monitor.created, monitor.read().await, monitor.runs().await, monitor.events(), world.user.log().await]);
    assert!(!shown.to_string().contains("hush"), "{shown}");
    let refused =
        world.user.post("/v1/monitors", world.monitor_body("/x", json!({"params": {"secrets": ["hush"]}}))).await;
    assert!(refused.status == 422 && !refused.text().contains("hush"));
}

async fn secrets_stay_on_their_origin(world: &World) {
    let params = json!({"method": "POST", "body": "k={{key}}", "headers": {"X-Key": "header"}, "secrets": {"key": "hush secret"}});
    let monitor = world.monitor(json!(1), json!({"params": params, "webhook": null})).await;
    let elsewhere = world.receiver.url("/elsewhere");
    world.source.set("/beside", json!(1));
    world.receiver.set("/elsewhere", json!(1));

    assert_eq!(monitor.sees(Reply::redirect(307, "/beside")).await["status"], "unchanged");
    let beside = &world.source.received("/beside")[0];
    assert_eq!((beside.header("x-key"), &beside.body[..]), ("header", &b"k=hush%20secret"[..]));
    for carrying in
        [Reply::redirect(307, &elsewhere), Reply::redirect(302, &format!("{elsewhere}?next=%3Fk%3Dhush%2520secret"))]
    {
        assert!(monitor.sees(carrying).await["error"]["message"].as_str().unwrap().contains("another origin"));
    }
    assert_eq!(monitor.sees(Reply::redirect(302, &elsewhere)).await["status"], "unchanged");
    let [there] = &world.receiver.received("/elsewhere")[..] else { panic!("expected one request") };
    assert_eq!([&there.method, there.header("x-key"), there.header("referer")], ["GET", "", ""]);
    assert!(there.body.is_empty());
}

async fn a_modification_date_is_trusted_only_once_it_has_settled(world: &World) {
    for (modified, sent_back) in [("Fri, 15 Jan 2027 09:00:00 GMT", true), ("Fri, 15 Jan 2027 10:00:00 GMT", false)] {
        let reply =
            Reply::from(json!(1)).header("last-modified", modified).header("date", "Fri, 15 Jan 2027 10:00:00 GMT");
        let monitor = world.monitor(reply, json!({})).await;
        let run = monitor.sees(Reply::status(304)).await;
        assert_eq!(
            (monitor.fetches()[1].header("if-modified-since") == modified, run["status"] == "unchanged"),
            (sent_back, sent_back)
        );
    }
}

async fn identical_calls_at_once_share_one_fetch(world: &World) {
    let params = json!({"params": {"url": world.source.url("/shared")}});
    world.source.play("/shared", [Reply::from(json!(1)).held(), json!(2).into()]);
    let (first, second) =
        (world.new_monitor(&world.user, "", params.clone()).await, world.new_monitor(&world.user, "", params).await);
    tokio::join!(world.settle(), async {
        world.source.wait_for("/shared", 1).await;
        for _ in 0..5 {
            second.read().await; // Time for the second run to reach its fetch.
        }
        world.source.release();
    });
    let runs = vec![first.last_run().await, second.last_run().await];
    assert_eq!((world.source.received("/shared").len(), each(&runs, "/credits_charged")), (1, json!([1, 1])));
    assert_eq!(first.post("/run").await.data()["status"], "changed", "it was shared, and not cached");
}

async fn an_error_in_place_of_a_list_is_a_failed_run(world: &World) {
    let list = json!({"data": [{"id": 1}, {"id": 2}]});
    let monitor =
        world.monitor(list.clone(), json!({"params": {"select": "$.data"}, "rules": [{"on": "new_items"}]})).await;
    for answer in [json!({"data": null, "errors": ["busy"]}), json!({"data": {"error": "busy"}}), list] {
        monitor.sees(answer).await;
    }
    assert_eq!(monitor.statuses().await, json!(["baseline", "failed", "failed", "unchanged"]));
    let errors = [
        (json!({"data": [], "errors": ["busy"]}), "$.data"),
        (json!({"data": null, "error": "busy"}), "$.data"),
        (json!({"message": "busy"}), "$[?@.open]"),
    ];
    for (document, select) in errors {
        world.read_web("json", document, &[("select", select)]).await.refused(
            502,
            "UPSTREAM_ERROR",
            &["reports errors"],
        );
    }
}

async fn a_validator_does_not_follow_a_redirect(world: &World) {
    let monitor = world.monitor(Reply::from(json!(1)).header("etag", "\"1\""), json!({})).await;
    world.source.set("/moved", Reply::from(json!(2)).header("etag", "\"1\""));
    assert_eq!(monitor.sees(Reply::redirect(302, "/moved")).await["status"], "changed");
    monitor.post("/run").await.data();
    assert!(
        world
            .source
            .received("/moved")
            .iter()
            .chain(monitor.fetches().last())
            .all(|fetch| fetch.header("if-none-match").is_empty())
    );
}

async fn queries_that_would_take_too_long_are_refused(world: &World) {
    let slow = [
        "$[?$[?$[?@<0]]]",
        "$[?count($[*]) > 1]",
        "$[0,0,0,0,0][0,0,0,0,0]",
        "$..a..b",
        "$[?match(@.a, @.b)]",
        "$[?((((((@))))))]",
    ];
    for select in slow {
        world.read_web("json", json!([]), &[("select", select)]).await.refused(422, "INVALID_PARAMS", &["select"]);
    }
    world.read_web("json", json!(vec![0; 1_000_001]), &[]).await.refused(
        502,
        "UPSTREAM_ERROR",
        &["more than 1000000 values"],
    );
}

/// Past a megabyte a list is parsed an item at a time. Padding takes the same document there.
async fn a_large_list_reads_just_like_a_small_one(world: &World) {
    let rows: Value =
        (0..600).map(|id| json!({"id": id % 590, "p": format!("${id}"), "tags": [id, "hush-secret"]})).collect();
    let (nested, padding) = (json!({"data": {"rows": rows, "limit": 550}}).to_string(), " ".repeat(1_100_000));
    let selects = [
        "$.data.rows",
        "$.data.rows[*]",
        "$.data.rows.*.tags[*]",
        "$.data.rows[?@.id > 5]",
        "$.data.rows[?@.id < $.data.limit]",
        "$.data.rows[1:]",
        "$.data",
        "$['data'].rows",
    ];
    for (document, select) in
        selects.map(|select| (nested.clone(), select)).into_iter().chain([(rows.to_string(), "$")])
    {
        let params = [("select", select), ("numbers", "p"), ("secrets", r#"{"key": "hush-secret"}"#)];
        let (small, large) = (
            world.read_web("json", &*document, &params).await,
            world.read_web("json", &*(document.clone() + &padding), &params).await,
        );
        assert!(small.data() == large.data() && !large.text().contains("hush"), "{select}");
        let monitor = world.monitor(&*document, json!({"params": {"select": select}})).await;
        assert_eq!(monitor.sees(&*(document + &padding)).await["status"], "unchanged", "{select}");
    }
    world.read_web("json", &*(format!("{rows}{padding}]")), &[]).await.refused(502, "UPSTREAM_ERROR", &["trailing"]);

    let over_a_million_values = format!("[{}]", vec![json!(vec![0; 1_000]).to_string(); 1_001].join(","));
    assert_eq!(world.monitor(&*over_a_million_values, json!({})).await.statuses().await, json!(["baseline"]));
}

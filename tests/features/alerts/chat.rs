//! Messages for Slack, Discord and ntfy.

use crate::support::network::PUBLIC;
use crate::support::*;

on_both!(
    a_summary_names_the_items_of_every_run,
    any_change_adds_what_other_rules_leave_out,
    discord_is_not_posted_to_at_its_address_for_slack,
    a_move_is_said_in_words,
    new_items_are_titled_links_within_the_limit,
    source_text_cannot_mention_or_mark_up,
    every_kind_of_event_has_words,
    the_format_follows_the_host_and_its_url_is_masked,
    a_watch_paces_its_messages,
);

async fn chatting<'a>(world: &'a World, format: &str, first: Value, settings: Value) -> Monitor<'a> {
    let monitor = world.monitor(first, settings).await;
    monitor.change(json!({"webhook": {"format": format}})).await.data();
    monitor
}

fn said(monitor: &Monitor<'_>) -> Vec<String> {
    let words = |request: &stub::Received| match serde_json::from_slice::<Value>(&request.body) {
        Ok(body) => body.get("text").unwrap_or(&body["content"]).as_str().unwrap().to_owned(),
        Err(_) => format!("{}\n{}", request.header("x-title"), String::from_utf8(request.body.to_vec()).unwrap()),
    };
    monitor.webhooks().iter().map(words).collect()
}

async fn a_move_is_said_in_words(world: &World) {
    let repo = |stars: u32| json!({"entity": {"name": "react", "url": "https://github.com/facebook/react", "stats": {"stars": stars}}});
    for (format, expected) in [
        ("slack", "*react changed*\n<https://github.com/facebook/react|react> stars: 250,835 → 251,004, +0.07 %"),
        (
            "discord",
            "**react changed**\n[react](<https://github.com/facebook/react>) stars: 250,835 → 251,004, +0.07 %",
        ),
        ("ntfy", "react changed\nreact stars: 250,835 → 251,004, +0.07 %"),
    ] {
        for rules in [json!([]), json!([{"on": "field_change", "field": "entity.stats.stars"}])] {
            let monitor = chatting(world, format, repo(250_835), json!({"rules": rules})).await;
            monitor.sees(repo(251_004)).await;
            assert_eq!(said(&monitor), [expected]);
            assert!(monitor::verify(monitor.secret(), &monitor.webhooks()[0]).is_some());
        }
    }
}

async fn new_items_are_titled_links_within_the_limit(world: &World) {
    let list = |count| {
        Value::from_iter((0..count).map(|id| json!({"id": id, "title": format!("Post {id} {}", "🙂_".repeat(40)), "url": format!("https://a.com/{id}")})))
    };
    for (format, limit) in [("discord", 2_000), ("slack", 4_000), ("ntfy", 4_096)] {
        for rules in [json!([]), json!([{"on": "new_items"}])] {
            let monitor = chatting(world, format, list(1), json!({"name": "Blog", "rules": rules})).await;
            monitor.sees(list(121)).await;
            let [message] = &said(&monitor)[..] else { panic!("not one message") };
            let shown = message.matches("https://a.com/").count();
            assert!(
                message.contains("Blog: 120 new items") && message.contains("Post 1 ") && message.len() <= limit,
                "{message}"
            );
            assert!(shown > 3 && message.ends_with(&format!("… and {} more", 120 - shown)), "{message}");
        }
    }
}

async fn source_text_cannot_mention_or_mark_up(world: &World) {
    let title = "@everyone <!channel> *b* _i_ `c` [x](https://evil.com)\r\n# big";
    let items = json!([{"id": 1, "title": title, "url": "https://a.com/x|y>(z)?a&b"}, {"id": 2, "title": "t", "url": "javascript:alert(1)"}]);
    for (format, expected) in [
        (
            "slack",
            "*é\u{a0}&lt;b&gt;: 2 new items*\nNew: <https://a.com/x%7Cy%3E%28z%29?a&amp;b|@\u{200b}everyone &lt;!channel&gt; ∗b∗ ˍiˍ ˋcˋ [x](https://evil.com)  # big>\nNew: t",
        ),
        (
            "discord",
            "**é\u{a0}\\<b\\>: 2 new items**\nNew: [@\u{200b}everyone \\<!channel\\> \\*b\\* \\_i\\_ \\`c\\` (x)(https://evil.com)  \\# big](<https://a.com/x%7Cy%3E%28z%29?a&b>)\nNew: t",
        ),
        (
            "ntfy",
            "=?UTF-8?B?w6nCoDxiPjogMiBuZXcgaXRlbXM=?=\nNew: @everyone <!channel> *b* _i_ `c` [x](https://evil.com)  # big https://a.com/x%7Cy%3E%28z%29?a&b\nNew: t",
        ),
    ] {
        let monitor = chatting(world, format, json!([]), json!({"name": "é\u{a0}<b>"})).await;
        monitor.sees(items.clone()).await;
        assert_eq!(said(&monitor), [expected]);
        assert!(format != "discord" || monitor.events()[0]["allowed_mentions"] == json!({"parse": []}));
    }
}

async fn every_kind_of_event_has_words(world: &World) {
    let settings = json!({"name": "Shop", "options": {"cooldown": "10m", "alert_after_failures": 1}, "rules": [{"on": "text_change", "field": "offer.in_stock"}]});
    let monitor = chatting(world, "ntfy", json!({"offer": {"in_stock": false}}), settings).await;
    monitor.post("/webhook/test").await.data();
    for next in
        [json!({"offer": {"in_stock": true}}).into(), Reply::status(503), json!({"offer": {"in_stock": "soon"}}).into()]
    {
        monitor.sees(next).await;
    }
    world.advance(MINUTE * 11).await;
    let expected = [
        "Shop: test\nThis is a test. Your webhook is reachable.",
        "Shop changed\nShop in_stock: false → true",
        "Shop could not be checked\nthe source answered HTTP 503 Service Unavailable",
        "Shop can be checked again\nShop can be checked again",
        "Shop changed (1 alert held back by the cooldown)\nShop in_stock: true → “soon”",
    ];
    assert_eq!(said(&monitor), expected);
}

/// No event is ever made, so nothing is sent to these hosts.
async fn the_format_follows_the_host_and_its_url_is_masked(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    for (host, path, chosen, format, is_masked) in [
        ("hooks.slack.com", "/services/T/B/hush", None, json!("slack"), true),
        ("discord.com", "/api/webhooks/1/hush", None, json!("discord"), true),
        ("ntfy.sh", "/hush", None, json!("ntfy"), true),
        ("ntfy.sh", "/hush", Some("json"), Value::Null, true),
        ("ntfy.example.com", "/hush", Some("ntfy"), json!("ntfy"), true),
        ("ntfy.example.com", "/hush", None, json!("ntfy"), true),
        ("discord.com.example.com", "/hush", None, Value::Null, false),
    ] {
        world.network.answer_once(host, &[PUBLIC]);
        monitor.change(json!({"webhook": {"url": format!("https://{host}{path}"), "format": chosen}})).await.data();
        let shown = monitor.read().await["webhook"].take();
        assert_eq!(
            (&shown["format"], &shown["url"]),
            (&format, &json!(format!("https://{host}{}", if is_masked { "/…" } else { path })))
        );
    }
    monitor.change(json!({"webhook": {"url": "https://ntfy.sh/…"}})).await.refused(
        422,
        "WEBHOOK_URL_REJECTED",
        &["masked"],
    );
    monitor.change(json!({"webhook": {"format": "teams"}})).await.refused(422, "INVALID_TARGET", &["format", "slack"]);
}

async fn a_watch_paces_its_messages(world: &World) {
    world.index(&[copies("Ferry sinks off Crete", 0..2), copies("Volcano wakes in Chile", 0..3)].concat()).await;
    let watch = world.new_watch(&world.user, with(world.hooked(), json!({"webhook_format": "slack"}))).await;
    assert_eq!(
        (&watch.created["webhook_format"], &watch.created["webhook_url"]),
        (&json!("slack"), &json!(world.receiver.url("/…")))
    );
    world.settle().await;
    assert_eq!(world.receiver.received("/hook").len(), 1);
    world.advance(SECOND * 2).await;
    watch.sees(&copies("Ferry sinks off Crete", 2..5)).await;
    let texts = Vec::from_iter(
        world.receiver.received("/hook").iter().map(|request| request.json()["text"].as_str().unwrap().to_owned()),
    );
    assert!(
        texts[1].starts_with("*New story in 3 outlets*\n<https://outlet2.com/")
            && texts[1].ends_with("|Volcano wakes in Chile>")
    );
    assert!(texts[2].starts_with("*A story grew from 2 to 5 outlets*"));
    world.user.post("/watches", json!({"interval_minutes": 15, "webhook_format": "slack"})).await.problem(
        400,
        "invalid_parameter",
        &["needs webhook_url"],
    );
}

async fn a_summary_names_the_items_of_every_run(world: &World) {
    let posts = |count: u32| Value::from_iter((0..count).map(|id| json!({"id": id, "title": format!("Post {id}")})));
    let monitor = chatting(world, "ntfy", posts(1), json!({"name": "Blog", "options": {"cooldown": "30m"}})).await;
    for count in 2..=4 {
        monitor.sees(posts(count)).await;
    }
    world.advance(MINUTE * 31).await;
    assert_eq!(said(&monitor)[1], "Blog: 2 new items (2 alerts held back by the cooldown)\nNew: Post 2\nNew: Post 3");
}

async fn any_change_adds_what_other_rules_leave_out(world: &World) {
    let item =
        |id: u32, price: u32| json!({"id": id, "title": "Tea", "now": {"price": price}, "was": {"price": price * 2}});
    let settings = json!({"name": "Shop", "rules": [{"on": "new_items"}, {"on": "any_change"}]});
    let monitor = chatting(world, "ntfy", json!([item(1, 10)]), settings).await;
    monitor.sees(json!([item(1, 5), item(2, 1)])).await;
    assert_eq!(
        said(&monitor),
        ["Shop: 1 new item\nNew: Tea\nTea now.price: 10 → 5, -50.00 %\nTea was.price: 20 → 10, -50.00 %"]
    );
}

async fn discord_is_not_posted_to_at_its_address_for_slack(world: &World) {
    let monitor = world.monitor(json!(1), json!({})).await;
    let url = world.receiver.url(&format!("{}/slack", monitor.path));
    monitor.change(json!({"webhook": {"url": url, "format": "discord"}})).await.data();
    monitor.sees(json!(2)).await;
    assert_eq!(said(&monitor).len(), 1);
}

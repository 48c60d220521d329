//! The MCP tools at `POST /mcp`.

use axum::http::Request;

use crate::support::*;

on_both!(watches_are_managed_through_tools, monitors_and_stories_have_tools_too, a_request_needs_a_key_and_no_browser);

async fn post(client: &Client, headers: &[(&str, &str)], method: &str, params: Value) -> Answer {
    let usual = [
        ("host", "id.execute-api.us-east-1.amazonaws.com"),
        ("content-type", "application/json"),
        ("accept", "application/json, text/event-stream"),
    ];
    let request =
        usual.iter().chain(headers).fold(Request::post("/mcp"), |request, (name, value)| request.header(*name, *value));
    client.request(request, json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": params}).to_string()).await
}

/// What a tool answered, or else its error.
async fn call(client: &Client, name: &str, arguments: Value) -> Result<Value, Value> {
    let mut result =
        post(client, &[], "tools/call", json!({"name": name, "arguments": arguments})).await.bare()["result"].take();
    let content = result["structuredContent"].take();
    assert_eq!(serde_json::from_str::<Value>(result["content"][0]["text"].as_str().unwrap()).unwrap(), content);
    if result["isError"] == true { Err(content) } else { Ok(content) }
}

async fn watches_are_managed_through_tools(world: &World) {
    let user = world.admin.new_account(json!({"credits": 20, "watch_limit": 1})).await;
    world.index(&[copies(&headline(0), 0..3), copies(&headline(1), 0..3)].concat()).await;
    let settings = json!({"label": "ports", "q": "harbour", "interval_minutes": 60, "minimum_outlets": 3});
    assert_eq!(
        call(&user, "create_watch", with(settings.clone(), json!({"estimate": true}))).await.unwrap()["runs_per_month"],
        720
    );
    let id = call(&user, "create_watch", settings.clone()).await.unwrap()["id"].take();
    world.settle().await;

    let first = call(&user, "watch_events", json!({"id": id, "limit": 1})).await.unwrap();
    let second = call(&user, "watch_events", json!({"id": id, "after": first["next_after"]})).await.unwrap();
    assert_eq!(
        [&first, &second].map(|page| each(&page["events"], "/story/title")),
        [1, 0].map(|story| json!([headline(story)]))
    );
    let watch = call(&user, "get_watch", json!({"id": id})).await.unwrap();
    assert_eq!(call(&user, "list_watches", json!({})).await.unwrap()["watches"], json!([watch]));
    assert_eq!(user.balance().await, 14);

    for (tool, arguments, code) in [
        ("create_watch", settings.clone(), "watch_limit"),
        ("create_watch", with(settings, json!({"sort": "recency"})), "unknown_parameter"),
        ("list_watches", json!({"max_credits": 0}), "max_credits_exceeded"),
        ("get_watch", json!({}), "invalid_parameter"),
        ("get_watch", json!({"id": "../account"}), "not_found"),
    ] {
        assert_eq!(call(&user, tool, arguments).await.unwrap_err()["code"], code);
    }
    assert_eq!(call(&user, "delete_watch", json!({"id": id})).await, Ok(json!({"id": id, "deleted": true})));
}

async fn monitors_and_stories_have_tools_too(world: &World) {
    let story =
        world.index(&[with(article("a.nl", "Dredging & dykes"), json!({"signals": {"tone": -3}}))]).await.remove(0);
    let query =
        json!({"q": "dredging & dykes", "publisher_country": ["NL", "BE"], "signals": [{"name": "tone", "max": -1}]});
    assert_eq!(call(&world.user, "search_stories", query).await.unwrap()["stories"][0]["story_id"], story);
    assert_eq!(call(&world.user, "get_story", json!({"id": story})).await.unwrap()["total"], 1);

    world.source.play("/doc", [json!({"n": 1}).into(), json!({"n": 2}).into()]);
    let target = json!({"platform": "web", "endpoint": "json", "params": {"url": world.source.url("/doc")}});
    let id =
        call(&world.user, "create_monitor", json!({"target": target, "interval": "1h"})).await.unwrap()["id"].take();
    world.settle().await;
    assert_eq!(call(&world.user, "run_monitor", json!({"id": id})).await.unwrap()["status"], "changed");
    assert_eq!(
        call(&world.user, "update_monitor", json!({"id": id, "status": "paused"})).await.unwrap()["status"],
        "paused"
    );
    assert_eq!(call(&world.user, "monitor_runs", json!({"id": id, "limit": 1})).await.unwrap()["runs"][0]["seq"], 2);
    assert_eq!(
        call(&world.user, "update_monitor", json!({"id": id, "interval": "1s"})).await.unwrap_err()["code"],
        "invalid_interval"
    );

    let tools = post(&world.user, &[], "tools/list", json!({})).await.bare()["result"]["tools"].take();
    assert!(!tools.to_string().contains("$ref"));
    assert_eq!(tools[0]["inputSchema"]["required"], json!(["interval_minutes"]));
    let unknown = post(&world.user, &[], "tools/call", json!({"name": "list_watch"})).await.json();
    assert!(unknown["error"]["message"].as_str().unwrap().contains("did you mean list_watches?"));
}

async fn a_request_needs_a_key_and_no_browser(world: &World) {
    let (nobody, bearer) =
        (Client::new(world.user.router.clone(), None), format!("Bearer {}", world.user.header.as_ref().unwrap().1));
    post(&nobody, &[], "tools/list", json!({})).await.problem(401, "missing_api_key", &[]);
    post(&nobody, &[("authorization", "Bearer wrong")], "tools/list", json!({})).await.problem(
        401,
        "invalid_api_key",
        &[],
    );
    assert_eq!(
        post(&nobody, &[("authorization", &bearer)], "tools/call", json!({"name": "get_account"})).await.bare()["result"]
            ["isError"],
        false
    );
    assert_eq!(
        post(&world.user, &[("origin", "https://elsewhere.example")], "tools/list", json!({})).await.status,
        403
    );
    world.user.get("/mcp").await.problem(405, "method_not_allowed", &[]);
}

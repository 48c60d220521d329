//! The built-in platforms, on small answers written for these tests. `recorded` replays real ones.

use crate::support::*;

on_both!(
    github_repo_keeps_counts_and_drops_bookkeeping,
    hacker_news_items_and_searches,
    status_200_is_not_success,
    the_platform_list_describes_every_endpoint
);

async fn github_repo_keeps_counts_and_drops_bookkeeping(world: &World) {
    let repo = |pushed_at: &str| {
        json!({
            "id": 10270250, "full_name": "react/react", "html_url": "https://github.com/react/react", "description": null,
            "stargazers_count": 250901, "watchers_count": 250901, "subscribers_count": 7, "forks_count": "odd", "pushed_at": pushed_at,
        })
    };
    world.source.set(
        "/api.github.com/repos/facebook/react",
        Reply::redirect(301, "https://api.github.com/repositories/10270250"),
    );
    world.source.set("/api.github.com/repositories/10270250", repo("monday"));
    let entity = json!({"id": "10270250", "name": "react/react", "url": "https://github.com/react/react", "stats": {"stars": 250901, "watchers": 7}});
    assert_eq!(world.user.get("/v1/github/repo?owner=facebook&repo=react").await.data(), json!({"entity": entity}));

    let target = json!({"platform": "github", "endpoint": "repo", "params": {"owner": "facebook", "repo": "react"}});
    let monitor = world.monitor("", json!({"target": target})).await;
    world.source.set("/api.github.com/repositories/10270250", repo("tuesday"));
    world.advance(HOUR + MINUTE * 2).await;
    assert_eq!(
        (monitor.statuses().await, each(&monitor.runs().await, "/cached")),
        (json!(["baseline", "unchanged"]), json!([true, false]))
    );
}

async fn hacker_news_items_and_searches(world: &World) {
    let item = json!({"id": 5, "by": "pg", "score": 3, "descendants": 0, "time": 86400, "title": "A &amp; B", "text": "one<p>it&#x27;s two", "url": ""});
    world.source.set("/hacker-news.firebaseio.com/v0/item/5.json", item);
    let page = "https://news.ycombinator.com/item?id=5";
    let content = json!({"id": "5", "title": "A & B", "text": "one\nit's two", "url": page, "discussion_url": page, "published_at": "1970-01-02T00:00:00Z"});
    let expected = json!({"content": content, "author": {"username": "pg"}, "engagement": {"likes": 3, "comments": 0}});
    assert_eq!(world.user.get("/v1/hackernews/item?id=5").await.data(), expected);

    let path = "/hn.algolia.com/api/v1/search_by_date";
    world.source.set(path, json!({"hits": [{"objectID": "5", "points": null, "updated_at": "now"}]}));
    let found = world.user.get("/v1/hackernews/search?query=a%26tags%3Db%23").await.data();
    assert_eq!(found, json!({"items": [{"content": {"id": "5", "url": page, "discussion_url": page}}]}));
    assert_eq!(
        world.source.received(path)[0].query,
        "query=a%26tags%3Db%23&tags=story&hitsPerPage=50&typoTolerance=false"
    );
}

async fn status_200_is_not_success(world: &World) {
    let cases = [
        ("/hacker-news.firebaseio.com/v0/item/5.json", json!(null), "hackernews/item?id=5", 404, "NOT_FOUND"),
        (
            "/hn.algolia.com/api/v1/search_by_date",
            json!({"message": "busy"}),
            "hackernews/search?query=a",
            502,
            "UPSTREAM_ERROR",
        ),
        ("/api.github.com/repos/a/b", json!({"message": "busy"}), "github/repo?owner=a&repo=b", 502, "UPSTREAM_ERROR"),
    ];
    let user = world.metered(5).await;
    for (path, answer, call, status, kind) in cases {
        world.source.set(path, answer);
        user.get(&format!("/v1/{call}")).await.refused(status, kind, &[]);
    }
    user.get("/v1/github/rep").await.refused(404, "NOT_FOUND", &["did you mean repo"]);
    assert_eq!(user.balance().await, 5);
}

async fn the_platform_list_describes_every_endpoint(world: &World) {
    let anyone = Client::new(world.admin.router.clone(), None);
    let (platforms, document) =
        (anyone.get("/v1/platforms").await.data()["platforms"].take(), anyone.get("/openapi.json").await.json());
    let endpoints: Vec<&Value> =
        platforms.as_array().unwrap().iter().flat_map(|platform| platform["endpoints"].as_array().unwrap()).collect();
    assert!(endpoints.len() >= 4);
    for endpoint in endpoints {
        let operation = &document["paths"][endpoint["path"].as_str().unwrap()]["get"];
        assert_eq!(
            (&endpoint["features"]["monitors"], &operation["x-features"]["monitors"]),
            (&json!(true), &json!(true))
        );
        assert_eq!(each(&endpoint["params"], "/name"), each(&operation["parameters"], "/name"));
    }
}

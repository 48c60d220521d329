//! The built-in platforms, on small answers written for these tests. `recorded` replays real ones.

use crate::support::*;

on_both!(
    github_repo_keeps_counts_and_drops_bookkeeping,
    hacker_news_items_and_searches,
    github_lists_leave_entries_out_and_pay_for_each_page,
    the_operators_token_shows_nothing_private,
    each_platform_maps_to_the_common_fields,
    reddit_falls_back_to_its_feeds,
    an_old_issue_that_moves_up_is_not_new,
    missing_credentials_are_named,
    no_parameter_can_change_the_host_or_path,
    the_manuals_table_is_the_catalogue,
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
        (
            "/api.github.com/search/repositories",
            json!({"incomplete_results": true, "items": []}),
            "github/search?query=a",
            502,
            "UPSTREAM_ERROR",
        ),
        ("/hacker-news.firebaseio.com/v0/topstories.json", json!([5]), "hackernews/front", 502, "UPSTREAM_ERROR"),
        ("/oauth.reddit.com/api/info", json!({"data": {"children": []}}), "reddit/post?id=a", 404, "NOT_FOUND"),
        (
            "/oauth.reddit.com/user/a/about",
            json!({"data": {"name": "a", "is_suspended": true}}),
            "reddit/user?username=a",
            404,
            "NOT_FOUND",
        ),
        ("/www.googleapis.com/youtube/v3/videos", json!({"items": []}), "youtube/video?id=a", 404, "NOT_FOUND"),
        (
            "/www.googleapis.com/youtube/v3/channels",
            json!({"pageInfo": {}}),
            "youtube/channel?handle=a",
            404,
            "NOT_FOUND",
        ),
        ("/www.googleapis.com/youtube/v3/search", json!({}), "youtube/search?query=a", 502, "UPSTREAM_ERROR"),
        (
            "/a.example/api/v1/accounts/lookup",
            json!({"id": "1", "suspended": true}),
            "mastodon/posts?handle=a@a.example",
            404,
            "NOT_FOUND",
        ),
        (
            "/public.api.bsky.app/xrpc/app.bsky.feed.getPosts",
            json!({"posts": []}),
            "bluesky/post?url=at://did:plc:a/app.bsky.feed.post/b",
            404,
            "NOT_FOUND",
        ),
    ];
    world.restart_with_credentials().await;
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
    assert!(endpoints.len() == 29);
    for endpoint in endpoints {
        let operation = &document["paths"][endpoint["path"].as_str().unwrap()]["get"];
        assert_eq!(
            (&endpoint["features"]["monitors"], &operation["x-features"]["monitors"]),
            (&json!(true), &json!(true))
        );
        assert_eq!(each(&endpoint["params"], "/name"), each(&operation["parameters"], "/name"));
    }
}

async fn github_lists_leave_entries_out_and_pay_for_each_page(world: &World) {
    let (user, path) = (world.metered(10).await, "/api.github.com/repos/a/b/releases");
    let page = |releases: Value| {
        Reply::from(releases).header("etag", "\"1\"").header("link", "<https://elsewhere.example/>; rel=\"next\"")
    };
    let pages = [
        page(json!([{"id": 1, "prerelease": true}, {"id": 2, "draft": true}])),
        json!([{"id": 3, "tag_name": "v3"}]).into(),
    ];
    world.source.play(path, [pages.clone(), pages].concat());
    let target = json!({"platform": "github", "endpoint": "releases", "params": {"owner": "a", "repo": "b"}});
    let monitor = world.new_monitor(&user, "", json!({"target": target})).await;
    assert_eq!(
        (&monitor.created["estimated_monthly_credits"], &monitor.created["estimated_monthly_credits_max"]),
        (&json!(720), &json!(2160))
    );
    world.advance(HOUR + MINUTE * 2).await;
    assert_eq!(
        (each(&monitor.runs().await, "/credits_charged"), &monitor.get("/timeseries").await.data()["items"]),
        (json!([2, 2]), &json!(["content.id=3"]))
    );
    let requests = world.source.received(path);
    assert_eq!((&*requests[1].query, requests[2].header("if-none-match")), ("per_page=100&page=2", ""));

    world.source.set(path, json!([{"id": 1, "prerelease": true}, {"id": 2, "draft": true}]));
    assert_eq!(
        each(&user.get("/v1/github/releases?owner=a&repo=b&prereleases=true").await.data()["items"], "/content/id"),
        json!(["1"])
    );
    world.source.set("/api.github.com/repos/a/b/issues", json!([{"id": 1, "pull_request": {}}, {"id": 2}]));
    assert_eq!(each(&user.get("/v1/github/issues?owner=a&repo=b").await.data()["items"], "/content/id"), json!(["2"]));
    world.metered(2).await.get("/v1/github/issues?owner=a&repo=b").await.refused(
        402,
        "INSUFFICIENT_CREDITS",
        &["can cost 3"],
    );
}

async fn the_operators_token_shows_nothing_private(world: &World) {
    world.restart_with_credentials().await;
    let github = |path: &str, reply: Reply| world.source.set(&format!("/api.github.com/{path}"), reply);
    github("repos/a/private", json!({"id": 1, "private": true}).into());
    github("repos/a/internal", json!({"id": 2, "private": false, "visibility": "internal"}).into());
    let missing = world.user.get("/v1/github/repo?owner=a&repo=missing").await.json()["error"].take();
    for (repo, endpoint) in ["private", "internal"]
        .into_iter()
        .flat_map(|repo| ["repo?", "releases?", "issues?", "issue?number=1&"].map(|call| (repo, call)))
    {
        for (tail, answer) in
            [("releases", json!([{"id": 5}])), ("issues", json!([{"id": 5}])), ("issues/1", json!({"id": 5}))]
        {
            github(&format!("repos/a/{repo}/{tail}"), answer.into());
        }
        assert_eq!(world.user.get(&format!("/v1/github/{endpoint}owner=a&repo={repo}")).await.json()["error"], missing);
    }

    github("repos/a/public", json!({"id": 3, "private": false}).into());
    github("repos/a/public/issues/1", Reply::redirect(301, "https://api.github.com/repos/a/private/issues/2"));
    github(
        "repos/a/private/issues/2",
        json!({"id": 5, "repository_url": "https://api.github.com/repos/a/private"}).into(),
    );
    assert_eq!(world.user.get("/v1/github/issue?owner=a&repo=public&number=1").await.json()["error"], missing);
    github("search/repositories", json!({"items": [{"id": 1, "private": true}, {"id": 3}]}).into());
    assert_eq!(
        each(&world.user.get("/v1/github/search?query=is:private").await.data()["items"], "/entity/id"),
        json!(["3"])
    );
    github("users/a", json!({"id": 1, "total_private_repos": 77, "plan": {"name": "hush"}}).into());
    assert_eq!(
        world.user.get("/v1/github/user?username=a").await.data(),
        json!({"entity": {"id": "1"}, "author": {"id": "1"}})
    );
}

async fn each_platform_maps_to_the_common_fields(world: &World) {
    world.restart_with_credentials().await;
    let toot = json!({"id": "7", "content": "<p>a &amp; b</p>", "favourites_count": 2, "account": {"id": "1", "followers_count": 9}});
    let hidden = json!({"uri": "at://x", "author": {"labels": [{"val": "!no-unauthenticated"}]}});
    let skeet = json!({"uri": "at://did:plc:a/app.bsky.feed.post/k", "record": {"text": "a & b"}, "likeCount": 2});
    let answers = [
        ("/a.example/api/v1/accounts/lookup", json!({"id": "1"})),
        ("/a.example/api/v1/accounts/1/statuses", json!([{"id": "8", "reblog": toot, "favourites_count": 0}, toot])),
        ("/a.example/api/v1/timelines/tag/caf%C3%A9", json!([toot])),
        (
            "/public.api.bsky.app/xrpc/app.bsky.feed.getAuthorFeed",
            json!({"feed": [{"post": skeet}, {"post": skeet, "reason": {}}]}),
        ),
        ("/bsky.social/xrpc/app.bsky.feed.searchPosts", json!({"posts": [skeet, hidden]})),
        (
            "/oauth.reddit.com/r/rust/top",
            json!({"data": {"children": [{"kind": "t3", "data": {"id": "7", "selftext": "a & b", "score": 2}}]}}),
        ),
        (
            "/www.googleapis.com/youtube/v3/search",
            json!({"items": [{"id": {"videoId": "7"}, "snippet": {"description": "a &amp; b"}, "statistics": {"likeCount": "2"}}]}),
        ),
        ("/hacker-news.firebaseio.com/v0/topstories.json", json!([7])),
        ("/hacker-news.firebaseio.com/v0/item/7.json", json!({"id": 7, "text": "a &amp; b", "score": 2})),
    ];
    answers.into_iter().for_each(|(path, answer)| world.source.set(path, answer));
    let calls = [
        "mastodon/posts?handle=@ada@a.example",
        "mastodon/tag?instance=a.example&tag=%23caf%C3%A9",
        "bluesky/posts?handle=a.example",
        "bluesky/search?query=a",
        "reddit/subreddit?name=rust&sort=top",
        "youtube/search?query=a",
        "hackernews/front",
    ];
    for call in calls {
        let items = world.user.get(&format!("/v1/{call}")).await.data()["items"].take();
        let columns = ["/content/text", "/engagement/likes", "/author/followers"].map(|field| each(&items, field));
        assert_eq!(
            (json!(columns), items[0]["content"]["id"].is_string()),
            (json!([["a & b"], [2], [null]]), true),
            "{call}"
        );
    }
    world.source.set(
        "/public.api.bsky.app/xrpc/app.bsky.actor.getProfile",
        Reply::status(400).body(r#"{"message": "Profile not found"}"#),
    );
    world.user.get("/v1/bluesky/profile?handle=a.example").await.refused(404, "NOT_FOUND", &[]);
}

async fn reddit_falls_back_to_its_feeds(world: &World) {
    let entry = "<entry><id>t3_abc</id><author><name>/u/ada</name></author><content type='html'>Hi submitted by /u/ada [link]</content></entry>";
    world
        .source
        .set("/www.reddit.com/search.rss", &*format!("<feed><entry><id>t5_subreddit</id></entry>{entry}</feed>"));
    let found = world.user.get("/v1/reddit/search?query=a").await;
    assert_eq!(
        found.data(),
        json!({"items": [{"content": {"id": "abc", "text": "Hi"}, "author": {"username": "ada"}}]})
    );
    assert_eq!(found.json()["metadata"]["credits_used"], 2);
    for (name, blocked) in [("a", Reply::status(403)), ("b", "<html><title>Blocked</title></html>".into())] {
        world.source.set(&format!("/www.reddit.com/r/{name}/new.rss"), blocked);
        world.user.get(&format!("/v1/reddit/subreddit?name={name}")).await.refused(
            502,
            "UPSTREAM_ERROR",
            &["WATCHBELL_REDDIT_CLIENT_ID"],
        );
    }
}

async fn missing_credentials_are_named(world: &World) {
    let cases = [
        ("youtube", "video", json!({"id": "a"}), "WATCHBELL_YOUTUBE_KEY"),
        ("reddit", "user", json!({"username": "a"}), "WATCHBELL_REDDIT_CLIENT_ID and WATCHBELL_REDDIT_CLIENT_SECRET"),
        ("bluesky", "search", json!({"query": "a"}), "WATCHBELL_BLUESKY_PASSWORD"),
    ];
    for (platform, endpoint, params, setting) in cases {
        let body =
            world.monitor_body("/x", json!({"target": {"platform": platform, "endpoint": endpoint, "params": params}}));
        world.user.post("/v1/monitors", body).await.refused(422, "INVALID_PARAMS", &[setting]);
    }
}

async fn built_in_endpoints(world: &World) -> Vec<Value> {
    let platforms = world.user.get("/v1/platforms").await.data()["platforms"].take();
    platforms
        .as_array()
        .unwrap()
        .iter()
        .flat_map(|platform| platform["endpoints"].as_array().unwrap().clone())
        .collect()
}

async fn no_parameter_can_change_the_host_or_path(world: &World) {
    world.restart_with_credentials().await;
    let usual = |endpoint: &str, name: &str| match name {
        "handle" if endpoint.contains("mastodon") => "a@a.example",
        "url" if endpoint.contains("mastodon") => "https://a.example/@a/1",
        "url" => "https://bsky.app/profile/did:plc:a/post/b",
        "instance" => "a.example",
        "channel_id" => "UC0000000000000000000000",
        _ => "1",
    };
    let mut sent = 0;
    for endpoint in built_in_endpoints(world).await {
        let source = endpoint["path"].as_str().unwrap().trim_start_matches("/v1/");
        let required = endpoint["params"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|param| param["required"] == true && !source.starts_with("web/"));
        let params: Vec<_> =
            required.map(|param| param["name"].as_str().unwrap()).map(|name| (name, usual(source, name))).collect();
        // The first request's host and depth, and whether a parameter slipped into its query.
        let shape = async |params: &[(&str, &str)]| {
            let before = world.source.all_received().len();
            world.user.call(source, params).await;
            let request =
                world.source.all_received().into_iter().skip(before).find(|request| request.method == "GET")?;
            Some((
                request.path.split('/').nth(1).unwrap().to_owned(),
                request.path.matches('/').count(),
                request.query.contains("&evil="),
            ))
        };
        for (at, (name, value)) in params.iter().enumerate() {
            let expected = shape(&params).await.unwrap();
            for hostile in
                ["/../../evil", "?a&evil=1", "#", "%2F..%2Fevil", "\\..\\evil", "@127.0.0.1", ":8443", "\r\nX: 1"]
                    .map(|tail| format!("{value}{tail}"))
                    .into_iter()
                    .chain(["..".into()])
            {
                let mut params = params.clone();
                params[at] = (name, &hostile);
                if let Some(found) = shape(&params).await {
                    assert_eq!(found, expected, "{source} {name}={hostile}");
                    sent += 1;
                }
            }
        }
    }
    assert!(sent > 30);
}

/// To write the table again, run the tests with `WATCHBELL_TEST_UPDATE=1`.
async fn the_manuals_table_is_the_catalogue(world: &World) {
    let row = |endpoint: &Value| {
        let text = |name: &str| endpoint[name].as_str().unwrap();
        let param = |param: &Value| {
            format!("`{}{}`", param["name"].as_str().unwrap(), if param["required"] == true { "" } else { "?" })
        };
        let params: Vec<_> = endpoint["params"].as_array().unwrap().iter().map(param).collect();
        let up_to = if endpoint["credits_max"] == endpoint["credits"] {
            String::new()
        } else {
            format!(" to {}", endpoint["credits_max"])
        };
        let needs = if endpoint["missing_settings"] == json!([]) { "" } else { ". Needs credentials" };
        format!(
            "| `{}` | {} | {}{up_to} | {}{needs}. |\n",
            text("path").trim_start_matches("/v1/"),
            params.join(", "),
            endpoint["credits"],
            text("summary")
        )
    };
    let head = "| endpoint | parameters | credits | serves |\n| --- | --- | --- | --- |\n";
    let rows: String = built_in_endpoints(world).await.iter().map(row).collect();
    let file = concat!(env!("CARGO_MANIFEST_DIR"), "/../docs/sources.md");
    let manual = std::fs::read_to_string(file).unwrap();
    let (before, rest) = manual.split_once(head).unwrap();
    let expected = format!("{before}{head}{rows}{}", &rest[rest.find("\n#").unwrap()..]);
    if std::env::var_os("WATCHBELL_TEST_UPDATE").is_some() && world.aws.is_none() {
        return std::fs::write(file, expected).unwrap();
    }
    assert_eq!(manual, expected);
}

async fn an_old_issue_that_moves_up_is_not_new(world: &World) {
    world.restart_with(&[("WATCHBELL_CACHE_SECONDS", "0")]).await;
    let serve = |open: std::ops::Range<u32>| {
        world.source.set("/api.github.com/repos/a/b/issues", open.rev().map(|id| json!({"id": id})).collect::<Value>())
    };
    serve(0..60);
    let target = json!({"platform": "github", "endpoint": "issues", "params": {"owner": "a", "repo": "b"}});
    let monitor = world.monitor("", json!({"target": target, "rules": [{"on": "new_items"}]})).await;
    for (open, added, removed) in
        [(0..59, json!([]), json!(["content.id=59"])), (0..61, json!(["content.id=60", "content.id=59"]), json!([]))]
    {
        serve(open);
        let delta = monitor.sees("").await["delta"].take();
        assert_eq!((&delta["added"], &delta["removed"], &delta["count"]["to"]), (&added, &removed, &json!(30)));
    }
}

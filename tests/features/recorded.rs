//! Replays real responses of the platforms. They are not part of the project, so these run only when asked:
//! `WATCHBELL_TEST_DATA=DIR cargo test --workspace recorded -- --ignored`, where DIR holds `upstreams/`.

use crate::support::*;

fn read(file: &str) -> Vec<u8> {
    let folder = std::env::var("WATCHBELL_TEST_DATA").expect("WATCHBELL_TEST_DATA must name the data folder");
    std::fs::read(format!("{folder}/upstreams/{file}")).unwrap()
}

fn json_of(file: &str) -> Value {
    serde_json::from_slice(&read(file)).unwrap()
}

/// With the status and headers that it was recorded with.
fn recording(file: &str) -> Reply {
    let recorded = json_of("responses.json")[file].take();
    let reply = Reply::status(recorded["status"].as_u64().unwrap_or(200) as u16).body(read(file));
    recorded["headers"]
        .as_object()
        .into_iter()
        .flatten()
        .fold(reply, |reply, (name, value)| reply.header(name, value.as_str().unwrap()))
}

#[tokio::test]
#[ignore = "needs the recorded responses"]
async fn github_repositories() {
    let world = World::new(Backend::Sqlite).await;
    world.source.set("/api.github.com/repos/hub4j/github-api", recording("github/repo.json"));
    let repo = world.user.get("/v1/github/repo?owner=hub4j&repo=github-api").await.data();
    assert_eq!([&repo["entity"]["id"], &repo["entity"]["name"]], ["617210", "hub4j/github-api"]);
    assert_eq!(repo["entity"]["stats"], json!({"stars": 1230, "forks": 769, "watchers": 40, "open_issues": 181}));

    world.source.set("/api.github.com/repos/github3py/github3.py", recording("github/repo-301.json"));
    world.source.set("/api.github.com/repositories/4464822", recording("github/repo-after-301.json"));
    assert_eq!(
        world.user.get("/v1/github/repo?owner=github3py&repo=github3.py").await.data()["entity"]["id"],
        "4464822"
    );
    world.source.set("/api.github.com/repos/a/b", recording("github/repo-404.json"));
    world.user.get("/v1/github/repo?owner=a&repo=b").await.refused(404, "NOT_FOUND", &[]);
}

#[tokio::test]
#[ignore = "needs the recorded responses"]
async fn hacker_news() {
    let world = World::new(Backend::Sqlite).await;
    for file in ["story", "ask", "job", "comment"].map(|kind| format!("hackernews/item-{kind}.json")) {
        let raw = json_of(&file);
        world.source.set(&format!("/hacker-news.firebaseio.com/v0/item/{}.json", raw["id"]), recording(&file));
        let item = world.user.get(&format!("/v1/hackernews/item?id={}", raw["id"])).await.data();
        assert_eq!((&item["engagement"]["likes"], &item["author"]["username"]), (&raw["score"], &raw["by"]));
        assert!(
            item["content"]["url"].as_str().unwrap().starts_with("http")
                && !item["content"]["text"].to_string().contains("<p>")
        );
    }
    world.source.set("/hacker-news.firebaseio.com/v0/item/1.json", recording("hackernews/item-missing.json"));
    world.user.get("/v1/hackernews/item?id=1").await.refused(404, "NOT_FOUND", &[]);

    for name in ["search", "search-2020", "search-by-date"] {
        let file = format!("hackernews/{name}.json");
        world.source.set("/hn.algolia.com/api/v1/search_by_date", recording(&file));
        let (items, hits) = (
            world.user.get(&format!("/v1/hackernews/search?query={name}")).await.data()["items"].take(),
            json_of(&file)["hits"].take(),
        );
        assert_eq!(
            (each(&items, "/content/id"), each(&items, "/engagement/likes")),
            (each(&hits, "/objectID"), each(&hits, "/points"))
        );
    }
}

#[tokio::test]
#[ignore = "needs the recorded responses"]
async fn a_real_repository_gains_a_star_and_the_receiver_hears() {
    for backend in [Backend::Sqlite, Backend::Aws] {
        let (world, path) = (World::new(backend).await, "/api.github.com/repos/hub4j/github-api");
        world.source.set(path, recording("github/repo.json"));
        let target =
            json!({"platform": "github", "endpoint": "repo", "params": {"owner": "hub4j", "repo": "github-api"}});
        let rules = json!([{"on": "threshold", "field": "entity.stats.stars", "op": "gt", "value": 1230}]);
        let monitor = world.monitor("", json!({"target": target, "rules": rules})).await;
        let mut starred = json_of("github/repo.json");
        starred["stargazers_count"] = 1231.into();
        world.source.play(path, [Reply::status(304), starred.into()]);
        world.advance(HOUR * 2 + MINUTE * 5).await;
        assert_eq!(monitor.statuses().await, json!(["baseline", "unchanged", "changed"]));
        assert_eq!(
            world.source.received(path)[1].header("if-none-match"),
            json_of("responses.json")["github/repo.json"]["headers"]["etag"]
        );
        assert_eq!(
            monitor.events()[0]["delta"]["changed"][0]["fields"],
            json!({"entity.stats.stars": {"from": 1230, "to": 1231, "delta": 1, "pct": 0.0813}})
        );
    }
}

/// Each row is a call, the platform's path and its recording, a value's place in the recording and in the served data,
/// and the value itself if it is not copied as it is.
#[tokio::test]
#[ignore = "needs the recorded responses"]
async fn every_other_endpoint() {
    let world = World::new(Backend::Sqlite).await;
    let (bluesky, youtube) = ("/public.api.bsky.app/xrpc", "/www.googleapis.com/youtube/v3");
    world.source.set("/api.github.com/repos/a/b", recording("github/repo.json"));
    world.source.set("/m.example/api/v1/accounts/lookup", recording("mastodon/account.json"));
    world
        .source
        .set(&format!("{bluesky}/com.atproto.identity.resolveHandle"), recording("bluesky/resolve-handle.json"));
    // The first two run without credentials.
    let cases = [
        (
            "reddit/search?query=a",
            "/www.reddit.com/search.rss",
            "reddit/search.atom",
            "",
            "/items/0/content/id",
            json!("1qcwxml"),
        ),
        (
            "youtube/uploads?channel_id=UCLA_DiR1FfKNvjuUpBHmylQ",
            "/www.youtube.com/feeds/videos.xml",
            "youtube/channel-feed.atom",
            "",
            "/items/0/engagement",
            json!({"likes": 2541, "views": 66195}),
        ),
        (
            "github/user?username=a",
            "/api.github.com/users/a",
            "github/user.json",
            "",
            "/entity/stats",
            json!({"followers": 7, "following": 6, "repos": 6}),
        ),
        (
            "github/user?username=a",
            "/api.github.com/users/a",
            "github/user-org.json",
            "/login",
            "/author/username",
            Value::Null,
        ),
        (
            "github/releases?owner=a&repo=b",
            "/api.github.com/repos/a/b/releases",
            "github/releases.json",
            "/0/tag_name",
            "/items/0/content/title",
            Value::Null,
        ),
        (
            "github/issues?owner=a&repo=b",
            "/api.github.com/repos/a/b/issues",
            "github/issues.json",
            "/0/comments",
            "/items/0/engagement/comments",
            Value::Null,
        ),
        (
            "github/issue?owner=a&repo=b&number=301",
            "/api.github.com/repos/a/b/issues/301",
            "github/issue.json",
            "/state",
            "/content/state",
            Value::Null,
        ),
        (
            "github/search?query=a",
            "/api.github.com/search/repositories",
            "github/search-repositories.json",
            "/items/29/stargazers_count",
            "/items/29/entity/stats/stars",
            Value::Null,
        ),
        (
            "hackernews/user?username=jl",
            "/hacker-news.firebaseio.com/v0/user/jl.json",
            "hackernews/user.json",
            "/karma",
            "/entity/stats/karma",
            Value::Null,
        ),
        (
            "reddit/search?query=a",
            "/oauth.reddit.com/r/all/search",
            "reddit/search.json",
            "/data/children/3/data/score",
            "/items/3/engagement/likes",
            Value::Null,
        ),
        (
            "reddit/subreddit?name=a",
            "/oauth.reddit.com/r/a/new",
            "reddit/subreddit-new.json",
            "/data/children/99/data/id",
            "/items/99/content/id",
            Value::Null,
        ),
        (
            "reddit/post?id=uflrmv",
            "/oauth.reddit.com/api/info",
            "reddit/info.json",
            "",
            "/content/published_at",
            json!("2022-04-30T22:33:31Z"),
        ),
        (
            "reddit/user?username=a",
            "/oauth.reddit.com/user/a/about",
            "reddit/user-about.json",
            "/data/total_karma",
            "/entity/stats/karma",
            Value::Null,
        ),
        (
            "bluesky/profile?handle=a.example",
            &format!("{bluesky}/app.bsky.actor.getProfile"),
            "bluesky/profile.json",
            "/followersCount",
            "/author/followers",
            Value::Null,
        ),
        (
            "bluesky/posts?handle=a.example",
            &format!("{bluesky}/app.bsky.feed.getAuthorFeed"),
            "bluesky/author-feed.json",
            "/feed/1/post/uri",
            "/items/1/content/id",
            Value::Null,
        ),
        (
            "bluesky/post?url=bsky.app/profile/a.example/post/b",
            &format!("{bluesky}/app.bsky.feed.getPosts"),
            "bluesky/posts.json",
            "/posts/0/likeCount",
            "/engagement/likes",
            Value::Null,
        ),
        (
            "bluesky/search?query=a",
            "/bsky.social/xrpc/app.bsky.feed.searchPosts",
            "bluesky/search-posts.json",
            "/posts/0/record/text",
            "/items/0/content/text",
            Value::Null,
        ),
        (
            "mastodon/profile?handle=a@p.example",
            "/p.example/api/v1/accounts/lookup",
            "mastodon/account-lookup.json",
            "",
            "/entity/description",
            json!("I walk funny"),
        ),
        (
            "mastodon/posts?handle=a@m.example",
            "/m.example/api/v1/accounts/109302436954721982/statuses",
            "mastodon/statuses.json",
            "/19/id",
            "/items/19/content/id",
            Value::Null,
        ),
        (
            "mastodon/post?url=https://m.example/@a/1",
            "/m.example/api/v1/statuses/1",
            "mastodon/status.json",
            "",
            "/engagement",
            json!({"likes": 12, "comments": 1, "shares": 5}),
        ),
        (
            "mastodon/tag?instance=m.example&tag=a",
            "/m.example/api/v1/timelines/tag/a",
            "mastodon/tag-timeline.json",
            "/4/account/acct",
            "/items/4/author/username",
            Value::Null,
        ),
        (
            "youtube/video?id=a",
            &format!("{youtube}/videos"),
            "youtube/video.json",
            "",
            "/engagement",
            json!({"likes": 68, "comments": 5, "views": 8360}),
        ),
        (
            "youtube/channel?handle=google",
            &format!("{youtube}/channels"),
            "youtube/channels.json",
            "",
            "/entity/stats/subscribers",
            json!(10_700_000),
        ),
        (
            "youtube/search?query=a",
            &format!("{youtube}/search"),
            "youtube/search.json",
            "/items/0/id/videoId",
            "/items/0/content/id",
            Value::Null,
        ),
    ];
    for (at, (call, path, file, in_recording, in_data, stated)) in cases.into_iter().enumerate() {
        if at == 2 {
            world.restart_with_credentials().await;
        }
        world.source.set(path, recording(file));
        let expected = if stated.is_null() { json_of(file).pointer(in_recording).unwrap().clone() } else { stated };
        assert_eq!(world.user.get(&format!("/v1/{call}")).await.data().pointer(in_data), Some(&expected), "{file}");
    }

    let failures = [
        ("youtube/video?id=a", &*format!("{youtube}/videos"), "youtube/video-missing.json", 404),
        ("reddit/post?id=a", "/oauth.reddit.com/api/info", "reddit/info-missing.json", 404),
        ("reddit/subreddit?name=a", "/oauth.reddit.com/r/a/new", "reddit/subreddit-403.json", 502),
        ("reddit/subreddit?name=a", "/oauth.reddit.com/r/a/new", "reddit/blocked.html", 502),
        ("reddit/subreddit?name=a", "/oauth.reddit.com/r/a/new", "reddit/rate-limit-429.html", 429),
        (
            "mastodon/profile?handle=a@p.example",
            "/p.example/api/v1/accounts/lookup",
            "mastodon/account-lookup-404.json",
            404,
        ),
    ];
    for (call, path, file, status) in failures {
        world.source.set(path, recording(file));
        assert_eq!(world.user.get(&format!("/v1/{call}")).await.status, status, "{file}");
    }
}

fn expected_rows(file: &str) -> Vec<std::collections::HashMap<String, String>> {
    let bytes = read(file);
    csv::ReaderBuilder::new()
        .delimiter(b'\t')
        .quoting(false)
        .from_reader(&bytes[..])
        .deserialize()
        .map(Result::unwrap)
        .collect()
}

#[tokio::test]
#[ignore = "needs the recorded responses"]
async fn feeds() {
    let (world, rows) = (World::new(Backend::Sqlite).await, expected_rows("feeds/expected.tsv"));
    assert_eq!(rows.len(), 21);
    for row in rows {
        let (file, feed) = (&row["file"], read(&format!("feeds/{}", row["file"])));
        let items = world.read_web("feed", Reply::ok(feed.clone()), &[]).await.data()["items"].take();
        let found =
            (items.as_array().unwrap().len().to_string(), items[0]["content"]["title"].as_str().unwrap_or_default());
        assert_eq!(found, (row["entries"].clone(), &*row["first_title"]), "{file}");
        assert!(each(&items, "/content/id").as_array().unwrap().iter().all(Value::is_string), "{file}");

        let cut = world.read_web("feed", Reply::ok(feed[..feed.len() / 2].to_vec()), &[]).await;
        assert_eq!(cut.status, 502, "half of {file}");
    }
}

#[tokio::test]
#[ignore = "needs the recorded responses"]
async fn pages() {
    let (world, rows) = (World::new(Backend::Sqlite).await, expected_rows("pages/expected.tsv"));
    assert_eq!(rows.len(), 4);
    for row in rows {
        let page = world.read_web("page", Reply::ok(read(&format!("pages/{}", row["file"]))), &[]).await.data();
        assert_eq!(
            (page["offer"]["price"].as_f64(), page["offer"]["currency"].as_str()),
            (row["markup_price"].parse().ok(), Some(&*row["markup_currency"]))
        );
        assert!(
            row["markup_availability"].is_empty()
                || page["offer"]["in_stock"] == row["markup_availability"].ends_with("InStock")
        );
        assert!(
            page["content"]["title"].is_string() && !page["content"]["text"].as_str().unwrap().contains("function(")
        );
    }
    world.read_web("page", Reply::ok(read("reddit/blocked.html")), &[]).await.refused(
        502,
        "UPSTREAM_ERROR",
        &["block page"],
    );
}

//! `search/multi`, `creator/card` and `lookup`.

use crate::support::*;

on_both!(
    legs_run_together_and_are_billed_one_by_one,
    a_failed_leg_keeps_its_items,
    a_leg_that_failed_at_the_baseline_is_not_news_when_it_answers,
    a_leg_that_turns_empty_is_asked_twice,
    a_card_adapts_the_handle_to_each_platform,
    bad_recipes_are_refused,
    lookup_takes_urls_as_people_paste_them,
    lookup_refuses_what_it_cannot_serve,
    a_url_that_only_looks_like_mastodon_is_tried_first,
);

const HACKER_NEWS: &str = "/hn.algolia.com/api/v1/search_by_date";
const REDDIT: &str = "/www.reddit.com/search.rss";

fn hits(ids: &[u32]) -> Reply {
    json!({"hits": ids.iter().map(|id| json!({"objectID": id.to_string(), "points": id})).collect::<Value>()}).into()
}

fn posts(ids: &[u32]) -> Reply {
    Reply::ok(format!(
        "<feed>{}</feed>",
        ids.iter().map(|id| format!("<entry><id>t3_{id}</id></entry>")).collect::<String>()
    ))
}

fn serve(world: &World, hacker_news: Reply, reddit: Reply) {
    world.source.set(HACKER_NEWS, hacker_news);
    world.source.set(REDDIT, reddit);
}

async fn search_monitor(world: &World) -> Monitor<'_> {
    world.restart_with(&[("WATCHBELL_CACHE_SECONDS", "0")]).await;
    let target = json!({"recipe": "search/multi", "params": {"query": "watchbell", "platforms": "hackernews,reddit"}});
    let monitor =
        world.monitor("", json!({"target": target, "rules": [{"on": "any_change"}, {"on": "new_items"}]})).await;
    assert_eq!((&monitor.created["target"], &monitor.created["estimated_monthly_credits"]), (&target, &json!(2160)));
    monitor
}

async fn legs_run_together_and_are_billed_one_by_one(world: &World) {
    let user = world.metered(10).await;
    let search =
        async |query| user.call("search/multi", &[("query", query), ("platforms", "Reddit, hackernews,reddit")]).await;
    serve(world, hits(&[1]).held(), posts(&[1]).held());
    let (both, ()) = tokio::join!(search("a"), async {
        tokio::join!(world.source.wait_for(HACKER_NEWS, 1), world.source.wait_for(REDDIT, 1));
        world.source.release();
    });
    assert_eq!(
        (each(&both.data()["items"], "/platform"), &both.headers["x-credits-remaining"]),
        (json!(["reddit", "hackernews"]), &7.into())
    );
    assert_eq!(search("a").await.json()["metadata"]["cached"], true);

    serve(world, hits(&[1]), Reply::status(500));
    let metadata = search("b").await.json()["metadata"].take();
    assert_eq!((&metadata["credits_used"], &metadata["partial_platforms"]), (&json!(1), &json!(["reddit"])));
    serve(world, Reply::status(500), posts(&[1]));
    assert_eq!(search("b").await.json()["metadata"]["credits_used"], 2, "the other leg is cached");
    serve(world, Reply::status(500), Reply::status(500));
    search("c").await.refused(502, "UPSTREAM_ERROR", &["reddit: ", "hackernews: "]);
    assert_eq!((user.balance().await, &user.log().await[0]["endpoint"]), (json!(4), &json!("search/multi")));
}

async fn a_failed_leg_keeps_its_items(world: &World) {
    serve(world, hits(&[1]), posts(&[1]));
    let monitor = search_monitor(world).await;
    serve(world, hits(&[1]), Reply::status(503));
    for _ in 0..2 {
        let run = monitor.sees("").await;
        assert_eq!(
            (&run["status"], &run["credits_charged"], &run["delta"]["partial_platforms"]),
            (&json!("unchanged"), &json!(1), &json!(["reddit"]))
        );
        assert_eq!((&monitor.last_run().await, &monitor.read().await["notices"]), (&run, &json!([])));
    }
    serve(world, hits(&[2, 1]), Reply::status(503));
    let delta = monitor.sees("").await["delta"].take();
    assert_eq!(
        (&delta["added"], &delta["removed"], &delta["count"]),
        (&json!(["hackernews:content.id=2"]), &json!([]), &json!({"from": 2, "to": 3}))
    );
    assert_eq!(each(&monitor.read().await["notices"], "/type"), json!(["platform_failing"]));

    serve(world, hits(&[2, 1]), posts(&[1]));
    let recovered = monitor.sees("").await;
    assert_eq!(
        (&recovered["status"], recovered["delta"].get("partial_platforms"), &monitor.read().await["notices"]),
        (&json!("unchanged"), None, &json!([]))
    );
    assert_eq!(
        each(&monitor.get("/timeseries?metric=engagement.likes").await.data()["points"], "/value"),
        json!([1, 1, 1, 3, 3])
    );
}

async fn a_leg_that_failed_at_the_baseline_is_not_news_when_it_answers(world: &World) {
    serve(world, hits(&[1]), Reply::status(503));
    let monitor = search_monitor(world).await;
    for reddit in [Reply::status(503), posts(&[1, 2]), posts(&[1, 2])] {
        serve(world, hits(&[1]), reddit);
        assert_eq!(monitor.sees("").await["status"], "unchanged");
    }
    serve(world, hits(&[1]), posts(&[3, 1, 2]));
    monitor.sees("").await;
    assert_eq!(each(&monitor.events(), "/delta/added"), json!([["reddit:content.id=3"]]));
    assert_eq!(
        each(&monitor.get("/timeseries?metric=$count").await.data()["points"], "/value"),
        json!([1, 1, 3, 3, 4])
    );
}

async fn a_leg_that_turns_empty_is_asked_twice(world: &World) {
    serve(world, hits(&[1]), posts(&[1]));
    let monitor = search_monitor(world).await;
    world.source.play(REDDIT, [posts(&[]), posts(&[1])]);
    let run = monitor.sees("").await;
    assert_eq!((&run["status"], &run["credits_charged"]), (&json!("unchanged"), &json!(3)));
}

async fn a_card_adapts_the_handle_to_each_platform(world: &World) {
    world.source.set("/api.github.com/users/ada", json!({"id": 1, "followers": 5}));
    world.source.set("/a.example/api/v1/accounts/lookup", json!({"id": "1", "followers_count": 7}));
    let target = json!({"recipe": "creator/card", "params": {"handle": "@ada@a.example"}});
    let monitor = world.monitor("", json!({"target": target})).await;
    assert_eq!(
        monitor.created["target"]["params"]["platforms"], "github,hackernews,bluesky,mastodon",
        "those that need no credentials"
    );
    assert_eq!(monitor.get("/timeseries").await.data()["items"], json!(["github:entity.id=1", "mastodon:entity.id=1"]));
    assert_eq!(monitor.get("/timeseries?metric=author.followers").await.data()["stats"]["last"], 12);
    assert_eq!(
        world.source.received("/public.api.bsky.app/xrpc/app.bsky.actor.getProfile")[0].query,
        "actor=ada.bsky.social"
    );
    world.user.get("/v1/creator/card?handle=nobody").await.refused(404, "NOT_FOUND", &["every platform failed"]);
}

async fn bad_recipes_are_refused(world: &World) {
    let cases = [
        ("search/multi", json!({"query": "a", "platforms": "hackernews,tiktok"}), "UNSUPPORTED_PLATFORM", "tiktok"),
        (
            "search/multi",
            json!({"query": "a", "platforms": ["mastodon"]}),
            "UNSUPPORTED_PLATFORM",
            "github, hackernews",
        ),
        ("search/multi", json!({"query": "a", "platforms": "youtube"}), "INVALID_PARAMS", "WATCHBELL_YOUTUBE_KEY"),
        ("search/multi", json!({"platforms": "github"}), "INVALID_PARAMS", "query"),
        ("creator/card", json!({"handle": "a/b", "platforms": "github"}), "INVALID_PARAMS", "username"),
        ("creator/card", json!({"handle": "a@localhost", "platforms": "mastodon"}), "INVALID_PARAMS", "public host"),
        ("lookup", json!({"url": "https://example.com/"}), "UNSUPPORTED_URL", "web/page"),
        ("search/muti", json!({}), "INVALID_TARGET", "did you mean search/multi"),
    ];
    for (recipe, params, kind, word) in cases {
        world
            .user
            .post("/v1/monitors", world.monitor_body("/x", json!({"target": {"recipe": recipe, "params": params}})))
            .await
            .refused(422, kind, &[word]);
    }
    assert!(world.source.all_received().is_empty());
}

async fn looked_up(world: &World, url: &str) -> Answer {
    world
        .user
        .post("/v1/monitors", world.monitor_body("/x", json!({"target": {"recipe": "lookup", "params": {"url": url}}})))
        .await
}

async fn lookup_takes_urls_as_people_paste_them(world: &World) {
    world.restart_with_credentials().await;
    let (video, channel) = ("dQw4w9WgXcQ", "UCLA_DiR1FfKNvjuUpBHmylQ");
    let cases = [
        ("https://news.ycombinator.com/item?id=8863#9224", "hackernews/item 8863"),
        ("news.ycombinator.com/user?id=pg", "hackernews/user pg"),
        ("http://news.ycombinator.com", "hackernews/front "),
        ("<https://WWW.GitHub.com/rust-lang/rust.git/>", "github/repo rust-lang rust"),
        ("github.com/a/b/tree/main/src?utm_source=x", "github/repo a b"),
        ("(https://github.com/a/b/releases/tag/v1).", "github/releases a b"),
        ("https://github.com/a/b/issues?q=bug", "github/issues a b"),
        ("https://github.com/a/b/pull/12/files", "github/issue a b 12"),
        ("https://github.com/orgs/rust-lang/people", "github/user rust-lang"),
        ("https://github.com/search?q=a+b&type=repositories", "github/search a b"),
        ("https://old.reddit.com/r/rust/top/?t=day", "reddit/subreddit rust top"),
        ("https://www.reddit.com/r/rust/comments/1abc/a_title/", "reddit/post 1abc"),
        ("[a post](https://redd.it/1abc)!", "reddit/post 1abc"),
        ("“git@github.com:a/b.git”", "github/repo a b"),
        ("github.com/a/b/issues?q=is%3Aclosed", "github/issues a b closed"),
        ("youtube.com/user/Google", "youtube/channel user/Google"),
        ("https://m.reddit.com/u/spez", "reddit/user spez"),
        ("https://bsky.app/profile/ada.bsky.social", "bluesky/profile ada.bsky.social"),
        ("at://did:plc:a/app.bsky.feed.post/3k", "bluesky/post https://bsky.app/profile/did:plc:a/post/3k"),
        ("https://mastodon.social/@ada", "mastodon/profile ada@mastodon.social"),
        ("https://mastodon.social/@ada@a.example", "mastodon/profile ada@a.example"),
        (
            "https://fosstodon.org/@ada/114620457512351116?x",
            "mastodon/post https://fosstodon.org/@ada/114620457512351116",
        ),
        ("https://mastodon.social/tags/rust", "mastodon/tag mastodon.social rust"),
        (&format!("https://youtu.be/{video}?si=x&t=4"), &format!("youtube/video {video}")),
        (&format!("https://music.youtube.com/watch?list=x&v={video}"), &format!("youtube/video {video}")),
        (&format!("youtube.com/shorts/{video}"), &format!("youtube/video {video}")),
        ("https://www.youtube.com/@NASA/videos", "youtube/channel @NASA"),
        ("https://www.youtube.com/@NASA", "youtube/channel @NASA"),
        (&format!("https://www.youtube.com/channel/{channel}"), &format!("youtube/uploads {channel}")),
    ];
    for (url, expected) in cases {
        let target = looked_up(world, url).await.data()["target"].take();
        let params: Vec<_> =
            target["params"].as_object().unwrap().values().map(|value| value.as_str().unwrap()).collect();
        let found = format!("{}/{} {}", target["platform"], target["endpoint"], params.join(" ")).replace('"', "");
        assert_eq!((&*found, &target["url"]), (expected, &json!(url)));
    }
    assert!(world.source.all_received().is_empty());

    world.source.set("/hacker-news.firebaseio.com/v0/item/8863.json", json!({"id": 8863}));
    assert_eq!(
        world.user.call("lookup", &[("url", " news.ycombinator.com/item?id=8863\n")]).await.data()["content"]["id"],
        "8863"
    );
}

async fn lookup_refuses_what_it_cannot_serve(world: &World) {
    let urls = [
        "not a url",
        "https://github.com/settings/profile",
        "https://github.com.example.com/a/b",
        "https://github.com@example.com/a/b",
        "ftp://github.com/a/b",
        "https://news.ycombinator.com/item?id=x",
        "https://www.reddit.com/r/rust/s/AbC",
        "https://localhost/@ada",
        "github.com/a/b/pulls",
        "github.com/users/ada/projects/1",
        "reddit.com/r/rust/top?t=year",
    ];
    for url in urls {
        looked_up(world, url).await.refused(422, "UNSUPPORTED_URL", &["url"]);
    }
    assert!(world.source.all_received().is_empty());
}

async fn a_url_that_only_looks_like_mastodon_is_tried_first(world: &World) {
    looked_up(world, "https://blog.example/@ada").await.refused(422, "UNSUPPORTED_URL", &["did not answer as one"]);
    world.source.set("/toots.example/api/v1/accounts/lookup", json!({"id": "1"}));
    assert_eq!(
        looked_up(world, "https://toots.example/@ada").await.data()["target"]["params"]["handle"],
        "ada@toots.example"
    );
}

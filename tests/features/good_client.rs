//! How Watchbell treats the platforms, and the credentials for them.

use futures::future::join_all;

use crate::support::world::{BLUESKY_LOGIN, REDDIT_LOGIN};
use crate::support::*;

on_both!(
    requests_identify_themselves_and_are_conditional,
    each_platforms_rate_limit_is_obeyed_by_every_process,
    a_spent_quota_is_not_tried_and_a_plain_403_is_not_one,
    a_login_is_reused_until_it_expires,
    a_refused_login_is_not_repeated_at_once,
    credentials_reach_only_their_platform,
    requests_to_one_host_are_limited,
    large_answers_that_drip_do_not_block_others,
);

const REPO: &str = "/api.github.com/repos/a/b";
const CALL_REPO: &str = "/v1/github/repo?owner=a&repo=b";
const REDDIT_USER: &str = "/oauth.reddit.com/user/a/about";
const CALL_REDDIT: &str = "/v1/reddit/user?username=a";

async fn requests_identify_themselves_and_are_conditional(world: &World) {
    world.source.play(REPO, [Reply::from(json!({"id": 1})).header("etag", "\"a\""), Reply::status(304)]);
    let first = world.user.get(CALL_REPO).await.data();
    world.advance(MINUTE * 6).await;
    assert_eq!(world.user.get(CALL_REPO).await.data(), first);
    let [_, second] = &world.source.received(REPO)[..] else { panic!("expected two requests") };
    assert!(second.header("user-agent").starts_with("Watchbell/") && second.header("accept-encoding").contains("gzip"));
    assert_eq!(second.header("if-none-match"), "\"a\"");
}

async fn each_platforms_rate_limit_is_obeyed_by_every_process(world: &World) {
    let spent = |status, prefix: &str, reset: &str| {
        Reply::status(status).header(&format!("{prefix}-remaining"), "0").header(&format!("{prefix}-reset"), reset)
    };
    type Limited<'a> = &'a dyn Fn(watchbell_domain::time::Timestamp) -> Reply;
    let cases: [(&str, &str, Limited<'_>, Duration); 7] = [
        (REPO, CALL_REPO, &|until| spent(403, "x-ratelimit", &until.seconds().to_string()), MINUTE * 9),
        (REPO, CALL_REPO, &|_| Reply::status(403).body("You have exceeded a secondary rate limit"), MINUTE),
        (REPO, CALL_REPO, &|_| Reply::status(429).header("retry-after", "999999999"), HOUR),
        (REDDIT_USER, CALL_REDDIT, &|_| spent(429, "x-ratelimit", "180"), MINUTE * 3),
        (
            "/public.api.bsky.app/xrpc/app.bsky.actor.getProfile",
            "/v1/bluesky/profile?handle=a.b",
            &|until| spent(429, "ratelimit", &until.seconds().to_string()),
            MINUTE * 4,
        ),
        (
            "/a.example/api/v1/accounts/lookup",
            "/v1/mastodon/profile?handle=a@a.example",
            &|until| spent(429, "x-ratelimit", &until.to_string()),
            MINUTE * 5,
        ),
        (
            "/www.googleapis.com/youtube/v3/videos",
            "/v1/youtube/video?id=a",
            &|_| Reply::status(403).body(r#"{"reason": "quotaExceeded"}"#),
            HOUR,
        ),
    ];
    for (path, call, limited, wait) in cases {
        world.restart_with_credentials().await;
        world.source.play(path, [limited(world.now() + wait), Reply::status(404)]);
        world.user.get(call).await.refused(429, "UPSTREAM_RATE_LIMITED", &[&(world.now() + wait).to_string()]);
        world.restart_with_credentials().await;
        world.advance(wait - SECOND).await;
        world.user.get(call).await.refused(429, "UPSTREAM_RATE_LIMITED", &[]);
        world.advance(SECOND).await;
        world.user.get(call).await.refused(404, "NOT_FOUND", &[]);
    }
}

async fn a_spent_quota_is_not_tried_and_a_plain_403_is_not_one(world: &World) {
    world.source.set("/api.github.com/repos/a/forbidden", Reply::status(403));
    world.user.get("/v1/github/repo?owner=a&repo=forbidden").await.refused(502, "UPSTREAM_ERROR", &["403"]);
    world.source.set(
        REPO,
        Reply::from(json!({"id": 1})).header("x-ratelimit-remaining", "0.0").header("x-ratelimit-reset", "60"),
    );
    // A user who names GitHub as a Mastodon server cannot spend its quota.
    world.source.set("/api.github.com/api/v1/accounts/lookup", Reply::status(429));
    world.user.get("/v1/mastodon/profile?handle=a@api.github.com").await.refused(429, "UPSTREAM_RATE_LIMITED", &[]);
    world.user.get(CALL_REPO).await.data();
    world.user.get("/v1/github/user?username=a").await.refused(429, "UPSTREAM_RATE_LIMITED", &[]);
    world.user.get("/v1/github/search?query=a").await.refused(404, "NOT_FOUND", &[]);
    assert!(world.source.received("/api.github.com/users/a").is_empty());
}

async fn a_login_is_reused_until_it_expires(world: &World) {
    world.restart_with_credentials().await;
    let logins = || world.source.received(REDDIT_LOGIN).len();
    join_all((0..5).map(async |n| world.user.get(&format!("{CALL_REDDIT}{n}")).await)).await;
    world.restart_with_credentials().await;
    world.source.set(REDDIT_USER, json!({"data": {"id": "1", "name": "a"}}));
    world.user.get(CALL_REDDIT).await.data();
    assert_eq!((logins(), world.source.received(REDDIT_USER)[0].header("authorization")), (1, "Bearer hush-reddit"));
    assert_eq!(world.source.received(REDDIT_LOGIN)[0].body, "grant_type=client_credentials");
    world.advance(HOUR).await;
    world.user.get(CALL_REDDIT).await.data();
    assert_eq!(logins(), 2);

    let search = "/bsky.social/xrpc/app.bsky.feed.searchPosts";
    world.source.play(BLUESKY_LOGIN, [json!({"accessJwt": "old"}).into(), json!({"accessJwt": "new"}).into()]);
    world.source.play(search, [Reply::status(400).body(r#"{"error": "ExpiredToken"}"#), json!({"posts": []}).into()]);
    for _ in 0..2 {
        world.user.get("/v1/bluesky/search?query=a").await.data();
    }
    let tokens: Vec<_> =
        world.source.received(search).iter().map(|request| request.header("authorization").to_owned()).collect();
    assert_eq!(tokens, ["Bearer old", "Bearer new", "Bearer new"]);
}

async fn a_refused_login_is_not_repeated_at_once(world: &World) {
    world.restart_with_credentials().await;
    world.source.set(REDDIT_LOGIN, json!({"error": "invalid_grant"}));
    for _ in 0..3 {
        world.user.get(CALL_REDDIT).await.refused(502, "UPSTREAM_ERROR", &["WATCHBELL_REDDIT_CLIENT_SECRET"]);
    }
    assert_eq!(world.source.received(REDDIT_LOGIN).len(), 1);
    world.restart_with(&[("WATCHBELL_REDDIT_CLIENT_ID", "mended"), ("WATCHBELL_REDDIT_CLIENT_SECRET", "mended")]).await;
    world.user.get(CALL_REDDIT).await;
    assert_eq!(world.source.received(REDDIT_LOGIN).len(), 2, "new credentials are tried at once");
}

async fn credentials_reach_only_their_platform(world: &World) {
    world.restart_with_credentials().await;
    let videos = "/www.googleapis.com/youtube/v3/videos";
    let calls = [
        (REPO, CALL_REPO),
        (videos, "/v1/youtube/video?id=a"),
        (REDDIT_USER, CALL_REDDIT),
        (BLUESKY_LOGIN, "/v1/bluesky/search?query=a"),
    ];
    let replies = [
        Reply::redirect(307, "https://elsewhere.example/"),
        Reply::redirect(302, "https://elsewhere.example/?key=hush-YOUTUBE_KEY"),
        Reply::status(500).body("hush-GITHUB_TOKEN hush-YOUTUBE_KEY hush-reddit"),
        Reply::ok("hush").header("content-encoding", "gzip"),
    ];
    for (path, call) in calls {
        for reply in replies.iter().enumerate().filter(|(at, _)| *at != 1 || path == videos).map(|(_, reply)| reply) {
            world.source.set(path, reply.clone());
            let answer = world.user.get(call).await;
            assert!(answer.status >= 400 && !answer.text().contains("hush"), "{}", answer.text());
        }
    }
    assert_eq!(world.source.received(REPO)[0].header("authorization"), "Bearer hush-GITHUB_TOKEN");
    assert!(world.source.received(videos)[0].query.ends_with("key=hush-YOUTUBE_KEY"));
    let elsewhere = world.source.received("/elsewhere.example/");
    assert!(elsewhere.len() == 3 && !format!("{elsewhere:?}").contains("hush"), "{elsewhere:?}");
}

async fn requests_to_one_host_are_limited(world: &World) {
    let search = "/api.github.com/search/repositories";
    world.source.set(search, Reply::from(json!({"items": []})).held());
    let calls = join_all((0..6).map(async |n| world.user.get(&format!("/v1/github/search?query={n}")).await.status));
    let (mut statuses, ()) = tokio::join!(calls, async {
        world.source.wait_for(search, 4).await;
        for _ in 0..10 {
            world.user.get("/v1/hackernews/front").await; // Another host is not held up.
        }
        world.clock.skip(SECOND * 8);
        world.source.release();
    });
    statuses.sort_unstable();
    assert_eq!((statuses, world.source.received(search).len()), (vec![200, 200, 200, 200, 503, 503], 4));
}

async fn large_answers_that_drip_do_not_block_others(world: &World) {
    world.source.set("/drip", Reply::ok(vec![b' '; 1_200_000]).header("content-length", "9000000").endless());
    let drips =
        join_all((0..12).map(async |n| {
            world.user.call("web/json", &[("url", &world.source.url(&format!("/drip?{n}")))]).await.status
        }));
    let (statuses, ()) = tokio::join!(drips, async {
        world.source.wait_for("/drip", 12).await;
        assert_eq!(world.read_web("json", json!("x".repeat(2_000_000)), &[]).await.status, 200);
        world.clock.skip(SECOND * 20);
    });
    assert_eq!(statuses, [502; 12]);
}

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

//! Each endpoint on its largest recorded answer, at ten times that size, and at the limit of 10 MB.

use std::time::Instant;

use anyhow::{Context, Result};
use reqwest::Method;
use serde_json::{Value, json};

use crate::peer::Peer;
use crate::server::{Server, ms};

const LIMIT_BYTES: usize = 10 * 1_024 * 1_024;

/// The endpoint, its parameters, its recording, and the JSON pointer or XML element that is repeated to make it larger.
const SAMPLES: [(&str, &str, &str, &str); 27] = [
    ("github/repo", "owner=a repo=b", "github/repo-after-301.json", "-"),
    ("github/user", "username=a", "github/user-org.json", "-"),
    ("github/releases", "owner=a repo=b", "github/releases.json", ""),
    ("github/issues", "owner=a repo=b", "github/issues.json", ""),
    ("github/issue", "owner=a repo=b number=1", "github/issue.json", "-"),
    ("github/search", "query=a", "github/search-repositories.json", "/items"),
    ("hackernews/item", "id=1", "hackernews/item-job.json", "-"),
    ("hackernews/user", "username=a", "hackernews/user.json", "-"),
    ("hackernews/search", "query=a", "hackernews/search-2020.json", "/hits"),
    ("reddit/search", "query=a", "reddit/search.json", "/data/children"),
    ("reddit/subreddit", "name=a", "reddit/subreddit-new.json", "/data/children"),
    ("reddit/post", "id=a", "reddit/info.json", "-"),
    ("reddit/user", "username=a", "reddit/user-about.json", "-"),
    ("bluesky/profile", "handle=a.b", "bluesky/profile.json", "-"),
    ("bluesky/posts", "handle=a.b", "bluesky/author-feed.json", "/feed"),
    ("bluesky/post", "url=at://did:plc:a/app.bsky.feed.post/b", "bluesky/posts.json", "-"),
    ("bluesky/search", "query=a", "bluesky/search-posts.json", "/posts"),
    ("mastodon/profile", "handle=a@a.example", "mastodon/account.json", "-"),
    ("mastodon/post", "url=a.example/@a/1", "mastodon/status.json", "-"),
    ("mastodon/tag", "instance=a.example tag=a", "mastodon/statuses.json", ""),
    ("youtube/video", "id=a", "youtube/video.json", "-"),
    ("youtube/channel", "handle=a", "youtube/channels.json", "-"),
    ("youtube/uploads", "channel_id=UC0000000000000000000000", "youtube/channel-feed.atom", "entry"),
    ("youtube/search", "query=a", "youtube/search.json", "/items"),
    ("web/json", "select=$.data.children[*].data", "reddit/subreddit-new.json", "/data/children"),
    ("web/feed", "", "feeds/rss20-guardian.xml", "item"),
    ("web/page", "", "pages/opengraph-price.html", "div"),
];

pub async fn endpoints(binary: &str, peer: &Peer) -> Result<()> {
    let Ok(folder) = std::env::var("WATCHBELL_TEST_DATA") else {
        println!("\nThe endpoints were not timed: WATCHBELL_TEST_DATA is not set.");
        return Ok(());
    };
    println!(
        "\n| a run of | KB | ms | ms at 10× | ratio | ms at 10 MB | peak MiB |\n| --- | --- | --- | --- | --- | --- | --- |"
    );
    for (source, params, file, repeated) in SAMPLES {
        let sample = std::fs::read_to_string(format!("{folder}/upstreams/{file}"))?;
        let mut params: Value = params.split(' ').filter_map(|pair| pair.split_once('=')).collect();
        if source.starts_with("web/") {
            params["url"] = format!("{}/sample", peer.origin).into();
        }
        time(binary, peer, source, params, |times| enlarge(&sample, repeated, times)).await?;
    }
    let url = json!({"url": format!("{}/sample", peer.origin)});
    let dense = |times: usize| {
        Ok(json!(
            (0..times * 500).map(|id| json!({"id": id, "name": format!("item {id}"), "n": id % 7})).collect::<Value>()
        )
        .to_string())
    };
    time(binary, peer, "web/json", url, dense).await
}

async fn time(
    binary: &str,
    peer: &Peer,
    source: &str,
    params: Value,
    make: impl Fn(usize) -> Result<String>,
) -> Result<()> {
    let (server, (platform, endpoint)) = (Server::start(binary, peer)?, source.split_once('/').context("no endpoint")?);
    let body = json!({"interval": "24h", "target": {"platform": platform, "endpoint": endpoint, "params": params}});
    let (small, larger) = (make(1)?, make(10)?);
    peer.serve_sample(&small);
    let created: Value = serde_json::from_slice(&server.call(&Method::POST, "/v1/monitors", &body).await?)?;
    let run = format!("/v1/monitors/{}/run", created["data"]["id"].as_str().context("no id")?);
    server.wait_until_quiet().await?;

    let mut times = (LIMIT_BYTES * 10 / larger.len()).max(11);
    let largest = loop {
        match make(times)? {
            text if text.len() < LIMIT_BYTES - 100 => break text,
            text => times = times * (LIMIT_BYTES / 100 * 99) / text.len(),
        }
    };
    let (mut medians, mut note) = (vec![], String::new());
    for (document, samples) in [(&small, 21), (&larger, 11), (&largest, 1)] {
        let mut times = vec![];
        for padding in 0..samples {
            peer.serve_sample(&(document.clone() + &" ".repeat(padding + 1))); // Other bytes, so that it is parsed.
            let start = Instant::now();
            let answer: Value = serde_json::from_slice(&server.call(&Method::POST, &run, &Value::Null).await?)?;
            if let Some(cause) = answer["data"]["error"]["message"].as_str() {
                note = format!(" ({cause})");
            }
            times.push(start.elapsed());
        }
        times.sort();
        medians.push(ms(times[samples / 2]));
    }
    let ([one, ten, limit], kilobytes, peak) =
        ([medians[0], medians[1], medians[2]], small.len().div_ceil(1_000), server.peak_memory_mib()?);
    println!("| {source} | {kilobytes} | {one:.1} | {ten:.1} | {:.1} | {limit:.0}{note} | {peak} |", ten / one);
    Ok(())
}

/// A record (`-`) is padded with copies of itself. A list's copies get ids of their own.
fn enlarge(sample: &str, repeated: &str, times: usize) -> Result<String> {
    let Ok(mut document) = serde_json::from_str::<Value>(sample) else {
        let (start, end) = sample
            .find(&format!("<{repeated}"))
            .zip(sample.rfind(&format!("</{repeated}>")))
            .context("no such element")?;
        let (part, rest) = sample[start..].split_at(end - start + repeated.len() + 3);
        let copies: String = (0..times)
            .map(|copy| part.replace("</id>", &format!("{copy}</id>")).replace("</guid>", &format!("{copy}</guid>")))
            .collect();
        return Ok(format!("{}{copies}{rest}", &sample[..start]));
    };
    if repeated == "-" {
        document["padding"] = vec![document.clone(); times - 1].into();
        return Ok(document.to_string());
    }
    let list = document.pointer_mut(repeated).context("no such list")?;
    let entries = list.as_array().context("not a list")?;
    let copy = |(copy, entry): (usize, &Value)| {
        let mut entry = entry.clone();
        for place in ["/id/videoId", "/objectID", "/data/id", "/post/uri", "/uri", "/id"] {
            if let Some(id) = entry.pointer_mut(place).filter(|id| !id.is_object()) {
                *id = format!("{}{copy}", id.to_string().trim_matches('"')).into();
            }
        }
        entry
    };
    *list = (0..times).flat_map(|number| entries.iter().map(move |entry| (number, entry))).map(copy).collect();
    Ok(document.to_string())
}

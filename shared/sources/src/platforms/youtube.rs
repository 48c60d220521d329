//! YouTube: its Data API, and a channel's feed, which needs no key.

use std::sync::Arc;

use http::StatusCode;
use serde_json::{Value, json};
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;

use crate::args::invalid;
use crate::endpoint::{Endpoint, Serving};
use crate::exchange::{Exchange, Stop, platform_request};
use crate::feed::{self, Entry};
use crate::link::found;
use crate::param::{Form, Param};
use crate::record::{count, distinct, required, text, tidy, time};
use crate::response::{not_found, read_json, successful, upstream_error};

const KEY: &str = "WATCHBELL_YOUTUBE_KEY";
const SITE: &str = "youtube.com";

pub fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new("youtube/video", "A video with its views, likes and comments", video)
            .params([Param::required(
                "id",
                "The 11 characters after v= in its URL.",
                Form::Name { also: "-_", chars_max: 11 },
            )])
            .needs(&[KEY])
            .found_at(|link| match (&*link.site, &link.path()[..]) {
                (_, ["embed", "videoseries"]) => None,
                (SITE, ["watch"]) => found(&[("id", &link.query("v")?)]),
                ("youtu.be", [id]) | (SITE | "youtube-nocookie.com", ["shorts" | "live" | "embed" | "v", id]) => {
                    found(&[("id", id)])
                }
                _ => None,
            }),
        Endpoint::new("youtube/channel", "A channel with its subscribers, views and video count", channel)
            .params([Param::required(
                "handle",
                "A handle, with or without @, a channel id, or user/NAME.",
                Form::Text(100),
            )])
            .needs(&[KEY])
            .card(super::bare_name)
            .found_at(|link| match link.on(SITE)?[..] {
                ["user", name, ..] => found(&[("handle", &format!("user/{name}"))]),
                [handle, ..] if handle.starts_with('@') => found(&[("handle", handle)]),
                _ => None,
            }),
        Endpoint::new("youtube/uploads", "A channel's 15 latest videos", uploads)
            .params([Param::required(
                "channel_id",
                "The id that starts with UC.",
                Form::Name { also: "-_", chars_max: 24 },
            )])
            .check(|args| {
                is_channel_id(args.text("channel_id"))
                    .then_some(None)
                    .ok_or_else(|| invalid("channel_id", "must be UC and 22 more characters"))
            })
            .found_at(|link| match link.on(SITE)?[..] {
                ["channel", id, ..] => found(&[("channel_id", id)]),
                ["feeds", "videos.xml"] => found(&[("channel_id", &link.query("channel_id")?)]),
                _ => None,
            }),
        Endpoint::new(
            "youtube/search",
            "The newest videos that match a query. YouTube allows 100 searches a day",
            search,
        )
        .search()
        .needs(&[KEY])
        .found_at(|link| link.on(SITE).and(found(&[("query", &link.query("search_query")?)]))),
    ]
}

async fn video(call: Arc<Exchange>) -> Serving {
    let video =
        api(&call, "videos", &[("part", "snippet,statistics"), ("id", call.args.text("id"))]).await?.into_iter().next();
    Ok(Served::record(video_record(&video.ok_or_else(not_found)?)?))
}

async fn channel(call: Arc<Exchange>) -> Serving {
    let by = match call.args.text("handle") {
        id if is_channel_id(id) => ("id", id),
        handle => handle.strip_prefix("user/").map_or(("forHandle", handle), |name| ("forUsername", name)),
    };
    let query = [("part", "snippet,statistics"), by];
    let channel = api(&call, "channels", &query).await?.into_iter().next().ok_or_else(not_found)?;
    let (id, about, statistics) =
        (required(text(&channel["id"]), "channel id")?, &channel["snippet"], &channel["statistics"]);
    let subscribers = count(&statistics["subscriberCount"]).filter(|_| statistics["hiddenSubscriberCount"] != true);
    Ok(Served::record(tidy(json!({
        "entity": {
            "id": id,
            "name": text(&about["title"]),
            "url": format!("https://www.{SITE}/channel/{id}"),
            "description": text(&about["description"]),
            "stats": {"subscribers": subscribers, "views": count(&statistics["viewCount"]), "videos": count(&statistics["videoCount"])},
        },
        "author": {"id": id, "username": text(&about["customUrl"]).map(|handle| handle.trim_start_matches('@')), "followers": subscribers},
    }))))
}

async fn uploads(call: Arc<Exchange>) -> Serving {
    let query = [("channel_id", call.args.text("channel_id"))];
    let response = call.watch(platform_request("https://www.youtube.com", &["feeds", "videos.xml"], &query)).await?;
    if response.status == StatusCode::NOT_FOUND {
        return Err(
            upstream_error("YouTube's feed answered 404, which it also does at times for channels that exist").into()
        );
    }
    let video = |entry: Entry| {
        Entry { id: entry.id.map(|id| id.trim_start_matches("yt:video:").into()), ..entry }.into_record()
    };
    Ok(Served::list(feed::read(&successful(response)?)?.into_iter().map(video).collect()))
}

async fn search(call: Arc<Exchange>) -> Serving {
    let query = [
        ("part", "snippet"),
        ("type", "video"),
        ("order", "date"),
        ("maxResults", "50"),
        ("q", call.args.text("query")),
    ];
    let video = |mut hit: Value| {
        // Search alone escapes its text as HTML.
        for field in ["title", "description", "channelTitle"].map(|field| format!("/snippet/{field}")) {
            if let Some(Value::String(text)) = hit.pointer_mut(&field) {
                *text = html_escape::decode_html_entities(text).into_owned();
            }
        }
        video_record(&hit)
    };
    let hits = api(&call, "search", &query).await?.into_iter().filter(|hit| hit["id"].get("videoId").is_some());
    Ok(Served::list(distinct(hits.map(video).collect::<Result<_, _>>()?)))
}

fn is_channel_id(text: &str) -> bool {
    text.len() == 24 && text.starts_with("UC")
}

/// The answer's items. A channel that does not exist has no `items` at all.
async fn api(call: &Exchange, resource: &str, query: &[(&str, &str)]) -> Result<Vec<Value>, Stop> {
    let key = call.setting(KEY).await?.unwrap_or_default();
    let mut request =
        platform_request("https://www.googleapis.com/youtube/v3", &[resource], &[query, &[("key", &key)]].concat());
    request.secrets.push(key);
    let response = call.watch(request).await?;
    if response.status == StatusCode::BAD_REQUEST {
        return Err(upstream_error(format!("YouTube answered HTTP 400; the operator should check {KEY}")).into());
    }
    let mut answer = read_json(&successful(response)?)?;
    match answer.get_mut("items").map(Value::take) {
        Some(Value::Array(items)) => Ok(items),
        _ => Ok(required(answer.get("pageInfo"), "list of items").map(|_| vec![])?),
    }
}

fn video_record(video: &Value) -> Result<Value, Problem> {
    let id = required(text(&video["id"]).or(text(&video["id"]["videoId"])), "video id")?;
    let (about, statistics) = (&video["snippet"], &video["statistics"]);
    Ok(tidy(json!({
        "content": {
            "id": id,
            "title": text(&about["title"]),
            "text": text(&about["description"]),
            "url": format!("https://www.{SITE}/watch?v={id}"),
            "published_at": time(&about["publishedAt"]),
        },
        "author": {"id": text(&about["channelId"]), "username": text(&about["channelTitle"])},
        "engagement": {"likes": count(&statistics["likeCount"]), "comments": count(&statistics["commentCount"]), "views": count(&statistics["viewCount"])},
    })))
}

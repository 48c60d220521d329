//! Bluesky: its public API, and the operator's login for search.

use std::sync::Arc;

use http::header::CONTENT_TYPE;
use http::{HeaderValue, Method, StatusCode};
use serde_json::{Value, json};
use watchbell_domain::problem::{Kind, Problem};
use watchbell_domain::served::Served;
use watchbell_domain::time::DAY;
use watchbell_outbound::Response;

use crate::args::invalid;
use crate::endpoint::{Endpoint, Serving};
use crate::exchange::{Exchange, Stop, platform_request};
use crate::link::{Link, found};
use crate::logins::Scheme;
use crate::param::{Form, Param, is_name};
use crate::record::{count, distinct, required, text, tidy, time};
use crate::response::{not_found, read_json, successful};

const PUBLIC_API: &str = "https://public.api.bsky.app/xrpc";
const ACCOUNT_API: &str = "https://bsky.social/xrpc";
const ACTOR_SIGNS: &str = "-.:@";

const LOGIN: Scheme = Scheme {
    platform: "bluesky",
    settings: &["WATCHBELL_BLUESKY_HANDLE", "WATCHBELL_BLUESKY_PASSWORD"],
    request: |handle, password| {
        let mut request = platform_request(ACCOUNT_API, &["com.atproto.server.createSession"], &[]);
        let body = json!({"identifier": handle.trim_start_matches('@'), "password": password}).to_string();
        (request.method, request.body, request.secrets) = (Method::POST, Some(body.into()), vec![password.into()]);
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
        Ok(request)
    },
    // Its lifetime is not announced. It lasts hours, which keeps logins far below the 300 a day that are allowed.
    token: |response| Some((text(&read_json(response).ok()?["accessJwt"])?.into(), DAY)),
    has_expired: |response| response.status == StatusCode::UNAUTHORIZED || error_text(response).contains("Token"),
};

pub fn endpoints() -> Vec<Endpoint> {
    let handle = || {
        [Param::required(
            "handle",
            "A handle such as ada.bsky.social, or a DID.",
            Form::Name { also: ACTOR_SIGNS, chars_max: 253 },
        )]
    };
    vec![
        Endpoint::new("bluesky/profile", "A profile with its followers and post count", profile)
            .params(handle())
            .card(|handle| {
                if handle.contains(['.', ':']) && !handle.contains('@') {
                    handle.into()
                } else {
                    format!("{}.bsky.social", super::bare_name(handle))
                }
            })
            .found_at(|link| {
                if let ["profile", handle] = link.on("bsky.app")?[..] { found(&[("handle", handle)]) } else { None }
            }),
        Endpoint::new("bluesky/posts", "An account's latest posts and reposts", posts).params(handle()),
        Endpoint::new("bluesky/post", "A post with its likes, replies and reposts", post)
            .params([Param::required("url", "The post's bsky.app URL, or its at:// URI.", Form::Text(512))])
            .check(|args| post_address(args.text("url")).map(|_| None))
            .found_at(|link| {
                found(&[("url", &format!("https://bsky.app{}", link.url.path()))])
                    .filter(|_| post_address(link.url.as_str()).is_ok())
            }),
        Endpoint::new("bluesky/search", "The newest posts that match a query", search)
            .search()
            .needs(LOGIN.settings)
            .found_at(|link| {
                found(&[("query", &link.query("q").filter(|_| link.on("bsky.app") == Some(vec!["search"]))?)])
            }),
    ]
}

async fn profile(call: Arc<Exchange>) -> Serving {
    let profile = watch(&call, "app.bsky.actor.getProfile", &[("actor", actor(&call))]).await?;
    let did = required(text(&profile["did"]), "account id")?;
    if is_hidden(&profile) {
        return Err(hidden().into());
    }
    Ok(Served::record(tidy(json!({
        "entity": {
            "id": did,
            "name": text(&profile["displayName"]).or(text(&profile["handle"])),
            "url": format!("https://bsky.app/profile/{}", text(&profile["handle"]).unwrap_or(did)),
            "description": text(&profile["description"]),
            "stats": {"followers": count(&profile["followersCount"]), "following": count(&profile["followsCount"]), "posts": count(&profile["postsCount"])},
        },
        "author": {"id": did, "username": text(&profile["handle"]), "followers": count(&profile["followersCount"])},
    }))))
}

async fn posts(call: Arc<Exchange>) -> Serving {
    let feed = &watch(&call, "app.bsky.feed.getAuthorFeed", &[("actor", actor(&call)), ("limit", "50")]).await?["feed"];
    let entries = required(feed.as_array(), "feed")?;
    if entries.iter().any(|entry| entry.get("reason").is_none() && is_hidden(&entry["post"]["author"])) {
        return Err(hidden().into());
    }
    Ok(Served::list(records(entries.iter().map(|entry| &entry["post"]))?))
}

async fn post(call: Arc<Exchange>) -> Serving {
    let (mut author, key) = post_address(call.args.text("url"))?;
    if !author.starts_with("did:") {
        let request = platform_request(PUBLIC_API, &["com.atproto.identity.resolveHandle"], &[("handle", &author)]);
        author = required(text(&answer(call.send(request).await?)?["did"]), "account id")?.into();
    }
    let found =
        watch(&call, "app.bsky.feed.getPosts", &[("uris", &format!("at://{author}/app.bsky.feed.post/{key}"))]).await?;
    Ok(Served::record(
        records(required(found["posts"].as_array(), "list of posts")?.iter())?
            .into_iter()
            .next()
            .ok_or_else(not_found)?,
    ))
}

async fn search(call: Arc<Exchange>) -> Serving {
    let query = [("q", call.args.text("query")), ("sort", "latest"), ("limit", "50")];
    let found = read_json(&successful(
        LOGIN.watch(&call, platform_request(ACCOUNT_API, &["app.bsky.feed.searchPosts"], &query)).await?,
    )?)?;
    Ok(Served::list(records(required(found["posts"].as_array(), "list of posts")?.iter())?))
}

fn actor(call: &Exchange) -> &str {
    call.args.text("handle").trim_start_matches('@')
}

/// The author and the post's key.
fn post_address(url: &str) -> Result<(String, String), Problem> {
    match Link::parse(url).as_ref().and_then(|link| link.on("bsky.app")).as_deref() {
        Some(["profile", author, "post", key, ..]) if is_name(author, ACTOR_SIGNS) && is_name(key, "-_.:~") => {
            Ok(((*author).into(), (*key).into()))
        }
        _ => Err(invalid(
            "url",
            "must be a post's URL, such as https://bsky.app/profile/ada.bsky.social/post/3k7qmjev5lr2s",
        )),
    }
}

async fn watch(call: &Exchange, method: &str, query: &[(&str, &str)]) -> Result<Value, Stop> {
    Ok(answer(call.watch(platform_request(PUBLIC_API, &[method], query)).await?)?)
}

/// An account that is unknown or gone is a 400.
fn answer(response: Response) -> Result<Value, Problem> {
    let error = error_text(&response);
    let is_gone = ["not found", "NotFound", "AccountTakedown", "AccountDeactivated", "Unable to resolve"]
        .iter()
        .any(|sign| error.contains(sign));
    if is_gone { Err(not_found()) } else { read_json(&successful(response)?) }
}

fn error_text(response: &Response) -> std::borrow::Cow<'_, str> {
    String::from_utf8_lossy(if response.status == StatusCode::BAD_REQUEST { &response.body } else { &[] })
}

/// Watchbell's users are not logged in to Bluesky, even when the operator is.
fn is_hidden(account: &Value) -> bool {
    account["labels"].as_array().is_some_and(|labels| labels.iter().any(|label| label["val"] == "!no-unauthenticated"))
}

fn hidden() -> Problem {
    Kind::NotFound.because("the account asks to be hidden from people who are not logged in")
}

fn records<'a>(posts: impl Iterator<Item = &'a Value>) -> Result<Vec<Value>, Problem> {
    let record = |post: &Value| {
        let uri = required(text(&post["uri"]), "post id")?;
        // By the author's DID, so that a new handle does not change every post.
        let page = uri
            .strip_prefix("at://")
            .map(|path| format!("https://bsky.app/profile/{}", path.replace("/app.bsky.feed.post/", "/post/")));
        Ok(tidy(json!({
            "content": {"id": uri, "text": text(&post["record"]["text"]), "url": page, "published_at": time(&post["record"]["createdAt"])},
            "author": {"id": text(&post["author"]["did"]), "username": text(&post["author"]["handle"])},
            "engagement": {
                "likes": count(&post["likeCount"]), "comments": count(&post["replyCount"]),
                "shares": count(&post["repostCount"]), "quotes": count(&post["quoteCount"]),
            },
        })))
    };
    posts.filter(|post| !is_hidden(&post["author"])).map(record).collect::<Result<_, _>>().map(distinct)
}

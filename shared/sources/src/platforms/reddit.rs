//! Reddit: its OAuth API, or without credentials its Atom feeds, which have no counts.

use std::sync::Arc;
use std::time::Duration;

use base64::prelude::{BASE64_STANDARD, Engine};
use http::header::{CONTENT_TYPE, USER_AGENT};
use http::{HeaderValue, Method, StatusCode};
use serde_json::{Value, json};
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;
use watchbell_outbound::{Request, Response};

use crate::endpoint::{Endpoint, Serving};
use crate::exchange::{Exchange, Stop, authorized, platform_request};
use crate::feed::{self, Entry};
use crate::link::found;
use crate::logins::Scheme;
use crate::param::{Form, Param};
use crate::record::{count, required, text, tidy, time};
use crate::response::{not_found, read_json, successful, upstream_error};

const SITE: &str = "https://www.reddit.com";
const API: &str = "https://oauth.reddit.com";
const SORTS: [&str; 4] = ["new", "hot", "top", "rising"];
/// Reddit asks for this shape.
const AGENT: HeaderValue =
    HeaderValue::from_static(concat!("server:watchbell:", env!("CARGO_PKG_VERSION"), " (Watchbell change monitor)"));

const LOGIN: Scheme = Scheme {
    platform: "reddit",
    settings: &["WATCHBELL_REDDIT_CLIENT_ID", "WATCHBELL_REDDIT_CLIENT_SECRET"],
    request: |id, secret| {
        let mut request = request(SITE, &["api", "v1", "access_token"], &[]);
        (request.method, request.body) = (Method::POST, Some("grant_type=client_credentials".into()));
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static("application/x-www-form-urlencoded"));
        authorized(request, "Basic", &BASE64_STANDARD.encode(format!("{id}:{secret}")))
    },
    token: |response| {
        let grant = read_json(response).ok()?;
        Some((text(&grant["access_token"])?.into(), Duration::from_secs(grant["expires_in"].as_u64().unwrap_or(3_600))))
    },
    has_expired: |response| response.status == StatusCode::UNAUTHORIZED,
};

pub fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new("reddit/search", "The newest posts that match a query", search).search().credits(2).found_at(
            |link| found(&[("query", &link.query("q").filter(|_| link.on("reddit.com") == Some(vec!["search"]))?)]),
        ),
        Endpoint::new("reddit/subreddit", "A subreddit's posts", subreddit)
            .params([
                Param::required("name", "The name, without r/.", Form::Name { also: "_+", chars_max: 200 }),
                Param::choice("sort", "The order.", &SORTS),
            ])
            .found_at(|link| match link.on("reddit.com")?[..] {
                ["r", name] | ["r", name, ".rss"] => found(&[("name", name.trim_end_matches(".rss"))]),
                ["r", name, "best"] => found(&[("name", name), ("sort", "hot")]),
                ["r", name, sort] if SORTS.contains(&sort) && link.query("t").is_none_or(|span| span == "day") => {
                    found(&[("name", name), ("sort", sort)])
                }
                _ => None,
            }),
        Endpoint::new("reddit/post", "A post with its score and comment count", post)
            .params([Param::required(
                "id",
                "The letters and digits after /comments/ in its URL.",
                Form::Name { also: "_", chars_max: 16 },
            )])
            .needs(LOGIN.settings)
            .found_at(|link| match (&*link.site, &link.path()[..]) {
                ("redd.it", [id])
                | ("reddit.com", ["comments" | "gallery", id, ..] | ["r" | "u" | "user", _, "comments", id, ..]) => {
                    found(&[("id", id)])
                }
                _ => None,
            }),
        Endpoint::new("reddit/user", "A user with their karma", user)
            .params([Param::required("username", "The name, without u/.", Form::Name { also: "-_", chars_max: 40 })])
            .needs(LOGIN.settings)
            .card(super::bare_name)
            .found_at(|link| match link.on("reddit.com")?[..] {
                ["u" | "user", name] | ["u" | "user", name, _] => found(&[("username", name)]),
                _ => None,
            }),
    ]
}

async fn search(call: Arc<Exchange>) -> Serving {
    let query = [("q", call.args.text("query")), ("sort", "new"), ("limit", "50")];
    match LOGIN.credentials(&call).await? {
        Some(_) => Ok(Served::list(posts(
            &api(&call, &["r", "all", "search"], &[&query[..], &[("restrict_sr", "false")]].concat()).await?,
        )?)),
        None => from_feed(&call, request(SITE, &["search.rss"], &[&query[..], &[("type", "link")]].concat())).await,
    }
}

async fn subreddit(call: Arc<Exchange>) -> Serving {
    let (name, sort, query) = (call.args.text("name"), call.args.text("sort"), [("limit", "50")]);
    match LOGIN.credentials(&call).await? {
        Some(_) => Ok(Served::list(posts(&api(&call, &["r", name, sort], &query).await?)?)),
        None => from_feed(&call, request(SITE, &["r", name, &format!("{sort}.rss")], &query)).await,
    }
}

async fn post(call: Arc<Exchange>) -> Serving {
    let name = format!("t3_{}", call.args.text("id").trim_start_matches("t3_").to_lowercase());
    Ok(Served::record(
        posts(&api(&call, &["api", "info"], &[("id", &name)]).await?)?.into_iter().next().ok_or_else(not_found)?,
    ))
}

async fn user(call: Arc<Exchange>) -> Serving {
    let user = &api(&call, &["user", call.args.text("username"), "about"], &[]).await?["data"];
    if user["is_suspended"] == true {
        return Err(not_found().into());
    }
    let (id, name) = (required(text(&user["id"]), "user id")?, required(text(&user["name"]), "user name")?);
    Ok(Served::record(tidy(json!({
        "entity": {
            "id": id,
            "name": name,
            "url": format!("{SITE}/user/{name}"),
            "description": text(&user["subreddit"]["public_description"]),
            "stats": {"karma": count(&user["total_karma"]), "link_karma": count(&user["link_karma"]), "comment_karma": count(&user["comment_karma"])},
        },
        "author": {"id": id, "username": name},
    }))))
}

fn request(base: &str, path: &[&str], query: &[(&str, &str)]) -> Request {
    let mut request = platform_request(base, path, query);
    request.headers.insert(USER_AGENT, AGENT);
    request
}

async fn api(call: &Exchange, path: &[&str], query: &[(&str, &str)]) -> Result<Value, Stop> {
    let response = LOGIN.watch(call, request(API, path, &[query, &[("raw_json", "1")]].concat())).await?;
    Ok(read_json(&answered(response)?)?)
}

async fn from_feed(call: &Exchange, request: Request) -> Serving {
    let response = call.watch(request).await?;
    let [id, secret] = LOGIN.settings;
    let blocked = || {
        upstream_error(format!("Reddit refused its public feed; the operator can set {id} and {secret} to use its API"))
    };
    if response.status == StatusCode::FORBIDDEN {
        return Err(blocked().into());
    }
    let entries =
        feed::read(&answered(response)?).map_err(|problem| upstream_error(format!("{problem}. {}", blocked())))?;
    // The same ids and names as the API gives, so that adding credentials makes no post new.
    let post = |entry: Entry| {
        let id = Some(entry.id?.strip_prefix("t3_")?.to_owned());
        let text = entry
            .text
            .and_then(|text| Some(text.rsplit_once("submitted by")?.0.trim().to_owned()))
            .filter(|text| !text.is_empty());
        Some(
            Entry { id, text, author: entry.author.map(|name| name.trim_start_matches("/u/").into()), ..entry }
                .into_record(),
        )
    };
    Ok(Served::list(entries.into_iter().filter_map(post).collect()))
}

/// An unknown subreddit redirects to a search for its name.
fn answered(response: Response) -> Result<Response, Problem> {
    if response.url.path().starts_with("/subreddits/search") { Err(not_found()) } else { successful(response) }
}

/// A private subreddit's posts are left out, in case the operator's app is a member.
fn posts(listing: &Value) -> Result<Vec<Value>, Problem> {
    let children =
        required(listing["data"]["children"].as_array(), "listing")?.iter().filter(|child| child["kind"] == "t3");
    let record = |post: &Value| {
        Ok(tidy(json!({
            "content": {
                "id": required(text(&post["id"]), "post id")?,
                "title": text(&post["title"]),
                "text": text(&post["selftext"]),
                "url": text(&post["permalink"]).map(|path| format!("{SITE}{path}")),
                "link": text(&post["url"]).filter(|_| post["is_self"] == false),
                "published_at": time(&post["created_utc"]),
                "subreddit": text(&post["subreddit"]),
            },
            "author": {"id": text(&post["author_fullname"]).map(|name| name.trim_start_matches("t2_")), "username": text(&post["author"])},
            "engagement": {"likes": count(&post["score"]), "comments": count(&post["num_comments"]), "shares": count(&post["num_crossposts"])},
        })))
    };
    children.map(|child| &child["data"]).filter(|post| post["subreddit_type"] != "private").map(record).collect()
}

//! Mastodon. The user names the server, so its host is held to the address rules like any other.

use std::sync::Arc;

use serde_json::{Value, json};
use url::Url;
use watchbell_domain::address::{self, Purpose};
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;
use watchbell_outbound::Request;

use crate::args::{Args, invalid};
use crate::endpoint::{Endpoint, Serving};
use crate::exchange::{Exchange, platform_request};
use crate::link::{Found, Link, found};
use crate::param::{Form, Param, is_name};
use crate::record::{count, distinct, each, id, plain, required, text, tidy, time};
use crate::response::not_found;

/// Many sites have pages at `/@name`. A URL on a host that is not here, or named like these, is tried before it is believed.
const KNOWN_SERVERS: [&str; 6] =
    ["fosstodon.org", "hachyderm.io", "infosec.exchange", "mas.to", "techhub.social", "chaos.social"];

pub fn endpoints() -> Vec<Endpoint> {
    let handle = || [Param::required("handle", "user@host.", Form::Name { also: "-_.@", chars_max: 300 })];
    let check_handle = |args: &Args| account(args).map(|(server, _)| Some(("handle", server)));
    vec![
        Endpoint::new("mastodon/profile", "A profile with its followers and post count", profile)
            .params(handle())
            .check(check_handle)
            .card(|handle| {
                if handle.contains('@') {
                    handle.into()
                } else {
                    format!("{}@mastodon.social", super::bare_name(handle))
                }
            })
            .found_at(|link| {
                let name = match link.path()[..] {
                    ["users", name] => name,
                    [name] | [name, "with_replies" | "media"] => name.strip_prefix('@')?,
                    _ => return None,
                };
                let home = if name.contains('@') { String::new() } else { format!("@{}", link.url.domain()?) };
                on_server(link, &[("handle", &format!("{name}{home}"))])
            }),
        Endpoint::new("mastodon/posts", "An account's latest posts and boosts", posts)
            .params(handle())
            .check(check_handle),
        Endpoint::new("mastodon/post", "A post with its favourites, replies and boosts", post)
            .params([Param::required("url", "The post's URL on its server.", Form::Text(512))])
            .check(|args| post_address(args.text("url")).map(|(server, _)| Some(("url", server))))
            .found_at(|link| {
                post_address(link.url.as_str())
                    .ok()
                    .and(on_server(link, &[("url", &link.url[..url::Position::AfterPath])]))
            }),
        Endpoint::new("mastodon/tag", "The latest posts with a hashtag, as one server sees them", tag)
            .params([
                Param::required("instance", "The server's host name.", Form::Text(253)),
                Param::required("tag", "The hashtag.", Form::Text(100)),
            ])
            .check(|args| hashtag(args).map(|(server, _)| Some(("instance", server))))
            .found_at(|link| {
                if let ["tags", tag] = link.path()[..] {
                    on_server(link, &[("instance", link.url.domain()?), ("tag", tag)])
                } else {
                    None
                }
            }),
    ]
}

fn on_server(link: &Link, params: &[(&str, &str)]) -> Option<Found> {
    let is_known = KNOWN_SERVERS.contains(&&*link.site)
        || ["mastodon.", "mstdn."].iter().any(|start| link.site.starts_with(start));
    found(params).map(|found| Found { needs_proof: !is_known, ..found })
}

async fn profile(call: Arc<Exchange>) -> Serving {
    let (server, name) = account(&call.args)?;
    let account = call.watch_json(request(&server, &["accounts", "lookup"], &[("acct", name)])).await?;
    let id = account_id(&account)?;
    Ok(Served::record(tidy(json!({
        "entity": {
            "id": id,
            "name": text(&account["display_name"]).or(text(&account["username"])),
            "url": text(&account["url"]),
            "description": plain(&account["note"]),
            "moved_to": text(&account["moved"]["acct"]),
            "stats": {"followers": count(&account["followers_count"]), "following": count(&account["following_count"]), "posts": count(&account["statuses_count"])},
        },
        "author": {"id": id, "username": text(&account["acct"]), "followers": count(&account["followers_count"])},
    }))))
}

async fn posts(call: Arc<Exchange>) -> Serving {
    let (server, name) = account(&call.args)?;
    let id = account_id(&call.json(request(&server, &["accounts", "lookup"], &[("acct", name)])).await?)?;
    timeline(&call, request(&server, &["accounts", &id, "statuses"], &[("limit", "40")])).await
}

async fn post(call: Arc<Exchange>) -> Serving {
    let (server, id) = post_address(call.args.text("url"))?;
    Ok(Served::record(status(&call.watch_json(request(&server, &["statuses", &id], &[])).await?)?))
}

async fn tag(call: Arc<Exchange>) -> Serving {
    let (server, tag) = hashtag(&call.args)?;
    timeline(&call, request(&server, &["timelines", "tag", tag], &[("limit", "40")])).await
}

async fn timeline(call: &Exchange, request: Request) -> Serving {
    Ok(Served::list(distinct(each(Some(&mut call.watch_json(request).await?), "list of posts", status)?)))
}

fn request(server: &Url, path: &[&str], query: &[(&str, &str)]) -> Request {
    platform_request(server.as_str(), &[&["api", "v1"], path].concat(), query)
}

fn server(param: &str, host: &str) -> Result<Url, Problem> {
    if !is_name(host, "-.") {
        return Err(invalid(param, "must name a host alone, such as mastodon.social"));
    }
    let url =
        address::parse(&format!("https://{host}/")).and_then(|url| address::check(&url, Purpose::Source).map(|()| url));
    url.map_err(|refusal| invalid(param, refusal))
}

fn account(args: &Args) -> Result<(Url, &str), Problem> {
    let parts = args.text("handle").trim_start_matches('@').split_once('@');
    let (name, host) = parts.ok_or_else(|| invalid("handle", "must be user@host, such as ada@mastodon.social"))?;
    Ok((server("handle", host)?, name))
}

fn hashtag(args: &Args) -> Result<(Url, &str), Problem> {
    let tag = args.text("tag").trim_start_matches('#');
    if tag.is_empty() || tag.contains(|c: char| c.is_ascii() && !c.is_ascii_alphanumeric() && c != '_') {
        return Err(invalid("tag", "must be one hashtag: letters, digits or _"));
    }
    Ok((server("instance", args.text("instance").trim_start_matches("https://").trim_end_matches('/'))?, tag))
}

fn post_address(url: &str) -> Result<(Url, String), Problem> {
    let link = Link::parse(url);
    let id = link.as_ref().and_then(|link| match link.path()[..] {
        ["users", _, "statuses", id] | ["ap", "users", _, "statuses", id] => Some(id),
        [name, id] | ["deck", name, id] if name.starts_with('@') => Some(id),
        _ => None,
    });
    match link
        .as_ref()
        .and_then(|link| link.url.domain())
        .zip(id.filter(|id| is_name(id, "") && id.contains(|c: char| c.is_ascii_digit())))
    {
        Some((host, id)) => Ok((server("url", host)?, id.into())),
        None => Err(invalid("url", "must be a post's URL, such as https://mastodon.social/@ada/114620457512351116")),
    }
}

fn account_id(account: &Value) -> Result<String, Problem> {
    if account["suspended"] == true {
        Err(not_found())
    } else {
        required(id(&account["id"]).filter(|id| is_name(id, "-_")), "account id")
    }
}

/// A boost is an empty wrapper around the real post.
fn status(entry: &Value) -> Result<Value, Problem> {
    let post = Some(&entry["reblog"]).filter(|original| original.is_object()).unwrap_or(entry);
    Ok(tidy(json!({
        "content": {
            "id": required(id(&post["id"]), "post id")?,
            "title": text(&post["spoiler_text"]),
            "text": plain(&post["content"]),
            "url": text(&post["url"]).or(text(&post["uri"])),
            "published_at": time(&post["created_at"]),
        },
        "author": {"id": id(&post["account"]["id"]), "username": text(&post["account"]["acct"])},
        "engagement": {"likes": count(&post["favourites_count"]), "comments": count(&post["replies_count"]), "shares": count(&post["reblogs_count"])},
    })))
}

//! Hacker News: items and users from its Firebase API, and search from Algolia's.

use std::sync::Arc;

use futures::future::try_join_all;
use serde_json::{Value, json};
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;
use watchbell_outbound::Request;

use crate::endpoint::{Endpoint, Serving};
use crate::exchange::{Exchange, Stop, platform_request};
use crate::link::found;
use crate::param::{Form, Param};
use crate::record::{count, each, id, plain, required, text, tidy, time};
use crate::response::not_found;

const SITE: &str = "news.ycombinator.com";
const FIREBASE: &str = "https://hacker-news.firebaseio.com/v0";
const ALGOLIA: &str = "https://hn.algolia.com/api/v1";
const FRONT_PAGE_ITEMS: usize = 30;

pub fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new("hackernews/item", "A story, job or comment, with its points and comment count", item)
            .params([Param::required("id", "The number in the item's URL.", Form::Whole)])
            .found_at(|link| found(&[("id", &link.query("id").filter(|_| link.on(SITE) == Some(vec!["item"]))?)])),
        Endpoint::new("hackernews/user", "A user with their karma", user)
            .params([Param::required(
                "username",
                "The name, in its exact case.",
                Form::Name { also: "-_", chars_max: 40 },
            )])
            .card(super::bare_name)
            .found_at(|link| {
                found(&[("username", &link.query("id").filter(|_| link.on(SITE) == Some(vec!["user"]))?)])
            }),
        Endpoint::new("hackernews/search", "The 50 newest stories that match a query", search).search().found_at(
            |link| link.on("hn.algolia.com").and(found(&[("query", &link.query("query").or(link.query("q"))?)])),
        ),
        Endpoint::new("hackernews/front", "The 30 stories on the front page", front).found_at(|link| {
            found(&[]).filter(|_| link.on(SITE).is_some_and(|path| matches!(path[..], [] | ["news"])))
        }),
    ]
}

async fn item(call: Arc<Exchange>) -> Serving {
    Ok(Served::record(firebase_item(&existing(&call, "item", call.args.text("id")).await?)?))
}

async fn user(call: Arc<Exchange>) -> Serving {
    let user = existing(&call, "user", call.args.text("username")).await?;
    let name = required(text(&user["id"]), "user name")?;
    Ok(Served::record(tidy(json!({
        "entity": {
            "id": name,
            "name": name,
            "url": format!("https://{SITE}/user?id={name}"),
            "description": plain(&user["about"]),
            "stats": {"karma": count(&user["karma"]), "submissions": user["submitted"].as_array().map(Vec::len)},
        },
        "author": {"id": name, "username": name},
    }))))
}

async fn search(call: Arc<Exchange>) -> Serving {
    let query =
        [("query", call.args.text("query")), ("tags", "story"), ("hitsPerPage", "50"), ("typoTolerance", "false")];
    let mut answer = call.watch_json(platform_request(ALGOLIA, &["search_by_date"], &query)).await?;
    Ok(Served::list(each(answer.get_mut("hits"), "list of hits", search_hit)?))
}

async fn front(call: Arc<Exchange>) -> Serving {
    let top = call.json(platform_request(FIREBASE, &["topstories.json"], &[])).await?;
    let ids = required(top.as_array(), "list of stories")?.iter().filter_map(Value::as_u64).take(FRONT_PAGE_ITEMS);
    let story = async |id: u64| {
        let item = call.json(firebase("item", &id.to_string())).await?;
        // A story can be listed a moment before it can be read. Leaving it out would read as its removal.
        Ok::<_, Stop>(firebase_item(required(Some(&item).filter(|item| !item.is_null()), "item for a listed story")?)?)
    };
    Ok(Served::list(try_join_all(ids.map(story).collect::<Vec<_>>()).await?))
}

fn firebase(kind: &str, name: &str) -> Request {
    platform_request(FIREBASE, &[kind, &format!("{name}.json")], &[])
}

/// What does not exist is a null with status 200.
async fn existing(call: &Exchange, kind: &str, name: &str) -> Result<Value, Stop> {
    Ok(Some(call.watch_json(firebase(kind, name)).await?).filter(|found| !found.is_null()).ok_or_else(not_found)?)
}

fn firebase_item(item: &Value) -> Result<Value, Problem> {
    let id = required(id(&item["id"]), "item id")?;
    Ok(tidy(json!({
        "content": {
            "id": id,
            "type": text(&item["type"]),
            "title": text(&item["title"]).map(html_escape::decode_html_entities),
            "text": plain(&item["text"]),
            "url": text(&item["url"]).map_or_else(|| page_of(&id), str::to_owned),
            "discussion_url": page_of(&id),
            "published_at": time(&item["time"]),
            "removed": (item["deleted"] == true || item["dead"] == true).then_some(true),
        },
        "author": {"username": text(&item["by"])},
        "engagement": {"likes": count(&item["score"]), "comments": count(&item["descendants"])},
    })))
}

fn search_hit(hit: &Value) -> Result<Value, Problem> {
    let id = required(id(&hit["objectID"]), "id for a hit")?;
    Ok(tidy(json!({
        "content": {
            "id": id,
            "title": text(&hit["title"]).or(text(&hit["story_title"])),
            "text": plain(&hit["story_text"]).or_else(|| plain(&hit["comment_text"])),
            "url": text(&hit["url"]).map_or_else(|| page_of(&id), str::to_owned),
            "discussion_url": page_of(&id),
            "published_at": time(&hit["created_at_i"]).or_else(|| time(&hit["created_at"])),
        },
        "author": {"username": text(&hit["author"])},
        "engagement": {"likes": count(&hit["points"]), "comments": count(&hit["num_comments"])},
    })))
}

fn page_of(id: &str) -> String {
    format!("https://{SITE}/item?id={id}")
}

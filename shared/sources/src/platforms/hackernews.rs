//! Hacker News: items from its Firebase API, and search from Algolia's.

use std::sync::Arc;

use serde_json::{Value, json};
use watchbell_domain::problem::{Kind, Problem};
use watchbell_domain::served::Served;

use crate::endpoint::{Endpoint, Serving};
use crate::exchange::{Exchange, platform_request, read_json};
use crate::param::{Form, Param};
use crate::record::{count, each, id, plain, required, text, tidy, time};

const FIREBASE: &str = "https://hacker-news.firebaseio.com/v0";
const ALGOLIA: &str = "https://hn.algolia.com/api/v1";

pub fn endpoints() -> Vec<Endpoint> {
    vec![
        Endpoint::new("hackernews/item", "A story, job or comment, with its points and comment count", item)
            .params([Param::required("id", "The number in the item's URL.", Form::Whole)]),
        Endpoint::new("hackernews/search", "The 50 newest stories that match a query", search)
            .params([Param::required("query", "Words to find. Quotes make a phrase.", Form::Text(256))]),
    ]
}

async fn item(call: Arc<Exchange>) -> Serving {
    let file = format!("{}.json", call.args.text("id"));
    match read_json(&call.watch(platform_request(FIREBASE, &["item", &file], &[])).await?)? {
        Value::Null => Err(Kind::NotFound.because("Hacker News has no item with this id").into()),
        item => Ok(Served::record(firebase_item(&item)?)),
    }
}

async fn search(call: Arc<Exchange>) -> Serving {
    let query =
        [("query", call.args.text("query")), ("tags", "story"), ("hitsPerPage", "50"), ("typoTolerance", "false")];
    let answer = read_json(&call.watch(platform_request(ALGOLIA, &["search_by_date"], &query)).await?)?;
    Ok(Served::list(each(&answer["hits"], "list of hits", search_hit)?))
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
    format!("https://news.ycombinator.com/item?id={id}")
}

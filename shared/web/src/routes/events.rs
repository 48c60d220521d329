//! The feed of all an account's events.

use axum::http::Method;
use schemars::JsonSchema;
use serde::Deserialize;
use watchbell_engine::{EventFeed, FeedRequest, Result, Session};

use crate::ask::Ask;
use crate::input::since_time;
use crate::reply::Data;
use crate::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/v1/events", events)
            .named("followEvents", "The events of all monitors and watches, oldest first")
            .described("It is free. Ask again with `next` to follow them, and drop repeats by `id`."),
    ]
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct FeedQuery {
    /// The `next` of the page before.
    after: Option<String>,
    /// Where to begin without `after`, such as 2027-01-15T09:30:00Z. The default is now.
    since: Option<String>,
    /// The ids of some monitors and watches, with commas between them. The default is all.
    of: Option<String>,
}

async fn events(ask: Ask<Session, FeedQuery>) -> Result<Data<EventFeed>> {
    let FeedQuery { after, since, of } = ask.query;
    let since = since.as_deref().map(since_time).transpose()?;
    let of = of.iter().flat_map(|ids| ids.split(',')).map(|id| id.trim().to_owned()).collect();
    ask.api.event_feed(&ask.caller, FeedRequest { after, since, of }).await.map(Data)
}

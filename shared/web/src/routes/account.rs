//! The caller's own account and request log.

use axum::http::Method;
use schemars::JsonSchema;
use serde::Serialize;
use watchbell_engine::view::{OwnAccountView, RequestView};
use watchbell_engine::{Page, Result, Session};

use crate::ask::Ask;
use crate::input::PageQuery;
use crate::reply::{Bare, Data};
use crate::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/account", account).named("getAccount", "Your balance, limits and use"),
        Route::new(Method::GET, "/v1/requests", requests)
            .named("listRequests", "The account's calls and runs, newest first"),
    ]
}

#[derive(Serialize, JsonSchema)]
struct RequestList {
    requests: Vec<RequestView>,
    next: Option<String>,
}

async fn account(ask: Ask<Session>) -> Result<Bare<OwnAccountView>> {
    ask.api.own_account(&ask.caller).await.map(Bare)
}

async fn requests(ask: Ask<Session, PageQuery<100>>) -> Result<Data<RequestList>> {
    let Page { items, next } = ask.api.requests(&ask.caller, ask.query.request()).await?;
    Ok(Data(RequestList { requests: items, next }))
}

//! Routes about the server itself. They need no key.

use axum::http::Method;
use serde_json::Value;
use watchbell_engine::{Health, Result};

use crate::ask::{Anyone, Ask};
use crate::openapi;
use crate::reply::Bare;
use crate::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/health", health)
            .named("getHealth", "Whether the table answers, and how late work is"),
        Route::new(Method::GET, "/openapi.json", document).named("getOpenApi", "This document"),
    ]
}

/// Probes add all sorts of things to the query, so any is taken.
async fn health(ask: Ask<Anyone, Value>) -> Result<Bare<Health>> {
    ask.api.health().await.map(Bare)
}

async fn document(ask: Ask<Anyone, Value>) -> Result<Bare<Value>> {
    Ok(Bare(openapi::document(&super::all(), &ask.api.listings().await?)))
}

//! Serves the console, a static page that calls the public API. Every address is relative, to work under a stage's prefix.

mod assets;

use axum::Router;
use axum::extract::Path;
use axum::http::header::{CACHE_CONTROL, CONTENT_SECURITY_POLICY, CONTENT_TYPE};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::get;
use base64::prelude::{BASE64_STANDARD, Engine};
use sha2::{Digest, Sha256};

use self::assets::{PAGE, SCRIPT, STYLES};
use crate::App;

const FORBIDDEN: &str = "default-src 'none'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'; \
                         require-trusted-types-for 'script'; trusted-types 'none'";
const ALLOWED: &str = "script-src 'self'; style-src 'self'; connect-src 'self'; img-src data:";
const GO_TO_CONSOLE: &str =
    r#"location.replace(location.origin + location.pathname.replace(/\/?$/, "/console") + location.hash)"#;

pub fn routes() -> Router<App> {
    Router::new()
        .route("/", get(root))
        .route("/console", get(async || page(PAGE.clone(), ALLOWED)))
        .route("/console/", get(async || Redirect::temporary("../console")))
        .route("/console/{name}", get(asset))
}

/// A gateway passes on `/stage` and `/stage/` alike, and no one relative address suits both. Only the browser can tell.
async fn root(headers: HeaderMap) -> Response {
    if !headers.contains_key("x-forwarded-proto") {
        return Redirect::temporary("console").into_response();
    }
    let html =
        format!("<!doctype html><title>Watchbell</title><link rel=icon href=data:,><script>{GO_TO_CONSOLE}</script>");
    page(html, &format!("img-src data:; script-src 'sha256-{}'", BASE64_STANDARD.encode(Sha256::digest(GO_TO_CONSOLE))))
}

fn page(html: String, allowed: &str) -> Response {
    let headers = [
        ("content-type", "text/html; charset=utf-8"),
        ("cache-control", "no-cache"),
        ("x-content-type-options", "nosniff"),
        ("referrer-policy", "no-referrer"),
        ("cross-origin-opener-policy", "same-origin"),
    ];
    (headers, [(CONTENT_SECURITY_POLICY, format!("{FORBIDDEN}; {allowed}"))], html).into_response()
}

async fn asset(Path(name): Path<String>) -> Response {
    let Some(asset) = [&*SCRIPT, &*STYLES].into_iter().find(|asset| asset.name == name) else {
        return (StatusCode::NOT_FOUND, "this file is from another release; load the console again").into_response();
    };
    let headers = [(CONTENT_TYPE, asset.media_type), (CACHE_CONTROL, "public, max-age=31536000, immutable")];
    (headers, [("x-content-type-options", "nosniff")], asset.text.as_str()).into_response()
}

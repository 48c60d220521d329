//! The REST API. A route is declared once, and the router, the OpenAPI document and the MCP tools are built from that.

mod ask;
mod body;
mod console;
mod input;
pub mod mcp;
mod openapi;
mod priced;
mod reply;
mod route;
mod routes;

use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::middleware::{self, Next};
use watchbell_domain::problem::Kind;
use watchbell_engine::Api;
use watchbell_engine::ports::secrets::Secrets;

use crate::ask::{Caller, Operator};
use crate::reply::Errors;

#[derive(Clone)]
pub(crate) struct App {
    pub api: Arc<Api>,
    pub secrets: Arc<dyn Secrets>,
}

/// Puts routes that only one kind of host has behind the admin token.
pub fn for_operator(routes: Router, api: Arc<Api>, secrets: Arc<dyn Secrets>) -> Router {
    let admit = async |State(app): State<App>, request: Request, next: Next| {
        let (parts, body) = request.into_parts();
        match Operator::identify(&app, &parts).await {
            Ok(Operator) => next.run(Request::from_parts(parts, body)).await,
            Err(error) => Errors::at(parts.uri.path()).respond(error, app.api.new_request_id()),
        }
    };
    routes.route_layer(middleware::from_fn_with_state(App { api, secrets }, admit))
}

pub fn router(api: Arc<Api>, secrets: Arc<dyn Secrets>) -> Router {
    let refuse = |kind: Kind, message: &'static str| {
        move |State(app): State<App>, request: Request| async move {
            Errors::at(request.uri().path()).respond(kind.because(message).into(), app.api.new_request_id())
        }
    };
    let routes = routes::all().into_iter().fold(Router::new(), |router, route| router.route(route.path, route.handler));
    let (app, routes) = (
        App { api, secrets },
        routes.fallback(refuse(Kind::NotFound, "there is no such route; GET /openapi.json lists them all")),
    );
    let with_mcp = routes.clone().route("/mcp", mcp::route(routes.with_state(app.clone())));
    with_mcp
        .merge(console::routes())
        .method_not_allowed_fallback(refuse(Kind::MethodNotAllowed, "this route does not take this method"))
        .with_state(app)
}

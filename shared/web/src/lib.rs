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
use watchbell_domain::problem::Kind;
use watchbell_engine::Api;
use watchbell_engine::ports::secrets::Secrets;

use crate::reply::Errors;

#[derive(Clone)]
pub(crate) struct App {
    pub api: Arc<Api>,
    pub secrets: Arc<dyn Secrets>,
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

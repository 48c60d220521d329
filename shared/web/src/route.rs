//! The declaration of a route. Its handler's types say who may call it, what it takes and what it answers.

use axum::extract::{Request, State};
use axum::http::{Method, StatusCode};
use axum::response::IntoResponse;
use axum::routing::{MethodFilter, MethodRouter, on};
use schemars::{JsonSchema, Schema, SchemaGenerator};
use serde::de::DeserializeOwned;
use serde_json::Value;
use watchbell_domain::problem::Kind;
use watchbell_engine::Result;

use crate::App;
use crate::ask::{Ask, Caller};
use crate::body::Body;
use crate::reply::{Errors, Reply};

pub struct Route {
    pub method: Method,
    pub path: &'static str,
    pub handler: MethodRouter<App>,
    pub name: &'static str,
    pub summary: &'static str,
    pub description: &'static str,
    pub status: StatusCode,
    /// Beside those that follow from the caller, the query and the body.
    pub errors: Vec<Kind>,
    pub security: Option<&'static str>,
    pub query: fn(&mut SchemaGenerator) -> Schema,
    pub body: fn(&mut SchemaGenerator) -> Option<Schema>,
    pub body_media_type: &'static str,
    pub content: fn(&mut SchemaGenerator) -> Value,
    pub other_success: fn(&mut SchemaGenerator) -> Option<Value>,
}

impl Route {
    pub fn new<C, Q, B, R, F>(method: Method, path: &'static str, handler: fn(Ask<C, Q, B>) -> F) -> Self
    where
        C: Caller,
        Q: DeserializeOwned + JsonSchema + Send + 'static,
        B: Body,
        R: Reply,
        F: Future<Output = Result<R>> + Send + 'static,
    {
        let serve = move |State(app): State<App>, request: Request| async move {
            let request_id = app.api.new_request_id();
            match async { handler(Ask::read(app, request, request_id.clone()).await?).await }.await {
                Ok(reply) => (reply.status(), reply.respond(request_id)).into_response(),
                Err(error) => Errors::at(path).respond(error, request_id),
            }
        };
        let filter = MethodFilter::try_from(method.clone()).expect("routes use the standard methods");
        Self {
            method,
            path,
            handler: on(filter, serve),
            name: "",
            summary: "",
            description: "",
            status: R::STATUS,
            errors: [C::ERRORS, B::ERRORS, &[Kind::InvalidParams, Kind::InternalError]].concat(),
            security: C::SECURITY,
            query: Q::json_schema,
            body: B::schema,
            body_media_type: B::MEDIA_TYPE,
            content: R::content,
            other_success: R::other_success,
        }
    }

    /// `name` is the operation's id.
    pub fn named(self, name: &'static str, summary: &'static str) -> Self {
        Self { name, summary, ..self }
    }

    pub fn described(self, description: &'static str) -> Self {
        Self { description, ..self }
    }

    pub fn refusing(mut self, errors: &[Kind]) -> Self {
        self.errors.extend(errors);
        self
    }
}

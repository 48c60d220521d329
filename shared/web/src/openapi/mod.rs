//! Builds the OpenAPI document from the routes and the catalogue.

mod webhooks;

use std::collections::BTreeMap;

use schemars::SchemaGenerator;
use schemars::generate::SchemaSettings;
use serde_json::{Map, Value, json};
use watchbell_domain::problem::Kind;
use watchbell_engine::ports::catalogue::{Listing, ParamListing};

use crate::body::KEY_BYTES_MAX;
use crate::reply::{Errors, JSON, status_of};
use crate::route::Route;
use crate::routes::catalogue::{CALL_PATH, FEATURES};

/// A type can differ between the two, as when a field that may be left out is always sent.
struct Schemas {
    taken: SchemaGenerator,
    sent: SchemaGenerator,
}

pub fn document(routes: &[Route], listings: &[Listing]) -> Value {
    let settings =
        SchemaSettings::draft2020_12().with(|settings| settings.definitions_path = "/components/schemas".into());
    let mut schemas =
        Schemas { taken: settings.clone().into_generator(), sent: settings.for_serialize().into_generator() };
    let mut paths = json!({});
    for route in routes {
        let (method, operation) = (route.method.as_str().to_lowercase(), operation(route, &mut schemas));
        if route.path == CALL_PATH {
            for listing in listings {
                paths[format!("/v1/{}", listing.source)][&method] = call_operation(operation.clone(), listing);
            }
        } else {
            paths[route.path][&method] = operation;
        }
    }
    let webhooks = webhooks::describe(&mut schemas.sent);
    let mut components = schemas.taken.take_definitions(true);
    components.extend(schemas.sent.take_definitions(true));
    components.sort_keys();
    json!({
        "openapi": "3.1.0",
        "info": {"title": "Watchbell", "version": env!("CARGO_PKG_VERSION"), "summary": "Tell me when it changes."},
        // Relative to this document, so that it also holds under an API Gateway stage.
        "servers": [{"url": "./"}],
        "paths": paths,
        "webhooks": webhooks,
        "components": {
            "schemas": components,
            "securitySchemes": {
                "apiKey": {"type": "apiKey", "in": "header", "name": "x-api-key"},
                "adminToken": {"type": "http", "scheme": "bearer"},
            },
        },
    })
}

fn operation(route: &Route, schemas: &mut Schemas) -> Value {
    let mut operation = json!({
        "operationId": route.name,
        "summary": route.summary,
        "tags": [route.path.split('/').find(|step| !matches!(*step, "" | "v1"))],
        "security": Vec::from_iter(route.security.map(|scheme| json!({scheme: []}))),
        "parameters": parameters(route, &mut schemas.taken),
        "responses": responses(route, &mut schemas.sent),
    });
    if !route.description.is_empty() {
        operation["description"] = route.description.into();
    }
    if let Some(schema) = (route.body)(&mut schemas.taken) {
        operation["requestBody"] = json!({"required": true, "content": {route.body_media_type: {"schema": schema}}});
    }
    operation
}

fn parameters(route: &Route, generator: &mut SchemaGenerator) -> Vec<Value> {
    let placeholders = route.path.split('/').filter_map(|step| step.strip_prefix('{')?.strip_suffix('}'));
    let in_path =
        placeholders.map(|name| json!({"name": name, "in": "path", "required": true, "schema": {"type": "string"}}));
    let query = (route.query)(generator);
    let in_query = query.get("properties").and_then(Value::as_object).into_iter().flatten().map(|(name, schema)| {
        json!({"name": name, "in": "query", "description": schema["description"], "schema": without_null(schema)})
    });
    let key = route.errors.contains(&Kind::IdempotencyKeyReused).then(|| {
        let description = "The same request with this key does its work once, for 24 hours.";
        let schema = json!({"type": "string", "minLength": 1, "maxLength": KEY_BYTES_MAX});
        json!({"name": "Idempotency-Key", "in": "header", "description": description, "schema": schema})
    });
    in_path.chain(in_query).chain(key).collect()
}

/// An optional field's schema allows null, which a query string cannot say.
fn without_null(schema: &Value) -> Value {
    let mut schema = schema.pointer("/anyOf/0").unwrap_or(schema).clone();
    if let Some(first) = schema.pointer("/type/0").cloned() {
        schema["type"] = first;
    }
    schema.as_object_mut().map(|keywords| keywords.shift_remove("description"));
    schema
}

fn responses(route: &Route, generator: &mut SchemaGenerator) -> Map<String, Value> {
    let mut success = json!({"description": route.status.canonical_reason(), "content": (route.content)(generator)});
    if route.errors.contains(&Kind::InsufficientCredits) {
        let description = "The account's balance, when this request lowered it.";
        success["headers"] =
            json!({"X-Credits-Remaining": {"description": description, "schema": {"type": "integer"}}});
    }
    if route.errors.contains(&Kind::MaxCreditsExceeded) {
        success["headers"]["X-Credits-Used"] =
            json!({"description": "What the call cost.", "schema": {"type": "integer"}});
    }
    let mut by_status: BTreeMap<u16, Vec<String>> = BTreeMap::new();
    let errors = Errors::at(route.path);
    for kind in route.errors.iter().map(|kind| errors.own(*kind)) {
        let names = by_status.entry(status_of(kind).as_u16()).or_default();
        names.extend(Some(errors.code(kind)).filter(|name| !names.contains(name)));
    }
    let content = errors.content(generator);
    let errors = by_status
        .into_iter()
        .map(|(status, names)| (status, json!({"description": names.join(", "), "content": content})));
    [(route.status.as_u16(), success)]
        .into_iter()
        .chain((route.other_success)(generator).map(|response| (200, response)))
        .chain(errors)
        .map(|(status, response)| (status.to_string(), response))
        .collect()
}

fn call_operation(mut operation: Value, listing: &Listing) -> Value {
    let source = listing.source.to_string();
    operation["operationId"] = format!("call_{}", source.replace('/', ".")).into();
    operation["summary"] = listing.summary.clone().into();
    operation["tags"] = json!([source.split('/').next()]);
    operation["parameters"] = listing.params.iter().map(call_parameter).collect();
    operation["x-features"] = json!(FEATURES);
    operation["x-credits"] = json!({"list": listing.price.list, "max": listing.price.max});
    operation
}

/// In a query an object is written as JSON, and a list with commas.
fn call_parameter(ParamListing { name, description, required, schema }: &ParamListing) -> Value {
    let mut parameter = json!({"name": name, "in": "query", "required": required, "description": description});
    match &schema["type"] {
        Value::String(kind) if kind == "object" => parameter["content"] = json!({JSON: {"schema": schema}}),
        Value::String(_) => parameter["schema"] = schema.clone(),
        _ => parameter["schema"] = json!({"type": "string"}),
    }
    parameter
}

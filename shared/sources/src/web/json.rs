//! `web/json`: any JSON document, or a part of one.

use std::sync::Arc;

use http::HeaderValue;
use http::header::ACCEPT;

use super::request;
use super::selection::Selection;
use crate::endpoint::{Endpoint, Serving};
use crate::exchange::{Exchange, read_json};
use crate::param::{Form, Param};

pub fn endpoint() -> Endpoint {
    Endpoint::new("web/json", "Any JSON document, or the part that a JSONPath selects", serve)
        .params([
            request::url_param(),
            Param::optional(
                "select",
                "A JSONPath (RFC 9535). An array, or a query that can match many, is a list.",
                Form::Text(512),
            ),
            Param::optional("id", "The dotted path of the field that identifies an item.", Form::Text(512)),
            Param::optional("numbers", "Dotted paths of fields whose text is to be read as a number.", Form::List),
            Param::choice("method", "The request's method.", &["GET", "POST"]),
            Param::optional("body", "The body of a POST: JSON, or text.", Form::Json),
        ])
        .check(|args| {
            Selection::from_args(args)?;
            Ok(Some(request::build(args, false)?.url))
        })
}

async fn serve(call: Arc<Exchange>) -> Serving {
    let mut request = request::build(&call.args, call.caller.trusted)?;
    request.headers.insert(ACCEPT, HeaderValue::from_static("application/json, */*;q=0.5"));
    let document = read_json(&call.watch(request).await?)?;
    let mut served = Selection::from_args(&call.args)?.apply(document)?;
    request::blank_secrets(&mut served.data, &call.args);
    Ok(served)
}

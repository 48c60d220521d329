//! The `web` platform: any URL that the user names, read as JSON, as a feed or as a page.

pub mod detection;
mod offer;
mod page;
pub mod request;
mod shape;
mod shown_price;

use http::HeaderValue;
use http::header::ACCEPT;
use watchbell_domain::address::URL_BYTES_MAX;
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;
use watchbell_engine::ports::catalogue::WebFormat;
use watchbell_outbound::Response;

use crate::args::Args;
use crate::endpoint::{Endpoint, Owner};
use crate::exchange::Exchange;
use crate::feed;
use crate::param::{Form, Param};
use crate::redaction::Redactor;
use crate::response::successful;
use crate::selection::Selection;

/// One way to read an answer.
struct Reader {
    summary: &'static str,
    accepts: &'static str,
    params: Vec<Param>,
    check: fn(&Args) -> Result<(), Problem>,
    read: fn(Response, &Args, &Redactor) -> Result<Served, Problem>,
}

impl Reader {
    fn all_params(&self) -> Vec<Param> {
        let url = Param::required("url", "An http or https URL on a public host.", Form::Text(URL_BYTES_MAX));
        let headers = Param::optional("headers", "Request headers. They are never shown again.", Form::Private);
        let secrets = "Values for {{name}} in the URL, headers or body. They are never shown again.";
        [&[url][..], &self.params, &[headers, Param::optional("secrets", secrets, Form::Private)]].concat()
    }
}

pub fn endpoints() -> Vec<Endpoint> {
    WebFormat::ALL.map(endpoint).into()
}

fn reader(format: WebFormat) -> Reader {
    let text = |name, description| Param::optional(name, description, Form::Text(512));
    match format {
        WebFormat::Json => Reader {
            summary: "Any JSON document, or the part that a JSONPath selects",
            accepts: "application/json, */*;q=0.5",
            params: vec![
                text("select", "A JSONPath (RFC 9535). An array, or a query that can match many, is a list."),
                text("id", "The dotted path of the field that identifies an item."),
                Param::optional("numbers", "Dotted paths of fields whose text is to be read as a number.", Form::List),
                Param::choice("method", "The request's method.", &["GET", "POST"]),
                Param::optional("body", "The body of a POST: JSON, or text.", Form::Json),
            ],
            check: |args| Selection::from_args(args).map(drop),
            read: |response, args, redactor| Selection::from_args(args)?.read(&response, redactor),
        },
        WebFormat::Feed => Reader {
            summary: "The entries of an RSS, Atom or JSON feed",
            accepts: "application/atom+xml, application/rss+xml, application/feed+json, application/xml;q=0.9, */*;q=0.5",
            params: vec![],
            check: |_| Ok(()),
            read: |response, _, redactor| {
                Ok(redactor.list(feed::read(&response)?.into_iter().map(feed::Entry::into_record)))
            },
        },
        WebFormat::Page => Reader {
            summary: "A page's title, text and price, or a list of its elements",
            accepts: "text/html, application/xhtml+xml, */*;q=0.5",
            params: vec![
                text("select", "A CSS selector for the part to watch. The default is the body."),
                text(
                    "each",
                    "Makes a list: a CSS selector for its items, or true for the elements that select matches.",
                ),
                text("price", "A CSS selector for the price that the page shows, in place of the one in its markup."),
            ],
            check: |args| page::Parts::from_args(args).map(drop),
            read: |response, args, redactor| page::Parts::from_args(args)?.read(response, redactor),
        },
    }
}

fn endpoint(format: WebFormat) -> Endpoint {
    let reader = reader(format);
    let Reader { summary, accepts, check, read, .. } = reader;
    let serve = move |call: std::sync::Arc<Exchange>| async move {
        let (args, mut request) = (&call.args, request::build(&call.args, call.caller.trusted)?);
        request.headers.insert(ACCEPT, HeaderValue::from_static(accepts));
        let response = successful(call.watch(request).await?)?;
        Ok(read(response, args, &Redactor::new(request::secrets(args)))?)
    };
    Endpoint::new(&format!("web/{}", format.name()), summary, serve)
        .params(reader.all_params())
        .owner(Owner::User)
        .check(move |args| {
            check(args).and_then(|()| request::build(args, false)).map(|request| Some(("url", request.url)))
        })
}

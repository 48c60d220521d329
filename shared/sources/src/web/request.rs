//! Builds the request of a `web` endpoint.

use std::borrow::Cow;

use http::header::CONTENT_TYPE;
use http::{HeaderName, HeaderValue, Method};
use serde_json::Value;
use watchbell_domain::address;
use watchbell_domain::json;
use watchbell_domain::problem::{Problem, shorten};
use watchbell_outbound::{Reach, Request};

use crate::args::{Args, invalid};
use crate::param::is_name;
use crate::redaction::{credentials_in, encode};

/// The client sets these, and a user's own would misroute or corrupt the request.
const RESERVED_HEADERS: [&str; 12] = [
    "host",
    "content-length",
    "transfer-encoding",
    "connection",
    "upgrade",
    "te",
    "trailer",
    "expect",
    "accept-encoding",
    "range",
    "if-none-match",
    "if-modified-since",
];

pub fn build(args: &Args, trusted: bool) -> Result<Request, Problem> {
    let template = args.text("url");
    let url = address::parse(&fill("url", template, args, encode)?).map_err(|refusal| invalid("url", refusal))?;
    if template.split(['/', '?', '#']).nth(2).is_some_and(|authority| authority.contains("{{")) {
        return Err(invalid("url", "must not have a secret in its host"));
    }
    let mut request = Request::get(url, Reach::User { trusted });
    request.secrets = secrets(args).into_iter().map(str::to_owned).collect();
    for (name, value) in args.entries("headers") {
        let (name, value) = header_entry(name, &fill("headers", value, args, |secret| secret.into())?)?;
        request.private_headers.insert(name, value);
    }

    if args.optional("method") == Some("POST") {
        request.method = Method::POST;
    }
    if let Some(body) = args.value("body") {
        if request.method != Method::POST {
            return Err(invalid("body", "needs method to be POST"));
        }
        let text = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
        let declared = request.private_headers.get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        let is_json = declared.map_or_else(|| json::parse(&text).is_ok(), |declared| declared.contains("json"));
        let is_form = declared.map_or(!is_json, |declared| declared.contains("urlencoded"));
        let escape: fn(&str) -> Cow<'_, str> = match (is_json, is_form) {
            (true, _) => |secret| {
                let quoted = Value::from(secret).to_string();
                quoted[1..quoted.len() - 1].to_owned().into()
            },
            (_, true) => encode,
            _ => |secret| secret.into(),
        };
        request.body = Some(fill("body", &text, args, escape)?.into());
        let media_type = if is_json { "application/json" } else { "application/x-www-form-urlencoded" };
        request.headers.insert(CONTENT_TYPE, HeaderValue::from_static(media_type));
    }
    Ok(request)
}

pub fn secrets(args: &Args) -> Vec<&str> {
    args.entries("secrets").map(|(_, text)| text).chain(credentials_in(args.entries("headers"))).collect()
}

pub fn header_entry(name: &str, value: &str) -> Result<(HeaderName, HeaderValue), Problem> {
    let fault = |fault| invalid("headers", format!("cannot hold {}: {fault}", shorten(name, 60)));
    let name = HeaderName::try_from(name).map_err(|_| fault("that is not a header name"))?;
    if RESERVED_HEADERS.contains(&name.as_str()) {
        return Err(fault("Watchbell sets that header itself"));
    }
    let value = HeaderValue::try_from(value.trim())
        .map_err(|_| fault("its value has a line break or another control character"))?;
    Ok((name, value))
}

/// Replaces each `{{name}}` in one pass, so a secret that holds braces is left as it is.
fn fill(param: &str, template: &str, args: &Args, escape: fn(&str) -> Cow<'_, str>) -> Result<String, Problem> {
    let (mut filled, mut rest) = (String::with_capacity(template.len()), template);
    while let Some((before, after)) = rest.split_once("}}") {
        match before.rsplit_once("{{").map(|(text, name)| (text, name.trim())).filter(|(_, name)| is_name(name, "_-")) {
            Some((text, name)) => {
                let secret = args.entries("secrets").find(|(known, _)| *known == name);
                let (_, secret) = secret.ok_or_else(|| {
                    invalid(param, format!("uses {{{{{}}}}}, which is not in secrets", shorten(name, 60)))
                })?;
                filled.extend([text, &escape(secret)]);
            }
            None => filled.extend([before, "}}"]),
        }
        if filled.len() > 1_024 * 1_024 {
            return Err(invalid(param, "must be under 1 MB with its secrets filled in"));
        }
        rest = after;
    }
    Ok(filled + rest)
}

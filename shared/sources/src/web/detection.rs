//! Finds out what can watch a pasted URL: a platform's endpoint, or else one of the `web` readers.

use std::sync::Arc;

use http::HeaderValue;
use http::header::ACCEPT;
use serde_json::Value;
use watchbell_domain::address::URL_BYTES_MAX;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_domain::target::{Params, Source, Target, TargetRequest};
use watchbell_engine::ports::catalogue::{Answer, Caller, Catalogue, Detected, FetchError, Pasted, WebFormat};
use watchbell_engine::{Error, Result};
use watchbell_outbound::Response;

use super::{reader, request, shape};
use crate::args::{Args, invalid};
use crate::exchange::fetch_error;
use crate::redaction::Redactor;
use crate::response::{media_type, read_json, read_markup, successful, upstream_error};
use crate::{Sources, feed, link};

impl Sources {
    pub(crate) async fn candidates_for(&self, pasted: Pasted, caller: &Caller) -> Result<Vec<Target>> {
        if pasted.params.0.contains_key("url") || pasted.url.len() > URL_BYTES_MAX {
            return Err(invalid("url", format!("must be given once, in at most {URL_BYTES_MAX} bytes")).into());
        }
        if let Some(target) = self.platform_target(&pasted, caller).await? {
            return Ok(vec![target]);
        }
        let mut params = Params([("url".to_owned(), link::web_address(&pasted.url).into())].into_iter().collect());
        params.0.extend(pasted.params.0);
        let (mut candidates, mut refusals) = (vec![], vec![]);
        for format in pasted.format.map_or_else(|| likeliest_first(&params), |format| vec![format]) {
            match self
                .resolve(TargetRequest { source: source_of(format), params: params.clone(), url: None }, caller)
                .await
            {
                Ok(target) => candidates.push(target),
                Err(refusal @ Error::Refused(_)) => refusals.push(refusal),
                Err(ours) => return Err(ours),
            }
        }
        if candidates.is_empty() { Err(refusals.remove(0)) } else { Ok(candidates) }
    }

    /// `None` if no platform knows the URL, or if its endpoint lacks one of the parameters.
    async fn platform_target(&self, pasted: &Pasted, caller: &Caller) -> Result<Option<Target>> {
        let Some((endpoint, _)) = self.recognise(&pasted.url).await?.filter(|_| pasted.format.is_none()) else {
            return Ok(None);
        };
        if !pasted.params.0.keys().all(|name| endpoint.params.iter().any(|param| param.name == *name)) {
            return Ok(None);
        }
        let Target { source, mut params, url, .. } = match self.look_up(&pasted.url, caller).await {
            Err(Error::Refused(problem)) if problem.kind == Kind::UnsupportedUrl => return Ok(None),
            found => found?,
        };
        params.0.extend(pasted.params.0.clone());
        self.resolve(TargetRequest { source, params, url }, caller).await.map(Some)
    }

    /// One fetch serves them all, since they differ only in how they read its answer.
    pub(crate) async fn detect_among(&self, candidates: &[Target], caller: &Caller) -> Result<Detected, FetchError> {
        let formats = Vec::from_iter(candidates.iter().filter_map(|target| Some((format_of(target)?, target))));
        let (likeliest, target) = formats[0];
        let given = args_of(likeliest, target)?;
        let mut request = request::build(&given, caller.trusted)?;
        let accepts = if formats.len() == 1 { reader(likeliest).accepts } else { "*/*" };
        request.headers.insert(ACCEPT, HeaderValue::from_static(accepts));
        let fetched_at = self.services.clock.now();
        let response = successful(self.services.outbound.fetch(request).await.map_err(fetch_error)?)?;

        // If the parameters rule out what the answer looks like, the reader that they suit says what is wrong.
        let seen = format_in(&response)?;
        let (format, target) = formats.iter().copied().find(|(format, _)| *format == seen).unwrap_or(formats[0]);
        let (mut target, redactor) = (target.clone(), Redactor::new(request::secrets(&given)));
        let mut title = Value::from((format == WebFormat::Feed).then(|| feed::title(&response)).flatten());
        redactor.blank(&mut title);
        if format == WebFormat::Json && !target.params.0.contains_key("select") {
            let select = read_json(&response).ok().and_then(|document| shape::evident_list(&document));
            target.params.0.extend(select.map(|select| ("select".to_owned(), select.into())));
        }
        let mut served = (reader(format).read)(response, &args_of(format, &target)?, &redactor)?;
        if format == WebFormat::Json && served.id_field.is_none() {
            served.id_field = served.items().and_then(shape::id_field).map(Into::into);
            target.params.0.extend(served.id_field.clone().map(|id| ("id".to_owned(), id.into())));
        }
        let credits = self.price(&target).await?.list;
        let answer = Answer { served: Some(Arc::new(served)), revision: None, credits, cached: false, fetched_at };
        Ok(Detected { target, answer, title: title.as_str().map(Into::into) })
    }
}

pub fn format_of(target: &Target) -> Option<WebFormat> {
    WebFormat::ALL.into_iter().find(|format| source_of(*format) == target.source)
}

fn source_of(format: WebFormat) -> Source {
    Source::Endpoint { platform: "web".into(), endpoint: format.name().into() }
}

fn args_of(format: WebFormat, Target { source, params, private_params, .. }: &Target) -> Result<Args, Problem> {
    Args::check(&source.to_string(), &reader(format).all_params(), params.0.iter().chain(&private_params.0))
}

/// When no reader takes the parameters, the first one's refusal is the one that is shown.
fn likeliest_first(params: &Params) -> Vec<WebFormat> {
    let page = reader(WebFormat::Page).all_params();
    let suits_a_page = params.0.keys().all(|name| page.iter().any(|param| param.name == *name))
        && !params.0.get("select").and_then(Value::as_str).is_some_and(|select| select.trim().starts_with('$'));
    let mut formats = WebFormat::ALL.to_vec();
    formats.rotate_right(usize::from(suits_a_page));
    formats
}

/// By the body, since servers often declare the wrong type.
fn format_in(response: &Response) -> Result<WebFormat, Problem> {
    let text = read_markup(response);
    let is_declared_json = media_type(response).is_some_and(|kind| kind.essence_str().ends_with("json"));
    Ok(match text.trim_start().bytes().next() {
        _ if text.bytes().take(1_024).any(|byte| byte == 0) => {
            return Err(upstream_error("the source answered with a file that is not JSON, a feed or a page"));
        }
        _ if feed::is_feed(&text) => WebFormat::Feed,
        Some(b'<') => WebFormat::Page,
        _ if is_declared_json => WebFormat::Json,
        Some(b'{' | b'[') if serde_json::from_str::<serde::de::IgnoredAny>(&text).is_ok() => WebFormat::Json,
        _ => WebFormat::Page,
    })
}

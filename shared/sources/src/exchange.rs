//! One call's dealings with its source: the requests, and what their statuses mean.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8};
use http::header::{CONTENT_TYPE, DATE, ETAG, IF_MODIFIED_SINCE, IF_NONE_MATCH, LAST_MODIFIED};
use http::{HeaderName, HeaderValue, Method, StatusCode};
use serde_json::Value;
use url::Url;
use watchbell_domain::canonical::ShortHash;
use watchbell_domain::json;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_engine::ports::catalogue::{Caller, FetchError, Revision, Validator};
use watchbell_outbound::{Failure, Outbound, Reach, Request, Response};

use crate::args::Args;

/// A date has only whole seconds, and a cache's clock may differ, so a recent one cannot vouch for the content.
const MODIFIED_SETTLES_AFTER: Duration = Duration::from_secs(60);

/// Why an endpoint ends without data.
#[derive(Debug, Clone)]
pub enum Stop {
    /// The source still has the revision that the caller knows.
    Unchanged,
    Error(FetchError),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Error(problem.into())
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        match failure {
            Failure::Failed(cause) => upstream_error(cause).into(),
            Failure::PutOff(cause) => Self::Error(FetchError::PutOff(cause.into())),
        }
    }
}

pub struct Exchange {
    pub args: Args,
    pub caller: Caller,
    pub outbound: Arc<Outbound>,
    pub known: Option<Revision>,
    /// The answer goes into the cache, so it is worth reading even if the caller has seen it.
    pub fills_cache: bool,
    pub revision: OnceLock<Revision>,
    pub bytes_read: AtomicUsize,
}

impl Exchange {
    /// Any status is an answer.
    pub async fn send(&self, request: Request) -> Result<Response, Stop> {
        let response = self.outbound.fetch(request).await?;
        self.bytes_read.fetch_add(response.body.len(), Ordering::Relaxed);
        Ok(response)
    }

    /// For the one request whose answer alone decides the data. It is conditional, and an answer that has not changed
    /// by a byte is not parsed.
    pub async fn watch(&self, mut request: Request) -> Result<Response, Stop> {
        let validator =
            self.known.as_ref().and_then(|known| known.validator.as_ref()).filter(|_| request.method == Method::GET);
        let (name, value) = match validator {
            Some(Validator::ETag(tag)) => (IF_NONE_MATCH, HeaderValue::from_str(tag).ok()),
            Some(Validator::Modified(date)) => (IF_MODIFIED_SINCE, HeaderValue::from_str(date).ok()),
            None => (IF_NONE_MATCH, None),
        };
        let is_conditional = value.is_some();
        request.headers.extend(value.map(|value| (name, value)));
        let response = self.send(request).await?;
        if let Some(known) =
            self.known.as_ref().filter(|_| is_conditional && response.status == StatusCode::NOT_MODIFIED)
        {
            self.revision.get_or_init(|| known.clone());
            return Err(Stop::Unchanged);
        }
        let response = successful(response)?;
        let revision = self
            .revision
            .get_or_init(|| Revision { digest: ShortHash::of(&response.body), validator: validator_of(&response) });
        match &self.known {
            Some(known) if known.digest == revision.digest && !self.fills_cache => Err(Stop::Unchanged),
            _ => Ok(response),
        }
    }
}

/// A request to a platform. Each segment and query value is encoded, so none can change the host or add to the path.
pub fn platform_request(origin: &str, segments: &[&str], query: &[(&str, &str)]) -> Request {
    let mut url = Url::parse(origin).expect("a platform's origin is a URL");
    url.path_segments_mut().expect("an origin can have a path").pop_if_empty().extend(segments);
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    Request::get(url, Reach::Platform)
}

/// No error quotes the answer's body, which can repeat a credential or this machine's address.
pub fn successful(response: Response) -> Result<Response, Problem> {
    let kind = match response.status {
        // Part of a document, or a promise of one, would read as a change.
        StatusCode::PARTIAL_CONTENT | StatusCode::ACCEPTED => Kind::UpstreamError,
        status if status.is_success() => return Ok(response),
        StatusCode::NOT_FOUND | StatusCode::GONE => Kind::NotFound,
        StatusCode::TOO_MANY_REQUESTS => Kind::UpstreamRateLimited,
        _ => Kind::UpstreamError,
    };
    Err(kind.because(format!("the source answered HTTP {}", response.status)))
}

pub fn upstream_error(cause: impl Into<String>) -> Problem {
    Kind::UpstreamError.because(cause)
}

pub fn header<'a>(response: &'a Response, name: &HeaderName) -> Option<&'a str> {
    response.headers.get(name)?.to_str().ok()
}

pub fn declared_encoding(response: &Response) -> Option<&'static Encoding> {
    let media_type: mime::Mime = header(response, &CONTENT_TYPE)?.parse().ok()?;
    Encoding::for_label(media_type.get_param(mime::CHARSET)?.as_str().as_bytes())
}

pub fn read_json(response: &Response) -> Result<Value, Problem> {
    let (text, encoding, malformed) = declared_encoding(response).unwrap_or(UTF_8).decode(&response.body);
    json::parse(&text)
        .map_err(|error| error.to_string())
        .and_then(|value| match malformed {
            // Bytes that decode to one replacement character would hide changes among them.
            true => Err(format!("it is not valid {}, and Content-Type declares no other charset", encoding.name())),
            false => Ok(value),
        })
        .map_err(|fault| match text.trim_start().bytes().next() {
            None => upstream_error("the source answered with an empty body"),
            Some(b'<') => upstream_error("the source answered with an HTML or XML page instead of JSON"),
            Some(_) => upstream_error(format!("the source's answer is not usable JSON: {fault}")),
        })
}

fn validator_of(response: &Response) -> Option<Validator> {
    let short = |name| header(response, name).filter(|value| value.len() <= Validator::BYTES_MAX);
    if let Some(tag) = short(&ETAG) {
        return Some(Validator::ETag(tag.into()));
    }
    let modified = short(&LAST_MODIFIED)?;
    let [modified_at, sent_at] = [modified, short(&DATE)?].map(http_date);
    (sent_at?.duration_since(modified_at?).try_into().is_ok_and(|age: Duration| age >= MODIFIED_SETTLES_AFTER))
        .then(|| Validator::Modified(modified.into()))
}

pub fn http_date(text: &str) -> Option<jiff::Timestamp> {
    jiff::fmt::rfc2822::DateTimeParser::new().parse_timestamp(text).ok()
}

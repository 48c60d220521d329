//! Fetches a source: one deadline, checked redirects, and a bounded answer.

use std::time::Duration;

use bytes::Bytes;
use http::header::{CONTENT_TYPE, IF_MODIFIED_SINCE, IF_NONE_MATCH, LOCATION, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method, StatusCode};
use url::Url;
use watchbell_domain::address::{self, Purpose};
use watchbell_engine::ports::clock::within;

use crate::guard::Addresses;
use crate::limits::{FREE_BYTES, Room};
use crate::{AT_ONCE_PER_HOST, Failure, Outbound, gateway};

/// Counted after decompression.
pub const ANSWER_BYTES_MAX: usize = 10 * 1_024 * 1_024;
const DEADLINE: Duration = Duration::from_secs(20);
const REDIRECTS_MAX: usize = 5;
/// Shorter text is in most URLs by chance.
const RECOGNISED_FROM_BYTES: usize = 4;
const IDENTITY: HeaderValue =
    HeaderValue::from_static(concat!("Watchbell/", env!("CARGO_PKG_VERSION"), " (change monitor)"));

/// Has no `Debug`, since any part of it can hold a secret.
#[derive(Clone)]
pub struct Request {
    pub method: Method,
    pub url: Url,
    pub headers: HeaderMap,
    /// Dropped when a redirect leaves the origin.
    pub private_headers: HeaderMap,
    pub body: Option<Bytes>,
    /// Text in the URL or body. A redirect that could take it to another origin fails.
    pub secrets: Vec<String>,
    pub reach: Reach,
    pub at_once_per_host: usize,
    pub bytes_max: usize,
    pub deadline: Duration,
}

/// Who chose the URL, which decides where it may lead.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    User {
        trusted: bool,
    },
    /// A built-in platform. It goes through the gateway, if one is set.
    Platform,
    /// The operator's own API. It may be on an allowed origin whoever calls, but may not redirect to another.
    Operator,
}

#[derive(Debug)]
pub struct Response {
    pub status: StatusCode,
    pub headers: HeaderMap,
    pub body: Vec<u8>,
    /// Where the answer came from, after redirects.
    pub url: Url,
    _room: Room,
}

impl Request {
    pub fn get(url: Url, reach: Reach) -> Self {
        let (headers, private_headers) = (HeaderMap::new(), HeaderMap::new());
        let at_once_per_host = AT_ONCE_PER_HOST;
        Self {
            method: Method::GET,
            url,
            headers,
            private_headers,
            body: None,
            secrets: vec![],
            reach,
            at_once_per_host,
            bytes_max: ANSWER_BYTES_MAX,
            deadline: DEADLINE,
        }
    }

    fn redirect(&mut self, status: StatusCode, to: Url) -> Result<(), Failure> {
        if !matches!(status, StatusCode::TEMPORARY_REDIRECT | StatusCode::PERMANENT_REDIRECT) {
            (self.method, self.body) = (Method::GET, None);
            self.headers.remove(CONTENT_TYPE);
        }
        self.headers.remove(IF_NONE_MATCH);
        self.headers.remove(IF_MODIFIED_SINCE);
        if to.origin() != self.url.origin() {
            // A redirect to a login page holds the first URL, encoded once more.
            let decode = |text: String, _| percent_encoding::percent_decode_str(&text).decode_utf8_lossy().into_owned();
            let location = (0..3).fold(to.to_string(), decode).replace('+', " ");
            let in_location = |secret: &String| {
                secret.len() >= RECOGNISED_FROM_BYTES
                    && location.contains(&(0..2).fold(secret.clone(), decode).replace('+', " "))
            };
            if (self.body.is_some() && !self.secrets.is_empty()) || self.secrets.iter().any(in_location) {
                return Err(Failure::Failed(
                    "a redirect would take a secret to another origin; use the final URL".into(),
                ));
            }
            self.private_headers.clear();
            if self.reach == Reach::Operator {
                self.reach = Reach::User { trusted: false };
            }
        }
        self.url = to;
        Ok(())
    }
}

impl Outbound {
    /// Any status is an answer.
    pub async fn fetch(&self, request: Request) -> Result<Response, Failure> {
        let _place = self.wait_for_host(request.url.authority(), request.at_once_per_host).await?;
        let deadline = request.deadline;
        within(&*self.clock, deadline, self.follow_redirects(request))
            .await
            .ok_or_else(|| Failure::too_slow(deadline))?
    }

    async fn follow_redirects(&self, mut request: Request) -> Result<Response, Failure> {
        for _ in 0..=REDIRECTS_MAX {
            let (url, addresses) = self.route(&request)?;
            let response =
                self.send(&request, &url, addresses).await.map_err(|error| self.explain(error, &url, addresses))?;
            let is_redirect = matches!(response.status().as_u16(), 301..=303 | 307 | 308);
            let Some(location) = response.headers().get(LOCATION).filter(|_| is_redirect) else {
                return self.read(response, request, addresses).await;
            };
            let location = String::from_utf8_lossy(location.as_bytes());
            let to = self.gateway(&request).and_then(|base| gateway::behind(base, &location));
            let to = to.or_else(|| request.url.join(&location).ok());
            request.redirect(
                response.status(),
                to.ok_or_else(|| Failure::Failed("a redirect had no valid URL".into()))?,
            )?;
        }
        Err(Failure::Failed(format!("there were more than {REDIRECTS_MAX} redirects")))
    }

    fn gateway(&self, request: &Request) -> Option<&Url> {
        self.settings.upstream_base.as_ref().filter(|_| request.reach == Reach::Platform)
    }

    fn route(&self, request: &Request) -> Result<(Url, Addresses), Failure> {
        let url = &request.url;
        if let Some(base) = self.gateway(request) {
            address::check(url, Purpose::Source)?;
            return Ok((gateway::through(base, url).ok_or(address::Refusal::Malformed)?, Addresses::Any));
        }
        let trusted = matches!(request.reach, Reach::Operator | Reach::User { trusted: true });
        Ok((url.clone(), self.admit(url, Purpose::Source, trusted)?))
    }

    /// A pooled connection may have been closed while it idled, which is not the source's failure, so a request that
    /// connected but got no answer is sent once more. A monitor's request is one that is safe to repeat.
    async fn send(&self, request: &Request, url: &Url, addresses: Addresses) -> reqwest::Result<reqwest::Response> {
        let send = || {
            let mut outgoing = reqwest::Request::new(request.method.clone(), url.clone());
            outgoing.headers_mut().insert(USER_AGENT, IDENTITY);
            outgoing.headers_mut().extend(request.headers.clone());
            outgoing.headers_mut().extend(request.private_headers.clone());
            *outgoing.body_mut() = request.body.clone().map(Into::into);
            self.clients.get(Purpose::Source, addresses).execute(outgoing)
        };
        match send().await {
            Err(error) if !error.is_connect() => send().await,
            outcome => outcome,
        }
    }

    async fn read(
        &self,
        mut response: reqwest::Response,
        Request { url, bytes_max, .. }: Request,
        addresses: Addresses,
    ) -> Result<Response, Failure> {
        let too_large = || Failure::Failed(format!("the answer is larger than the limit of {} MB", bytes_max >> 20));
        let announced = response.content_length().unwrap_or(0).try_into().unwrap_or(usize::MAX);
        if announced > bytes_max {
            return Err(too_large());
        }
        let mut room = Room::default();
        let mut body = Vec::with_capacity(announced.min(FREE_BYTES));
        while let Some(chunk) = response.chunk().await.map_err(|error| self.explain(error, &url, addresses))? {
            if body.len() + chunk.len() > bytes_max {
                return Err(too_large());
            }
            self.make_room(&mut room, body.len() + chunk.len()).await?;
            body.extend_from_slice(&chunk);
        }
        Ok(Response {
            status: response.status(),
            headers: std::mem::take(response.headers_mut()),
            body,
            url,
            _room: room,
        })
    }
}

//! One call's dealings with its source.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use http::header::AUTHORIZATION;
use http::{HeaderValue, StatusCode};
use secrecy::ExposeSecret;
use serde_json::Value;
use url::Url;
use watchbell_domain::canonical::ShortHash;
use watchbell_domain::problem::Problem;
use watchbell_engine::ports::catalogue::{Caller, FetchError, Revision};
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::secrets::Secrets;
use watchbell_outbound::{Failure, Outbound, Reach, Request, Response};

use crate::args::Args;
use crate::logins::Logins;
use crate::quota::Quotas;
use crate::response::{ask_if_changed, read_json, successful, upstream_error, validator};

const AT_ONCE_PER_PLATFORM: usize = 16;

/// What all calls share.
pub struct Services {
    pub outbound: Arc<Outbound>,
    pub clock: Arc<dyn Clock>,
    pub secrets: Arc<dyn Secrets>,
    pub quotas: Quotas,
    pub logins: Logins,
}

/// Why an endpoint ends without data.
#[derive(Debug, Clone)]
pub enum Stop {
    /// The source still has the revision that is known.
    Unchanged,
    Error(FetchError),
}

impl From<Problem> for Stop {
    fn from(problem: Problem) -> Self {
        Self::Error(problem.into())
    }
}

impl From<watchbell_engine::Error> for Stop {
    fn from(error: watchbell_engine::Error) -> Self {
        Self::Error(error.into())
    }
}

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Error(fetch_error(failure))
    }
}

pub fn fetch_error(failure: Failure) -> FetchError {
    match failure {
        Failure::Failed(cause) => upstream_error(cause).into(),
        Failure::PutOff(cause) => FetchError::PutOff(cause.into()),
    }
}

pub struct Exchange {
    pub platform: String,
    /// See [`Revision::reader`].
    pub reader: u32,
    pub args: Args,
    pub caller: Caller,
    pub services: Arc<Services>,
    pub known: Option<Revision>,
    /// The answer goes into the cache, so it is worth reading even if the caller has seen it.
    pub must_read: bool,
    pub progress: Mutex<Progress>,
}

#[derive(Default)]
pub struct Progress {
    pub revision: Option<Revision>,
    pub extra_pages: u64,
    pub bytes_read: usize,
}

impl Exchange {
    /// Any status is an answer, except a platform's word that its rate limit is reached.
    pub async fn send(&self, request: Request) -> Result<Response, Stop> {
        let (quotas, quota) = (
            &self.services.quotas,
            (request.reach == Reach::Platform).then(|| Quotas::name(&self.platform, &request.url)),
        );
        if let Some(quota) = &quota {
            quotas.admit(quota).await?;
        }
        let response = self.services.outbound.fetch(request).await?;
        self.progress().bytes_read += response.body.len();
        if let Some(quota) = &quota {
            quotas.heed(quota, &response).await?;
        }
        Ok(response)
    }

    pub async fn json(&self, request: Request) -> Result<Value, Stop> {
        Ok(read_json(&successful(self.send(request).await?)?)?)
    }

    /// For the one request whose answer alone decides the data. It is conditional, and an answer that has not changed
    /// by a byte is not parsed. Any other status is an answer.
    pub async fn watch(&self, mut request: Request) -> Result<Response, Stop> {
        let known = self.known.as_ref().and_then(|known| known.validator.as_ref());
        let (is_conditional, asked) = (ask_if_changed(&mut request, known), request.url.clone());
        let response = self.send(request).await?;
        let revision = match response.status {
            StatusCode::NOT_MODIFIED if is_conditional && response.url == asked => {
                self.progress().revision = self.known.clone();
                return Err(Stop::Unchanged);
            }
            // A redirect may lead elsewhere next time, where this validator would mean something else.
            StatusCode::OK => Revision {
                reader: self.reader,
                digest: ShortHash::of(&response.body),
                validator: validator(&response).filter(|_| response.url == asked),
            },
            _ => return Ok(response),
        };
        let is_known = self.known.as_ref().is_some_and(|known| known.digest == revision.digest);
        self.progress().revision = Some(revision);
        if is_known && !self.must_read { Err(Stop::Unchanged) } else { Ok(response) }
    }

    pub async fn watch_json(&self, request: Request) -> Result<Value, Stop> {
        Ok(read_json(&successful(self.watch(request).await?)?)?)
    }

    /// A page after the first. It is billed, and the first page's revision no longer vouches for the data.
    pub async fn next_page(&self, request: Request) -> Result<Response, Stop> {
        let response = successful(self.send(request).await?)?;
        let mut progress = self.progress();
        (progress.revision, progress.extra_pages) = (None, progress.extra_pages + 1);
        Ok(response)
    }

    pub async fn setting(&self, name: &str) -> Result<Option<String>, Stop> {
        let secret = self.services.secrets.get(name).await.map_err(watchbell_engine::Error::from)?;
        Ok(secret.map(|secret| secret.expose_secret().to_owned()))
    }

    pub fn progress(&self) -> MutexGuard<'_, Progress> {
        self.progress.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A request to a platform. Each segment and query value is encoded, so none can change the host or add to the path.
pub fn platform_request(base: &str, segments: &[&str], query: &[(&str, &str)]) -> Request {
    let mut url = Url::parse(base).expect("a platform's base is a URL");
    url.path_segments_mut().expect("an https URL has a path").pop_if_empty().extend(segments);
    if !query.is_empty() {
        url.query_pairs_mut().extend_pairs(query);
    }
    let mut request = Request::get(url, Reach::Platform);
    request.at_once_per_host = AT_ONCE_PER_PLATFORM;
    request
}

/// The header is dropped if a redirect leaves the origin.
pub fn authorized(mut request: Request, scheme: &str, credential: &str) -> Result<Request, Problem> {
    let value = HeaderValue::try_from(format!("{scheme} {credential}"));
    let value = value.map_err(|_| upstream_error("the platform's credential holds a character that no header can"))?;
    request.private_headers.insert(AUTHORIZATION, value);
    request.secrets.push(credential.into());
    Ok(request)
}

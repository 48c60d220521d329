//! Access tokens. Platforms allow few logins, so a token is kept in the table for every process to use.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use watchbell_domain::canonical::ShortHash;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_domain::time::{MINUTE, Timestamp};
use watchbell_engine::{Context, Shelf};
use watchbell_outbound::{Request, Response};

use crate::exchange::{Exchange, Stop, authorized};
use crate::response::upstream_error;

/// Keeps wrong credentials within Bluesky's 300 logins a day.
const RETRY_REFUSED_AFTER: Duration = Duration::from_mins(10);

/// Has no `Debug`, since the token is secret.
#[derive(Clone, Serialize, Deserialize)]
struct Login {
    /// Tells whether the operator has changed the credentials since.
    credentials: ShortHash,
    token: Result<String, Problem>,
    until: Timestamp,
}

pub struct Logins {
    shelf: Shelf<Login>,
    /// Each is locked while logging in, so that calls at the same moment share one login.
    held: Mutex<HashMap<&'static str, Arc<tokio::sync::Mutex<Option<Login>>>>>,
}

/// How to log in to one platform.
pub struct Scheme {
    pub platform: &'static str,
    /// The settings that hold the name and the password.
    pub settings: &'static [&'static str; 2],
    pub request: fn(&str, &str) -> Result<Request, Problem>,
    /// The token and its lifetime, if the login was accepted.
    pub token: fn(&Response) -> Option<(String, Duration)>,
    pub has_expired: fn(&Response) -> bool,
}

impl Logins {
    pub fn new(context: Arc<Context>) -> Self {
        Self { shelf: Shelf::new(context, "logins"), held: Mutex::default() }
    }
}

impl Scheme {
    /// `None` when the operator has given no credentials.
    pub async fn credentials(&self, call: &Exchange) -> Result<Option<(String, String)>, Stop> {
        Ok(call.setting(self.settings[0]).await?.zip(call.setting(self.settings[1]).await?))
    }

    /// Like [`Exchange::watch`], with a token. If the platform has dropped it, this logs in once more.
    pub async fn watch(&self, call: &Exchange, request: Request) -> Result<Response, Stop> {
        let token = self.valid_token(call, None).await?;
        let response = call.watch(authorized(request.clone(), "Bearer", &token)?).await?;
        if !(self.has_expired)(&response) {
            return Ok(response);
        }
        call.watch(authorized(request, "Bearer", &self.valid_token(call, Some(&token)).await?)?).await
    }

    async fn valid_token(&self, call: &Exchange, rejected: Option<&str>) -> Result<String, Stop> {
        let (logins, now) = (&call.services.logins, call.services.clock.now());
        let (name, password) = self.credentials(call).await?.ok_or_else(|| self.refusal())?;
        let credentials = ShortHash::of(format!("{name}\n{password}").as_bytes());
        let is_current = |login: &Login| {
            login.credentials == credentials
                && login.until > now
                && !login.token.as_deref().is_ok_and(|token| Some(token) == rejected)
        };
        let held = logins.held.lock().unwrap_or_else(PoisonError::into_inner).entry(self.platform).or_default().clone();
        let mut held = held.lock().await;
        if !held.as_ref().is_some_and(is_current) {
            *held = logins.shelf.get(self.platform).await?;
        }
        if let Some(login) = held.clone().filter(is_current) {
            return Ok(login.token?);
        }

        let response = call.send((self.request)(&name, &password)?).await?;
        if response.status.is_server_error() {
            return Err(upstream_error(format!("{}'s login answered HTTP {}", self.platform, response.status)).into());
        }
        let (token, lifetime) = match (self.token)(&response) {
            Some((token, lifetime)) => (Ok(token), lifetime.saturating_sub(MINUTE)),
            None => (Err(self.refusal()), RETRY_REFUSED_AFTER),
        };
        let login = held.insert(Login { credentials, token, until: now + lifetime });
        logins.shelf.put(self.platform, login, Some(login.until)).await?;
        Ok(login.token.clone()?)
    }

    fn refusal(&self) -> Problem {
        let [name, password] = self.settings;
        Kind::UpstreamError
            .because(format!("{} refused the login; the operator should check {name} and {password}", self.platform))
    }
}

//! Obeys platforms' rate limits. The time until which one is shut is kept in the table, for every process to see.

use std::sync::Arc;
use std::time::Duration;

use http::StatusCode;
use http::header::RETRY_AFTER;
use moka::sync::Cache;
use url::Url;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_domain::time::{HOUR, MINUTE, Timestamp};
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::{Context, Result, Shelf};
use watchbell_outbound::Response;

use crate::response::{header, http_date};

/// How long another process's news of a limit can take to be seen.
const RECHECK_AFTER: Duration = Duration::from_secs(15);
const SHUT_FOR_MAX: Duration = HOUR;
/// GitHub's and YouTube's 403 is a rate limit only if it says so. The second is spent for the day.
const SIGNS: [(&str, Duration); 3] = [("rate limit", MINUTE), ("quotaexceeded", HOUR), ("ratelimitexceeded", MINUTE)];

pub struct Quotas {
    clock: Arc<dyn Clock>,
    shut_until: Shelf<Timestamp>,
    /// When the table was last read, and what it said.
    known: Cache<String, (Timestamp, Timestamp)>,
}

impl Quotas {
    pub fn new(context: Arc<Context>) -> Self {
        Self { clock: context.clock(), shut_until: Shelf::new(context, "quotas"), known: Cache::new(10_000) }
    }

    /// Each host has a quota, and search has one apart. The platform is in the name because a user chooses some hosts,
    /// and must not be able to spend another platform's.
    pub fn name(platform: &str, url: &Url) -> String {
        let is_search = url.path().starts_with("/search/") || url.path().ends_with("/v3/search");
        format!("{platform}@{}{}", url.authority(), if is_search { "/search" } else { "" })
    }

    pub async fn admit(&self, quota: &str) -> Result<()> {
        let now = self.clock.now();
        let shut_until = match self.known.get(quota).filter(|(read_at, _)| now.since(*read_at) < RECHECK_AFTER) {
            Some((_, shut_until)) => shut_until,
            None => {
                let shut_until = self.shut_until.get(quota).await?.unwrap_or_default();
                self.known.insert(quota.into(), (now, shut_until));
                shut_until
            }
        };
        if shut_until > now { Err(limited(shut_until).into()) } else { Ok(()) }
    }

    /// Notes a limit that the answer announces. It is an error only if this request was itself refused.
    pub async fn heed(&self, quota: &str, response: &Response) -> Result<()> {
        let now = self.clock.now();
        let time = |names: &[&str]| names.iter().find_map(|name| parse_time(header(response, *name)?, now));
        let remaining = ["x-ratelimit-remaining", "ratelimit-remaining"]
            .iter()
            .find_map(|name| header(response, *name)?.parse::<f64>().ok());
        let is_spent = remaining.is_some_and(|remaining| remaining < 1.0);
        let reset = time(&["x-ratelimit-reset", "ratelimit-reset"]).filter(|_| is_spent);
        let retry_at = time(&[RETRY_AFTER.as_str()]);
        let is_forbidden = response.status == StatusCode::FORBIDDEN;
        let says = |sign: &str| {
            String::from_utf8_lossy(&response.body[..response.body.len().min(2_048)]).to_lowercase().contains(sign)
        };
        let sign = SIGNS.iter().find(|(sign, _)| is_forbidden && says(sign)).map(|(_, wait)| *wait);

        let is_refused = response.status == StatusCode::TOO_MANY_REQUESTS
            || (is_forbidden && (is_spent || retry_at.is_some() || sign.is_some()));
        let until = match is_refused {
            true => retry_at.or(reset).filter(|until| *until > now).unwrap_or(now + sign.unwrap_or(MINUTE)),
            false => reset.unwrap_or_default(),
        };
        let until = until.min(now + SHUT_FOR_MAX);
        if until > now {
            self.known.insert(quota.into(), (now, until));
            self.shut_until.put(quota, &until, Some(until + MINUTE)).await?;
        }
        if is_refused { Err(limited(until).into()) } else { Ok(()) }
    }
}

fn limited(until: Timestamp) -> Problem {
    Kind::UpstreamRateLimited
        .because(format!("the platform's rate limit is reached, and it is not called again before {until}"))
}

/// Platforms send epoch seconds, seconds from now, an RFC 3339 time or an HTTP date.
fn parse_time(text: &str, now: Timestamp) -> Option<Timestamp> {
    match text.trim().parse::<f64>() {
        Ok(seconds) if seconds > 1e9 => Some(Timestamp::from_millis((seconds * 1_000.0) as i64)),
        Ok(seconds) => Some(now + Duration::try_from_secs_f64(seconds).ok()?),
        Err(_) => Some(Timestamp::from_millis(text.parse().ok().or_else(|| http_date(text))?.as_millisecond())),
    }
}

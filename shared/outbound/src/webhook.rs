//! Posts to a webhook.

use std::time::Duration;

use async_trait::async_trait;
use http::header::RETRY_AFTER;
use watchbell_domain::address::{self, Purpose};
use watchbell_domain::news::moment::Moment;
use watchbell_engine::ports::clock::within;
use watchbell_engine::ports::sender::{Post, Sender, Sent};

use crate::{Failure, Outbound};

#[async_trait]
impl Sender for Outbound {
    async fn check(&self, url: &str, purpose: Purpose, trusted: bool) -> Result<(), String> {
        let url = address::parse(url).map_err(|refusal| refusal.to_string())?;
        let resolves = self.vet(&url, purpose, trusted).await.map_err(|refusal| refusal.to_string())?;
        resolves.then_some(()).ok_or_else(|| "must be on a host whose name resolves".into())
    }

    async fn post(&self, post: Post) -> Sent {
        let deadline = post.deadline;
        match within(&*self.clock, deadline, self.answer_to(post)).await.unwrap_or(Err(Failure::too_slow(deadline))) {
            Ok(answer) => answer,
            Err(Failure::Failed(cause)) => Sent::Failed(cause),
            Err(Failure::PutOff(cause)) => Sent::PutOff(cause.into()),
        }
    }
}

impl Outbound {
    /// The status and headers are the whole answer, so the body is not read.
    async fn answer_to(&self, post: Post) -> Result<Sent, Failure> {
        let url = address::parse(&post.url)?;
        let addresses = self.admit(&url, post.purpose, post.trusted)?;
        let request = self.clients.get(post.purpose, addresses).post(url.clone()).body(post.body);
        let request = post.headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let response = request.send().await.map_err(|error| self.explain(error, &url, addresses))?;
        let (status, asked) = (response.status().as_u16(), response.headers().get(RETRY_AFTER));
        let wait = asked
            .filter(|_| matches!(status, 429 | 503))
            .and_then(|asked| self.wait_asked(asked.to_str().ok()?.trim()));
        Ok(wait.map_or(Sent::Answered(status), |wait| Sent::AskedToWait(status, wait)))
    }

    /// Seconds, or a date.
    fn wait_asked(&self, text: &str) -> Option<Duration> {
        if !text.is_empty() && text.bytes().all(|byte| byte.is_ascii_digit()) {
            return Some(Duration::from_secs(text.parse().unwrap_or(u64::MAX)));
        }
        Some(Moment::parse(text)?.since(self.clock.now()))
    }
}

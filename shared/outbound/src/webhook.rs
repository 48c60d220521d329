//! Posts to a webhook.

use async_trait::async_trait;
use watchbell_domain::address::{self, Purpose};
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
        match within(&*self.clock, deadline, self.status_of(post)).await.unwrap_or(Err(Failure::too_slow(deadline))) {
            Ok(status) => Sent::Answered(status),
            Err(Failure::Failed(cause)) => Sent::Failed(cause),
            Err(Failure::PutOff(cause)) => Sent::PutOff(cause.into()),
        }
    }
}

impl Outbound {
    /// The status is the whole answer, so the body is not read.
    async fn status_of(&self, post: Post) -> Result<u16, Failure> {
        let url = address::parse(&post.url)?;
        let addresses = self.admit(&url, post.purpose, post.trusted)?;
        let request = self.clients.get(post.purpose, addresses).post(url.clone()).body(post.body);
        let request = post.headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let response = request.send().await.map_err(|error| self.explain(error, &url, addresses))?;
        Ok(response.status().as_u16())
    }
}

//! Where events go: a user's webhook, and the operator's bus.

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use watchbell_domain::address::Purpose;
use watchbell_domain::time::Timestamp;

#[async_trait]
pub trait Sender: Send + Sync {
    /// Applies the address rules, with a DNS lookup. An error continues a sentence that starts with the URL's role.
    async fn check(&self, url: &str, purpose: Purpose, trusted: bool) -> Result<(), String>;

    async fn post(&self, post: Post) -> Sent;
}

pub struct Post {
    pub url: String,
    pub purpose: Purpose,
    /// Whether the account may use the operator's allowed origins.
    pub trusted: bool,
    pub headers: Vec<(&'static str, String)>,
    pub body: Bytes,
    /// Covers the lookup, the connection, the request and the answer.
    pub deadline: Duration,
}

/// A receiver saying no is an outcome, not an error.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Sent {
    Answered(u16),
    /// A refusal with a `Retry-After`.
    AskedToWait(u16, Duration),
    /// The cause never holds the URL, which can be a secret.
    Failed(String),
    /// The fault is this machine's, so the attempt does not count.
    PutOff(String),
}

#[async_trait]
pub trait Bus: Send + Sync {
    /// The largest `body` that the bus takes.
    fn body_bytes_max(&self) -> usize;

    async fn put(&self, event_type: &str, created_at: Timestamp, body: Bytes) -> Sent;
}

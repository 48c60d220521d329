//! The use cases that callers reach. Each lives with its subject, as an `impl Api` block.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Serialize;
use watchbell_domain::id::RequestId;
use watchbell_domain::problem::{Kind, Problem};

use crate::ports::table::Key;
use crate::store::Scan;
use crate::{Context, Deliverer, Result, Runner};

/// Past this, work has been through the sweep and is still not done.
const LATE_AFTER: Duration = Duration::from_mins(5);

/// A page of a list ends early rather than pass this, which keeps it within Lambda's reply limit.
pub(crate) const PAGE_BYTES: usize = 4_000_000;

pub struct Api {
    pub(crate) context: Arc<Context>,
    pub(crate) runner: Arc<Runner>,
    pub(crate) deliverer: Arc<Deliverer>,
}

#[derive(Debug, Clone)]
pub struct PageRequest {
    /// The `next` of the page before.
    pub after: Option<String>,
    pub limit: usize,
}

#[derive(Debug, Clone)]
pub struct Page<T> {
    pub items: Vec<T>,
    pub next: Option<String>,
}

#[derive(Debug, Clone, Serialize, JsonSchema)]
pub struct Health {
    pub status: HealthStatus,
    /// How late the oldest work that is due and not done is, in seconds.
    pub overdue_s: u64,
}

#[derive(Debug, Clone, Copy, Serialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum HealthStatus {
    Ok,
    Late,
}

impl Api {
    pub fn new(context: Arc<Context>, runner: Arc<Runner>, deliverer: Arc<Deliverer>) -> Self {
        Self { context, runner, deliverer }
    }

    pub fn new_request_id(&self) -> RequestId {
        self.context.new_id()
    }

    pub async fn health(&self) -> Result<Health> {
        let overdue = self.context.overdue().await?;
        let status = if overdue > LATE_AFTER { HealthStatus::Late } else { HealthStatus::Ok };
        Ok(Health { status, overdue_s: overdue.as_secs() })
    }

    /// One page of the ids that a partition lists under `prefix`, newest first.
    pub(crate) async fn listed_ids<T>(
        &self,
        partition: &str,
        prefix: &str,
        page: PageRequest,
        parse: fn(&str) -> Option<T>,
    ) -> Result<Page<T>> {
        if page.after.as_deref().is_some_and(|after| parse(after).is_none()) {
            return Err(bad_cursor().into());
        }
        let mut scan = Scan::descending(&self.context, partition, prefix, page.limit + 1).after(page.after);
        let mut keys: Vec<Key> = vec![];
        while keys.len() <= page.limit
            && let Some(item) = scan.next().await?
        {
            keys.push(item.key);
        }
        let more = keys.len() > page.limit;
        keys.truncate(page.limit);
        let next = keys.last().filter(|_| more).map(|key| key.sort.clone());
        Ok(Page { items: keys.iter().filter_map(|key| parse(&key.sort)).collect(), next })
    }
}

pub(crate) fn bad_cursor() -> Problem {
    Kind::InvalidParams.because("after must be the `next` value of an earlier page of this list")
}

/// Lambda carries a reply escaped inside a JSON string, and its limit is on that.
pub(crate) fn carried_size(text: &[u8]) -> usize {
    let escapes = |byte: &u8| u8::from(*byte == b'"') + u8::from(*byte == b'\\') + 5 * u8::from(*byte < 0x20);
    // A byte holds the sum for a piece this short, which lets the compiler do many at once.
    let (pieces, rest) = text.as_chunks::<32>();
    let in_pieces: usize = pieces.iter().map(|piece| usize::from(piece.iter().map(escapes).sum::<u8>())).sum();
    text.len() + in_pieces + usize::from(rest.iter().map(escapes).sum::<u8>())
}

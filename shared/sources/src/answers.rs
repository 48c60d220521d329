//! Answers that calls share: from the cache, and from an identical call that is under way.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use moka::sync::Cache;
use watchbell_domain::canonical::ShortHash;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::catalogue::{Answer, Call, FetchError};

/// Counted in bytes read from the sources.
const CACHE_BYTES_MAX: u64 = 24 * 1_024 * 1_024;

/// Locked by the call that fetches, which leaves its outcome for those that wait.
pub type Flight = tokio::sync::Mutex<Option<Result<Answer, FetchError>>>;

pub struct Answers {
    lifetime: Duration,
    cache: Cache<ShortHash, (Answer, usize)>,
    flights: Mutex<HashMap<ShortHash, Weak<Flight>>>,
}

impl Answers {
    pub fn new(lifetime: Duration) -> Self {
        let cache = Cache::builder()
            .max_capacity(CACHE_BYTES_MAX)
            .weigher(|_, (_, bytes): &(Answer, usize)| (*bytes).clamp(4_096, 1 << 30) as u32)
            .build();
        Self { lifetime, cache, flights: Mutex::default() }
    }

    pub fn are_cached(&self) -> bool {
        !self.lifetime.is_zero()
    }

    pub fn fresh(&self, key: ShortHash, call: &Call<'_>, now: Timestamp) -> Option<Answer> {
        let (answer, _) = self.last(key)?;
        (now.since(answer.fetched_at) < self.lifetime && serves(&answer, call)).then(|| as_cached(answer))
    }

    /// The last answer, however old, and its size.
    pub fn last(&self, key: ShortHash) -> Option<(Answer, usize)> {
        self.cache.get(&key)
    }

    pub fn store(&self, key: ShortHash, answer: Answer, bytes: usize) {
        self.cache.insert(key, (answer, bytes));
    }

    pub fn flight(&self, key: ShortHash) -> Arc<Flight> {
        let mut flights = self.flights.lock().unwrap_or_else(PoisonError::into_inner);
        if flights.len() == flights.capacity() {
            flights.retain(|_, flight| flight.strong_count() > 0);
        }
        let known = flights.entry(key).or_default();
        let flight = known.upgrade().unwrap_or_default();
        *known = Arc::downgrade(&flight);
        flight
    }

    /// Calls that come after this start a flight of their own.
    pub fn land(&self, key: ShortHash) {
        self.flights.lock().unwrap_or_else(PoisonError::into_inner).remove(&key);
    }
}

/// Whether another call's answer will do for this one.
pub fn serves(answer: &Answer, call: &Call<'_>) -> bool {
    let is_known = || {
        answer
            .revision
            .as_ref()
            .zip(call.known)
            .is_some_and(|(theirs, ours)| (theirs.digest, theirs.reader) == (ours.digest, ours.reader))
    };
    call.cached_since.is_some_and(|since| answer.fetched_at >= since) && (answer.served.is_some() || is_known())
}

pub fn as_cached(answer: Answer) -> Answer {
    Answer { cached: true, credits: 0, ..answer }
}

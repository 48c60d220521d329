//! Bounds on what sources can take: requests to one host, and memory for large answers.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use tokio::sync::{OwnedSemaphorePermit, Semaphore};
use watchbell_engine::ports::clock::within;

use crate::{Failure, Outbound};

pub const AT_ONCE_PER_HOST: usize = 64;
const HOST_WAIT_MAX: Duration = Duration::from_secs(8);
const ROOM_WAIT_MAX: Duration = Duration::from_secs(5);
/// An answer takes no room up to this size.
pub(crate) const FREE_BYTES: usize = 128 * 1_024;
/// Shared by larger answers, as their bytes arrive. So a source that drips holds only what it has sent.
const BUDGET_BYTES: usize = 64 * 1_024 * 1_024;
/// When the budget is spent, this many may finish without it. Otherwise they could all be waiting for each other.
const OVERDRAFTS: usize = 3;

pub(crate) struct Limits {
    hosts: Mutex<HashMap<(String, usize), Weak<Semaphore>>>,
    budget: Arc<Semaphore>,
    overdrafts: Arc<Semaphore>,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            hosts: Mutex::default(),
            budget: Semaphore::new(BUDGET_BYTES).into(),
            overdrafts: Semaphore::new(OVERDRAFTS).into(),
        }
    }
}

/// What one answer holds until it is dropped.
#[derive(Debug, Default)]
pub(crate) struct Room {
    bytes: Option<OwnedSemaphorePermit>,
    overdraft: Option<OwnedSemaphorePermit>,
}

impl Outbound {
    pub(crate) async fn wait_for_host(&self, host: &str, at_once: usize) -> Result<OwnedSemaphorePermit, Failure> {
        let places = {
            let mut hosts = self.limits.hosts.lock().unwrap_or_else(PoisonError::into_inner);
            if hosts.len() == hosts.capacity() {
                hosts.retain(|_, places| places.strong_count() > 0);
            }
            let known = hosts.entry((host.to_owned(), at_once)).or_default();
            let places = known.upgrade().unwrap_or_else(|| Arc::new(Semaphore::new(at_once)));
            *known = Arc::downgrade(&places);
            places
        };
        self.take(places, HOST_WAIT_MAX).await.ok_or(Failure::PutOff("too many requests to this host are under way"))
    }

    pub(crate) async fn make_room(&self, room: &mut Room, bytes: usize) -> Result<(), Failure> {
        let lacking =
            bytes.saturating_sub(FREE_BYTES + room.bytes.as_ref().map_or(0, OwnedSemaphorePermit::num_permits));
        if lacking == 0 || room.overdraft.is_some() {
            return Ok(());
        }
        match (self.limits.budget.clone().try_acquire_many_owned(lacking as u32), &mut room.bytes) {
            (Ok(more), Some(held)) => held.merge(more),
            (Ok(more), None) => room.bytes = Some(more),
            (Err(_), _) => {
                let overdraft = self.take(self.limits.overdrafts.clone(), ROOM_WAIT_MAX).await;
                room.overdraft = Some(overdraft.ok_or(Failure::PutOff("too many large answers are being read"))?);
            }
        }
        Ok(())
    }

    async fn take(&self, places: Arc<Semaphore>, wait_max: Duration) -> Option<OwnedSemaphorePermit> {
        within(&*self.clock, wait_max, places.acquire_owned()).await?.ok()
    }
}

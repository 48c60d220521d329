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
/// An answer that grows past each size needs one of so many places. They are taken in order, so waits cannot form a
/// circle, and together they hold about 100 MB.
const SIZE_CLASSES: [(usize, usize); 2] = [(128 * 1_024, 48), (1_024 * 1_024, 5)];

pub(crate) struct Limits {
    hosts: Mutex<HashMap<(String, usize), Weak<Semaphore>>>,
    size_classes: [Arc<Semaphore>; SIZE_CLASSES.len()],
}

impl Default for Limits {
    fn default() -> Self {
        Self { hosts: Mutex::default(), size_classes: SIZE_CLASSES.map(|(_, places)| Arc::new(Semaphore::new(places))) }
    }
}

/// The places that one answer holds until it is dropped.
#[derive(Debug, Default)]
pub(crate) struct Room(Vec<OwnedSemaphorePermit>);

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
        while SIZE_CLASSES.get(room.0.len()).is_some_and(|(from_bytes, _)| bytes > *from_bytes) {
            let place = self.take(self.limits.size_classes[room.0.len()].clone(), ROOM_WAIT_MAX).await;
            room.0.push(place.ok_or(Failure::PutOff("too many large answers are being read"))?);
        }
        Ok(())
    }

    async fn take(&self, places: Arc<Semaphore>, wait_max: Duration) -> Option<OwnedSemaphorePermit> {
        within(&*self.clock, wait_max, places.acquire_owned()).await?.ok()
    }
}

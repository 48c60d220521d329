//! What every use case works with: the table, the queue, the clock and randomness.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, PoisonError, Weak};
use std::time::Duration;

use rand::RngExt;
use rand::distr::{Distribution, StandardUniform};
use rand::rngs::StdRng;
use watchbell_domain::id::{RequestId, Stamp};
use watchbell_domain::time::{Jitter, Timestamp};

use crate::ports::clock::Clock;
use crate::ports::queue::Queue;
use crate::ports::table::Table;
use crate::records::account::WATCHES;
use crate::store::keys;
use crate::{Error, Result};

const CONFLICT_TRIES_MAX: u32 = 25;

#[derive(Debug, Clone, Copy)]
pub struct Options {
    /// No other process uses this table, so a lease that another process took was left by a crash.
    pub sole_process: bool,
    /// Every event also gets a delivery to the bus.
    pub events_to_bus: bool,
    /// The largest export or direct answer, counted as it will be carried.
    pub reply_bytes_max: usize,
}

pub struct Context {
    pub(crate) table: Arc<dyn Table>,
    pub(crate) queue: Arc<dyn Queue>,
    pub(crate) clock: Arc<dyn Clock>,
    pub(crate) options: Options,
    pub(crate) process: u32,
    /// Oldest first.
    pub(crate) open_log_items: Mutex<VecDeque<Weak<RequestId>>>,
    /// The generator, and the last tick that an id was given.
    entropy: Mutex<(StdRng, u64)>,
}

impl Context {
    /// Keys and secrets come from `rng`, so outside tests it must be seeded by the operating system.
    pub fn new(
        table: Arc<dyn Table>,
        queue: Arc<dyn Queue>,
        clock: Arc<dyn Clock>,
        mut rng: StdRng,
        options: Options,
    ) -> Arc<Self> {
        Arc::new(Self {
            table,
            queue,
            clock,
            options,
            process: rng.random(),
            open_log_items: Mutex::default(),
            entropy: Mutex::new((rng, 0)),
        })
    }

    pub fn clock(&self) -> Arc<dyn Clock> {
        self.clock.clone()
    }

    /// Whether any account has a watch.
    pub async fn has_watches(&self) -> Result<bool> {
        Ok(self.counters(keys::all_watches()).await?.get(WATCHES).is_some_and(|count| *count > 0))
    }

    pub(crate) fn now(&self) -> Timestamp {
        self.clock.now()
    }

    pub(crate) fn random<T>(&self) -> T
    where
        StandardUniform: Distribution<T>,
    {
        self.entropy.lock().unwrap_or_else(PoisonError::into_inner).0.random()
    }

    pub(crate) fn jitter(&self) -> Jitter {
        Jitter(self.random::<f64>() * 2.0 - 1.0)
    }

    pub fn new_id<T: From<Stamp>>(&self) -> T {
        let earliest = Stamp::first_tick(self.now());
        let (rng, tick) = &mut *self.entropy.lock().unwrap_or_else(PoisonError::into_inner);
        *tick = earliest.max(*tick + 1);
        Stamp { tick: *tick, random: rng.random() }.into()
    }

    /// Repeats a read, change and conditional write until no other writer gets in between.
    pub(crate) async fn retrying<T, F: Future<Output = Result<T>>>(&self, mut step: impl FnMut() -> F) -> Result<T> {
        for tries in 0..CONFLICT_TRIES_MAX {
            match step().await {
                Err(error) if error.is_conflict() => {
                    self.clock.pause(self.jitter().apply(Duration::from_millis(2) * tries * tries.min(8), 1.0)).await;
                }
                outcome => return outcome,
            }
        }
        Err(Error::Contended)
    }
}

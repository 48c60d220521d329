//! Puts the engine's parts together.

use std::sync::Arc;

use rand::rngs::StdRng;
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::queue::Queue;
use watchbell_engine::ports::sender::Bus;
use watchbell_engine::ports::table::Table;
#[cfg(feature = "catalogue")]
use watchbell_engine::{Api, Runner, ports::secrets::Secrets};
use watchbell_engine::{Context, Deliverer, Options, Scheduler};
#[cfg(feature = "catalogue")]
use watchbell_news::{NewsIndex, Objects};
use watchbell_outbound::{Network, Outbound};

use crate::Settings;

/// Lambda's 6 MB, less room for the envelope and headers.
const LAMBDA_REPLY_BYTES_MAX: usize = 6_000_000;
/// A reply is built in memory.
const LOCAL_REPLY_BYTES_MAX: usize = 100_000_000;

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Host {
    OneMachine,
    Lambda { has_bus: bool },
}

pub struct Adapters {
    pub table: Arc<dyn Table>,
    pub queue: Arc<dyn Queue>,
    pub clock: Arc<dyn Clock>,
    pub network: Arc<dyn Network>,
}

pub struct Assembly {
    context: Arc<Context>,
    outbound: Arc<Outbound>,
    #[cfg(feature = "catalogue")]
    settings: Settings,
}

impl Assembly {
    pub fn new(settings: Settings, host: Host, Adapters { table, queue, clock, network }: Adapters) -> Self {
        let options = match host {
            Host::OneMachine => {
                Options { sole_process: true, events_to_bus: false, reply_bytes_max: LOCAL_REPLY_BYTES_MAX }
            }
            Host::Lambda { has_bus } => {
                Options { sole_process: false, events_to_bus: has_bus, reply_bytes_max: LAMBDA_REPLY_BYTES_MAX }
            }
        };
        Self {
            outbound: Arc::new(Outbound::new(settings.outbound.clone(), network, clock.clone())),
            context: Context::new(table, queue, clock, rand::make_rng::<StdRng>(), options),
            #[cfg(feature = "catalogue")]
            settings,
        }
    }

    pub fn scheduler(&self) -> Scheduler {
        Scheduler::new(self.context.clone())
    }

    pub fn deliverer(&self, bus: Option<Arc<dyn Bus>>) -> Arc<Deliverer> {
        Arc::new(Deliverer::new(self.context.clone(), self.outbound.clone(), bus))
    }
}

#[cfg(feature = "catalogue")]
impl Assembly {
    pub fn news_index(&self, segments: Objects) -> Arc<NewsIndex> {
        Arc::new(NewsIndex::new(self.context.clone(), self.outbound.clone(), segments, self.settings.gdelt.clone()))
    }

    pub fn runner(&self, secrets: Arc<dyn Secrets>, index: Arc<NewsIndex>) -> Arc<Runner> {
        let sources = watchbell_sources::Sources::new(
            self.context.clone(),
            self.outbound.clone(),
            secrets,
            self.settings.cache_lifetime,
        );
        Arc::new(Runner::new(self.context.clone(), Arc::new(sources), index))
    }

    /// The API runs monitors by hand and sends test events itself, so it needs both workers.
    pub fn api(&self, runner: Arc<Runner>, deliverer: Arc<Deliverer>) -> Arc<Api> {
        Arc::new(Api::new(self.context.clone(), runner, deliverer))
    }
}

//! The one HTTP client. Every connection that Watchbell makes for a user goes through its address guard.

mod clients;
mod failure;
mod fetch;
mod gateway;
mod guard;
mod limits;
mod network;
mod webhook;

use std::sync::Arc;

use url::{Origin, Url};
use watchbell_engine::ports::clock::Clock;

pub use self::failure::Failure;
pub use self::fetch::{ANSWER_BYTES_MAX, Reach, Request, Response};
pub use self::limits::AT_ONCE_PER_HOST;
pub use self::network::{Network, SystemNetwork};

#[derive(Debug, Clone, Default)]
pub struct OutboundSettings {
    /// Origins that trusted accounts may use in spite of the address rules.
    pub allowed_origins: Vec<Origin>,
    /// Sends a platform's request for `https://HOST/PATH` to `BASE/HOST/PATH`.
    pub upstream_base: Option<Url>,
}

pub struct Outbound {
    settings: OutboundSettings,
    network: Arc<dyn Network>,
    clock: Arc<dyn Clock>,
    clients: clients::Clients,
    limits: limits::Limits,
}

impl Outbound {
    /// Whether platforms' hosts are reached through a gateway, and so never resolved here.
    pub fn has_gateway(&self) -> bool {
        self.settings.upstream_base.is_some()
    }

    pub fn new(settings: OutboundSettings, network: Arc<dyn Network>, clock: Arc<dyn Clock>) -> Self {
        Self {
            clients: clients::Clients::new(network.clone()),
            limits: limits::Limits::default(),
            settings,
            network,
            clock,
        }
    }
}

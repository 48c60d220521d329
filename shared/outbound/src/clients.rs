//! Builds the underlying clients, each on first use, since loading root certificates is most of a cold start.

use std::sync::{Arc, OnceLock};
use std::time::Duration;

use reqwest::{Client, redirect, retry};
use rustls::crypto::aws_lc_rs;
use rustls::{ClientConfig, RootCertStore};
use rustls_platform_verifier::BuilderVerifierExt;
use watchbell_domain::address::Purpose;

use crate::guard::{Addresses, Resolver};
use crate::{AT_ONCE_PER_HOST, Network};

/// Short, because with many hosts every idle connection holds a file descriptor.
const IDLE_MAX: Duration = Duration::from_secs(4);

pub(crate) struct Clients {
    network: Arc<dyn Network>,
    tls: OnceLock<ClientConfig>,
    /// Apart, so that a connection opened to an allowed origin is never reused for an untrusted account.
    built: [[OnceLock<Client>; 2]; 3],
}

impl Clients {
    pub fn new(network: Arc<dyn Network>) -> Self {
        Self { network, tls: OnceLock::new(), built: Default::default() }
    }

    pub fn get(&self, purpose: Purpose, addresses: Addresses) -> &Client {
        self.built[purpose as usize][addresses as usize].get_or_init(|| {
            let builder = Client::builder()
                .tls_backend_preconfigured(self.tls.get_or_init(tls).clone())
                .dns_resolver(Resolver { network: self.network.clone(), purpose, addresses })
                .no_proxy()
                .redirect(redirect::Policy::none())
                .retry(retry::never())
                .referer(false)
                .http1_title_case_headers();
            let builder = match purpose {
                // Each attempt resolves afresh, and a stale connection is never counted as the receiver's failure.
                Purpose::Webhook | Purpose::WatchWebhook => builder.pool_max_idle_per_host(0).no_decompression(),
                Purpose::Source => builder.pool_max_idle_per_host(AT_ONCE_PER_HOST).pool_idle_timeout(IDLE_MAX),
            };
            builder.build().expect("these settings are valid together")
        })
    }
}

/// A machine without root certificates can still use plain HTTP. Each HTTPS request then fails with an unknown issuer.
fn tls() -> ClientConfig {
    let builder = ClientConfig::builder_with_provider(Arc::new(aws_lc_rs::default_provider()))
        .with_safe_default_protocol_versions()
        .expect("the default provider supports the default versions");
    let verifying = builder.clone().with_platform_verifier().unwrap_or_else(|error| {
        tracing::error!(%error, "no root certificates were found, so no HTTPS host can be trusted");
        builder.with_root_certificates(RootCertStore::empty())
    });
    verifying.with_no_client_auth()
}

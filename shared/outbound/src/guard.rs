//! The address guard. A URL is checked before each request, and a name's addresses as it is resolved for connecting.

use std::net::SocketAddr;
use std::sync::Arc;
use std::time::Duration;

use reqwest::dns::{Addrs, Name, Resolve, Resolving};
use url::Url;
use watchbell_domain::address::{self, Purpose, Refusal};
use watchbell_engine::ports::BoxError;
use watchbell_engine::ports::clock::within;

use crate::{Network, Outbound};

const LOOKUP_DEADLINE: Duration = Duration::from_secs(5);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Addresses {
    PublicOnly,
    /// The operator vouches for the origin.
    Any,
}

#[derive(Debug, thiserror::Error)]
#[error("the host name does not resolve")]
pub(crate) struct Unresolved;

/// The client connects to what this returns and to nothing else, so the address checked is the address used.
pub(crate) struct Resolver {
    pub network: Arc<dyn Network>,
    pub purpose: Purpose,
    pub addresses: Addresses,
}

impl Resolve for Resolver {
    fn resolve(&self, name: Name) -> Resolving {
        let (network, purpose, addresses) = (self.network.clone(), self.purpose, self.addresses);
        Box::pin(async move {
            Ok(Box::new(look_up(&*network, name.as_str(), purpose, addresses).await?.into_iter()) as Addrs)
        })
    }
}

async fn look_up(
    network: &dyn Network,
    host: &str,
    purpose: Purpose,
    addresses: Addresses,
) -> Result<Vec<SocketAddr>, BoxError> {
    let mut found = network.resolve(host).await.ok().filter(|found| !found.is_empty()).ok_or(Unresolved)?;
    if addresses == Addresses::PublicOnly && !found.iter().all(|address| address::is_public(*address, purpose)) {
        return Err(Refusal::ResolvesPrivately.into());
    }
    found.sort_by_key(|address| address.is_ipv6()); // Lambda has no IPv6 outside a VPC.
    Ok(found.into_iter().map(|address| SocketAddr::new(address, 0)).collect())
}

impl Outbound {
    /// Call before every request, redirects included: an address literal never reaches the resolver.
    pub(crate) fn admit(&self, url: &Url, purpose: Purpose, trusted: bool) -> Result<Addresses, Refusal> {
        let has_user_info = !url.username().is_empty() || url.password().is_some();
        let is_http = matches!(url.scheme(), "http" | "https");
        if trusted && is_http && !has_user_info && self.settings.allowed_origins.contains(&url.origin()) {
            return Ok(Addresses::Any);
        }
        address::check(url, purpose).map(|()| Addresses::PublicOnly)
    }

    /// The rules as they stand now, for when a URL is saved. `Ok(false)` means that the host does not resolve.
    pub async fn vet(&self, url: &Url, purpose: Purpose, trusted: bool) -> Result<bool, Refusal> {
        let (Addresses::PublicOnly, Some(host)) = (self.admit(url, purpose, trusted)?, url.domain()) else {
            return Ok(true);
        };
        match within(&*self.clock, LOOKUP_DEADLINE, look_up(&*self.network, host, purpose, Addresses::PublicOnly)).await
        {
            Some(Ok(_)) => Ok(true),
            Some(Err(error)) => error.downcast_ref::<Refusal>().map_or(Ok(false), |refusal| Err(*refusal)),
            None => Ok(false),
        }
    }
}

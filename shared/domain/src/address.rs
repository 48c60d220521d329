//! Where Watchbell may connect. This judges URLs and addresses; the outbound client applies it to every connection.

use std::net::IpAddr;
use std::sync::LazyLock;

use ipnet::IpNet;
use url::{Host, Url};

pub const URL_BYTES_MAX: usize = 2_048;
const INTERNAL_SUFFIXES: [&str; 5] = [".localhost", ".local", ".internal", ".localdomain", ".home.arpa"];

/// IPv6 outside this block (loopback, link-local, unique-local, multicast, NAT64, IPv4-mapped) is never public.
static GLOBAL_UNICAST: LazyLock<IpNet> = LazyLock::new(|| network("2000::/3"));
static NOT_PUBLIC: LazyLock<[IpNet; 20]> = LazyLock::new(|| {
    [
        "0.0.0.0/8",
        "10.0.0.0/8",
        "100.64.0.0/10",
        "127.0.0.0/8",
        "168.63.129.16/32", // Azure's host services sit on this public address.
        "169.254.0.0/16",
        "172.16.0.0/12",
        "192.0.0.0/24",
        "192.0.2.0/24",
        "192.88.99.0/24",
        "192.168.0.0/16",
        "198.18.0.0/15",
        "198.51.100.0/24",
        "203.0.113.0/24",
        "224.0.0.0/4",
        "240.0.0.0/4",
        "2001::/23", // Teredo, benchmarking and other protocol assignments.
        "2001:db8::/32",
        "2002::/16",
        "3fff::/20",
    ]
    .map(network)
});

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Purpose {
    /// A monitor's: `https` on port 443.
    Webhook,
    /// `https` on any port. An IPv4 address inside an IPv6 one is judged as itself.
    WatchWebhook,
    /// `http` or `https` on any port.
    Source,
}

/// Each message continues a sentence that starts with the URL's role, as in "webhook.url". None repeats the URL or
/// its host, which can hold a secret.
#[derive(Debug, Clone, Copy, PartialEq, Eq, thiserror::Error)]
pub enum Refusal {
    #[error("must be an absolute URL, such as https://example.com/path")]
    Malformed,
    #[error("must be at most {URL_BYTES_MAX} bytes long")]
    TooLong,
    #[error("must use https")]
    NotHttps,
    #[error("must use http or https")]
    NotHttp,
    #[error("must use port 443")]
    Port,
    #[error("must not hold a user name or password")]
    UserInfo,
    #[error("must not write its host as a number")]
    NumericHost,
    #[error("must be on a public host, not an internal name")]
    InternalName,
    #[error("must be on a public host, not a private or reserved address")]
    PrivateAddress,
    #[error("must be on a host that resolves only to public addresses")]
    ResolvesPrivately,
}

pub fn is_public(address: IpAddr, purpose: Purpose) -> bool {
    let address = if purpose == Purpose::WatchWebhook { address.to_canonical() } else { address };
    (address.is_ipv4() || GLOBAL_UNICAST.contains(&address)) && !NOT_PUBLIC.iter().any(|block| block.contains(&address))
}

/// Parses a URL that a user wrote, refusing the spellings that parsers disagree on.
pub fn parse(text: &str) -> Result<Url, Refusal> {
    let text = text.trim();
    if text.len() > URL_BYTES_MAX {
        return Err(Refusal::TooLong);
    }
    let url = Url::parse(text).map_err(|_| Refusal::Malformed)?;
    let (_, rest) = text.split_once("://").ok_or(Refusal::Malformed)?;
    let authority = rest.split(['/', '?', '#']).next().unwrap_or_default();
    if authority.is_empty() || authority.contains('\\') || text.contains(char::is_control) {
        return Err(Refusal::Malformed);
    }
    if authority.contains('@') {
        return Err(Refusal::UserInfo);
    }
    match url.host() {
        Some(Host::Ipv4(address)) if authority.split(':').next() != Some(&address.to_string()) => {
            Err(Refusal::NumericHost)
        }
        _ => Ok(url),
    }
}

/// Everything that can be judged without a DNS lookup.
pub fn check(url: &Url, purpose: Purpose) -> Result<(), Refusal> {
    match (purpose, url.scheme()) {
        (_, "https") | (Purpose::Source, "http") => {}
        (Purpose::Webhook | Purpose::WatchWebhook, _) => return Err(Refusal::NotHttps),
        (Purpose::Source, _) => return Err(Refusal::NotHttp),
    }
    if !url.username().is_empty() || url.password().is_some() {
        return Err(Refusal::UserInfo);
    }
    match url.host().ok_or(Refusal::Malformed)? {
        Host::Ipv4(address) if !is_public(address.into(), purpose) => Err(Refusal::PrivateAddress),
        Host::Ipv6(address) if !is_public(address.into(), purpose) => Err(Refusal::PrivateAddress),
        Host::Domain(name) if is_internal(name) => Err(Refusal::InternalName),
        _ if purpose == Purpose::Webhook && url.port().is_some() => Err(Refusal::Port),
        _ => Ok(()),
    }
}

/// A name without a dot is internal too: the resolver would complete it with the machine's own search domain.
fn is_internal(name: &str) -> bool {
    let name = name.trim_end_matches('.');
    !name.contains('.') || INTERNAL_SUFFIXES.iter().any(|suffix| name.ends_with(suffix))
}

fn network(text: &str) -> IpNet {
    text.parse().expect("the blocks above are well formed")
}

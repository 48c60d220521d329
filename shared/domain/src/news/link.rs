//! An article's address: which outlet it belongs to, and when two addresses are one article.

use url::{Host, Url};
use xxhash_rust::xxh3::xxh3_64;

use crate::address::URL_BYTES_MAX;

const TRACKING: [&str; 8] = ["fbclid", "gclid", "msclkid", "ocid", "cmpid", "ito", "mc_cid", "mc_eid"];

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Link {
    /// As it was given.
    pub url: String,
    /// The registrable domain.
    pub outlet: String,
    /// The same for every spelling of the address. It is stored, so how it is made must not change.
    pub identity: u64,
}

impl Link {
    /// `None` unless it is an http or https URL.
    pub fn parse(text: &str) -> Option<Self> {
        let text = Some(text.trim()).filter(|text| text.len() <= URL_BYTES_MAX && !text.contains(char::is_control))?;
        let url = Url::parse(text).ok().filter(|url| matches!(url.scheme(), "http" | "https"))?;
        let host = url.host_str()?.trim_end_matches('.');
        let is_tracking =
            |pair: &str| pair.starts_with("utm_") || pair.split('=').take(1).any(|name| TRACKING.contains(&name));
        let query: Vec<_> = url.query().unwrap_or_default().split('&').filter(|pair| !is_tracking(pair)).collect();
        // Live blogs, changelogs and one-page sites tell their entries apart by the fragment.
        let fragment = url.fragment().filter(|fragment| {
            fragment.starts_with(['/', '!']) || !(fragment.contains('=') || *fragment == "comments")
        });
        let plain = format!(
            "{}:{}{}?{}#{}",
            host.strip_prefix("www.").unwrap_or(host),
            url.port().filter(|port| ![80, 443].contains(port)).unwrap_or_default(),
            url.path().trim_end_matches('/'),
            query.join("&"),
            fragment.unwrap_or_default(),
        );
        let outlet = if matches!(url.host(), Some(Host::Domain(_))) { psl::domain_str(host) } else { None };
        Some(Self { url: text.into(), outlet: outlet.unwrap_or(host).into(), identity: xxh3_64(plain.as_bytes()) })
    }
}

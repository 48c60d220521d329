//! Links: as a person pasted one, taken apart for the endpoints that recognise their pages, and as documents hold them.

use percent_encoding::percent_decode_str;
use url::Url;
use watchbell_domain::target::Params;

/// Mobile and older editions of a site.
const HOST_PREFIXES: [&str; 8] = ["www.", "sh.", "m.", "mobile.", "old.", "new.", "np.", "music."];

const BASE_BYTES_MAX: usize = 300;

pub struct Link {
    /// Without a prefix such as `www.`.
    pub site: String,
    pub url: Url,
    segments: Vec<String>,
}

/// The parameters that a page's URL stands for.
pub struct Found {
    pub params: Params,
    /// The URL only has the right shape, and the source must be asked whether it is one of this platform's.
    pub needs_proof: bool,
}

impl Link {
    /// Takes it with or without a scheme, and with the quotes, brackets or full stop of the text it was copied from.
    pub fn parse(pasted: &str) -> Option<Self> {
        let text = unwrapped(pasted);
        let text = &text.strip_prefix("git@").map_or(text.to_owned(), |remote| remote.replacen(':', "/", 1));
        let url = match text.split_once("://") {
            // Bluesky's own identifiers are not URLs that a parser takes, since their authority has colons.
            Some(("at", rest)) => {
                Url::parse(&format!("https://bsky.app/profile/{}", rest.replace("/app.bsky.feed.post/", "/post/")))
            }
            Some((scheme, _)) if scheme.chars().all(|c| c.is_ascii_alphabetic()) => Url::parse(text),
            _ => Url::parse(&format!("https://{}", text.trim_start_matches('/'))),
        };
        let url = url.ok().filter(|url| matches!(url.scheme(), "http" | "https") && url.port().is_none())?;
        let host = url.domain()?.trim_end_matches('.');
        let site = HOST_PREFIXES.iter().find_map(|prefix| host.strip_prefix(prefix)).unwrap_or(host).to_owned();
        let segments = url.path_segments()?.filter(|segment| !segment.is_empty());
        let segments = segments.map(|segment| percent_decode_str(segment).decode_utf8_lossy().into_owned()).collect();
        Some(Self { site, url, segments })
    }

    pub fn path(&self) -> Vec<&str> {
        self.segments.iter().map(String::as_str).collect()
    }

    /// The path, if the link is on `site`.
    pub fn on(&self, site: &str) -> Option<Vec<&str>> {
        (self.site == site).then(|| self.path())
    }

    pub fn query(&self, name: &str) -> Option<String> {
        self.url.query_pairs().find(|(key, _)| key == name).map(|(_, value)| value.into_owned())
    }
}

fn unwrapped(pasted: &str) -> &str {
    let text = pasted.rsplit("](").next().unwrap_or(pasted).trim();
    text.trim_start_matches(|c| "<([\"'`“‘«".contains(c)).trim_end_matches(|c| ">)]\"'`”’».,;!".contains(c))
}

/// The address to fetch for a pasted link. One with nothing before it keeps its end, since a path may end in a bracket.
pub fn web_address(pasted: &str) -> String {
    let text = if pasted.trim().starts_with(char::is_alphanumeric) { pasted.trim() } else { unwrapped(pasted) };
    let has_scheme = text.split_once("://").is_some_and(|(scheme, _)| scheme.chars().all(|c| c.is_ascii_alphabetic()));
    if has_scheme { text.into() } else { format!("https://{}", text.trim_start_matches('/')) }
}

pub fn found(params: &[(&str, &str)]) -> Option<Found> {
    let params = params.iter().map(|(name, value)| ((*name).to_owned(), (*value).into())).collect();
    Some(Found { params: Params(params), needs_proof: false })
}

/// What a document's relative links are taken against. A long one would be copied into every link, so it is cut back.
pub fn base_within(url: &Url, declared: Option<&str>) -> Url {
    let base = declared.and_then(|base| url.join(base).ok()).filter(|base| base.as_str().len() <= BASE_BYTES_MAX);
    base.or_else(|| url.join(if url.as_str().len() <= BASE_BYTES_MAX { "" } else { "/" }).ok())
        .unwrap_or_else(|| url.clone())
}

/// Only web links are kept, since alerts show them as links.
pub fn absolute(base: &Url, link: &str) -> Option<String> {
    let link = Some(link.trim()).filter(|link| !link.is_empty())?;
    base.join(link).ok().filter(|url| matches!(url.scheme(), "http" | "https")).map(Into::into)
}

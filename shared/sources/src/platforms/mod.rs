//! The built-in platforms. Adding one takes a file here and a place in the list.

mod bluesky;
mod github;
mod hackernews;
mod mastodon;
mod reddit;
mod youtube;

use crate::endpoint::Endpoint;
use crate::web;

pub fn endpoints() -> Vec<Endpoint> {
    let platforms = [
        github::endpoints,
        hackernews::endpoints,
        reddit::endpoints,
        bluesky::endpoints,
        mastodon::endpoints,
        youtube::endpoints,
        web::endpoints,
    ];
    platforms.iter().flat_map(|endpoints| endpoints()).collect()
}

/// For a platform with plain user names: `ada@example.social` and `ada.bsky.social` are both `ada`.
fn bare_name(handle: &str) -> String {
    handle.split(['@', '.']).next().unwrap_or(handle).to_owned()
}

//! Sends platform requests through the operator's gateway: `https://HOST/PATH` becomes `BASE/HOST/PATH`.

use url::{Position, Url};

pub(crate) fn through(base: &Url, url: &Url) -> Option<Url> {
    Url::parse(&format!("{}{}", prefix(base), &url[Position::BeforeHost..])).ok()
}

/// A gateway may redirect in its own terms. This gives the platform's URL that such a location stands for.
pub(crate) fn behind(base: &Url, location: &str) -> Option<Url> {
    let url =
        Url::parse(&format!("https://{}", base.join(location).ok()?.as_str().strip_prefix(&prefix(base))?)).ok()?;
    url.domain().is_some_and(|host| host.contains('.') && url.path() != "/").then_some(url)
}

fn prefix(base: &Url) -> String {
    format!("{}/", base.as_str().trim_end_matches('/'))
}

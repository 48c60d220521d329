//! `lookup`: finds the endpoint that serves what a URL shows.

use std::sync::Arc;

use watchbell_domain::problem::Kind;
use watchbell_domain::target::{Params, Target};
use watchbell_engine::ports::catalogue::{Call, Caller};
use watchbell_engine::{Error, Result};

use crate::Sources;
use crate::args::Args;
use crate::endpoint::Endpoint;
use crate::link::{Found, Link};

impl Sources {
    /// By the URL's shape alone.
    pub(crate) async fn recognise(&self, pasted: &str) -> Result<Option<(Arc<Endpoint>, Found)>> {
        let (link, endpoints) = (Link::parse(pasted), self.registry.all().await?);
        let matches =
            endpoints.iter().filter_map(|endpoint| Some((endpoint.clone(), (endpoint.found_at)(link.as_ref()?)?)));
        Ok(matches.min_by_key(|(_, found)| found.needs_proof))
    }

    pub(crate) async fn look_up(&self, pasted: &str, caller: &Caller) -> Result<Target> {
        let unsupported = || {
            let message = "url is not a page that any endpoint serves. Open a short or share link and use the address it leads to. \
                           Any other URL can be watched with web/page, web/feed or web/json";
            Error::from(Kind::UnsupportedUrl.because(message))
        };
        let (endpoint, found) = self.recognise(pasted).await?.ok_or_else(unsupported)?;
        let endpoint = &*endpoint;
        let args = Args::check("", &endpoint.params, found.params.0.iter()).map_err(|_| unsupported())?;
        (endpoint.check)(&args).map_err(|_| unsupported())?;
        self.check(endpoint, &found.params, caller).await?;

        let target = Target {
            source: endpoint.source(),
            params: found.params,
            private_params: Params::default(),
            url: Some(pasted.into()),
        };
        if found.needs_proof {
            // Not cached, or the proof would make the first real call free.
            let call = Call { target: &target, caller, known: None, cached_since: None };
            self.ask_source(endpoint, args, call, None).await.map_err(|error| {
                Kind::UnsupportedUrl.because(format!(
                    "url has the shape of a {} page, but its host did not answer as one: {error}",
                    endpoint.platform
                ))
            })?;
        }
        Ok(target)
    }
}

//! The catalogue port, over the declared endpoints.

use std::sync::Arc;
use std::sync::atomic::Ordering;
use std::time::Duration;

use async_trait::async_trait;
use watchbell_domain::address::Purpose;
use watchbell_domain::canonical::ShortHash;
use watchbell_domain::problem::{Kind, Problem, shorten, suggest};
use watchbell_domain::target::{Params, Price, Source, Target, TargetRequest};
use watchbell_engine::Result;
use watchbell_engine::ports::catalogue::{Answer, Call, Caller, Catalogue, FetchError, Listing};
use watchbell_engine::ports::clock::Clock;
use watchbell_outbound::Outbound;

use crate::answers::{self, Answers};
use crate::args::{Args, invalid};
use crate::endpoint::{Endpoint, Owner};
use crate::exchange::{Exchange, Stop};
use crate::param::Param;
use crate::platforms;

pub struct Sources {
    endpoints: Vec<Endpoint>,
    outbound: Arc<Outbound>,
    clock: Arc<dyn Clock>,
    answers: Answers,
}

impl Sources {
    /// `cache_lifetime` is for platforms' answers. Zero caches none.
    pub fn new(outbound: Arc<Outbound>, clock: Arc<dyn Clock>, cache_lifetime: Duration) -> Self {
        Self { endpoints: platforms::endpoints(), outbound, clock, answers: Answers::new(cache_lifetime) }
    }

    fn find(&self, source: &Source) -> Result<&Endpoint, Problem> {
        let Source::Endpoint { platform, endpoint: name } = source else {
            return Err(Kind::InvalidTarget.because(format!("recipe {} is unknown", shorten(&source.to_string(), 60))));
        };
        let siblings = self.endpoints.iter().filter(|endpoint| endpoint.platform == *platform);
        siblings.clone().find(|endpoint| endpoint.name == *name).ok_or_else(|| {
            let mut platforms: Vec<&str> = self.endpoints.iter().map(|endpoint| endpoint.platform.as_str()).collect();
            platforms.dedup();
            Kind::InvalidTarget.because(match platforms.contains(&platform.as_str()) {
                true => format!(
                    "{platform} has no endpoint {}; {}",
                    shorten(name, 60),
                    suggest(name, siblings.map(|e| &*e.name))
                ),
                false => format!("platform {} is unknown; {}", shorten(platform, 60), suggest(platform, platforms)),
            })
        })
    }

    async fn fetch_anew(
        &self,
        endpoint: &Endpoint,
        args: Args,
        call: &Call<'_>,
        cache_as: Option<ShortHash>,
    ) -> Result<Answer, FetchError> {
        let fetched_at = self.clock.now();
        let exchange = Arc::new(Exchange {
            args,
            caller: call.caller.clone(),
            outbound: self.outbound.clone(),
            known: call.known.cloned(),
            fills_cache: cache_as.is_some(),
            revision: Default::default(),
            bytes_read: Default::default(),
        });
        let served = match (endpoint.serve)(exchange.clone()).await {
            Ok(served) => Some(Arc::new(served)),
            Err(Stop::Unchanged) => None,
            Err(Stop::Error(error)) => return Err(error),
        };
        let revision = exchange.revision.get().cloned();
        let mut answer = Answer { served, revision, credits: endpoint.credits, cached: false, fetched_at };
        if let Some(key) = cache_as {
            self.answers.store(key, &mut answer, exchange.bytes_read.load(Ordering::Relaxed));
        }
        Ok(answer)
    }
}

#[async_trait]
impl Catalogue for Sources {
    async fn resolve(&self, TargetRequest { source, params }: TargetRequest, caller: &Caller) -> Result<Target> {
        let endpoint = self.find(&source)?;
        let args = Args::check(&source.to_string(), &endpoint.params, params.0.iter())?;
        if let Some(url) = (endpoint.check)(&args)? {
            // A host that does not resolve yet is let through. Its runs say so, and cost nothing.
            self.outbound
                .vet(&url, Purpose::Source, caller.trusted)
                .await
                .map_err(|refusal| invalid("url", refusal))?;
        }
        let is_private = |name: &String| endpoint.params.iter().any(|param| param.name == *name && param.is_private());
        let (private, public) =
            params.0.into_iter().filter(|(_, value)| !value.is_null()).partition(|(name, _)| is_private(name));
        Ok(Target { source, params: Params(public), private_params: Params(private), url: None })
    }

    async fn price(&self, target: &Target) -> Result<Price> {
        Ok(self.find(&target.source).map(Endpoint::price).unwrap_or_default())
    }

    async fn fetch(&self, call: Call<'_>) -> Result<Answer, FetchError> {
        let (endpoint, source) = (self.find(&call.target.source)?, call.target.source.to_string());
        let args =
            Args::check(&source, &endpoint.params, call.target.params.0.iter().chain(&call.target.private_params.0))?;
        let key = match endpoint.owner {
            Owner::Platform => args.fingerprint(&source),
            Owner::User => args.fingerprint(&format!("{source} {}", call.caller.account)),
        };
        let cache_as = Some(key).filter(|_| endpoint.owner == Owner::Platform && self.answers.are_cached());
        if let Some(answer) = cache_as.and_then(|key| self.answers.cached(key, &call, self.clock.now())) {
            return Ok(answer);
        }

        let flight = self.answers.flight(key);
        let mut landed = flight.lock().await;
        match landed.clone() {
            Some(Ok(answer)) if answers::serves(&answer, &call) => {
                Ok(if cache_as.is_some() { answers::as_cached(answer) } else { answer })
            }
            Some(Err(error)) => Err(error),
            Some(Ok(_)) => {
                drop(landed);
                self.fetch_anew(endpoint, args, &call, cache_as).await
            }
            None => {
                let outcome = self.fetch_anew(endpoint, args, &call, cache_as).await;
                self.answers.land(key);
                landed.insert(outcome).clone()
            }
        }
    }

    async fn listings(&self) -> Result<Vec<Listing>> {
        let listing = |endpoint: &Endpoint| Listing {
            source: Source::Endpoint { platform: endpoint.platform.clone(), endpoint: endpoint.name.clone() },
            summary: endpoint.summary.clone(),
            price: endpoint.price(),
            params: endpoint.params.iter().map(Param::listing).collect(),
            missing_settings: vec![],
        };
        Ok(self.endpoints.iter().map(listing).collect())
    }
}

//! The catalogue port: checks targets, and hands each call to its endpoint or recipe.

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use watchbell_domain::address::Purpose;
use watchbell_domain::problem::Kind;
use watchbell_domain::target::{Params, Price, Source, Target, TargetRequest};
use watchbell_domain::time::Timestamp;
use watchbell_engine::endpoints::EndpointSettings;
use watchbell_engine::ports::catalogue::{Answer, Call, Caller, Catalogue, Detected, FetchError, Listing, Pasted};
use watchbell_engine::ports::secrets::Secrets;
use watchbell_engine::{Context, Result};
use watchbell_outbound::Outbound;

use crate::answers::Answers;
use crate::args::{Args, invalid};
use crate::endpoint::{Endpoint, Owner};
use crate::exchange::Services;
use crate::logins::Logins;
use crate::operator;
use crate::param::Param;
use crate::quota::Quotas;
use crate::recipes::Recipe;
use crate::registry::Registry;
use crate::web::detection::format_of;

pub struct Sources {
    pub(crate) registry: Registry,
    pub(crate) services: Arc<Services>,
    pub(crate) answers: Answers,
}

impl Sources {
    /// `cache_lifetime` is for platforms' answers. Zero caches none.
    pub fn new(
        context: Arc<Context>,
        outbound: Arc<Outbound>,
        secrets: Arc<dyn Secrets>,
        cache_lifetime: Duration,
    ) -> Self {
        let (quotas, logins) = (Quotas::new(context.clone()), Logins::new(context.clone()));
        let services = Arc::new(Services { outbound, clock: context.clock(), secrets, quotas, logins });
        Self { registry: Registry::new(context), services, answers: Answers::new(cache_lifetime) }
    }

    /// All that can be checked without calling the source.
    pub(crate) async fn check(&self, endpoint: &Endpoint, params: &Params, caller: &Caller) -> Result<Args> {
        let args = Args::check(&endpoint.source().to_string(), &endpoint.params, params.0.iter())?;
        let outbound = &self.services.outbound;
        if let Some((param, url)) = (endpoint.check)(&args)?
            && !(endpoint.owner == Owner::Platform && outbound.has_gateway())
        {
            // A host that does not resolve yet is let through. Its runs say so, and cost nothing.
            outbound.vet(&url, Purpose::Source, caller.trusted).await.map_err(|refusal| invalid(param, refusal))?;
        }
        self.require_settings(endpoint).await?;
        Ok(args)
    }

    pub(crate) async fn missing_settings(&self, endpoint: &Endpoint) -> Result<Vec<String>> {
        let mut missing = vec![];
        for setting in endpoint.needs {
            missing.extend(self.services.secrets.get(setting).await?.is_none().then(|| (*setting).to_owned()));
        }
        Ok(missing)
    }

    pub(crate) async fn require_settings(&self, endpoint: &Endpoint) -> Result<()> {
        match self.missing_settings(endpoint).await?.join(" and ") {
            missing if missing.is_empty() => Ok(()),
            missing => Err(Kind::InvalidParams
                .because(format!("{} needs the operator to set {missing}", endpoint.source()))
                .into()),
        }
    }
}

#[async_trait]
impl Catalogue for Sources {
    async fn resolve(&self, TargetRequest { source, params, url }: TargetRequest, caller: &Caller) -> Result<Target> {
        let endpoint = match (&source, Recipe::named(&source.to_string())) {
            (Source::Endpoint { platform, endpoint }, Err(_)) => self.registry.find(platform, endpoint).await?,
            (_, recipe) => return self.resolve_recipe(recipe?, params, caller).await,
        };
        self.check(&endpoint, &params, caller).await?;
        let is_private = |name: &String| endpoint.params.iter().any(|param| param.name == *name && param.is_private());
        let (private, public) =
            params.0.into_iter().filter(|(_, value)| !value.is_null()).partition(|(name, _)| is_private(name));
        Ok(Target { source, params: Params(public), private_params: Params(private), url })
    }

    async fn price(&self, target: &Target) -> Result<Price> {
        match &target.source {
            Source::Endpoint { platform, endpoint } => {
                let endpoints = self.registry.all().await?;
                Ok(endpoints
                    .iter()
                    .find(|known| known.is(platform, endpoint))
                    .map(|known| known.price())
                    .unwrap_or_default())
            }
            Source::Recipe(recipe) => self.price_recipe(Recipe::named(recipe)?, &target.params).await,
        }
    }

    async fn fetch(&self, call: Call<'_>) -> Result<Answer, FetchError> {
        let Target { source, params, private_params, .. } = call.target;
        let endpoint = match source {
            Source::Endpoint { platform, endpoint } => self.registry.find(platform, endpoint).await?,
            Source::Recipe(recipe) => return self.fetch_recipe(Recipe::named(recipe)?, call).await,
        };
        let args = Args::check(&source.to_string(), &endpoint.params, params.0.iter().chain(&private_params.0))?;
        self.fetch_endpoint(&endpoint, args, call).await
    }

    async fn candidates(&self, pasted: Pasted, caller: &Caller) -> Result<Vec<Target>> {
        self.candidates_for(pasted, caller).await
    }

    async fn detect(&self, candidates: &[Target], caller: &Caller) -> Result<Detected, FetchError> {
        match candidates {
            [target] if format_of(target).is_none() => {
                let call = Call { target, caller, known: None, cached_since: Some(Timestamp::EPOCH) };
                Ok(Detected { target: target.clone(), answer: self.fetch(call).await?, title: None })
            }
            readers => self.detect_among(readers, caller).await,
        }
    }

    async fn listings(&self) -> Result<Vec<Listing>> {
        let mut listings = vec![];
        for endpoint in self.registry.all().await?.iter() {
            listings.push(Listing {
                source: endpoint.source(),
                summary: endpoint.summary.clone(),
                price: endpoint.price(),
                params: endpoint.params.iter().map(Param::listing).collect(),
                missing_settings: self.missing_settings(endpoint).await?,
            });
        }
        listings.extend(self.recipe_listings().await?);
        Ok(listings)
    }

    async fn edit(&self, platform: &str, name: &str, settings: Option<&EndpointSettings>) -> Result<()> {
        operator::check_name(platform, name)?;
        let refused = |message: String| Err(Kind::InvalidParams.because(message).into());
        match (settings.map(|settings| &settings.own), self.registry.is_built_in(platform, name)) {
            (Some(Some(_)), true) => {
                return refused(format!("{platform}/{name} is built in, and takes only price and enabled"));
            }
            (Some(None), false) => return refused(format!("url is required, since {platform}/{name} is not built in")),
            (Some(Some(own)), false) => {
                operator::endpoint(&format!("{platform}/{name}"), own)?;
                if let Err(refusal) =
                    self.services.outbound.vet(&operator::sample_url(own)?, Purpose::Source, true).await
                {
                    return refused(format!("url {refusal}, unless its origin is in WATCHBELL_ALLOW_ORIGINS"));
                }
            }
            _ => {}
        }
        self.registry.store(platform, name, settings).await
    }
}

//! `search/multi` and `creator/card`: a leg for each platform, run together and billed one by one.

use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use serde_json::{Map, Value};
use watchbell_domain::problem::{Kind, Problem, shorten};
use watchbell_domain::served::{Leg, Served};
use watchbell_domain::target::{Params, Price, Source, Target};
use watchbell_engine::Result;
use watchbell_engine::ports::catalogue::{Answer, Call, Caller, FetchError};
use watchbell_engine::ports::clock::within;

use super::Recipe;
use crate::Sources;
use crate::args::Args;
use crate::endpoint::Endpoint;
use crate::registry::Endpoints;
use crate::response::upstream_error;

/// Shorter than a manual run's deadline, so that a slow leg fails alone.
const LEG_DEADLINE: Duration = Duration::from_secs(22);

impl Sources {
    /// The default platforms are written into the target, so that a new platform or credential cannot raise its price.
    pub(super) async fn resolve_legs(
        &self,
        recipe: Recipe,
        args: &Args,
        mut params: Params,
        caller: &Caller,
    ) -> Result<Target> {
        let mut platforms = platforms_of(args);
        let endpoints = self.registry.all().await?;
        if platforms.is_empty() {
            let suits = |endpoint: &&Arc<Endpoint>| {
                leg_args(recipe, endpoint, args).is_ok_and(|args| (endpoint.check)(&args).is_ok())
            };
            platforms = self
                .callable_legs(recipe)
                .await?
                .iter()
                .filter(suits)
                .map(|endpoint| endpoint.platform.clone())
                .collect();
            params.0.insert("platforms".into(), platforms.join(",").into());
        }
        if platforms.is_empty() {
            return Err(Kind::InvalidParams
                .because(format!("no platform takes this {}", recipe.params()[0].name))
                .into());
        }
        for platform in &platforms {
            let endpoint = leg(&endpoints, recipe, platform)?;
            self.check(endpoint, &leg_params(recipe, endpoint, args), caller).await?;
        }
        Ok(Target {
            source: Source::Recipe(recipe.name().into()),
            params,
            private_params: Params::default(),
            url: None,
        })
    }

    pub(super) async fn callable_legs(&self, recipe: Recipe) -> Result<Vec<Arc<Endpoint>>> {
        let mut legs = vec![];
        for endpoint in self.registry.all().await?.iter().filter(|endpoint| is_leg(endpoint, recipe)) {
            legs.extend(self.missing_settings(endpoint).await?.is_empty().then(|| endpoint.clone()));
        }
        Ok(legs)
    }

    pub(crate) async fn price_recipe(&self, recipe: Recipe, params: &Params) -> Result<Price> {
        let (endpoints, platforms) = (self.registry.all().await?, platforms_of(&recipe.check(params)?));
        Ok(total(platforms.iter().filter_map(|platform| Some(leg(&endpoints, recipe, platform).ok()?.price()))))
    }

    pub(crate) async fn fetch_recipe(&self, recipe: Recipe, call: Call<'_>) -> Result<Answer, FetchError> {
        let (endpoints, args) = (self.registry.all().await?, recipe.check(&call.target.params)?);
        let platforms = platforms_of(&args);
        let fetch = async |platform: &str| {
            let endpoint = leg(&endpoints, recipe, platform)?;
            let answer =
                self.fetch_endpoint(endpoint, leg_args(recipe, endpoint, &args)?, Call { known: None, ..call });
            within(&*self.services.clock, LEG_DEADLINE, answer)
                .await
                .ok_or_else(|| upstream_error("it did not answer in time"))?
        };
        let outcomes = join_all(platforms.iter().map(|platform| fetch(platform)).collect::<Vec<_>>()).await;
        let answers = || outcomes.iter().flatten();
        let Some(fetched_at) = answers().map(|answer| answer.fetched_at).max() else {
            return Err(all_failed(&platforms, &outcomes));
        };

        let (mut items, mut legs) = (vec![], vec![]);
        for (platform, outcome) in platforms.iter().zip(&outcomes) {
            let served = outcome.as_ref().ok().and_then(|answer| answer.served.as_deref());
            let found = served.into_iter().flat_map(Served::values).filter_map(|item| item.as_object().cloned());
            items.extend(found.map(|item| {
                Value::from(Map::from_iter([("platform".to_owned(), platform.as_str().into())].into_iter().chain(item)))
            }));
            legs.push(Leg { platform: platform.clone(), failed: served.is_none() });
        }
        let (credits, cached) = (answers().map(|answer| answer.credits).sum(), answers().all(|answer| answer.cached));
        Ok(Answer {
            served: Some(Arc::new(Served { legs, ..Served::list(items) })),
            revision: None,
            credits,
            cached,
            fetched_at,
        })
    }
}

pub(super) fn total(prices: impl Iterator<Item = Price>) -> Price {
    prices.fold(Price::default(), |sum, price| Price { list: sum.list + price.list, max: sum.max + price.max })
}

fn platforms_of(args: &Args) -> Vec<String> {
    let mut platforms: Vec<String> = vec![];
    for platform in args.list("platforms").map(str::to_lowercase) {
        platforms.extend((!platforms.contains(&platform)).then_some(platform));
    }
    platforms
}

fn is_leg(endpoint: &Endpoint, recipe: Recipe) -> bool {
    endpoint.leg_of.is_some_and(|(of, _)| of == recipe)
}

fn leg<'a>(endpoints: &'a Endpoints, recipe: Recipe, platform: &str) -> Result<&'a Arc<Endpoint>, Problem> {
    let legs = || endpoints.iter().filter(|endpoint| is_leg(endpoint, recipe));
    legs().find(|endpoint| endpoint.platform == platform).ok_or_else(|| {
        let known = legs().map(|endpoint| &*endpoint.platform).collect::<Vec<_>>().join(", ");
        Kind::UnsupportedPlatform.because(format!(
            "platforms cannot hold {} for {}; use any of {known}",
            shorten(platform, 60),
            recipe.name()
        ))
    })
}

fn leg_params(recipe: Recipe, endpoint: &Endpoint, args: &Args) -> Params {
    let subject = args.text(&recipe.params()[0].name);
    let subject = if recipe == Recipe::Card { subject.trim_start_matches('@') } else { subject };
    Params(endpoint.leg_of.iter().map(|(_, adapt)| (endpoint.params[0].name.clone(), adapt(subject).into())).collect())
}

fn leg_args(recipe: Recipe, endpoint: &Endpoint, args: &Args) -> Result<Args, Problem> {
    Args::check(&endpoint.source().to_string(), &endpoint.params, leg_params(recipe, endpoint, args).0.iter())
}

fn all_failed(platforms: &[String], outcomes: &[Result<Answer, FetchError>]) -> FetchError {
    let errors: Vec<&FetchError> = outcomes.iter().filter_map(|outcome| outcome.as_ref().err()).collect();
    if let Some(put_off) = errors.iter().find(|error| matches!(error, FetchError::PutOff(_))) {
        return (*put_off).clone();
    }
    let is_all =
        |kind: &Kind| errors.iter().all(|error| matches!(error, FetchError::Failed(problem) if problem.kind == *kind));
    let kind = [Kind::NotFound, Kind::UpstreamRateLimited].into_iter().find(is_all).unwrap_or(Kind::UpstreamError);
    let causes: Vec<String> =
        platforms.iter().zip(errors).map(|(platform, error)| format!("{platform}: {error}")).collect();
    kind.because(format!("every platform failed. {}", causes.join(". "))).into()
}

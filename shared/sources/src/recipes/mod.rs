//! Targets that stand for other endpoints: one query or handle on several platforms, and a URL.

mod legs;
mod lookup;

use watchbell_domain::address::URL_BYTES_MAX;
use watchbell_domain::problem::{Kind, Problem, shorten, suggest};
use watchbell_domain::target::{Params, Price, Source, Target};
use watchbell_engine::Result;
use watchbell_engine::ports::catalogue::{Caller, Listing};

use crate::Sources;
use crate::args::Args;
use crate::param::{Form, Param};

pub const QUERY: Form = Form::Text(256);

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Recipe {
    Search,
    Card,
    Lookup,
}

impl Recipe {
    const ALL: [Self; 3] = [Self::Search, Self::Card, Self::Lookup];

    pub fn named(name: &str) -> Result<Self, Problem> {
        Self::ALL.into_iter().find(|recipe| recipe.name() == name).ok_or_else(|| {
            Kind::InvalidTarget.because(format!(
                "recipe {} is unknown; {}",
                shorten(name, 60),
                suggest(name, Self::ALL.map(Self::name))
            ))
        })
    }

    fn name(self) -> &'static str {
        match self {
            Self::Search => "search/multi",
            Self::Card => "creator/card",
            Self::Lookup => "lookup",
        }
    }

    fn summary(self) -> &'static str {
        match self {
            Self::Search => "One search on several platforms",
            Self::Card => "One person's profiles on several platforms",
            Self::Lookup => "Whatever a platform's URL shows, at the price of its endpoint",
        }
    }

    /// The first is what the recipe is about.
    fn params(self) -> Vec<Param> {
        let platforms = Param::optional("platforms", "The default is every platform that can be called.", Form::List);
        match self {
            Self::Search => vec![Param::required("query", "What to search for.", QUERY), platforms],
            Self::Card => {
                vec![Param::required("handle", "A user name, with or without @.", Form::Text(256)), platforms]
            }
            Self::Lookup => vec![Param::required("url", "The URL of a page on a platform.", Form::Text(URL_BYTES_MAX))],
        }
    }

    fn check(self, params: &Params) -> Result<Args, Problem> {
        Args::check(self.name(), &self.params(), params.0.iter())
    }
}

impl Sources {
    pub(crate) async fn resolve_recipe(&self, recipe: Recipe, params: Params, caller: &Caller) -> Result<Target> {
        let args = recipe.check(&params)?;
        match recipe {
            Recipe::Lookup => self.look_up(args.text("url"), caller).await,
            _ => self.resolve_legs(recipe, &args, params, caller).await,
        }
    }

    pub(crate) async fn recipe_listings(&self) -> Result<Vec<Listing>> {
        let mut listings = vec![];
        for recipe in Recipe::ALL {
            let price = match recipe {
                Recipe::Lookup => Price {
                    list: 1,
                    max: self.registry.all().await?.iter().map(|endpoint| endpoint.price().max).max().unwrap_or(1),
                },
                _ => legs::total(self.callable_legs(recipe).await?.iter().map(|endpoint| endpoint.price())),
            };
            let (source, params) =
                (Source::Recipe(recipe.name().into()), recipe.params().iter().map(Param::listing).collect());
            listings.push(Listing {
                source,
                summary: recipe.summary().into(),
                price,
                params,
                missing_settings: vec![],
            });
        }
        Ok(listings)
    }
}

//! The declaration of an endpoint.

use std::sync::Arc;

use futures::future::BoxFuture;
use url::Url;
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;
use watchbell_domain::target::{Price, Source};

use crate::args::Args;
use crate::exchange::{Exchange, Stop};
use crate::link::{Found, Link};
use crate::param::Param;
use crate::recipes::Recipe;

pub type Serving = Result<Served, Stop>;
type Serve = dyn Fn(Arc<Exchange>) -> BoxFuture<'static, Serving> + Send + Sync;
/// Checks what no single parameter can. If a parameter chooses the host, this gives its name and a URL on that host.
type Check = dyn Fn(&Args) -> Result<Option<(&'static str, Url)>, Problem> + Send + Sync;
/// Turns a recipe's query or handle into the value of the endpoint's first parameter.
type Adapt = fn(&str) -> String;

#[derive(Clone)]
pub struct Endpoint {
    pub platform: String,
    pub name: String,
    pub summary: String,
    pub params: Vec<Param>,
    /// For each page that a call reads.
    pub credits: u64,
    pub pages_max: u64,
    /// The settings without which it cannot be called.
    pub needs: &'static [&'static str],
    pub owner: Owner,
    pub leg_of: Option<(Recipe, Adapt)>,
    /// Recognises the URL of a page that shows what this endpoint serves.
    pub found_at: fn(&Link) -> Option<Found>,
    pub check: Arc<Check>,
    pub serve: Arc<Serve>,
}

/// Whose source it is, which decides who may share its answers.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Owner {
    /// Public data, cached for everyone.
    Platform,
    /// The operator's API. It is told the account, so each has its own cache. The number changes with its definition.
    Operator(u32),
    /// Any URL. Its answers are never cached.
    User,
}

impl Endpoint {
    /// `path` is `platform/name`. `serve` makes the requests and maps their answers.
    pub fn new<F>(path: &str, summary: &str, serve: impl Fn(Arc<Exchange>) -> F + Send + Sync + 'static) -> Self
    where
        F: Future<Output = Serving> + Send + 'static,
    {
        let (platform, name) = path.split_once('/').expect("an endpoint's path has two parts");
        Self {
            platform: platform.into(),
            name: name.into(),
            summary: summary.into(),
            params: vec![],
            credits: 1,
            pages_max: 1,
            needs: &[],
            owner: Owner::Platform,
            leg_of: None,
            found_at: |_| None,
            check: Arc::new(|_| Ok(None)),
            serve: Arc::new(move |exchange| Box::pin(serve(exchange))),
        }
    }

    pub fn params(mut self, params: impl IntoIterator<Item = Param>) -> Self {
        self.params.extend(params);
        self
    }

    pub fn credits(self, credits: u64) -> Self {
        Self { credits, ..self }
    }

    pub fn pages_max(self, pages_max: u64) -> Self {
        Self { pages_max, ..self }
    }

    pub fn needs(self, needs: &'static [&'static str]) -> Self {
        Self { needs, ..self }
    }

    pub fn owner(self, owner: Owner) -> Self {
        Self { owner, ..self }
    }

    /// Makes it the platform's leg of `search/multi`, with one parameter, `query`.
    pub fn search(self) -> Self {
        let query = Param::required("query", "What to search for.", crate::recipes::QUERY);
        Self { leg_of: Some((Recipe::Search, str::to_owned)), ..self.params([query]) }
    }

    /// Makes it the platform's leg of `creator/card`.
    pub fn card(self, adapt: Adapt) -> Self {
        Self { leg_of: Some((Recipe::Card, adapt)), ..self }
    }

    pub fn found_at(self, found_at: fn(&Link) -> Option<Found>) -> Self {
        Self { found_at, ..self }
    }

    pub fn check(
        self,
        check: impl Fn(&Args) -> Result<Option<(&'static str, Url)>, Problem> + Send + Sync + 'static,
    ) -> Self {
        Self { check: Arc::new(check), ..self }
    }

    pub fn is(&self, platform: &str, name: &str) -> bool {
        self.platform == platform && self.name == name
    }

    pub fn source(&self) -> Source {
        Source::Endpoint { platform: self.platform.clone(), endpoint: self.name.clone() }
    }

    pub fn price(&self) -> Price {
        Price { list: self.credits, max: self.credits * self.pages_max }
    }
}

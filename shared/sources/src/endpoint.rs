//! The declaration of an endpoint.

use std::sync::Arc;

use futures::future::BoxFuture;
use url::Url;
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;
use watchbell_domain::target::Price;

use crate::args::Args;
use crate::exchange::{Exchange, Stop};
use crate::param::Param;

pub type Serving = Result<Served, Stop>;
type Serve = dyn Fn(Arc<Exchange>) -> BoxFuture<'static, Serving> + Send + Sync;
/// Checks what no single parameter can, and gives the URL if the user chooses its host.
type Check = fn(&Args) -> Result<Option<Url>, Problem>;

#[derive(Clone)]
pub struct Endpoint {
    pub platform: String,
    pub name: String,
    pub summary: String,
    pub params: Vec<Param>,
    pub credits: u64,
    pub owner: Owner,
    pub check: Check,
    pub serve: Arc<Serve>,
}

/// Whose source it is, which decides who may share its answers.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Owner {
    /// Public data, the same for everyone. Its answers are cached.
    Platform,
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
            owner: Owner::Platform,
            check: |_| Ok(None),
            serve: Arc::new(move |exchange| Box::pin(serve(exchange))),
        }
    }

    pub fn params(mut self, params: impl IntoIterator<Item = Param>) -> Self {
        self.params.extend(params);
        self
    }

    pub fn owner(self, owner: Owner) -> Self {
        Self { owner, ..self }
    }

    pub fn check(self, check: Check) -> Self {
        Self { check, ..self }
    }

    pub fn price(&self) -> Price {
        Price { list: self.credits, max: self.credits }
    }
}

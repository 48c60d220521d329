//! The endpoints and recipes that can be called.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use watchbell_domain::canonical::ShortHash;
use watchbell_domain::id::AccountId;
use watchbell_domain::problem::Problem;
use watchbell_domain::served::Served;
use watchbell_domain::target::{Params, Price, Source, Target, TargetRequest};
use watchbell_domain::time::Timestamp;

use crate::Result;
use crate::endpoints::EndpointSettings;

#[async_trait]
pub trait Catalogue: Send + Sync {
    /// Checks the parameters and the address rules. Nothing is charged.
    async fn resolve(&self, request: TargetRequest, caller: &Caller) -> Result<Target>;

    /// Zero for a target whose endpoint is gone: its runs fail, which is free.
    async fn price(&self, target: &Target) -> Result<Price>;

    async fn fetch(&self, call: Call<'_>) -> Result<Answer, FetchError>;

    /// The targets that could watch a pasted URL, of which there is at least one. Nothing is charged.
    async fn candidates(&self, pasted: Pasted, caller: &Caller) -> Result<Vec<Target>>;

    /// Fetches once, and picks the candidate that suits the answer.
    async fn detect(&self, candidates: &[Target], caller: &Caller) -> Result<Detected, FetchError>;

    async fn listings(&self) -> Result<Vec<Listing>>;

    /// Checks and stores the operator's settings for an endpoint. `None` takes the endpoint out of the catalogue.
    async fn edit(&self, platform: &str, endpoint: &str, settings: Option<&EndpointSettings>) -> Result<()>;
}

#[derive(Debug, Clone)]
pub struct Caller {
    pub account: AccountId,
    /// Whether the account may use the operator's allowed origins.
    pub trusted: bool,
}

#[derive(Debug, Clone, Copy)]
pub struct Call<'a> {
    pub target: &'a Target,
    pub caller: &'a Caller,
    /// What the caller saw last. If the source still has just that, the answer need not repeat it.
    pub known: Option<&'a Revision>,
    /// A cached answer will do if it was fetched at or after this. `None` always asks the source.
    pub cached_since: Option<Timestamp>,
}

#[derive(Debug, Clone)]
pub struct Answer {
    /// `None` when the source still has the call's `known` revision.
    pub served: Option<Arc<Served>>,
    pub revision: Option<Revision>,
    pub credits: u64,
    pub cached: bool,
    pub fetched_at: Timestamp,
}

pub struct Pasted {
    pub url: String,
    /// `None` leaves it to be found out.
    pub format: Option<WebFormat>,
    /// More parameters for the endpoint.
    pub params: Params,
}

/// The ways to read a URL that no platform serves.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
#[schemars(inline)]
pub enum WebFormat {
    Json,
    Feed,
    Page,
}

impl WebFormat {
    pub const ALL: [Self; 3] = [Self::Json, Self::Feed, Self::Page];

    pub fn name(self) -> &'static str {
        match self {
            Self::Json => "json",
            Self::Feed => "feed",
            Self::Page => "page",
        }
    }
}

pub struct Detected {
    pub target: Target,
    pub answer: Answer,
    /// What the source calls itself, where its data does not say.
    pub title: Option<String>,
}

/// Identifies one version of a source's raw answer.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub struct Revision {
    pub digest: ShortHash,
    pub validator: Option<Validator>,
    /// Stands for how the answer was read. Once an operator changes that, the same answer gives other data.
    pub reader: u32,
}

/// At most [`Validator::BYTES_MAX`] long, since every run rewrites it.
#[derive(Debug, Clone, PartialEq, Eq, Serialize, Deserialize)]
pub enum Validator {
    ETag(String),
    Modified(String),
}

impl Validator {
    pub const BYTES_MAX: usize = 100;
}

#[derive(Debug, Clone, thiserror::Error)]
pub enum FetchError {
    #[error(transparent)]
    Failed(#[from] Problem),
    /// The fault is this machine's, so the run does not count.
    #[error("{0}")]
    PutOff(String),
}

/// One endpoint or recipe, as the platform list and the OpenAPI document describe it.
#[derive(Debug, Clone)]
pub struct Listing {
    pub source: Source,
    pub summary: String,
    pub price: Price,
    pub params: Vec<ParamListing>,
    /// The settings that the operator has yet to give before this can be called.
    pub missing_settings: Vec<String>,
}

#[derive(Debug, Clone, Serialize, schemars::JsonSchema)]
#[schemars(rename = "Parameter")]
pub struct ParamListing {
    pub name: String,
    pub description: String,
    pub required: bool,
    /// The JSON Schema of the value.
    pub schema: Value,
}

/// A failure of the table or of the operator's secrets is ours, and no reason to record a failed run.
impl From<crate::Error> for FetchError {
    fn from(error: crate::Error) -> Self {
        match error {
            crate::Error::Refused(problem) => Self::Failed(problem),
            ours => {
                tracing::error!(error = %ours, "a fetch was put off");
                Self::PutOff("the server could not read what the call needs".into())
            }
        }
    }
}

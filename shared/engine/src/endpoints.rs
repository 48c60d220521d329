//! The operator's changes to the catalogue: endpoints of their own, and other prices for built-in ones.

use std::collections::BTreeMap;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Api, Result, Shelf};

/// Holds [`EndpointSettings`] under `platform/endpoint`.
pub const SHELF: &str = "endpoints";

/// Has no `Debug`, since the headers are secret.
#[derive(Clone, Serialize, Deserialize)]
pub struct EndpointSettings {
    pub enabled: bool,
    pub price: Option<u64>,
    /// `None` for a built-in endpoint.
    pub own: Option<OwnEndpoint>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct OwnEndpoint {
    pub url: String,
    pub summary: Option<String>,
    pub params: Vec<OwnParam>,
    pub headers: BTreeMap<String, String>,
    pub select: Option<String>,
    pub id: Option<String>,
}

#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "EndpointParameter", inline)]
pub struct OwnParam {
    pub name: String,
    pub description: Option<String>,
    /// One that is in the URL and has no default is always required.
    #[serde(default)]
    pub required: bool,
    pub default: Option<String>,
    /// The only values that it may have.
    #[serde(default)]
    pub choices: Vec<String>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "EndpointSettings")]
pub struct EndpointView {
    platform: String,
    endpoint: String,
    built_in: bool,
    enabled: bool,
    /// Null for the usual price.
    price: Option<u64>,
    url: Option<String>,
    summary: Option<String>,
    params: Vec<OwnParam>,
    /// The headers' values are never shown.
    header_names: Vec<String>,
    select: Option<String>,
    id: Option<String>,
}

impl EndpointView {
    fn new(platform: &str, endpoint: &str, EndpointSettings { enabled, price, own }: EndpointSettings) -> Self {
        let built_in = own.is_none();
        let (url, summary, params, header_names, select, id) = own.map_or_else(Default::default, |own| {
            (Some(own.url), own.summary, own.params, own.headers.into_keys().collect(), own.select, own.id)
        });
        Self {
            platform: platform.into(),
            endpoint: endpoint.into(),
            built_in,
            enabled,
            price,
            url,
            summary,
            params,
            header_names,
            select,
            id,
        }
    }
}

impl Api {
    pub async fn put_endpoint(
        &self,
        platform: &str,
        endpoint: &str,
        settings: EndpointSettings,
    ) -> Result<EndpointView> {
        self.runner.catalogue.edit(platform, endpoint, Some(&settings)).await?;
        Ok(EndpointView::new(platform, endpoint, settings))
    }

    pub async fn remove_endpoint(&self, platform: &str, endpoint: &str) -> Result<()> {
        self.runner.catalogue.edit(platform, endpoint, None).await
    }

    pub async fn endpoint_settings(&self) -> Result<Vec<EndpointView>> {
        let view = |(path, settings): (String, _)| {
            path.split_once('/').map(|(platform, name)| EndpointView::new(platform, name, settings))
        };
        Ok(Shelf::new(self.context.clone(), SHELF).all().await?.into_iter().filter_map(view).collect())
    }
}

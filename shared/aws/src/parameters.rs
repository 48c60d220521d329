//! The operator's secrets, from SSM Parameter Store.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_ssm::Client;
use secrecy::SecretString;
use tokio::sync::Mutex;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::secrets::{Secrets, SecretsError};

use crate::{SdkConfig, describe};

/// How long a changed parameter can take to reach a warm function.
const KEPT_FOR: Duration = Duration::from_mins(5);

/// The setting `NAME` is the parameter `PATH/NAME`. All are read together, on first use.
pub struct ParameterStore {
    client: Client,
    path: String,
    clock: Arc<dyn Clock>,
    read: Mutex<(Timestamp, HashMap<String, SecretString>)>,
}

impl ParameterStore {
    pub fn new(config: &SdkConfig, path: String, clock: Arc<dyn Clock>) -> Self {
        Self { client: Client::new(config), path, clock, read: Mutex::default() }
    }

    async fn read_all(&self) -> Result<HashMap<String, SecretString>, SecretsError> {
        let request = self.client.get_parameters_by_path().path(&self.path).with_decryption(true);
        let pages = request
            .into_paginator()
            .send()
            .try_collect()
            .await
            .map_err(|error| SecretsError(describe(error).into()))?;
        let parameters = pages.iter().flat_map(|page| page.parameters()).filter_map(|parameter| {
            let value = parameter.value().map(str::trim).filter(|value| !value.is_empty())?;
            Some((parameter.name()?.rsplit('/').next()?.to_owned(), value.into()))
        });
        Ok(parameters.collect())
    }
}

#[async_trait]
impl Secrets for ParameterStore {
    async fn get(&self, setting: &str) -> Result<Option<SecretString>, SecretsError> {
        let mut read = self.read.lock().await;
        if self.clock.now().since(read.0) > KEPT_FOR {
            *read = (self.clock.now(), self.read_all().await?);
        }
        Ok(read.1.get(setting).cloned())
    }
}

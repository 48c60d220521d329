//! Every setting. Nothing else reads the environment.

use std::collections::HashMap;
use std::env;
use std::str::FromStr;
use std::time::Duration;

use async_trait::async_trait;
use secrecy::SecretString;
use tracing::level_filters::LevelFilter;
use url::Url;
use watchbell_engine::ports::secrets::{ADMIN_TOKEN, Secrets, SecretsError};
#[cfg(feature = "catalogue")]
use watchbell_news::{GdeltSettings, Polling};
use watchbell_outbound::OutboundSettings;

const CACHE_SECONDS_DEFAULT: u64 = 300;
const HTTP_URL: &str = "an http or https URL without a query";

#[derive(Debug, thiserror::Error)]
#[error("{name} must be {expected}")]
pub struct SettingsError {
    name: &'static str,
    expected: &'static str,
}

#[derive(Debug, Clone)]
pub struct Settings {
    pub(crate) outbound: OutboundSettings,
    pub cache_lifetime: Duration,
    #[cfg(feature = "catalogue")]
    pub(crate) gdelt: GdeltSettings,
    pub log_level: LevelFilter,
}

impl Settings {
    pub fn from_environment() -> Result<Self, SettingsError> {
        Self::read(variable)
    }

    pub fn read(get: impl Fn(&str) -> Option<String>) -> Result<Self, SettingsError> {
        let origins = |list: &str| list.split(',').filter(|entry| !entry.trim().is_empty()).map(origin).collect();
        let allowed_origins = parse(
            &get,
            "WATCHBELL_ALLOW_ORIGINS",
            "origins with commas between them, such as http://127.0.0.1:9000",
            origins,
        )?;
        let upstream_base = parse(&get, "WATCHBELL_UPSTREAM_BASE", HTTP_URL, http_url)?;
        let cache_seconds =
            parse(&get, "WATCHBELL_CACHE_SECONDS", "a whole number of seconds", |text| text.parse().ok())?;
        let log_level =
            parse(&get, "WATCHBELL_LOG", "one of off, error, warn, info", |text| LevelFilter::from_str(text).ok())?;
        Ok(Self {
            outbound: OutboundSettings { allowed_origins: allowed_origins.unwrap_or_default(), upstream_base },
            cache_lifetime: Duration::from_secs(cache_seconds.unwrap_or(CACHE_SECONDS_DEFAULT)),
            #[cfg(feature = "catalogue")]
            gdelt: gdelt(&get)?,
            log_level: log_level.unwrap_or(LevelFilter::INFO),
        })
    }
}

#[cfg(feature = "catalogue")]
fn gdelt(get: impl Fn(&str) -> Option<String>) -> Result<GdeltSettings, SettingsError> {
    let polling = parse(&get, "WATCHBELL_GDELT", "one of auto, always, off", |text| match text {
        "auto" => Some(Polling::Auto),
        "always" => Some(Polling::Always),
        "off" => Some(Polling::Off),
        _ => None,
    })?;
    let translations = parse(&get, "WATCHBELL_GDELT_TRANSLATIONS", "true or false", |text| text.parse().ok())?;
    let folder = |text: &str| http_url(&format!("{}/", text.trim_end_matches('/')));
    let base = parse(&get, "WATCHBELL_GDELT_URL", HTTP_URL, folder)?;
    Ok(GdeltSettings { polling: polling.unwrap_or_default(), translations: translations.unwrap_or(false), base })
}

/// How a command finds its server.
pub struct ClientSettings {
    pub url: Option<Url>,
    pub api_key: Option<SecretString>,
    pub admin_token: Option<SecretString>,
}

impl ClientSettings {
    pub fn from_environment() -> Result<Self, SettingsError> {
        let [api_key, admin_token] = ["WATCHBELL_API_KEY", ADMIN_TOKEN].map(|name| variable(name).map(Into::into));
        Ok(Self { url: parse(variable, "WATCHBELL_URL", HTTP_URL, http_url)?, api_key, admin_token })
    }
}

/// The resources that `template.yaml` hands to each function.
#[derive(Debug, Clone)]
pub struct AwsSettings {
    pub table: String,
    pub runs_queue_url: String,
    pub deliveries_queue_url: String,
    pub event_bus: Option<String>,
    pub bucket: String,
    pub parameter_path: String,
}

impl AwsSettings {
    pub fn from_environment() -> Result<Self, SettingsError> {
        let required = |name| variable(name).ok_or(SettingsError { name, expected: "set" });
        Ok(Self {
            table: required("WATCHBELL_TABLE")?,
            runs_queue_url: required("WATCHBELL_RUNS_QUEUE")?,
            deliveries_queue_url: required("WATCHBELL_DELIVERIES_QUEUE")?,
            event_bus: variable("WATCHBELL_EVENT_BUS"),
            bucket: required("WATCHBELL_BUCKET")?,
            parameter_path: required("WATCHBELL_PARAMETER_PATH")?,
        })
    }
}

/// The operator's secrets on one machine.
#[derive(Clone, Default)]
pub struct EnvironmentSecrets(HashMap<String, SecretString>);

impl EnvironmentSecrets {
    pub fn read() -> Self {
        let names = env::vars_os()
            .filter_map(|(name, _)| name.into_string().ok())
            .filter(|name| name.starts_with("WATCHBELL_"));
        Self(names.filter_map(|name| Some((name.clone(), variable(&name)?.into()))).collect())
    }

    pub fn has(&self, setting: &str) -> bool {
        self.0.contains_key(setting)
    }

    /// Gives `setting` a value unless the environment has.
    pub fn or(mut self, setting: &str, value: &str) -> Self {
        self.0.entry(setting.into()).or_insert_with(|| value.into());
        self
    }
}

#[async_trait]
impl Secrets for EnvironmentSecrets {
    async fn get(&self, setting: &str) -> Result<Option<SecretString>, SecretsError> {
        Ok(self.0.get(setting).cloned())
    }
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    Some(env::var_os(name)?.to_string_lossy().trim().to_owned()).filter(|value| !value.is_empty())
}

fn parse<T>(
    get: impl Fn(&str) -> Option<String>,
    name: &'static str,
    expected: &'static str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, SettingsError> {
    get(name).map(|text| parse(&text).ok_or(SettingsError { name, expected })).transpose()
}

fn http_url(text: &str) -> Option<Url> {
    Url::parse(text)
        .ok()
        .filter(|url| matches!(url.scheme(), "http" | "https") && url.query().is_none() && url.fragment().is_none())
}

/// A path is refused, because it would look like a limit and be none.
fn origin(text: &str) -> Option<url::Origin> {
    http_url(text).filter(|url| url.path() == "/" && url.username().is_empty()).map(|url| url.origin())
}

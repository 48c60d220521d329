//! The operator's secrets: the admin token and platform credentials.

use async_trait::async_trait;
use secrecy::SecretString;

use super::BoxError;

pub const ADMIN_TOKEN: &str = "WATCHBELL_ADMIN_TOKEN";

#[async_trait]
pub trait Secrets: Send + Sync {
    /// `setting` is a name such as [`ADMIN_TOKEN`]. An empty value counts as none.
    async fn get(&self, setting: &str) -> Result<Option<SecretString>, SecretsError>;
}

#[derive(Debug, thiserror::Error)]
#[error("the operator's secrets cannot be read: {0}")]
pub struct SecretsError(pub BoxError);

//! The story index's segments, in S3.

use std::sync::Arc;
use std::time::Duration;

use object_store::aws::AmazonS3Builder;
use object_store::{ClientOptions, ObjectStore, RetryConfig};
use watchbell_engine::ports::BoxError;

/// The region and the role's credentials come from Lambda's environment.
pub fn open_bucket(name: &str) -> Result<Arc<dyn ObjectStore>, BoxError> {
    // Its own defaults would go on for three minutes, far past a lease or the gateway's limit.
    let retry = RetryConfig { max_retries: 3, retry_timeout: Duration::from_secs(5), ..RetryConfig::default() };
    // Plain HTTP is used only if the endpoint is set to it.
    let client = ClientOptions::new().with_allow_http(true).with_timeout(Duration::from_secs(20));
    Ok(Arc::new(
        AmazonS3Builder::from_env().with_bucket_name(name).with_client_options(client).with_retry(retry).build()?,
    ))
}

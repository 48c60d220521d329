//! Connects the real AWS SDK to its stand-in, without a socket.

use std::time::Duration;

use aws_sdk_dynamodb::config::{Credentials, Region, SharedCredentialsProvider, StalledStreamProtectionConfig};
use aws_smithy_runtime_api::client::http::{HttpConnector, HttpConnectorFuture, SharedHttpConnector, http_client_fn};
use aws_smithy_runtime_api::client::orchestrator::{HttpRequest, HttpResponse};
use watchbell_aws::SdkConfig;

use super::aws::Aws;

impl Aws {
    /// Built by hand, so that nothing is read from the environment or asked of a metadata service.
    pub fn config(&self) -> SdkConfig {
        let connector = SharedHttpConnector::new(self.clone());
        SdkConfig::builder()
            .behavior_version(aws_config::BehaviorVersion::latest())
            .region(Region::new("us-east-1"))
            .endpoint_url("http://127.0.0.1:1")
            .credentials_provider(SharedCredentialsProvider::new(Credentials::new("test", "test", None, None, "tests")))
            .retry_config(aws_config::retry::RetryConfig::standard().with_initial_backoff(Duration::ZERO))
            .stalled_stream_protection(StalledStreamProtectionConfig::disabled())
            .http_client(http_client_fn(move |_, _| connector.clone()))
            .build()
    }
}

impl std::fmt::Debug for Aws {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("Aws")
    }
}

impl HttpConnector for Aws {
    fn call(&self, request: HttpRequest) -> HttpConnectorFuture {
        let aws = self.clone();
        HttpConnectorFuture::new(async move {
            tokio::task::yield_now().await; // Lets concurrent callers interleave, as a network would.
            let operation = request.headers().get("x-amz-target").unwrap().rsplit('.').next().unwrap();
            let (status, body) =
                aws.answer(operation, serde_json::from_slice(request.body().bytes().unwrap()).unwrap());
            Ok(HttpResponse::new(status.try_into().unwrap(), body.to_string().into()))
        })
    }
}

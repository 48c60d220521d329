//! The ports on AWS: DynamoDB, SQS, EventBridge, SSM and S3.

mod bucket;
mod bus;
mod dynamo;
mod parameters;
mod queue;

use std::time::Duration;

pub use aws_config::SdkConfig;
use aws_config::timeout::TimeoutConfig;
use aws_config::{BehaviorVersion, ConfigLoader};
pub use object_store::ObjectStore;

pub use self::bucket::open_bucket;
pub use self::bus::EventBridgeBus;
pub use self::dynamo::DynamoTable;
pub use self::parameters::ParameterStore;
pub use self::queue::{SqsQueue, handle_batch};

/// The SDK's own limit on a read is five minutes, which would outlast a lease.
pub fn config_loader() -> ConfigLoader {
    let timeouts = TimeoutConfig::builder()
        .connect_timeout(Duration::from_secs(2))
        .operation_attempt_timeout(Duration::from_secs(3))
        .operation_timeout(Duration::from_secs(8));
    aws_config::defaults(BehaviorVersion::latest()).timeout_config(timeouts.build())
}

/// An SDK error's own text is only "service error". The cause is further down, and the raw response must stay out of
/// the log, since a failed condition comes back with the stored item.
fn describe(error: impl std::error::Error + 'static) -> String {
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |&error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}

//! The start-up that the Lambda functions share: settings, logging, and the AWS adapters, each made once.

use std::sync::Arc;

use aws_lambda_events::sqs::SqsEvent;
use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde::de::IgnoredAny;
use watchbell_app::{Adapters, Assembly, AwsSettings, Host, Settings, SystemClock, SystemNetwork, logging};
use watchbell_aws::{DynamoTable, EventBridgeBus, ObjectStore, ParameterStore, SdkConfig, SqsQueue};
use watchbell_engine::Worker;
use watchbell_engine::ports::BoxError;
use watchbell_engine::ports::secrets::Secrets;
use watchbell_engine::ports::sender::Bus;

pub struct Function {
    pub assembly: Assembly,
    resources: AwsSettings,
    config: SdkConfig,
}

impl Function {
    pub async fn start() -> Result<Self, Error> {
        let (settings, resources) = (Settings::from_environment()?, AwsSettings::from_environment()?);
        let host = Host::Lambda { has_bus: resources.event_bus.is_some() };
        logging::start(settings.log_level, host);
        let (config, clock) = (watchbell_aws::config_loader().load().await, Arc::new(SystemClock));
        let (runs, deliveries) = (resources.runs_queue_url.clone(), resources.deliveries_queue_url.clone());
        let adapters = Adapters {
            table: Arc::new(DynamoTable::new(&config, resources.table.clone(), clock.clone())),
            queue: Arc::new(SqsQueue::new(&config, runs, deliveries, clock.clone())),
            clock,
            network: Arc::new(SystemNetwork),
        };
        Ok(Self { assembly: Assembly::new(settings, host, adapters), resources, config })
    }

    pub fn bus(&self) -> Option<Arc<dyn Bus>> {
        Some(Arc::new(EventBridgeBus::new(&self.config, self.resources.event_bus.clone()?)))
    }

    pub fn segments(&self) -> Box<impl Fn() -> Result<Arc<dyn ObjectStore>, BoxError> + use<>> {
        let bucket = self.resources.bucket.clone();
        Box::new(move || watchbell_aws::open_bucket(&bucket))
    }

    pub fn secrets(&self) -> Arc<dyn Secrets> {
        Arc::new(ParameterStore::new(&self.config, self.resources.parameter_path.clone(), Arc::new(SystemClock)))
    }
}

/// Serves an SQS event source for the life of the process.
pub async fn consume(worker: &dyn Worker) -> Result<(), Error> {
    let handle = |event: LambdaEvent<SqsEvent>| async {
        Ok::<_, Error>(watchbell_aws::handle_batch(worker, event.payload).await)
    };
    lambda_runtime::run(service_fn(handle)).await
}

/// Serves a schedule for the life of the process. It ignores the event, which can come late or twice.
pub async fn on_schedule(tick: impl AsyncFn() -> watchbell_engine::Result<()>) -> Result<(), Error> {
    let handle = |_: LambdaEvent<IgnoredAny>| async {
        // Nobody waits for the result, so the log is the only place where the cause can be read.
        tick().await.inspect_err(|error| tracing::error!(%error, "the tick failed")).map_err(Error::from)
    };
    lambda_runtime::run(service_fn(handle)).await
}

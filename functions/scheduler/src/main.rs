//! Ticks once a minute. It goes by the clock and ignores the event, which can come late or twice.

use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde::de::IgnoredAny;
use watchbell_lambda::Function;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let scheduler = Function::start().await?.assembly.scheduler();
    lambda_runtime::run(service_fn(|_: LambdaEvent<IgnoredAny>| async { scheduler.tick().await.map_err(Error::from) }))
        .await
}

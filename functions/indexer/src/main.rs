//! Polls GDELT and the operator's feeds into the story index, once a minute.

use lambda_runtime::{Error, LambdaEvent, service_fn};
use serde::de::IgnoredAny;
use watchbell_lambda::Function;

/// The system's allocator keeps what a merge has freed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), Error> {
    let function = Function::start().await?;
    let index = function.assembly.news_index(function.segments());
    lambda_runtime::run(service_fn(|_: LambdaEvent<IgnoredAny>| async { index.tick().await.map_err(Error::from) }))
        .await
}

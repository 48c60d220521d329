//! Polls GDELT and the operator's feeds into the story index, once a minute.

use watchbell_lambda::Function;

/// The system's allocator keeps what a merge has freed.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_runtime::Error> {
    let function = Function::start().await?;
    let index = function.assembly.news_index(function.segments());
    watchbell_lambda::on_schedule(async || index.tick().await).await
}

//! Works the queue of runs.

use watchbell_lambda::Function;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_runtime::Error> {
    let function = Function::start().await?;
    let index = function.assembly.news_index(function.segments());
    watchbell_lambda::consume(&*function.assembly.runner(function.secrets(), index)).await
}

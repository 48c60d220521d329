//! Works the queue of deliveries.

use watchbell_lambda::Function;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_runtime::Error> {
    let function = Function::start().await?;
    watchbell_lambda::consume(&*function.assembly.deliverer(function.bus())).await
}

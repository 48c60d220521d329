//! Answers API Gateway.

use watchbell_lambda::Function;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_http::Error> {
    let function = Function::start().await?;
    let (assembly, secrets) = (&function.assembly, function.secrets());
    let runner = assembly.runner(secrets.clone(), assembly.news_index(function.segments()));
    // Its deliverer sends only test events to webhooks, so it needs no bus.
    let api = assembly.api(runner, assembly.deliverer(None));
    lambda_http::run(watchbell_web::router(api, secrets)).await
}

//! Answers API Gateway.

use watchbell_lambda::Function;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_http::Error> {
    let function = Function::start().await?;
    let (assembly, secrets) = (&function.assembly, function.secrets());
    // Its deliverer sends only test events to webhooks, so it needs no bus.
    let api = assembly.api(assembly.runner(secrets.clone()), assembly.deliverer(None));
    lambda_http::run(watchbell_web::router(api, secrets)).await
}

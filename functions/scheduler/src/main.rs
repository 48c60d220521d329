//! Queues what falls due, once a minute.

use watchbell_lambda::Function;

#[tokio::main(flavor = "current_thread")]
async fn main() -> Result<(), lambda_runtime::Error> {
    let scheduler = Function::start().await?.assembly.scheduler();
    watchbell_lambda::on_schedule(async || {
        scheduler.tick().await?;
        let overdue_s = scheduler.overdue().await?.as_secs();
        // The template makes the lag alarm's metric from this line.
        tracing::info!(overdue_s, "tick");
        Ok(())
    })
    .await
}

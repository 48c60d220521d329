//! The scheduler, the indexer and the two workers, as tasks of one process.

use std::convert::Infallible;
use std::sync::Arc;

use tokio_util::task::TaskTracker;
use watchbell_engine::ports::queue::{Delayed, Lane};
use watchbell_engine::{Deliverer, Runner, Scheduler, Worker};
use watchbell_local::MemoryQueue;
use watchbell_news::NewsIndex;

pub async fn tick(scheduler: Scheduler) -> Infallible {
    loop {
        tokio::time::sleep(Scheduler::TICK).await;
        if let Err(error) = scheduler.tick().await {
            tracing::error!(%error, "the scheduler's tick failed");
        }
    }
}

pub async fn index(index: Arc<NewsIndex>) -> Infallible {
    loop {
        // A task of its own, so that a panic costs one round.
        let round = index.clone();
        if let Ok(Err(error)) = tokio::spawn(async move { round.tick().await }).await {
            tracing::error!(%error, "the indexer's round failed");
        }
        drop(tokio::time::timeout(NewsIndex::TICK, index.woken()).await);
    }
}

pub async fn work(
    queue: Arc<MemoryQueue>,
    runner: Arc<Runner>,
    deliverer: Arc<Deliverer>,
    tasks: TaskTracker,
) -> Infallible {
    loop {
        let Delayed { lane, message, .. } = queue.receive().await;
        let worker: Arc<dyn Worker> = if lane == Lane::Runs { runner.clone() } else { deliverer.clone() };
        // A worker logs its own errors, and the sweep brings back what it left.
        tasks.spawn(async move { worker.handle(&message).await.is_ok() });
    }
}

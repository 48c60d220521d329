//! Assembles the product on either set of adapters, and drives its scheduler and workers.

use std::path::PathBuf;
use std::sync::{Arc, RwLock};
use std::time::Duration;

use futures::future::join_all;
use serde_json::{Value, json};
use tempfile::TempDir;
use watchbell_app::{Adapters, Assembly, EnvironmentSecrets, Host, Settings};
use watchbell_aws::{DynamoTable, EventBridgeBus, SqsQueue, handle_batch};
use watchbell_domain::time::{DAY, Timestamp};
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::queue::{Lane, Queue};
use watchbell_engine::ports::secrets::ADMIN_TOKEN;
use watchbell_engine::ports::sender::Bus;
use watchbell_engine::ports::table::Table;
use watchbell_engine::{Deliverer, Runner, Scheduler, Worker};
use watchbell_local::{MemoryQueue, SqliteTable};
use watchbell_news::NewsIndex;

use super::Client;
use super::aws::{Aws, TABLE};
use super::clock::ManualClock;
use super::network::ScriptedNetwork;
use super::stub::Stub;
use super::tap::Tap;

pub const REDDIT_LOGIN: &str = "/www.reddit.com/api/v1/access_token";
pub const BLUESKY_LOGIN: &str = "/bsky.social/xrpc/com.atproto.server.createSession";
const RUNS_QUEUE: &str = "http://127.0.0.1:1/0/runs";
const DELIVERIES_QUEUE: &str = "http://127.0.0.1:1/0/deliveries";

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Backend {
    Sqlite,
    Aws,
}

pub struct World {
    pub clock: Arc<ManualClock>,
    pub network: Arc<ScriptedNetwork>,
    pub table: Arc<Tap>,
    /// Also stands in for the platforms, under `/HOST/PATH`.
    pub source: Stub,
    pub receiver: Stub,
    pub aws: Option<Aws>,
    pub admin: Client,
    /// A trusted, unmetered account.
    pub user: Client,
    process: Arc<RwLock<Option<Arc<Process>>>>,
    folder: TempDir,
}

/// All that a restart loses.
struct Process {
    router: axum::Router,
    scheduler: Scheduler,
    runner: Arc<Runner>,
    deliverer: Arc<Deliverer>,
    queue: Arc<MemoryQueue>,
    index: Arc<NewsIndex>,
}

impl World {
    pub async fn new(backend: Backend) -> Self {
        let (clock, folder) = (Arc::new(ManualClock::new()), TempDir::new().unwrap());
        let aws = (backend == Backend::Aws).then(|| Aws::new(clock.clone()));
        let table: Arc<dyn Table> = match &aws {
            Some(aws) => Arc::new(DynamoTable::new(&aws.config(), TABLE.into(), clock.clone())),
            None => Arc::new(SqliteTable::open(&folder.path().join("test.db"), clock.clone()).unwrap()),
        };
        let process = Arc::new(RwLock::new(None::<Arc<Process>>));
        let current = process.clone();
        let router = axum::Router::new().fallback_service(tower::service_fn(move |request| {
            tower::ServiceExt::oneshot(current.read().unwrap().as_ref().unwrap().router.clone(), request)
        }));
        let admin = Client::new(router, Some(("authorization", "Bearer the-admin-token".into())));
        let (source, receiver) = (Stub::start(404).await, Stub::start(200).await);
        let (network, table) = (Arc::default(), Arc::new(Tap::new(table)));
        let mut world =
            Self { clock, network, table, source, receiver, aws, user: admin.clone(), admin, process, folder };
        world.restart_with(&[]).await;
        world.user = world.admin.new_account(json!({"trusted": true, "monitor_limit": 1000})).await;
        world
    }

    /// A new process on the same table, with these settings and secrets added to the usual ones.
    pub async fn restart_with(&self, settings: &[(&str, &str)]) {
        let (source, receiver) = (self.source.port, self.receiver.port);
        let origins = format!("http://127.0.0.1:{source},http://127.0.0.1:{receiver},http://hooks.test:{receiver}");
        let base = self.source.url("");
        let usual = [
            ("WATCHBELL_ALLOW_ORIGINS", &*origins),
            ("WATCHBELL_UPSTREAM_BASE", &base),
            (ADMIN_TOKEN, "the-admin-token"),
            ("WATCHBELL_GDELT", "off"),
        ];
        let all = || settings.iter().chain(&usual);
        let secrets =
            Arc::new(all().fold(EnvironmentSecrets::default(), |secrets, (name, value)| secrets.or(name, value)));
        let settings =
            Settings::read(|wanted| all().find(|(name, _)| *name == wanted).map(|(_, value)| value.to_string()))
                .unwrap();

        let memory_queue = Arc::new(MemoryQueue::new(self.clock.clone()));
        let (host, queue, bus): (_, Arc<dyn Queue>, Option<Arc<dyn Bus>>) = match self.aws.as_ref().map(Aws::config) {
            Some(config) => (
                Host::Lambda { has_bus: true },
                Arc::new(SqsQueue::new(&config, RUNS_QUEUE.into(), DELIVERIES_QUEUE.into(), self.clock.clone())),
                Some(Arc::new(EventBridgeBus::new(&config, "alerts".into()))),
            ),
            None => (Host::OneMachine, memory_queue.clone(), None),
        };
        let adapters =
            Adapters { table: self.table.clone(), queue, clock: self.clock.clone(), network: self.network.clone() };
        let assembly = Assembly::new(settings, host, adapters);
        let segments = self.segment_folder();
        let index = assembly.news_index(Box::new(move || watchbell_local::open_folder(&segments)));
        let (runner, deliverer, scheduler) =
            (assembly.runner(secrets.clone(), index.clone()), assembly.deliverer(bus), assembly.scheduler());
        if host == Host::OneMachine {
            scheduler.take_up_all().await.unwrap();
        }
        let router = watchbell_web::router(assembly.api(runner.clone(), deliverer.clone()), secrets);
        *self.process.write().unwrap() =
            Some(Arc::new(Process { router, scheduler, runner, deliverer, queue: memory_queue, index }));
    }

    /// Restarts with credentials for every platform, and no cache.
    pub async fn restart_with_credentials(&self) {
        let names = [
            "GITHUB_TOKEN",
            "YOUTUBE_KEY",
            "REDDIT_CLIENT_ID",
            "REDDIT_CLIENT_SECRET",
            "BLUESKY_HANDLE",
            "BLUESKY_PASSWORD",
        ];
        let settings = names.map(|name| (format!("WATCHBELL_{name}"), format!("hush-{name}")));
        let settings = settings.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        self.restart_with(&settings.chain([("WATCHBELL_CACHE_SECONDS", "0")]).collect::<Vec<_>>()).await;
        self.source.set(REDDIT_LOGIN, json!({"access_token": "hush-reddit", "expires_in": 3600}));
        self.source.set(BLUESKY_LOGIN, json!({"accessJwt": "hush-bluesky"}));
    }

    /// The API of the process that is running now. It goes on working after a restart, as another Lambda instance would.
    pub fn current_router(&self) -> axum::Router {
        self.process().router.clone()
    }

    /// The indexer of the process that is running now. `advance` leaves its rounds to the test.
    pub fn indexer(&self) -> Arc<NewsIndex> {
        self.process().index.clone()
    }

    pub fn segment_folder(&self) -> PathBuf {
        self.folder.path().join("news")
    }

    pub fn now(&self) -> Timestamp {
        self.clock.now()
    }

    /// A trusted account with a balance.
    pub async fn metered(&self, credits: u64) -> Client {
        self.admin.new_account(json!({"trusted": true, "credits": credits})).await
    }

    pub async fn tick(&self) {
        self.process().scheduler.tick().await.unwrap();
    }

    /// Works every message that is due now, and those that follow from them. Returns how many failed.
    pub async fn settle(&self) -> usize {
        let mut failed = 0;
        loop {
            let outcomes = self.work_due_messages().await;
            if outcomes.is_empty() {
                return failed;
            }
            failed += outcomes.iter().filter(|succeeded| !**succeeded).count();
        }
    }

    /// Lets time pass, with a tick each minute and each message worked on time. Ticks that would find nothing are skipped.
    pub async fn advance(&self, duration: Duration) {
        let end = self.now() + duration;
        let mut tick_at = self.now();
        loop {
            if self.now() >= tick_at {
                self.tick().await;
                tick_at = self.now() + Scheduler::TICK;
            }
            self.settle().await;
            if self.now() >= end {
                return;
            }
            let next_due = self.first_due(end).await.unwrap_or(end + Scheduler::TICK);
            tick_at = tick_at.max(next_due - Scheduler::TICK / 2);
            self.clock.set(tick_at.min(end).min(self.next_message_at().unwrap_or(end)));
        }
    }

    /// Drops every message in the queues, as an outage might.
    pub fn lose_messages(&self) {
        self.aws.iter().for_each(|aws| aws.state.lock().unwrap().messages.clear());
        let now = self.now();
        self.clock.set(now + DAY);
        while self.process().queue.try_receive().is_some() {}
        self.clock.set(now);
    }

    /// The details of the events on the bus, where there is one.
    pub fn bus_events(&self) -> Option<Vec<Value>> {
        let bus = self.aws.as_ref()?.state.lock().unwrap().bus.clone();
        Some(bus.iter().map(|entry| serde_json::from_str(entry["Detail"].as_str().unwrap()).unwrap()).collect())
    }

    /// No test may leave work behind that should have been done.
    pub async fn finish(&self) {
        assert_eq!(self.settle().await, 0, "messages failed");
        let overdue = self.table.due(None, self.now() - Duration::from_secs(10), 10).await.unwrap().entries;
        assert!(overdue.is_empty(), "work was left behind: {overdue:?}");
    }

    async fn work_due_messages(&self) -> Vec<bool> {
        let process = self.process();
        let worker = |is_run: bool| -> &dyn Worker { if is_run { &*process.runner } else { &*process.deliverer } };
        let Some(aws) = &self.aws else {
            let messages: Vec<_> = std::iter::from_fn(|| process.queue.try_receive()).collect();
            return join_all(
                messages.iter().map(|due| async { worker(due.lane == Lane::Runs).handle(&due.message).await.is_ok() }),
            )
            .await;
        };
        let now = self.now();
        let messages: Vec<_> = aws.state.lock().unwrap().messages.extract_if(.., |(at, _), _| *at <= now).collect();
        let invoke = async |((_, id), (queue, body)): ((Timestamp, usize), (String, String))| {
            let event = json!({"Records": [{"messageId": id.to_string(), "body": body, "eventSource": "aws:sqs"}]});
            handle_batch(worker(queue == RUNS_QUEUE), serde_json::from_value(event).unwrap())
                .await
                .batch_item_failures
                .is_empty()
        };
        join_all(messages.into_iter().map(invoke)).await
    }

    fn next_message_at(&self) -> Option<Timestamp> {
        match &self.aws {
            Some(aws) => aws.state.lock().unwrap().messages.first_key_value().map(|((at, _), _)| *at),
            None => self.process().queue.next_at(),
        }
    }

    async fn first_due(&self, until: Timestamp) -> Option<Timestamp> {
        self.table.due(None, until, 1).await.unwrap().entries.first().map(|due| due.at)
    }

    fn process(&self) -> Arc<Process> {
        self.process.read().unwrap().clone().unwrap()
    }
}

//! Bad days, from a seed. Work advances one port call at a time in random order, while messages are lost and repeated,
//! writes fail or only seem to, and workers stall or die. Then the faults stop, and the books must balance.
//!
//! A run covers two to three weeks, with outages of hours and a source that kills every worker that calls it.
//!
//! `WATCHBELL_TEST_SEEDS=0..10000` picks the seeds.

mod audit;
mod index;
mod ports;
mod watch_audit;

use std::sync::Arc;
use std::task::{Context as TaskContext, Poll, Waker};

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use rand::SeedableRng;
use rand::rngs::StdRng;
use watchbell_app::EnvironmentSecrets;
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::queue::Lane;
use watchbell_engine::ports::secrets::ADMIN_TOKEN;
use watchbell_engine::{Api, Context, Deliverer, Options, Runner, Scheduler, Worker};

use self::ports::Outside;
use crate::support::*;

const STEPS: usize = 4_000;
const LAMBDA_TIMEOUT: Duration = Duration::from_secs(70);
const GRANTED: u64 = 200;
const TOP_UP: u64 = 100_000;
const MONITORS_MAX: usize = 4;

struct Simulation {
    outside: Arc<Outside>,
    scheduler: Arc<Scheduler>,
    runner: Arc<Runner>,
    deliverer: Arc<Deliverer>,
    admin: Client,
    /// A metered account and an unmetered one.
    users: [Client; 2],
    tasks: Vec<LocalBoxFuture<'static, ()>>,
    /// One machine can sleep, and go on with its work after the leases have expired. Lambda ends it instead.
    one_machine: bool,
    stalled: Vec<LocalBoxFuture<'static, ()>>,
}

#[test]
fn bad_days_lose_nothing_and_charge_nothing_twice() {
    let seeds = std::env::var("WATCHBELL_TEST_SEEDS").unwrap_or("0..24".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let mut totals = audit::Totals::default();
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        println!("seed {seed}");
        let mut simulation = Simulation::new(seed);
        simulation.outside.set_faulty(true);
        (0..STEPS).for_each(|_| simulation.step());
        simulation.outside.set_faulty(false);
        simulation.recover();
        finish(watch_audit::check(&simulation, &mut totals));
        finish(audit::check(&simulation, &mut totals));
    }
    println!("{totals:?}");
    assert!(
        [
            totals.changes,
            totals.retried,
            totals.dropped,
            totals.deleted,
            totals.killed,
            totals.watch_events,
            totals.summaries
        ]
        .iter()
        .all(|count| *count > 0),
        "the simulation did too little: {totals:?}"
    );
}

fn finish<T>(work: impl Future<Output = T>) -> T {
    let mut work = std::pin::pin!(work);
    loop {
        if let Some(done) = work.as_mut().now_or_never() {
            return done;
        }
    }
}

impl Simulation {
    fn new(seed: u64) -> Self {
        let outside = Arc::new(Outside::new(seed));
        let one_machine = seed % 2 == 1;
        let options = Options { sole_process: one_machine, events_to_bus: true, reply_bytes_max: usize::MAX };
        let context =
            Context::new(outside.clone(), outside.clone(), outside.clock.clone(), StdRng::seed_from_u64(seed), options);
        let runner = Arc::new(Runner::new(context.clone(), outside.clone(), outside.clone()));
        let deliverer = Arc::new(Deliverer::new(context.clone(), outside.clone(), Some(outside.clone())));
        let api = Arc::new(Api::new(context.clone(), runner.clone(), deliverer.clone()));
        let router = watchbell_web::router(api, Arc::new(EnvironmentSecrets::default().or(ADMIN_TOKEN, "t")));
        let admin = Client::new(router, Some(("authorization", "Bearer t".into())));
        let users = [json!(GRANTED), Value::Null].map(|credits| {
            finish(admin.new_account(
                json!({"credits": credits, "monitor_limit": if credits.is_null() { 100 } else { MONITORS_MAX - 1 }}),
            ))
        });
        Self {
            outside,
            scheduler: Arc::new(Scheduler::new(context)),
            runner,
            deliverer,
            admin,
            users,
            tasks: vec![],
            one_machine,
            stalled: vec![],
        }
    }

    fn step(&mut self) {
        let outside = self.outside.clone();
        match outside.pick(100) {
            0..3 => self.call_api(),
            3..5 => outside.change_a_source(),
            20 => self.call_watch_api(),
            21 => outside.grow_stories(),
            22 if outside.pick(2) == 0 => outside.clock.skip(HOUR * outside.pick(40) as u32),
            5 if !self.tasks.is_empty() => drop(self.tasks.swap_remove(outside.pick(self.tasks.len()))),
            6 => outside.clock.skip(SECOND * outside.pick(100) as u32),
            7..9 if self.one_machine && !self.tasks.is_empty() => {
                self.stalled.push(self.tasks.swap_remove(outside.pick(self.tasks.len())))
            }
            9 if outside.pick(4) == 0 => self.tasks.append(&mut self.stalled),
            10..20 => self.take_message(),
            _ if self.tasks.is_empty() && !outside.has_message_due() => self.pass_time(),
            _ if self.tasks.is_empty() => self.take_message(),
            _ => {
                let at = outside.pick(self.tasks.len());
                if self.tasks[at].poll_unpin(&mut TaskContext::from_waker(Waker::noop())).is_ready() {
                    drop(self.tasks.swap_remove(at));
                }
            }
        }
    }

    fn start(&mut self, work: impl Future<Output = ()> + 'static) {
        let (clock, limit) = (self.outside.clock.clone(), if self.one_machine { DAY * 365 } else { LAMBDA_TIMEOUT });
        let (ends_at, mut work) = (clock.now() + limit, Box::pin(work));
        let outside = self.outside.clone();
        let until_ended = std::future::poll_fn(move |task| {
            let is_over = clock.now() >= ends_at || work.as_mut().poll(task).is_ready();
            if is_over || std::mem::take(&mut outside.state().kills_worker) { Poll::Ready(()) } else { Poll::Pending }
        });
        self.tasks.push(until_ended.boxed_local());
    }

    fn pass_time(&mut self) {
        self.outside.clock.skip(SECOND * self.outside.pick(400) as u32);
        let scheduler = self.scheduler.clone();
        self.start(async move { drop(scheduler.tick().await) });
    }

    fn take_message(&mut self) {
        let Some(delayed) = self.outside.receive() else { return };
        let worker: Arc<dyn Worker> =
            if delayed.lane == Lane::Runs { self.runner.clone() } else { self.deliverer.clone() };
        self.start(async move { drop(worker.handle(&delayed.message).await) });
    }

    fn call_api(&mut self) {
        let (outside, user) = (self.outside.clone(), self.users[self.outside.pick(2)].clone());
        let call = async move {
            let listed = user.get("/v1/monitors").await.json()["data"]["monitors"].take();
            let id = listed[outside.pick(MONITORS_MAX)]["id"].as_str();
            let Some(path) = id.map(|id| format!("/v1/monitors/{id}")) else {
                let options = (outside.pick(5) < 2).then(|| json!({"cooldown": "12h", "confirm": 2}));
                let target = json!({"platform": "p", "endpoint": "e", "params": {"source": outside.add_source()}});
                return drop(
                    user.post(
                        "/v1/monitors",
                        json!({"target": target, "interval": "15m", "webhook": {"url": "hook"}, "options": options}),
                    )
                    .await,
                );
            };
            let answer = match outside.pick(14) {
                // There a webhook is left to fail until it is disabled, with retries still pending.
                0 | 4 if outside.refusal_percent > 90 => user.post(&format!("{path}/webhook/test"), json!({})).await,
                0 => user.delete(&path).await,
                1 => user.patch(&path, json!({"status": "paused"})).await,
                2..4 => user.patch(&path, json!({"status": "active"})).await,
                4 => user.patch(&path, json!({"webhook": {"url": "hook"}})).await,
                5 => {
                    user.patch(&path, json!({"rules": [{"on": "field_change", "field": "n"}], "name": "edited"})).await
                }
                6 => user.post(&format!("{path}/webhook/rotate"), json!({})).await,
                7 => user.post(&format!("{path}/webhook/test"), json!({})).await,
                _ => user.post(&format!("{path}/run"), json!({})).await,
            };
            if answer.json()["data"]["deleted"] == true {
                outside.state().deleted.extend(id.map(str::to_owned));
            }
        };
        self.start(call);
    }

    fn call_watch_api(&mut self) {
        let (outside, user) = (self.outside.clone(), self.users[self.outside.pick(2)].clone());
        self.start(async move {
            let listed = user.get("/watches").await.json()["watches"].take();
            match listed[outside.pick(2)]["id"].as_str() {
                None => drop(user.post("/watches", json!({"interval_minutes": 30, "webhook_url": "hook"})).await),
                Some(id) if outside.pick(4) == 0 && user.delete(&format!("/watches/{id}")).await.status == 200 => {
                    outside.state().deleted.push(id.into())
                }
                Some(_) => {}
            }
        });
    }

    /// Lets the work in hand end, runs each unmetered monitor once more, and waits out the longest ladder.
    fn recover(&mut self) {
        finish(futures::future::join_all(self.tasks.drain(..).chain(self.stalled.drain(..))));
        self.run_calmly(MINUTE * 20, MINUTE);
        self.set_all(&self.users[1], "active");
        self.run_calmly(MINUTE * 40, MINUTE * 2);
        // So that held deliveries can end, and the audit can pay to read the feeds.
        finish(
            self.admin.post(&format!("/admin/accounts/{}/credits", self.users[0].account), json!({"amount": TOP_UP})),
        )
        .data();
        self.users.iter().for_each(|user| self.set_all(user, "paused"));
        self.run_calmly(HOUR * 18, MINUTE * 30);
    }

    fn set_all(&self, user: &Client, status: &str) {
        for monitor in finish(user.all("/v1/monitors", "monitors")) {
            finish(user.patch(&format!("/v1/monitors/{}", monitor["id"].as_str().unwrap()), json!({"status": status})));
        }
    }

    fn run_calmly(&mut self, duration: Duration, step: Duration) {
        let end = self.outside.clock.now() + duration;
        while self.outside.clock.now() < end {
            self.outside.clock.skip(step);
            finish(self.scheduler.tick()).unwrap();
            while self.outside.has_message_due() {
                self.take_message();
                self.tasks.drain(..).for_each(finish);
            }
        }
    }
}

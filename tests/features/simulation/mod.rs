//! Bad days, from a seed. Work advances one port call at a time in random order, while messages are lost and repeated,
//! writes fail or only seem to, and workers die. Then the faults stop, and the books must balance.
//!
//! `WATCHBELL_TEST_SEEDS=0..10000` picks the seeds.

mod audit;
mod ports;

use std::sync::Arc;
use std::task::{Context as TaskContext, Waker};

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
const GRANTED: u64 = 60;
const MONITORS_MAX: usize = 4;

struct Simulation {
    outside: Arc<Outside>,
    scheduler: Arc<Scheduler>,
    runner: Arc<Runner>,
    deliverer: Arc<Deliverer>,
    /// A metered account and an unmetered one.
    users: [Client; 2],
    tasks: Vec<LocalBoxFuture<'static, ()>>,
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
        finish(audit::check(&simulation, &mut totals));
    }
    println!("{totals:?}");
    assert!(
        totals.changes > 0 && totals.retried > 0 && totals.deleted > 0,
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
        let options = Options { sole_process: false, events_to_bus: true, reply_bytes_max: usize::MAX };
        let context =
            Context::new(outside.clone(), outside.clone(), outside.clock.clone(), StdRng::seed_from_u64(seed), options);
        let runner = Arc::new(Runner::new(context.clone(), outside.clone()));
        let deliverer = Arc::new(Deliverer::new(context.clone(), outside.clone(), Some(outside.clone())));
        let api = Arc::new(Api::new(context.clone(), runner.clone(), deliverer.clone()));
        let router = watchbell_web::router(api, Arc::new(EnvironmentSecrets::default().or(ADMIN_TOKEN, "t")));
        let admin = Client::new(router, Some(("authorization", "Bearer t".into())));
        let users = [json!(GRANTED), Value::Null].map(|credits| {
            finish(admin.new_account(
                json!({"credits": credits, "monitor_limit": if credits.is_null() { 100 } else { MONITORS_MAX - 1 }}),
            ))
        });
        Self { outside, scheduler: Arc::new(Scheduler::new(context)), runner, deliverer, users, tasks: vec![] }
    }

    fn step(&mut self) {
        let outside = self.outside.clone();
        match outside.pick(100) {
            0..3 => self.call_api(),
            3..5 => outside.change_a_source(),
            5 if !self.tasks.is_empty() => drop(self.tasks.swap_remove(outside.pick(self.tasks.len()))),
            6 => outside.clock.skip(SECOND * outside.pick(100) as u32),
            7..20 => self.take_message(),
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

    fn pass_time(&mut self) {
        self.outside.clock.skip(SECOND * self.outside.pick(400) as u32);
        let scheduler = self.scheduler.clone();
        self.tasks.push(async move { drop(scheduler.tick().await) }.boxed_local());
    }

    fn take_message(&mut self) {
        let Some(delayed) = self.outside.receive() else { return };
        let worker: Arc<dyn Worker> =
            if delayed.lane == Lane::Runs { self.runner.clone() } else { self.deliverer.clone() };
        self.tasks.push(async move { drop(worker.handle(&delayed.message).await) }.boxed_local());
    }

    fn call_api(&mut self) {
        let (outside, user) = (self.outside.clone(), self.users[self.outside.pick(2)].clone());
        let call = async move {
            let listed = user.get("/v1/monitors").await.json()["data"]["monitors"].take();
            let id = listed[outside.pick(MONITORS_MAX)]["id"].as_str();
            let Some(path) = id.map(|id| format!("/v1/monitors/{id}")) else {
                let target = json!({"platform": "p", "endpoint": "e", "params": {"source": outside.add_source()}});
                return drop(
                    user.post("/v1/monitors", json!({"target": target, "interval": "15m", "webhook": {"url": "hook"}}))
                        .await,
                );
            };
            let answer = match outside.pick(14) {
                0 => user.delete(&path).await,
                1 => user.patch(&path, json!({"status": "paused"})).await,
                2..5 => user.patch(&path, json!({"status": "active", "webhook": {"url": "hook"}})).await,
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
        self.tasks.push(call.boxed_local());
    }

    /// Lets the work in hand end, runs each unmetered monitor once more, and waits out the longest ladder.
    fn recover(&mut self) {
        self.tasks.drain(..).for_each(finish);
        self.run_calmly(MINUTE * 20, MINUTE);
        self.set_all(&self.users[1], "active");
        self.run_calmly(MINUTE * 20, MINUTE);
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

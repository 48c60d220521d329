//! Every port, with faults. Each call yields before and after its effect, so a crash can fall on either side.

use std::sync::{Arc, Mutex, MutexGuard};

use async_trait::async_trait;
use bytes::Bytes;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use tokio::task::yield_now;
use watchbell_domain::address::Purpose;
use watchbell_domain::problem::Kind;
use watchbell_domain::served::Served;
use watchbell_domain::target::{Params, Price, Target, TargetRequest};
use watchbell_domain::time::Timestamp;
use watchbell_engine::endpoints::EndpointSettings;
use watchbell_engine::ports::catalogue::{Answer, Call, Caller, Catalogue, Detected, FetchError, Listing, Pasted};
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::queue::{Delayed, Queue, QueueError};
use watchbell_engine::ports::sender::{Bus, Post, Sender, Sent};
use watchbell_engine::ports::table::{Action, Due, DuePage, Item, Key, Range, RangePage, Table, TableError};

use crate::support::clock::ManualClock;
use crate::support::memory_table::MemoryTable;
use crate::support::{SECOND, json};

const DEADLY_SOURCE: usize = 2;

pub struct Outside {
    pub clock: Arc<ManualClock>,
    pub table: MemoryTable,
    state: Mutex<State>,
    /// On some days receivers are down for long enough to be disabled.
    pub refusal_percent: usize,
}

pub struct State {
    rng: StdRng,
    faulty: bool,
    messages: Vec<Delayed>,
    /// Each source serves one number, which only rises.
    pub sources: Vec<u64>,
    /// Every body posted, and whether the receiver accepted it.
    pub posted: Vec<(Bytes, bool)>,
    pub bus: Vec<Bytes>,
    pub deleted: Vec<String>,
    /// Each news story's outlets, and when it last grew.
    pub stories: Vec<(u32, Timestamp)>,
    pub stories_began: Vec<Timestamp>,
    /// The worker that is being polled has just called the deadly source.
    pub kills_worker: bool,
}

impl Outside {
    pub fn new(seed: u64) -> Self {
        let (clock, rng) = (Arc::new(ManualClock::new()), StdRng::seed_from_u64(!seed));
        let state = State {
            rng,
            faulty: false,
            messages: vec![],
            sources: vec![],
            posted: vec![],
            bus: vec![],
            deleted: vec![],
            stories: vec![],
            stories_began: vec![],
            kills_worker: false,
        };
        Self {
            table: MemoryTable::new(clock.clone()),
            clock,
            state: Mutex::new(state),
            refusal_percent: if seed.is_multiple_of(3) { 95 } else { 45 },
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn set_faulty(&self, faulty: bool) {
        self.state().faulty = faulty;
    }

    pub fn pick(&self, below: usize) -> usize {
        self.state().rng.random_range(0..below)
    }

    pub fn add_source(&self) -> usize {
        self.state().sources.push(0);
        self.state().sources.len() - 1
    }

    pub fn change_a_source(&self) {
        let State { rng, sources, .. } = &mut *self.state();
        sources.iter_mut().for_each(|value| *value += u64::from(rng.random_bool(0.2)));
    }

    /// Now and then enough for a run to need several writes.
    pub fn grow_stories(&self) {
        let (now, State { rng, stories, stories_began, .. }) = (self.clock.now(), &mut *self.state());
        for story in stories.iter_mut().rev().take(4) {
            *story = (story.0 + rng.random_range(0..6), now);
        }
        stories.extend(vec![(2, now); if rng.random_bool(0.03) { 30 } else { 1 }]);
        stories_began.resize(stories.len(), now);
    }

    pub fn has_message_due(&self) -> bool {
        self.state().messages.iter().any(|message| message.at <= self.clock.now())
    }

    /// Any message that is due, in any order, and sometimes more than once.
    pub fn receive(&self) -> Option<Delayed> {
        let due: Vec<usize> = (self.state().messages.iter().enumerate())
            .filter(|(_, message)| message.at <= self.clock.now())
            .map(|(at, _)| at)
            .collect();
        let at = *due.get(self.pick(due.len().max(1)))?;
        Some(if self.strikes(20) { self.state().messages[at].clone() } else { self.state().messages.swap_remove(at) })
    }

    pub fn strikes(&self, percent: usize) -> bool {
        let faulty = self.state().faulty;
        faulty && self.pick(100) < percent
    }

    pub async fn table_step(&self) -> Result<(), TableError> {
        yield_now().await;
        if self.strikes(1) { Err(TableError::Unavailable("planted".into())) } else { Ok(()) }
    }
}

#[async_trait]
impl Table for Outside {
    /// One key at a time, as DynamoDB's batch read is not atomic.
    async fn get_many(&self, keys: &[Key]) -> Result<Vec<Option<Item>>, TableError> {
        self.table_step().await?;
        let mut items = vec![];
        for key in keys {
            items.extend(self.table.get_many(std::slice::from_ref(key)).await?);
            if self.strikes(10) {
                yield_now().await;
            }
        }
        Ok(items)
    }

    async fn range(&self, range: &Range) -> Result<RangePage, TableError> {
        self.table_step().await?;
        self.table.range(range).await
    }

    async fn due(&self, after: Option<&Due>, until: Timestamp, page_size: usize) -> Result<DuePage, TableError> {
        self.table_step().await?;
        let mut page = self.table.due(after, until, page_size).await?;
        page.entries.retain(|_| !self.strikes(5));
        // A lagging index also shows due times that have since moved.
        let outdated =
            page.entries.first().filter(|_| self.strikes(20)).map(|due| Due { at: due.at - SECOND, ..due.clone() });
        page.entries.splice(..0, outdated);
        Ok(page)
    }

    async fn write(&self, actions: Vec<Action>) -> Result<(), TableError> {
        self.table_step().await?;
        // The adapter retries throttling and conflicts between transactions. These are the ones that outlast it.
        if self.strikes(2) {
            (0..self.pick(30)).for_each(|_| self.clock.skip(SECOND / 4));
            return Err(TableError::Unavailable("throttled, or in conflict with another transaction".into()));
        }
        self.table.write(actions).await?;
        self.table_step().await
    }
}

#[async_trait]
impl Queue for Outside {
    async fn send(&self, messages: Vec<Delayed>) -> Result<(), QueueError> {
        for mut message in messages {
            yield_now().await;
            if self.strikes(3) {
                return Err(QueueError("planted".into()));
            }
            if self.strikes(10) {
                message.at = message.at + SECOND * self.pick(2_000) as u32;
            }
            if !self.strikes(10) {
                self.state().messages.push(message);
            }
        }
        Ok(())
    }
}

#[async_trait]
impl Catalogue for Outside {
    async fn resolve(
        &self,
        TargetRequest { source, params, url }: TargetRequest,
        _: &Caller,
    ) -> watchbell_engine::Result<Target> {
        Ok(Target { source, params, private_params: Params::default(), url })
    }

    async fn candidates(&self, _: Pasted, _: &Caller) -> watchbell_engine::Result<Vec<Target>> {
        unreachable!("the simulation pastes no URLs")
    }

    async fn detect(&self, _: &[Target], _: &Caller) -> Result<Detected, FetchError> {
        unreachable!("the simulation pastes no URLs")
    }

    async fn price(&self, _: &Target) -> watchbell_engine::Result<Price> {
        Ok(Price { list: 2, max: 2 })
    }

    async fn fetch(&self, call: Call<'_>) -> Result<Answer, FetchError> {
        let source = call.target.params.0["source"].as_u64().unwrap() as usize;
        let value = self.state().sources[source];
        let is_deadly = source == DEADLY_SOURCE && self.strikes(100);
        self.state().kills_worker = is_deadly;
        yield_now().await;
        match () {
            () if self.strikes(5) => Err(Kind::UpstreamError.because("planted").into()),
            () if self.strikes(2) => Err(FetchError::PutOff("planted".into())),
            () => {
                let served = Some(Arc::new(Served::record(json!({"n": value}))));
                Ok(Answer { served, revision: None, credits: 2, cached: false, fetched_at: self.clock.now() })
            }
        }
    }

    async fn listings(&self) -> watchbell_engine::Result<Vec<Listing>> {
        Ok(vec![])
    }

    async fn edit(&self, _: &str, _: &str, _: Option<&EndpointSettings>) -> watchbell_engine::Result<()> {
        unreachable!("the simulation edits no endpoints")
    }
}

#[async_trait]
impl Sender for Outside {
    async fn check(&self, _: &str, _: Purpose, _: bool) -> Result<(), String> {
        Ok(())
    }

    async fn post(&self, post: Post) -> Sent {
        let accepted = !self.strikes(self.refusal_percent);
        self.state().posted.push((post.body, accepted));
        yield_now().await;
        Sent::Answered(if accepted { 200 } else { 503 })
    }
}

#[async_trait]
impl Bus for Outside {
    fn body_bytes_max(&self) -> usize {
        usize::MAX
    }

    async fn put(&self, _: &str, _: Timestamp, body: Bytes) -> Sent {
        if self.strikes(20) {
            return Sent::Failed("planted".into());
        }
        self.state().bus.push(body);
        yield_now().await;
        Sent::Answered(200)
    }
}

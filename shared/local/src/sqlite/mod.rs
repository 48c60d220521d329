//! The table port over SQLite. One thread owns the connection, and commits all waiting writes with one sync.

mod copy;
mod reads;
mod schema;
mod writes;

use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::Duration;

use async_trait::async_trait;
use rusqlite::Connection;
use tokio::sync::oneshot;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::table::{
    Action, Due, DuePage, Item, Key, Range, RangePage, Table, TableError, check_limits,
};

pub use self::schema::OpenError;

const JOBS_PER_SYNC_MAX: usize = 512;
const PURGE_EVERY: Duration = Duration::from_mins(10);

type Reply<T> = oneshot::Sender<Result<T, TableError>>;
type Read = Box<dyn FnOnce(&Connection, Timestamp) + Send>;

enum Job {
    Read(Read),
    Write(Vec<Action>, Reply<()>),
    Close,
}

pub struct SqliteTable {
    jobs: mpsc::Sender<Job>,
    thread: Option<JoinHandle<()>>,
}

impl SqliteTable {
    /// Holds the file's lock until dropped, so a second process gets [`OpenError::InUse`].
    pub fn open(path: &Path, clock: Arc<dyn Clock>) -> Result<Self, OpenError> {
        let connection = schema::open(path)?;
        let (jobs, inbox) = mpsc::channel();
        let thread = thread::Builder::new().name("sqlite".into()).spawn(move || work(connection, &inbox, &*clock))?;
        Ok(Self { jobs, thread: Some(thread) })
    }

    async fn ask<T>(&self, job: impl FnOnce(Reply<T>) -> Job) -> Result<T, TableError> {
        let (reply, answer) = oneshot::channel();
        self.jobs.send(job(reply)).map_err(unavailable)?;
        answer.await.map_err(unavailable)?
    }

    async fn read<T: Send + 'static>(
        &self,
        query: impl FnOnce(&Connection, Timestamp) -> rusqlite::Result<T> + Send + 'static,
    ) -> Result<T, TableError> {
        // A failed send means that the caller has gone.
        let job =
            |reply: Reply<T>| Job::Read(Box::new(|db, now| drop(reply.send(query(db, now).map_err(unavailable)))));
        self.ask(job).await
    }
}

impl Drop for SqliteTable {
    fn drop(&mut self) {
        if let (Ok(()), Some(thread)) = (self.jobs.send(Job::Close), self.thread.take()) {
            drop(thread.join());
        }
    }
}

#[async_trait]
impl Table for SqliteTable {
    async fn get_many(&self, keys: &[Key]) -> Result<Vec<Option<Item>>, TableError> {
        if keys.is_empty() {
            return Ok(vec![]);
        }
        let keys = keys.to_vec();
        self.read(|db, now| keys.into_iter().map(|key| reads::get(db, key, now)).collect()).await
    }

    async fn range(&self, range: &Range) -> Result<RangePage, TableError> {
        let range = range.clone();
        self.read(move |db, now| reads::range(db, &range, now)).await
    }

    async fn due(&self, after: Option<&Due>, until: Timestamp, page_size: usize) -> Result<DuePage, TableError> {
        let after = after.cloned();
        self.read(move |db, now| reads::due(db, after, until, page_size, now)).await
    }

    async fn write(&self, actions: Vec<Action>) -> Result<(), TableError> {
        check_limits(&actions)?;
        self.ask(|reply| Job::Write(actions, reply)).await
    }
}

/// Reads run between transactions, so they never see a write that is not yet durable.
fn work(mut db: Connection, inbox: &mpsc::Receiver<Job>, clock: &dyn Clock) {
    let mut purge_at = Timestamp::EPOCH;
    while let Ok(first) = inbox.recv() {
        let (mut writes, mut replies) = (vec![], vec![]);
        for job in [first].into_iter().chain(inbox.try_iter()).take(JOBS_PER_SYNC_MAX) {
            match job {
                Job::Read(read) => read(&db, clock.now()),
                Job::Write(actions, reply) => {
                    writes.push(actions);
                    replies.push(reply);
                }
                Job::Close => return,
            }
        }
        if writes.is_empty() {
            continue;
        }
        let now = clock.now();
        match writes::commit_together(&mut db, &writes, now) {
            Ok(outcomes) => replies.into_iter().zip(outcomes).for_each(|(reply, outcome)| drop(reply.send(outcome))),
            Err(error) => replies.into_iter().for_each(|reply| drop(reply.send(Err(unavailable(&error))))),
        }
        if now >= purge_at {
            match writes::purge_expired(&db, now) {
                Ok(more) => purge_at = if more { now } else { now + PURGE_EVERY },
                Err(error) => tracing::warn!(%error, "expired items were not removed"),
            }
        }
    }
}

fn unavailable(cause: impl ToString) -> TableError {
    TableError::Unavailable(cause.to_string().into())
}

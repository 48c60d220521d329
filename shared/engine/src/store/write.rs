//! Writing records: several changes that land together, and the messages that follow them.

use std::sync::Arc;
use std::time::Duration;

use serde::Serialize;
use watchbell_domain::id::RequestId;
use watchbell_domain::time::Timestamp;

use super::codec::{self, Parts};
use super::{Stored, keys};
use crate::ports::table::{Action, CounterChange, Due, Expect, Item, Key};
use crate::records::chore::Chore;
use crate::{Context, Result};

const PART_BYTES: usize = 350 * 1_024;
/// Longer than any writer or reader of a large record can be at work.
const PARTS_GRACE: Duration = Duration::from_mins(15);

#[must_use]
pub struct Write<'a> {
    pub context: &'a Context,
    /// Written one by one before `actions`. They must be harmless if `actions` never land.
    ahead: Vec<Action>,
    actions: Vec<Action>,
    to_queue: Vec<Due>,
    /// Held until the write has ended.
    pub open_log_items: Vec<Arc<RequestId>>,
    /// The events that no log entry names yet.
    pub unlogged_events: Vec<Key>,
}

impl<'a> Write<'a> {
    pub fn new(context: &'a Context) -> Self {
        Self {
            context,
            ahead: vec![],
            actions: vec![],
            to_queue: vec![],
            open_log_items: vec![],
            unlogged_events: vec![],
        }
    }

    /// The item is returned for its due time or expiry to be set.
    pub fn put<T: Serialize>(&mut self, key: Key, record: &T, expect: Expect) -> &mut Item {
        self.put_body(key, codec::encode(record), expect)
    }

    /// Writes `stored` back unless someone else has, and gives it its new version.
    pub fn save<T: Serialize>(&mut self, stored: &mut Stored<T>) {
        let item = self.put(stored.key.clone(), &stored.record, stored.unchanged());
        (item.due, item.expires, stored.version) = (stored.due, stored.expires, item.version);
    }

    /// Creates a record that asks for work at `due`.
    pub fn schedule<T: Serialize>(&mut self, key: Key, record: &T, due: Timestamp) {
        self.queue(&key, Some(due));
        self.put(key, record, Expect::Anything).due = Some(due);
    }

    /// Call for every due time that is set or moved, since the scheduler may already be past it.
    pub fn queue(&mut self, key: &Key, due: Option<Timestamp>) {
        self.to_queue.extend(due.map(|at| Due { at, key: key.clone() }));
    }

    pub fn put_ahead<T: Serialize>(&mut self, key: Key, record: &T) {
        self.ahead.push(Action::Put(self.item(key, codec::encode(record)), Expect::Anything));
    }

    /// Puts a record of any size. A large one goes ahead in parts, under a chore that clears them unless this lands.
    pub fn put_large<T: Serialize>(&mut self, key: Key, record: &T, parts_under: &str) {
        let body = codec::encode(record);
        if body.len() <= PART_BYTES {
            self.put_body(key, body, Expect::Anything);
            return;
        }
        let prefix = format!("{parts_under}#{:016x}#", self.context.random::<u64>());
        let chore = self.chore_for(&key.partition, &prefix);
        self.delete(chore.key.clone(), Expect::Version(chore.version));
        self.ahead.push(Action::Put(chore, Expect::Anything));
        for (n, part) in body.chunks(PART_BYTES).enumerate() {
            let part = self.item(Key::new(&key.partition, format!("{prefix}{n}")), part.to_vec());
            self.ahead.push(Action::Put(part, Expect::Anything));
        }
        let parts = Parts { prefix, count: body.len().div_ceil(PART_BYTES) };
        self.put_body(key, codec::encode_pointer(&parts), Expect::Anything);
    }

    /// Has the parts of a replaced record cleared once nobody can still be reading them.
    pub fn retire(&mut self, partition: &str, parts: &Parts) {
        self.actions.push(Action::Put(self.chore_for(partition, &parts.prefix), Expect::Anything));
    }

    pub fn delete(&mut self, key: Key, expect: Expect) {
        self.actions.push(Action::Delete(key, expect));
    }

    pub fn check<T>(&mut self, stored: &Stored<T>) {
        self.actions.push(Action::Check(stored.key.clone(), stored.version));
    }

    pub fn add(&mut self, key: Key, changes: Vec<CounterChange>, forget: Vec<String>) {
        self.actions.push(Action::Add { key, changes, forget });
    }

    pub async fn commit(self) -> Result<()> {
        for action in self.ahead {
            self.context.table.write(vec![action]).await?;
        }
        self.context.table.write(self.actions).await?;
        self.context.queue_if_near(self.to_queue).await;
        Ok(())
    }

    fn put_body(&mut self, key: Key, body: Vec<u8>, expect: Expect) -> &mut Item {
        match self.actions.push_mut(Action::Put(self.item(key, body), expect)) {
            Action::Put(item, _) => item,
            _ => unreachable!("a put was just pushed"),
        }
    }

    fn chore_for(&self, partition: &str, prefix: &str) -> Item {
        let due = self.context.now() + PARTS_GRACE;
        let chore = Chore { partition: partition.into(), prefix: prefix.into(), last_pass_at: due, unlogged: None };
        Item { due: Some(due), ..self.item(keys::chore(partition, prefix), codec::encode(&chore)) }
    }

    fn item(&self, key: Key, body: Vec<u8>) -> Item {
        Item { version: self.context.random(), body, ..Item::empty(key) }
    }
}

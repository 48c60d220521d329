//! Sits in front of a table, to see everything in it and to fail or stall a chosen write.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use tokio::sync::Notify;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::table::{Action, Due, DuePage, Expect, Item, Key, Range, RangePage, Table, TableError};

pub struct Tap {
    table: Arc<dyn Table>,
    written: Mutex<BTreeSet<Key>>,
    plans: Mutex<Vec<Plan>>,
}

struct Plan {
    /// Of a key that the write names.
    fragment: &'static str,
    /// How many such writes to let pass first.
    after: usize,
    fault: Fault,
}

enum Fault {
    Fail { is_applied: bool },
    Stall(Arc<Stall>),
}

#[derive(Default)]
pub struct Stall {
    reached: Notify,
    released: Notify,
}

impl Stall {
    pub async fn reached(&self) {
        self.reached.notified().await;
    }

    pub fn release(&self) {
        self.released.notify_one();
    }
}

impl Tap {
    pub fn new(table: Arc<dyn Table>) -> Self {
        Self { table, written: Mutex::default(), plans: Mutex::default() }
    }

    /// The next write to a key that holds `fragment` fails, and is not applied.
    pub fn fail_write_to(&self, fragment: &'static str) {
        self.fail_later_write_to(fragment, 0, false);
    }

    pub fn fail_later_write_to(&self, fragment: &'static str, after: usize, is_applied: bool) {
        self.plans.lock().unwrap().push(Plan { fragment, after, fault: Fault::Fail { is_applied } });
    }

    pub fn stall_write_to(&self, fragment: &'static str, after: usize) -> Arc<Stall> {
        let stall = Arc::new(Stall::default());
        self.plans.lock().unwrap().push(Plan { fragment, after, fault: Fault::Stall(stall.clone()) });
        stall
    }

    pub async fn items(&self) -> Vec<Item> {
        let keys: Vec<Key> = self.written.lock().unwrap().iter().cloned().collect();
        self.table.get_many(&keys).await.unwrap().into_iter().flatten().collect()
    }

    pub async fn keys_in(&self, partition: &str) -> Vec<String> {
        self.items()
            .await
            .into_iter()
            .filter(|item| item.key.partition.contains(partition))
            .map(|item| item.key.sort)
            .collect()
    }

    pub async fn damage(&self, partition: &str, sort: &str) {
        let item = self.table.get_many(&[Key::new(partition, sort)]).await.unwrap().remove(0).unwrap();
        self.table.write(vec![Action::Put(Item { body: vec![1, 0, 0xc1], ..item }, Expect::Anything)]).await.unwrap();
    }
}

#[async_trait]
impl Table for Tap {
    async fn get_many(&self, keys: &[Key]) -> Result<Vec<Option<Item>>, TableError> {
        self.table.get_many(keys).await
    }

    async fn range(&self, range: &Range) -> Result<RangePage, TableError> {
        self.table.range(range).await
    }

    async fn due(&self, after: Option<&Due>, until: Timestamp, page_size: usize) -> Result<DuePage, TableError> {
        self.table.due(after, until, page_size).await
    }

    async fn write(&self, actions: Vec<Action>) -> Result<(), TableError> {
        let strikes = |Plan { fragment, after, .. }: &mut Plan| {
            actions.iter().any(|action| action.key().to_string().contains(*fragment))
                && std::mem::replace(after, after.saturating_sub(1)) == 0
        };
        let fault = self.plans.lock().unwrap().extract_if(.., strikes).next().map(|plan| plan.fault);
        if let Some(Fault::Stall(stall)) = &fault {
            stall.reached.notify_one();
            stall.released.notified().await;
        }
        if !matches!(fault, Some(Fault::Fail { is_applied: false })) {
            self.written.lock().unwrap().extend(actions.iter().map(|action| action.key().clone()));
            self.table.write(actions).await?;
        }
        if matches!(fault, Some(Fault::Fail { .. })) {
            Err(TableError::Unavailable("a planted failure".into()))
        } else {
            Ok(())
        }
    }
}

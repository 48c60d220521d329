//! Sits in front of a table, to see everything in it and to fail a chosen write.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::table::{Action, Due, DuePage, Expect, Item, Key, Range, RangePage, Table, TableError};

pub struct Tap {
    table: Arc<dyn Table>,
    written: Mutex<BTreeSet<Key>>,
    failures: Mutex<Vec<&'static str>>,
}

impl Tap {
    pub fn new(table: Arc<dyn Table>) -> Self {
        Self { table, written: Mutex::default(), failures: Mutex::default() }
    }

    /// The next write to a key that holds `fragment` fails, and is not applied.
    pub fn fail_write_to(&self, fragment: &'static str) {
        self.failures.lock().unwrap().push(fragment);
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
        let hits = |fragment: &mut &str| actions.iter().any(|action| action.key().to_string().contains(*fragment));
        if self.failures.lock().unwrap().extract_if(.., hits).next().is_some() {
            return Err(TableError::Unavailable("a planted failure".into()));
        }
        self.written.lock().unwrap().extend(actions.iter().map(|action| action.key().clone()));
        self.table.write(actions).await
    }
}

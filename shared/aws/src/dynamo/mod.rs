//! The table port over DynamoDB.

mod attributes;
mod expressions;
mod gather;
mod joint_writes;
mod reads;
mod writes;

use std::sync::Arc;
use std::time::Duration;

use async_trait::async_trait;
use aws_sdk_dynamodb::Client;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::table::{
    Action, Due, DuePage, Item, Key, Range, RangePage, Table, TableError, check_limits,
};

use self::gather::Gather;
use crate::{SdkConfig, describe};

/// For what the SDK does not retry itself: colliding transactions, and keys that a batch left unread.
const TRIES_MAX: u32 = 12;

pub struct DynamoTable {
    connection: Arc<Connection>,
    reads: Gather<(), Vec<Key>, Vec<Option<Item>>>,
    /// By the item that they add to.
    additions: Gather<Key, Vec<Action>, ()>,
}

struct Connection {
    client: Client,
    name: String,
    clock: Arc<dyn Clock>,
}

impl DynamoTable {
    pub fn new(config: &SdkConfig, name: String, clock: Arc<dyn Clock>) -> Self {
        let connection = Arc::new(Connection { client: Client::new(config), name, clock });
        Self { connection, reads: Gather::default(), additions: Gather::default() }
    }
}

impl Connection {
    async fn back_off(&self, tries: u32) -> Result<(), TableError> {
        if tries >= TRIES_MAX {
            return Err(TableError::Unavailable("it stayed throttled or contended".into()));
        }
        let longest = Duration::from_millis(10 << tries.min(7));
        self.clock.pause(longest.mul_f64(rand::random())).await;
        Ok(())
    }
}

#[async_trait]
impl Table for DynamoTable {
    async fn get_many(&self, keys: &[Key]) -> Result<Vec<Option<Item>>, TableError> {
        let connection = self.connection.clone();
        self.reads.call((), keys.to_vec(), async move |reads| connection.read_jointly(reads).await).await
    }

    async fn range(&self, range: &Range) -> Result<RangePage, TableError> {
        self.connection.read_range(range).await
    }

    async fn due(&self, after: Option<&Due>, until: Timestamp, page_size: usize) -> Result<DuePage, TableError> {
        self.connection.read_due(after, until, page_size).await
    }

    async fn write(&self, actions: Vec<Action>) -> Result<(), TableError> {
        check_limits(&actions)?;
        let Some(Action::Add { key, .. }) = actions.last() else {
            return self.connection.write_actions(&actions).await;
        };
        let connection = self.connection.clone();
        self.additions.call(key.clone(), actions, async move |writes| connection.write_jointly(writes).await).await
    }
}

fn unavailable(error: impl std::error::Error + 'static) -> TableError {
    TableError::Unavailable(describe(error).into())
}

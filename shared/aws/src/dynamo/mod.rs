//! The table port over DynamoDB.

mod attributes;
mod expressions;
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

use crate::{SdkConfig, describe};

/// For what the SDK does not retry itself: colliding transactions, and keys that a batch left unread.
const TRIES_MAX: u32 = 12;

pub struct DynamoTable {
    client: Client,
    name: String,
    clock: Arc<dyn Clock>,
}

impl DynamoTable {
    pub fn new(config: &SdkConfig, name: String, clock: Arc<dyn Clock>) -> Self {
        Self { client: Client::new(config), name, clock }
    }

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
        self.read_keys(keys).await
    }

    async fn range(&self, range: &Range) -> Result<RangePage, TableError> {
        self.read_range(range).await
    }

    async fn due(&self, after: Option<&Due>, until: Timestamp, page_size: usize) -> Result<DuePage, TableError> {
        self.read_due(after, until, page_size).await
    }

    async fn write(&self, actions: Vec<Action>) -> Result<(), TableError> {
        check_limits(&actions)?;
        self.write_actions(&actions).await
    }
}

fn unavailable(error: impl std::error::Error + 'static) -> TableError {
    TableError::Unavailable(describe(error).into())
}

//! Named records that the catalogue and the story index keep in the table, because every process needs them.

use std::marker::PhantomData;
use std::sync::Arc;

use serde::Serialize;
use serde::de::DeserializeOwned;
use watchbell_domain::time::Timestamp;

use super::{Scan, Stored, Write};
use crate::ports::table::{Expect, Key};
use crate::{Context, Result};

/// A name is printable ASCII without spaces.
pub struct Shelf<T> {
    context: Arc<Context>,
    partition: String,
    record: PhantomData<fn() -> T>,
}

impl<T: Serialize + DeserializeOwned> Shelf<T> {
    pub fn new(context: Arc<Context>, name: &str) -> Self {
        Self { context, partition: format!("shelf#{name}"), record: PhantomData }
    }

    pub async fn get(&self, name: &str) -> Result<Option<T>> {
        Ok(self.context.read(Key::new(&self.partition, name)).await?.map(|stored| stored.record))
    }

    /// In the order of their names. A damaged one is logged and left out, so that it takes no other with it.
    pub async fn all(&self) -> Result<Vec<(String, T)>> {
        let (mut scan, mut all) = (Scan::ascending(&self.context, &self.partition, "", 1_000), vec![]);
        while let Some(item) = scan.next().await? {
            match Stored::open(item) {
                Ok(stored) => all.push((stored.key.sort, stored.record)),
                Err(error) => tracing::error!(%error, "a record was skipped"),
            }
        }
        Ok(all)
    }

    pub async fn put(&self, name: &str, record: &T, expires: Option<Timestamp>) -> Result<()> {
        let mut write = Write::new(&self.context);
        write.put(Key::new(&self.partition, name), record, Expect::Anything).expires = expires;
        write.commit().await
    }

    /// Writes what `change` makes of the record, unless another writer got in between: then it is asked again. Returns
    /// false if it gave `None`, and so nothing was written.
    pub async fn update(&self, name: &str, change: impl Fn(Option<T>) -> Option<T>) -> Result<bool> {
        let update = || async {
            let stored = self.context.read::<T>(Key::new(&self.partition, name)).await?;
            let expect = stored.as_ref().map_or(Expect::Absent, Stored::unchanged);
            let Some(changed) = change(stored.map(|stored| stored.record)) else { return Ok(false) };
            let mut write = Write::new(&self.context);
            write.put(Key::new(&self.partition, name), &changed, expect);
            write.commit().await.map(|()| true)
        };
        self.context.retrying(update).await
    }

    pub async fn remove(&self, name: &str) -> Result<()> {
        let mut write = Write::new(&self.context);
        write.delete(Key::new(&self.partition, name), Expect::Anything);
        write.commit().await
    }
}

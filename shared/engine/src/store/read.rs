//! Reading records.

use std::collections::VecDeque;
use std::ops::{Deref, DerefMut};

use serde::de::DeserializeOwned;
use watchbell_domain::time::Timestamp;

use super::codec::{self, Parts};
use crate::ports::table::{Counters, Expect, Item, Key, Range};
use crate::{Context, Error, Result};

/// A record, with what is needed to write it back only if nobody else has.
#[derive(Debug, Clone)]
pub struct Stored<T> {
    pub record: T,
    pub key: Key,
    pub version: u64,
    pub due: Option<Timestamp>,
    pub expires: Option<Timestamp>,
    pub parts: Option<Parts>,
}

impl<T> Stored<T> {
    pub fn unchanged(&self) -> Expect {
        Expect::Version(self.version)
    }
}

impl<T: DeserializeOwned> Stored<T> {
    /// For the kinds of record that are never stored in parts.
    pub fn open(item: Item) -> Result<Self> {
        let record = codec::decode(&item.body).map_err(|cause| Error::unreadable(&item.key, cause))?;
        Ok(Self { record, key: item.key, version: item.version, due: item.due, expires: item.expires, parts: None })
    }
}

impl<T> Deref for Stored<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.record
    }
}

impl<T> DerefMut for Stored<T> {
    fn deref_mut(&mut self) -> &mut T {
        &mut self.record
    }
}

impl Context {
    pub(crate) async fn items<const N: usize>(&self, keys: [Key; N]) -> Result<[Option<Item>; N]> {
        let mut items = self.table.get_many(&keys).await?.into_iter();
        Ok(std::array::from_fn(|_| items.next().flatten()))
    }

    pub(crate) async fn read<T: DeserializeOwned>(&self, key: Key) -> Result<Option<Stored<T>>> {
        match self.items([key]).await? {
            [Some(item)] => self.open(item).await.map(Some),
            [None] => Ok(None),
        }
    }

    pub(crate) async fn counters(&self, key: Key) -> Result<Counters> {
        let [item] = self.items([key]).await?;
        Ok(item.map(|item| item.counters).unwrap_or_default())
    }

    /// Opens a record of any size.
    pub(crate) async fn open<T: DeserializeOwned>(&self, item: Item) -> Result<Stored<T>> {
        let Some(parts) = codec::decode_pointer(&item.body).map_err(|cause| Error::unreadable(&item.key, cause))?
        else {
            return Stored::open(item);
        };
        let keys: Vec<_> =
            (0..parts.count).map(|n| Key::new(&item.key.partition, format!("{}{n}", parts.prefix))).collect();
        let mut body = vec![];
        for part in self.table.get_many(&keys).await? {
            body.extend(part.ok_or_else(|| Error::unreadable(&item.key, "a part of it is missing"))?.body);
        }
        Ok(Stored { parts: Some(parts), ..Stored::open(Item { body, ..item })? })
    }
}

/// Walks a range, a page at a time.
pub struct Scan<'a> {
    context: &'a Context,
    range: Range,
    page: VecDeque<Item>,
    more: bool,
}

impl<'a> Scan<'a> {
    pub fn ascending(context: &'a Context, partition: &str, prefix: &str, page_size: usize) -> Self {
        let range = Range {
            partition: partition.into(),
            prefix: prefix.into(),
            after: None,
            descending: false,
            limit: page_size,
        };
        Self { context, range, page: VecDeque::new(), more: true }
    }

    pub fn descending(context: &'a Context, partition: &str, prefix: &str, page_size: usize) -> Self {
        let mut scan = Self::ascending(context, partition, prefix, page_size);
        scan.range.descending = true;
        scan
    }

    pub fn after(mut self, sort: Option<String>) -> Self {
        self.range.after = sort;
        self
    }

    pub async fn next(&mut self) -> Result<Option<Item>> {
        while self.page.is_empty() && self.more {
            let page = self.context.table.range(&self.range).await?;
            (self.page, self.more, self.range.after) = (page.items.into(), page.next.is_some(), page.next);
        }
        Ok(self.page.pop_front())
    }
}

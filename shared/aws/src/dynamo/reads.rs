//! The three reads of the table port, as DynamoDB requests.

use std::collections::{BTreeSet, HashMap};

use aws_sdk_dynamodb::types::{AttributeValue, KeysAndAttributes};
use futures::future::try_join_all;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::table::{Due, DuePage, Item, Key, Range, RangePage, TableError};

use super::attributes::{self, Attributes, DUE_INDEX, DUE_POSITION, DUE_SHARD, DUE_SHARDS, PARTITION, SORT};
use super::gather::{Calls, copy_of};
use super::{Connection, unavailable};

const KEYS_PER_BATCH_MAX: usize = 100;

impl Connection {
    /// An item that several callers want, such as their account, is paid for once.
    pub(super) async fn read_jointly(&self, reads: Calls<Vec<Key>, Vec<Option<Item>>>) {
        let distinct = Vec::from_iter(BTreeSet::from_iter(reads.iter().flat_map(|(keys, _)| keys)));
        let batches = try_join_all(distinct.chunks(KEYS_PER_BATCH_MAX).map(|keys| self.read_batch(keys))).await;
        let found: Result<HashMap<Key, Item>, _> = batches
            .map(|batches| self.live(batches.into_iter().flatten()).map(|item| (item.key.clone(), item)).collect());
        for (keys, reply) in reads {
            let own = |found: &HashMap<Key, Item>| keys.iter().map(|key| found.get(key).cloned()).collect();
            drop(reply.send(found.as_ref().map(own).map_err(copy_of)));
        }
    }

    async fn read_batch(&self, keys: &[&Key]) -> Result<Vec<Attributes>, TableError> {
        let (mut unread, mut found): (Vec<_>, _) = (keys.iter().map(|key| attributes::from_key(key)).collect(), vec![]);
        let mut tries = 0;
        loop {
            let before = unread.len();
            let wanted = KeysAndAttributes::builder()
                .set_keys(Some(unread))
                .consistent_read(true)
                .build()
                .map_err(unavailable)?;
            let output =
                self.client.batch_get_item().request_items(&self.name, wanted).send().await.map_err(unavailable)?;
            found.extend(output.responses.into_iter().flat_map(HashMap::into_values).flatten());
            unread =
                output.unprocessed_keys.into_iter().flat_map(HashMap::into_values).flat_map(|left| left.keys).collect();
            if unread.is_empty() {
                break;
            }
            // A batch is also cut short for its size, which is no reason to give up.
            tries = if unread.len() < before { 1 } else { tries + 1 };
            self.back_off(tries).await?;
        }
        Ok(found)
    }

    pub(super) async fn read_range(&self, range: &Range) -> Result<RangePage, TableError> {
        let query = (self.client.query().table_name(&self.name).consistent_read(true))
            .expression_attribute_values(":partition", AttributeValue::S(range.partition.clone()))
            .set_exclusive_start_key(
                range.after.as_ref().map(|sort| attributes::from_key(&Key::new(&range.partition, sort))),
            )
            .scan_index_forward(!range.descending)
            .limit(range.limit.try_into().unwrap_or(i32::MAX));
        let query = match range.prefix.as_str() {
            "" => query.key_condition_expression(format!("{PARTITION} = :partition")),
            prefix => query
                .key_condition_expression(format!("{PARTITION} = :partition AND begins_with({SORT}, :prefix)"))
                .expression_attribute_values(":prefix", AttributeValue::S(prefix.to_owned())),
        };
        let output = query.send().await.map_err(unavailable)?;
        let next = output.last_evaluated_key.as_ref().and_then(attributes::to_key).map(|key| key.sort);
        Ok(RangePage { items: self.live(output.items.unwrap_or_default()).collect(), next })
    }

    pub(super) async fn read_due(
        &self,
        after: Option<&Due>,
        until: Timestamp,
        page_size: usize,
    ) -> Result<DuePage, TableError> {
        // No key holds a space, so this is the least position that can follow `after`.
        let from = after.map_or("0".into(), |after| attributes::position(after.at, &after.key) + " ");
        let to = attributes::position(until, &Due::end_of(until).key);
        if from > to {
            return Ok(DuePage { entries: vec![], more: false });
        }
        let queries = (0..DUE_SHARDS).map(|shard| {
            (self.client.query().table_name(&self.name).index_name(DUE_INDEX))
                .key_condition_expression("#shard = :shard AND #position BETWEEN :from AND :to")
                .expression_attribute_names("#shard", DUE_SHARD)
                .expression_attribute_names("#position", DUE_POSITION)
                .expression_attribute_values(":shard", attributes::number(shard))
                .expression_attribute_values(":from", AttributeValue::S(from.clone()))
                .expression_attribute_values(":to", AttributeValue::S(to.clone()))
                .limit(page_size.try_into().unwrap_or(i32::MAX))
                .send()
        });
        let shards = try_join_all(queries).await.map_err(unavailable)?;
        // Beyond the first place where a shard was cut short, the merged order would have holes.
        let cut = shards.iter().filter_map(|shard| attributes::to_due(shard.last_evaluated_key.as_ref()?)).min();
        let mut entries: Vec<Due> =
            shards.iter().flat_map(|shard| shard.items()).filter_map(attributes::to_due).collect();
        entries.retain(|due| cut.as_ref().is_none_or(|cut| due <= cut));
        entries.sort_unstable();
        Ok(DuePage { entries, more: cut.is_some() })
    }

    fn live(&self, found: impl IntoIterator<Item = Attributes>) -> impl Iterator<Item = Item> {
        let now = self.clock.now();
        found.into_iter().filter_map(attributes::to_item).filter(move |item| !item.has_expired(now))
    }
}

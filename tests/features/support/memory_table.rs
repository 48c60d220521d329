//! A table without threads, so that a simulation can be replayed from its seed. The contract suite covers it too.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use async_trait::async_trait;
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::table::{
    Action, Due, DuePage, Item, Key, Range, RangePage, Table, TableError, check_limits,
};

pub struct MemoryTable {
    pub items: Mutex<BTreeMap<Key, Item>>,
    clock: Arc<dyn Clock>,
}

impl MemoryTable {
    pub fn new(clock: Arc<dyn Clock>) -> Self {
        Self { items: Mutex::default(), clock }
    }

    fn is_live(&self, item: &&Item) -> bool {
        !item.has_expired(self.clock.now())
    }
}

#[async_trait]
impl Table for MemoryTable {
    async fn get_many(&self, keys: &[Key]) -> Result<Vec<Option<Item>>, TableError> {
        let items = self.items.lock().unwrap();
        Ok(keys.iter().map(|key| items.get(key).filter(|item| self.is_live(item)).cloned()).collect())
    }

    async fn range(&self, range: &Range) -> Result<RangePage, TableError> {
        let items = self.items.lock().unwrap();
        let key = |sort: String| Key::new(&range.partition, sort);
        let is_beyond = |item: &&Item| {
            range
                .after
                .as_ref()
                .is_none_or(|after| item.key.sort != *after && (item.key.sort < *after) == range.descending)
        };
        let found =
            items.range(key(range.prefix.clone())..key(format!("{}\u{7f}", range.prefix))).map(|(_, item)| item);
        let found = found.filter(|item| self.is_live(item)).filter(is_beyond).cloned();
        let items: Vec<Item> =
            if range.descending { found.rev().take(range.limit).collect() } else { found.take(range.limit).collect() };
        Ok(RangePage { next: items.get(range.limit - 1).map(|last| last.key.sort.clone()), items })
    }

    async fn due(&self, after: Option<&Due>, until: Timestamp, page_size: usize) -> Result<DuePage, TableError> {
        let items = self.items.lock().unwrap();
        let entries = items.values().filter_map(|item| Some(Due { at: item.due?, key: item.key.clone() }));
        let mut entries: Vec<Due> =
            entries.filter(|due| due.at <= until && after.is_none_or(|after| due > after)).collect();
        entries.sort();
        let more = entries.len() > page_size;
        entries.truncate(page_size);
        Ok(DuePage { entries, more })
    }

    async fn write(&self, actions: Vec<Action>) -> Result<(), TableError> {
        check_limits(&actions)?;
        let mut items = self.items.lock().unwrap();
        let judge = |action: &Action| {
            let item = items.get(action.key()).filter(|item| self.is_live(item));
            action.counters_after(item.map(|item| item.version), item.map(|item| &item.counters))
        };
        let counters = actions.iter().map(judge).collect::<Result<Vec<_>, _>>()?;
        for (action, counters) in actions.into_iter().zip(counters) {
            match action {
                Action::Put(item, _) => drop(items.insert(item.key.clone(), item)),
                Action::Delete(key, _) => drop(items.remove(&key)),
                Action::Add { key, .. } => items.entry(key.clone()).or_insert(Item::empty(key)).counters = counters,
                Action::Check(..) => {}
            }
        }
        Ok(())
    }
}

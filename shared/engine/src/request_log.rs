//! Writes and reads the request log.
//!
//! An entry normally commits with its charge. Scheduled runs that touch no ledger share one log item, written after
//! they have all committed, which keeps each a plain write. The monitor's state holds the entry meanwhile, and the next
//! run writes it if a crash lost the shared item.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use watchbell_domain::id::{AccountId, KeyId, RequestId, Stamp};
use watchbell_domain::time::DAY;

use crate::api::bad_cursor;
use crate::ports::table::{Expect, Key};
use crate::records::log::{LogEntry, Unlogged};
use crate::store::{Scan, Stored, Write, keys};
use crate::view::RequestView;
use crate::{Api, Context, Page, PageRequest, Result, Session};

/// More than a month, so that a key's use in this one can be summed even if no tally was made.
const KEPT_FOR: Duration = DAY.saturating_mul(35);
/// Longer than any Lambda function's timeout, so there no item with an older id can still be on its way.
const SETTLED_AFTER: Duration = Duration::from_secs(120);

impl Write<'_> {
    /// The last entry names the events that this write has so far.
    pub(crate) fn log(&mut self, account: &AccountId, mut entries: Vec<LogEntry>, is_receipt: bool) {
        if let Some(last) = entries.last_mut() {
            last.events.append(&mut self.unlogged_events);
        }
        let item = self.context.open_log_item();
        self.log_as(&item, account, entries, is_receipt);
        self.open_log_items.push(item);
    }

    /// For events that come without a request or a charge.
    pub(crate) fn log_events(&mut self, account: &AccountId, key: &KeyId) {
        if !self.unlogged_events.is_empty() {
            let entry = LogEntry::new(self.context.new_id(), self.context.now(), key.clone(), "", 0);
            self.log(account, vec![entry], false);
        }
    }

    fn log_as(&mut self, item: &RequestId, account: &AccountId, entries: Vec<LogEntry>, is_receipt: bool) {
        let expires = (!is_receipt).then(|| self.context.now() + KEPT_FOR);
        self.put(item_key(account, item), &entries, Expect::Absent).expires = expires;
    }
}

fn item_key(account: &AccountId, item: &RequestId) -> Key {
    Key::new(keys::log_partition(account), item.as_str())
}

/// Collects the entries of one message's runs.
#[derive(Default)]
pub(crate) struct SharedLog {
    opened: OnceLock<Arc<RequestId>>,
    entries: Mutex<BTreeMap<AccountId, Vec<LogEntry>>>,
}

impl SharedLog {
    pub fn promise(&self, context: &Context, account: &AccountId, entry: LogEntry) -> Unlogged {
        let item = self.opened.get_or_init(|| context.open_log_item());
        Unlogged { account: account.clone(), item: RequestId::clone(item), entry }
    }

    /// Call once the run has committed.
    pub fn add(&self, Unlogged { account, entry, .. }: Unlogged) {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner).entry(account).or_default().push(entry);
    }

    pub async fn write(self, context: &Context) {
        let Some(item) = self.opened.get() else { return };
        for (account, entries) in self.entries.into_inner().unwrap_or_else(PoisonError::into_inner) {
            let mut write = Write::new(context);
            write.log_as(item, &account, entries, false);
            if let Err(error) = write.commit().await {
                tracing::warn!(%account, %error, "log entries were left to their monitors' next runs");
            }
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Logged {
    Yes,
    NotYet,
    Never,
}

impl Context {
    /// The id for a log item. It counts as on its way for as long as it is held.
    fn open_log_item(&self) -> Arc<RequestId> {
        let mut open = self.open_log_items.lock().unwrap_or_else(PoisonError::into_inner);
        while open.pop_front_if(|item| item.strong_count() == 0).is_some() {}
        let item = Arc::new(self.new_id());
        open.push_back(Arc::downgrade(&item));
        item
    }

    /// Every log item with a lower id has been written, or never will be. A sole process knows this to the item.
    pub(crate) fn log_settled_below(&self) -> RequestId {
        if !self.options.sole_process {
            return Stamp { tick: Stamp::first_tick(self.now() - SETTLED_AFTER), random: 0 }.into();
        }
        let open = self.open_log_items.lock().unwrap_or_else(PoisonError::into_inner);
        open.iter().find_map(|item| item.upgrade()).map_or_else(|| self.new_id(), Arc::unwrap_or_clone)
    }
}

impl Write<'_> {
    /// Looks for an entry that was left to a shared item. If it says `Never`, this write must log the entry. It then also
    /// takes the shared item's key, so that a writer that was only very slow cannot log it a second time.
    pub(crate) async fn settle(&mut self, Unlogged { account, item, entry }: &Unlogged) -> Result<Logged> {
        let age = self.context.now().since(entry.at);
        if age >= KEPT_FOR - DAY {
            return Ok(Logged::Yes); // Its item may have expired, and so would the entry have.
        }
        Ok(match self.context.read::<Vec<LogEntry>>(item_key(account, item)).await? {
            Some(entries) if entries.iter().any(|logged| logged.id == entry.id) => Logged::Yes,
            Some(_) => Logged::Never,
            None if age <= SETTLED_AFTER => Logged::NotYet,
            None => {
                self.log_as(item, account, vec![], false);
                Logged::Never
            }
        })
    }
}

impl Api {
    /// Newest first. A cursor is an item's id and the number of its entries that are still to come.
    pub async fn requests(&self, session: &Session, page: PageRequest) -> Result<Page<RequestView>> {
        let parse = |cursor: &str| {
            let (item, left) = cursor.split_once('.')?;
            Some((RequestId::parse(item)?, left.parse::<usize>().ok()?))
        };
        let cursor = page.after.as_deref().map(|cursor| parse(cursor).ok_or_else(bad_cursor)).transpose()?;
        let partition = keys::log_partition(&session.account.id);
        let mut scan = Scan::descending(&self.context, &partition, "", page.limit + 2)
            .after(cursor.as_ref().map(|(item, _)| format!("{item}~")));
        let mut items = vec![];
        while let Some(item) = scan.next().await? {
            let Stored { record: mut entries, key, .. } = Stored::<Vec<LogEntry>>::open(item)?;
            entries.retain(LogEntry::is_request);
            entries.sort_by(|a, b| a.id.cmp(&b.id));
            if let Some((_, left)) = cursor.as_ref().filter(|(item, _)| item.as_str() == key.sort) {
                entries.truncate(*left);
            }
            while let Some(entry) = entries.pop() {
                if items.len() == page.limit {
                    return Ok(Page { items, next: Some(format!("{}.{}", key.sort, entries.len() + 1)) });
                }
                items.push(entry.into());
            }
        }
        Ok(Page { items, next: None })
    }
}

//! Where each record lives. `docs/architecture.md` shows the same layout as a table.

use watchbell_domain::id::{AccountId, DeliveryId, KeyId, MonitorId, Stamp};

use watchbell_domain::news::watch::WatchId;
use watchbell_domain::time::Timestamp;

use crate::ports::queue::Lane;
use crate::ports::table::Key;

pub const ACCOUNTS: &str = "accounts";
pub const HISTORY: &str = "r#";
pub const EVENTS: &str = "e#";
pub const DELIVERIES: &str = "d#";
/// The parts of large history records and events. They are trimmed with the run that wrote them.
pub const RUN_PARTS: &str = "p#";
/// The parts of a large snapshot, which can be older than any run that is kept.
pub const SNAPSHOT_PARTS: &str = "q#";
pub const REPLAYS: &str = "replay#";
const SUMMARIES: &str = "summary#";
const STATE: &str = "state";
const WEBHOOK: &str = "webhook";
const USAGE: &str = "usage";
const CHORE: &str = "chore";

pub fn scheduler() -> Key {
    Key::new("scheduler", "cursor")
}

/// Counts every account's watches.
pub fn all_watches() -> Key {
    Key::new("watches", "counts")
}

pub fn account_listing(id: &AccountId) -> Key {
    Key::new(ACCOUNTS, id.as_str())
}

pub fn account(id: &AccountId) -> Key {
    Key::new(id.as_str(), "account")
}

pub fn ledger(id: &AccountId) -> Key {
    Key::new(id.as_str(), "ledger")
}

/// Apart from the ledger, so that creating a monitor never collides with a charge.
pub fn counts(id: &AccountId) -> Key {
    Key::new(id.as_str(), "counts")
}

pub fn usage(id: &AccountId) -> Key {
    Key::new(id.as_str(), USAGE)
}

pub fn key_listing(account: &AccountId, id: &KeyId) -> Key {
    Key::new(account.as_str(), id.as_str())
}

pub fn monitor_listing(account: &AccountId, id: &MonitorId) -> Key {
    Key::new(account.as_str(), id.as_str())
}

pub fn api_key(id: &KeyId) -> Key {
    Key::new(id.as_str(), "key")
}

pub fn log_partition(account: &AccountId) -> String {
    format!("log#{account}")
}

pub fn definition(id: &MonitorId) -> Key {
    Key::new(id.as_str(), "monitor")
}

pub fn state(id: &MonitorId) -> Key {
    Key::new(id.as_str(), STATE)
}

pub fn webhook(id: &MonitorId) -> Key {
    Key::new(id.as_str(), WEBHOOK)
}

pub fn webhook_beside(other: &Key) -> Key {
    Key::new(&other.partition, WEBHOOK)
}

pub fn snapshot(id: &MonitorId) -> Key {
    Key::new(id.as_str(), "snapshot")
}

/// Padded so that text order is run order.
pub fn at_seq(prefix: &str, seq: u64) -> String {
    format!("{prefix}{seq:010}")
}

/// `seq` is the last run that the record holds.
pub fn history(id: &MonitorId, seq: u64) -> Key {
    Key::new(id.as_str(), at_seq(HISTORY, seq))
}

pub fn event(id: &MonitorId, seq: u64, event: &DeliveryId) -> Key {
    Key::new(id.as_str(), format!("{}#{event}", at_seq(EVENTS, seq)))
}

/// When the id of a monitor's event was made.
pub fn time_of_event(event: &Key) -> Option<Timestamp> {
    Stamp::time_of(event.sort.split_once("#dlv_")?.1)
}

/// The work of summing up a cooldown.
pub fn summary(id: &MonitorId, event: &DeliveryId) -> Key {
    Key::new(id.as_str(), format!("{SUMMARIES}{event}"))
}

pub fn webhook_delivery_of(event: &Key) -> Key {
    Key::new(&event.partition, format!("{DELIVERIES}{}#webhook", &event.sort[EVENTS.len()..]))
}

pub fn bus_delivery_of(event: &Key) -> Key {
    Key::new(&event.partition, format!("{DELIVERIES}{}#bus", &event.sort[EVENTS.len()..]))
}

pub fn event_of(delivery: &Key) -> Key {
    let (event, _destination) = delivery.sort[DELIVERIES.len()..].rsplit_once('#').unwrap_or_default();
    Key::new(&delivery.partition, format!("{EVENTS}{event}"))
}

pub fn watch_listing(account: &AccountId, id: &WatchId) -> Key {
    Key::new(account.as_str(), id.as_str())
}

pub fn watch(id: &WatchId) -> Key {
    Key::new(id.as_str(), "watch")
}

pub fn watch_state(id: &WatchId) -> Key {
    Key::new(id.as_str(), STATE)
}

pub fn watch_memory(id: &WatchId, page: u64) -> Key {
    Key::new(id.as_str(), format!("m#{page:x}"))
}

pub fn watch_event(id: &WatchId, event: &str) -> Key {
    Key::new(id.as_str(), format!("{EVENTS}{event}"))
}

pub fn failures_beside(other: &Key) -> Key {
    Key::new(&other.partition, "failures")
}

/// In a partition of its own, so that it outlives the one it clears.
pub fn chore(partition: &str, prefix: &str) -> Key {
    Key::new(format!("{CHORE}#{partition}#{prefix}"), CHORE)
}

/// What a due item in the lane of runs asks for.
pub enum Work {
    Run(MonitorId),
    Watch(WatchId),
    Summary(MonitorId),
    Replay,
    Tally(AccountId),
    Chore,
    Unknown,
}

impl Work {
    pub fn at(key: &Key) -> Self {
        match key.sort.as_str() {
            STATE => match MonitorId::parse(&key.partition) {
                Some(monitor) => Self::Run(monitor),
                None => WatchId::parse(&key.partition).map_or(Self::Unknown, Self::Watch),
            },
            USAGE => AccountId::parse(&key.partition).map_or(Self::Unknown, Self::Tally),
            CHORE => Self::Chore,
            sort if sort.starts_with(SUMMARIES) => {
                MonitorId::parse(&key.partition).map_or(Self::Unknown, Self::Summary)
            }
            sort if sort.starts_with(REPLAYS) => Self::Replay,
            _ => Self::Unknown,
        }
    }
}

pub fn lane(key: &Key) -> Lane {
    if key.sort.starts_with(DELIVERIES) { Lane::Deliveries } else { Lane::Runs }
}

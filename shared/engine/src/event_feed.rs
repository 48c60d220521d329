//! All of an account's events, in one feed. It follows the request log, whose entries name the events that were written
//! with them, so a run pays no write for it and a reader pays nothing for monitors that are quiet.
//!
//! A log item can land after one with a later id. So the feed reads each twice: as soon as it is there, for speed, and
//! again once no earlier one can still come, for certainty.

use schemars::JsonSchema;
use serde::Serialize;
use serde_json::Value;
use serde_json::value::RawValue;
use watchbell_domain::id::{RequestId, Stamp};
use watchbell_domain::time::Timestamp;

use crate::api::bad_cursor;
use crate::ports::table::Key;
use crate::records::delivery::Event;
use crate::records::log::LogEntry;
use crate::store::{Scan, Stored, keys};
use crate::view::event::without_details;
use crate::{Api, Error, Result, Session};

const ITEMS_PER_READ: usize = 100;
/// A pass ends with the log item that reaches one of these.
const ITEMS_PER_PASS: usize = 2_000;
const EVENTS_PER_PASS: usize = 100;
const BYTES_PER_PASS: usize = 512 * 1_024;
const EVENT_BYTES_MAX: usize = 512 * 1_024;

pub struct FeedRequest {
    /// The `next` of the page before.
    pub after: Option<String>,
    /// Where to begin without `after`. The default is now.
    pub since: Option<Timestamp>,
    /// The ids of the monitors and watches that are wanted, or none for all.
    pub of: Vec<String>,
}

#[derive(Default, Serialize, JsonSchema)]
pub struct EventFeed {
    /// Oldest first.
    events: Vec<FeedEntry>,
    /// Pass it as `after`, also when there were no events.
    next: String,
    /// There is more to read at once.
    more: bool,
}

#[derive(Serialize, JsonSchema)]
struct FeedEntry {
    /// Unique across monitors and watches.
    id: String,
    /// If false, the event comes once more on a later page, where this is true.
    settled: bool,
    /// The body that its webhook has. Over 512 KB, it lacks its delta's entries and matched items.
    #[schemars(with = "Value")]
    event: Box<RawValue>,
}

impl Api {
    pub async fn event_feed(&self, session: &Session, request: FeedRequest) -> Result<EventFeed> {
        let parse = |cursor: &str| {
            let (settled, seen) = cursor.split_once('.')?;
            RequestId::parse(settled).zip(RequestId::parse(seen))
        };
        let tick = Stamp::first_tick(request.since.unwrap_or(self.context.now()));
        let start = || RequestId::from(Stamp { tick, random: 0 });
        let (mut settled, mut seen) = match &request.after {
            Some(cursor) => parse(cursor).ok_or_else(bad_cursor)?,
            None => (start(), start()),
        };
        let (mut feed, settled_below) = (EventFeed::default(), self.context.log_settled_below());
        self.read_on(session, &request.of, &mut settled, Some(&settled_below), &mut feed).await?;
        seen = seen.max(settled.clone());
        if !feed.more {
            self.read_on(session, &request.of, &mut seen, None, &mut feed).await?;
        }
        Ok(EventFeed { next: format!("{settled}.{seen}"), ..feed })
    }

    /// Adds the events of the log items after `place`, and moves it past them.
    async fn read_on(
        &self,
        session: &Session,
        of: &[String],
        place: &mut RequestId,
        settled_below: Option<&RequestId>,
        feed: &mut EventFeed,
    ) -> Result<()> {
        let partition = keys::log_partition(&session.account.id);
        let mut scan = Scan::ascending(&self.context, &partition, "", ITEMS_PER_READ).after(Some(place.to_string()));
        let (mut items, mut events, mut bytes) = (0, 0, 0);
        while items < ITEMS_PER_PASS && events < EVENTS_PER_PASS && bytes < BYTES_PER_PASS {
            let Some(item) = scan.next().await? else { return Ok(()) };
            let Some(id) = RequestId::parse(&item.key.sort).filter(|id| settled_below.is_none_or(|end| id < end))
            else {
                return Ok(());
            };
            let entries = unless_damaged(Stored::<Vec<LogEntry>>::open(item))?.map(|stored| stored.record);
            let named = entries.into_iter().flatten().flat_map(|entry| entry.events);
            let wanted = Vec::from_iter(named.filter(|key| of.is_empty() || of.contains(&key.partition)));
            for (key, event) in self.bodies_of(&wanted).await? {
                (events, bytes) = (events + 1, bytes + event.get().len());
                let id = format!("{}/{}", key.partition, key.sort.rsplit('#').next().unwrap_or_default());
                feed.events.push(FeedEntry { id, settled: settled_below.is_some(), event });
            }
            (*place, items) = (id, items + 1);
        }
        feed.more = true;
        Ok(())
    }

    /// Those that have expired, or went with their monitor or watch, are left out.
    async fn bodies_of(&self, wanted: &[Key]) -> Result<Vec<(Key, Box<RawValue>)>> {
        let items = if wanted.is_empty() { vec![] } else { self.context.table.get_many(wanted).await? };
        let mut bodies = vec![];
        for item in items.into_iter().flatten() {
            let Some(Stored { record: Event { body, .. }, key, .. }) = unless_damaged(self.context.open(item).await)?
            else {
                continue;
            };
            let body = if body.len() > EVENT_BYTES_MAX { without_details(&body) } else { body };
            bodies.extend(serde_json::from_slice(&body).map(|event| (key, event)));
        }
        Ok(bodies)
    }
}

/// A damaged record must not hold up the feed for good.
fn unless_damaged<T>(read: Result<T>) -> Result<Option<T>> {
    match read {
        Err(error @ Error::Unreadable { .. }) => {
            tracing::error!(%error, "the feed of events skipped a record");
            Ok(None)
        }
        read => read.map(Some),
    }
}

//! Counts what the real SDK sends. dynoxide reports the units, the index's included.

use futures::future::join_all;

use super::prices::{RUN_LOG_BYTES, TICK_SECONDS, Use};
use crate::support::*;

/// After this every monitor is due, and its next run is a whole interval away.
const LONG_OVERDUE: Duration = DAY.saturating_mul(3);
/// What DynamoDB stores for an item beside its data, with the attributes' names.
const ITEM_OVERHEAD_BYTES: usize = 120;

#[derive(Debug, Clone, Copy, PartialEq)]
pub enum Owner {
    Unmetered,
    Metered,
    /// No two monitors share an account.
    UnmeteredApart,
    MeteredApart,
}

pub async fn used_by(world: &World, work: impl Future<Output = ()>) -> Use {
    let state = &world.aws.as_ref().unwrap().state;
    {
        let mut state = state.lock().unwrap();
        (state.read_units, state.write_units, state.calls) = (0.0, 0.0, vec![]);
    }
    work.await;
    let state = state.lock().unwrap();
    let queue_requests = state.calls.iter().filter(|(operation, _)| operation == "SendMessageBatch").count() as f64;
    Use { write_units: state.write_units, read_units: state.read_units, queue_requests, ..Use::default() }
}

pub struct Fleet {
    world: World,
    monitors: usize,
}

impl Fleet {
    /// With their baselines, and one unchanged run, after which every run is alike.
    pub async fn new(owner: Owner, monitors: usize) -> Self {
        let world = World::new(Backend::Aws).await;
        let settings = json!({"trusted": true, "credits": 10_000, "monitor_limit": monitors});
        let shared = if owner == Owner::Metered { world.admin.new_account(settings).await } else { world.user.clone() };
        // The longest validator that is kept, so that the state is as large as it gets.
        let record = Reply::from(json!({"text": "x".repeat(2_000), "n": 1})).header("etag", &"e".repeat(100));
        let settings = json!({"interval": "24h", "rules": vec![json!({"on": "threshold", "field": "m", "op": "gt", "value": 0}); 10]});
        let create = async |_| {
            let owner = match owner {
                Owner::UnmeteredApart => world.admin.new_account(json!({"trusted": true})).await,
                Owner::MeteredApart => world.metered(100).await,
                _ => shared.clone(),
            };
            world.new_monitor(&owner, record.clone(), settings.clone()).await;
        };
        join_all((0..monitors).map(create)).await;
        world.settle().await;
        let fleet = Self { world, monitors };
        // Each alone, since jitter gives a monitor other company every time, and so its own log item to look back at.
        fleet.world.clock.skip(LONG_OVERDUE);
        fleet.queue_only("state", 1).await;
        fleet.world.settle().await;
        fleet
    }

    /// What one unchanged run uses, with its share of a message. The scheduler's and the tally's reads come on top.
    pub async fn pass(&self) -> Use {
        let Self { world, monitors } = self;
        world.clock.skip(LONG_OVERDUE);
        let (messages, fetched) = (self.queue_only("state", usize::MAX).await, world.source.all_received().len());
        let runs = used_by(world, async { assert_eq!(world.settle().await, 0) }).await;
        assert_eq!(world.source.all_received().len() - fetched, *monitors);
        (runs + Use::message() * messages as f64) * (1.0 / *monitors as f64)
            + Use { log_bytes: RUN_LOG_BYTES, ..Use::default() }
    }

    /// What the scheduler uses to queue one run, beyond an idle tick.
    pub async fn queueing(&self) -> Use {
        self.world.clock.skip(LONG_OVERDUE);
        let tick = used_by(&self.world, self.world.tick()).await;
        self.world.clock.skip(MINUTE);
        let idle = used_by(&self.world, self.world.tick()).await;
        self.world.lose_messages();
        Use { read_units: tick.read_units - idle.read_units, queue_requests: tick.queue_requests, ..Use::default() }
            * (1.0 / self.monitors as f64)
    }

    /// Summing up all runs so far for the use by day.
    pub async fn tally(&self) -> Use {
        self.world.clock.skip(LONG_OVERDUE);
        self.queue_only("usage", usize::MAX).await;
        used_by(&self.world, async { assert_eq!(self.world.settle().await, 0) }).await
    }

    pub async fn stored_bytes(&self) -> f64 {
        let items = self.world.table.items().await;
        items.iter().map(|item| item.size() + ITEM_OVERHEAD_BYTES).sum::<usize>() as f64 / self.monitors as f64
    }

    /// Returns how many messages the scheduler would have made of that work alone.
    async fn queue_only(&self, sort_key: &str, together_max: usize) -> usize {
        self.world.tick().await;
        let messages = &mut self.world.aws.as_ref().unwrap().state.lock().unwrap().messages;
        let largest = messages.values().map(|(_, body)| entries(body).len()).max().unwrap();
        let all = messages.values().flat_map(|(_, body)| entries(body));
        let wanted = Vec::from_iter(all.filter(|entry| entry[1] == sort_key));
        let ((at, _), (queue, _)) = messages.pop_first().unwrap();
        *messages = (wanted.chunks(largest.min(together_max)).enumerate())
            .map(|(number, work)| ((at, number), (queue.clone(), json!(work).to_string())))
            .collect();
        messages.len()
    }
}

fn entries(body: &str) -> Vec<Value> {
    serde_json::from_str(body).unwrap()
}

/// The scheduler's tick and the indexer's, with nothing to do.
pub async fn idle_minute() -> (Use, Use) {
    let world = World::new(Backend::Aws).await;
    world.tick().await;
    world.clock.skip(MINUTE);
    // The function also reads how late the oldest work is, as the health route does.
    let tick = async {
        world.tick().await;
        world.user.get("/health").await;
    };
    let (scheduler, indexer) = (used_by(&world, tick).await, used_by(&world, world.index_round()).await);
    (scheduler + Use::invocation("Scheduler", TICK_SECONDS), indexer + Use::invocation("Indexer", TICK_SECONDS))
}

/// An hour of polling GDELT, with the manifest as long as it gets, and how many segments that hour wrote.
pub async fn news_hour() -> (Use, usize) {
    let world = World::new(Backend::Aws).await;
    for (story, wait) in [DAY; 6].into_iter().chain([HOUR; 70]).enumerate() {
        world.index(&[article("a.com", &headline(story))]).await;
        world.clock.skip(wait);
    }
    world.restart_with(&[("WATCHBELL_GDELT", "always")]).await;
    let hour = async |first: usize| {
        for minute in first..first + 60 {
            if minute % 15 == 0 {
                let file = zipped(gkg_row(world.now(), &format!("https://b.com/{minute}"), &headline(minute), &[]));
                world.source.set(&format!("{GDELT}masterfilelist.txt"), &*listing(&gkg_path(world.now()), &file));
                world.publish_gkg(world.now(), file);
            }
            world.index_round().await;
            world.clock.skip(MINUTE);
        }
    };
    // The backfill finds nothing, and is given up.
    world.publish_gkg(world.now(), zipped(""));
    world.source.set(&format!("{GDELT}masterfilelist.txt"), &*listing(&gkg_path(world.now()), &zipped("")));
    for _ in 0..28 {
        world.index_round().await;
        world.clock.skip(SLOT);
        world.publish_gkg(world.now(), zipped(""));
    }
    let before = world.segment_files();
    let used = used_by(&world, hour(120)).await;
    (used, world.segment_files().iter().filter(|file| !before.contains(file)).count())
}

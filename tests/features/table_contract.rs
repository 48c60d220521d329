//! What every table adapter must do alike.

use std::sync::Arc;

use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::table::Action::{Add, Check, Delete, Put};
use watchbell_engine::ports::table::{
    Action, CounterChange, Due, Expect, ITEM_BYTES_MAX, Item, Key, Range, Table, TableError,
};

use crate::support::aws::{Aws, TABLE};
use crate::support::clock::{ManualClock, START};
use crate::support::memory_table::MemoryTable;
use crate::support::*;

macro_rules! contract {
    ($($test:ident),+ $(,)?) => {
        contract!(@on sqlite, $($test),+);
        contract!(@on dynamodb, $($test),+);
        contract!(@on memory, $($test),+);
    };
    (@on $adapter:ident, $($test:ident),+) => {
        mod $adapter {
            $(#[tokio::test]
            async fn $test() {
                let (clock, folder) = (std::sync::Arc::new(super::ManualClock::new()), tempfile::tempdir().unwrap());
                super::$test(&super::$adapter(clock.clone(), folder.path()), &clock).await;
            })+
        }
    };
}

contract!(
    items_come_back_as_they_were_put,
    conditions_guard_every_action,
    a_write_is_all_or_nothing_and_names_its_first_conflict,
    counters_stay_within_bounds,
    racing_writers_have_one_winner,
    charges_that_race_each_stand_or_fall_alone,
    expired_items_are_absent,
    ranges_page_both_ways,
    large_items_page_without_loss,
    the_due_index_is_sparse_ordered_and_resumable,
    writes_past_dynamodbs_limits_are_refused,
);

fn sqlite(clock: Arc<dyn Clock>, folder: &std::path::Path) -> impl Table {
    watchbell_local::SqliteTable::open(&folder.join("test.db"), clock).unwrap()
}

fn dynamodb(clock: Arc<dyn Clock>, _: &std::path::Path) -> impl Table {
    watchbell_aws::DynamoTable::new(&Aws::new(clock.clone()).config(), TABLE.into(), clock)
}

fn memory(clock: Arc<dyn Clock>, _: &std::path::Path) -> impl Table {
    MemoryTable::new(clock)
}

fn key(sort: &str) -> Key {
    Key::new("p", sort)
}

fn item(sort: &str, version: u64) -> Item {
    Item { version, body: sort.into(), ..Item::empty(key(sort)) }
}

fn add(change: CounterChange) -> Action {
    Add { key: key("counts"), changes: vec![change], forget: vec![] }
}

async fn get(table: &dyn Table, sort: &str) -> Option<Item> {
    table.get_many(&[key(sort)]).await.unwrap().remove(0)
}

/// The sort key that conflicted, if any did.
async fn conflict(table: &dyn Table, actions: impl IntoIterator<Item = Action>) -> Option<String> {
    match table.write(actions.into_iter().collect()).await {
        Ok(()) => None,
        Err(TableError::Conflict(key)) => Some(key.sort),
        Err(other) => panic!("{other}"),
    }
}

async fn put_all(table: &dyn Table, items: impl IntoIterator<Item = Item>) {
    for item in items {
        table.write(vec![Put(item, Expect::Anything)]).await.unwrap();
    }
}

async fn scan(table: &dyn Table, prefix: &str, after: Option<&str>, descending: bool, limit: usize) -> Vec<String> {
    let mut range =
        Range { partition: "p".into(), prefix: prefix.into(), after: after.map(Into::into), descending, limit };
    let mut found = vec![];
    loop {
        let page = table.range(&range).await.unwrap();
        assert!(page.items.len() <= limit);
        found.extend(page.items.into_iter().map(|item| item.key.sort));
        if page.next.is_none() {
            return found;
        }
        range.after = page.next;
    }
}

async fn items_come_back_as_they_were_put(table: &dyn Table, _: &ManualClock) {
    let counters = [("a".into(), -5), ("b:c".into(), i64::MAX)].into();
    let times = (Some(START + Duration::from_millis(1)), Some(START + DAY));
    let full = Item { body: vec![0, 255, 1], counters, due: times.0, expires: times.1, ..item("full", u64::MAX) };
    put_all(table, [full.clone(), Item::empty(key("empty"))]).await;
    let keys = ["missing", "full", "empty", "full"].map(key);
    assert_eq!(
        table.get_many(&keys).await.unwrap(),
        [None, Some(full.clone()), Some(Item::empty(key("empty"))), Some(full)]
    );
    assert_eq!(table.get_many(&[]).await.unwrap(), []);

    put_all(table, [item("full", 2)]).await;
    assert_eq!(get(table, "full").await, Some(item("full", 2)), "a put replaces the whole item");
    let many: Vec<Key> = (0..250).map(|n| key(&n.to_string())).chain([key("full")]).collect();
    assert_eq!(table.get_many(&many).await.unwrap().iter().position(Option::is_some), Some(250));
}

async fn conditions_guard_every_action(table: &dyn Table, _: &ManualClock) {
    let steps = [
        (Put(item("a", 1), Expect::Version(0)), false),
        (Check(key("a"), 0), false),
        (Delete(key("a"), Expect::Absent), true),
        (Put(item("a", 1), Expect::Absent), true),
        (Put(item("a", 2), Expect::Absent), false),
        (Put(item("a", 2), Expect::Version(9)), false),
        (Put(item("a", 2), Expect::Version(1)), true),
        (Check(key("a"), 1), false),
        (Check(key("a"), 2), true),
        (Delete(key("a"), Expect::Version(1)), false),
        (Delete(key("a"), Expect::Absent), false),
        (Delete(key("a"), Expect::Version(2)), true),
        (Delete(key("a"), Expect::Version(2)), false),
        (Delete(key("a"), Expect::Anything), true),
    ];
    // Alone an action is a plain write, and in company it is part of a transaction.
    for company in [None, Some(Put(item("other", 1), Expect::Anything))] {
        for (action, holds) in steps.clone() {
            let label = format!("{action:?}");
            assert_eq!(conflict(table, company.clone().into_iter().chain([action])).await.is_none(), holds, "{label}");
        }
    }
}

async fn a_write_is_all_or_nothing_and_names_its_first_conflict(table: &dyn Table, _: &ManualClock) {
    put_all(table, [item("kept", 1)]).await;
    let actions = [
        Put(item("new", 1), Expect::Absent),
        Delete(key("kept"), Expect::Anything),
        add(CounterChange::new("n", 1)),
        Check(key("first"), 1),
        Check(key("second"), 1),
    ];
    assert_eq!(conflict(table, actions).await.as_deref(), Some("first"));
    assert_eq!(scan(table, "", None, false, 10).await, ["kept"]);
}

async fn counters_stay_within_bounds(table: &dyn Table, _: &ManualClock) {
    let change = |by| CounterChange::new("n", by);
    let steps = [
        (change(-1).at_least(0), false),
        (change(3).at_most(2), false),
        (change(2).at_least(0).at_most(2), true),
        (change(1).at_most(2), false),
        (change(-3).at_least(0), false),
        (change(-2).at_least(0), true),
        (change(7).at_least(7).at_most(7), true),
        (change(7).at_least(7).at_most(7), false),
    ];
    for (change, holds) in steps {
        assert_eq!(conflict(table, [add(change.clone())]).await.is_none(), holds, "{change:?}");
    }
    assert_eq!(get(table, "counts").await.unwrap().counters, [("n".into(), 7)].into());

    let changes = vec![CounterChange::new("m", 1).at_most(1), CounterChange::new("o", 2).at_least(0)];
    table.write(vec![Add { key: key("counts"), changes, forget: vec!["n".into()] }]).await.unwrap();
    assert_eq!(get(table, "counts").await.unwrap().counters, [("m".into(), 1), ("o".into(), 2)].into());
}

async fn racing_writers_have_one_winner(table: &dyn Table, _: &ManualClock) {
    let claims =
        futures::future::join_all((1..=20).map(|n| conflict(table, [Put(item("lease", n), Expect::Absent)]))).await;
    assert_eq!(claims.iter().filter(|conflict| conflict.is_none()).count(), 1);
    let adds =
        futures::future::join_all((0..20).map(|_| conflict(table, [add(CounterChange::new("n", 1).at_most(7))]))).await;
    assert_eq!(adds.iter().filter(|conflict| conflict.is_none()).count(), 7);
}

/// Sizes, signs and failing conditions are mixed, since the DynamoDB adapter joins such writes when it can.
async fn charges_that_race_each_stand_or_fall_alone(table: &dyn Table, _: &ManualClock) {
    let mut rng = StdRng::seed_from_u64(1);
    let mut balance = 0;
    for round in 0..12 {
        let granted = rng.random_range(0..120);
        assert_eq!(conflict(table, [add(CounterChange::new("n", granted))]).await, None);
        let charges = Vec::from_iter((0..rng.random_range(2..70)).map(|n| {
            let (by, is_stale) = (rng.random_range(-3..=round % 2), round % 3 == 0 && rng.random_bool(0.1));
            (format!("{round}-{n}"), by, if is_stale { Expect::Version(9) } else { Expect::Absent })
        }));
        let charge = |(receipt, by, expect): &(String, i64, Expect)| {
            conflict(table, [Put(item(receipt, 1), *expect), add(CounterChange::new("n", *by).at_least(0))])
        };
        let conflicts = futures::future::join_all(charges.iter().map(charge)).await;
        let landed = charges.iter().zip(&conflicts).filter(|(_, conflict)| conflict.is_none());
        balance += granted + landed.map(|((_, by, _), _)| by).sum::<i64>();
        for ((receipt, by, expect), conflict) in charges.iter().zip(conflicts) {
            assert_eq!(get(table, receipt).await.is_some(), conflict.is_none(), "{receipt}");
            match expect {
                Expect::Version(_) => assert_eq!(conflict.as_ref(), Some(receipt)),
                // Where nothing is added, what did not fit then does not fit now.
                _ if conflict.is_some() => {
                    assert!(conflict.unwrap() == "counts" && (round % 2 == 1 || balance + by < 0))
                }
                _ => {}
            }
        }
        assert!(balance >= 0);
        assert_eq!(get(table, "counts").await.unwrap().counters["n"], balance);
    }
}

async fn expired_items_are_absent(table: &dyn Table, clock: &ManualClock) {
    put_all(table, [Item { expires: Some(START + MINUTE), ..item("a", 1) }, item("b", 1)]).await;
    clock.skip(MINUTE - SECOND);
    assert!(get(table, "a").await.is_some());
    clock.skip(SECOND);
    assert_eq!(get(table, "a").await, None);
    assert_eq!(scan(table, "", None, false, 1).await, ["b"]);
    assert!(conflict(table, [Put(item("a", 2), Expect::Version(1))]).await.is_some());
    assert!(conflict(table, [Put(item("a", 2), Expect::Absent)]).await.is_none());
    assert_eq!(get(table, "a").await, Some(item("a", 2)));
}

async fn ranges_page_both_ways(table: &dyn Table, _: &ManualClock) {
    put_all(table, ["q", "r#1", "r#1#x", "r#2", "r#4", "r$", "s"].map(|sort| item(sort, 1))).await;
    put_all(table, [Item::empty(Key::new("p2", "r#3"))]).await;
    for limit in [1, 2, 10] {
        assert_eq!(scan(table, "r#", None, false, limit).await, ["r#1", "r#1#x", "r#2", "r#4"]);
        assert_eq!(scan(table, "r#", None, true, limit).await, ["r#4", "r#2", "r#1#x", "r#1"]);
        assert_eq!(scan(table, "r#", Some("r#1"), false, limit).await, ["r#1#x", "r#2", "r#4"]);
        assert_eq!(scan(table, "r#", Some("r#3"), true, limit).await, ["r#2", "r#1#x", "r#1"]);
        assert_eq!(scan(table, "", Some("r#4"), false, limit).await, ["r$", "s"]);
        assert!(scan(table, "t", None, true, limit).await.is_empty());
    }
}

async fn large_items_page_without_loss(table: &dyn Table, _: &ManualClock) {
    let large = |n: u8| Item { body: vec![n; ITEM_BYTES_MAX - 10], due: Some(START), ..item(&n.to_string(), 1) };
    table.write((0..6).map(|n| Put(large(n), Expect::Absent)).collect()).await.unwrap();
    assert_eq!(scan(table, "", None, false, 100).await, ["0", "1", "2", "3", "4", "5"]);
    assert_eq!(get(table, "5").await, Some(large(5)));
}

async fn the_due_index_is_sparse_ordered_and_resumable(table: &dyn Table, _: &ManualClock) {
    // Many share one time, and they spread over every shard.
    let mut expected: Vec<Due> =
        (0..60).map(|n| Due { at: START + SECOND * (n % 3), key: Key::new(format!("p{n}"), "s") }).collect();
    put_all(table, expected.iter().map(|due| Item { due: Some(due.at), ..Item::empty(due.key.clone()) })).await;
    put_all(table, [Item { due: Some(START), ..item("ended", 1) }, item("ended", 2)]).await;
    put_all(table, [START, START + HOUR].map(|at| Item { due: Some(at), ..item("moved", 1) })).await;
    expected.sort();
    for page_size in [1, 7, 100] {
        let (mut found, mut more) = (vec![], true);
        while more {
            let page = table.due(found.last(), START + SECOND * 2, page_size).await.unwrap();
            more = page.more;
            found.extend(page.entries);
        }
        assert_eq!(found, expected);
    }
    assert_eq!(table.due(Some(&Due::end_of(START)), START + SECOND, 100).await.unwrap().entries, expected[20..40]);
    assert!(table.due(Some(&Due::end_of(START)), START, 100).await.unwrap().entries.is_empty());
}

async fn writes_past_dynamodbs_limits_are_refused(table: &dyn Table, _: &ManualClock) {
    let puts = |count, bytes| {
        (0..count)
            .map(|n: u8| Put(Item { body: vec![0; bytes], ..item(&n.to_string(), 1) }, Expect::Anything))
            .collect()
    };
    let twice = vec![Put(item("a", 1), Expect::Anything), Delete(key("a"), Expect::Anything)];
    for actions in [
        puts(0, 1),
        puts(101, 1),
        puts(1, 400 * 1_024),
        puts(11, 390 * 1_024),
        twice,
        vec![Put(item("", 1), Expect::Anything)],
    ] {
        assert!(matches!(table.write(actions).await, Err(TableError::Invalid(_))));
    }
    table.write(puts(100, 1)).await.unwrap();
}

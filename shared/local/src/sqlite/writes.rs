//! Applies writes, as SQL.

use rusqlite::{Connection, OptionalExtension, Result, params};
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::table::{Action, Counters, Item, Key, TableError};

use super::reads;

const PURGED_AT_ONCE: usize = 500;

/// What is stored under a key, less the body.
struct Existing {
    row: i64,
    /// `None` once it has expired.
    version: Option<u64>,
    due: Option<i64>,
    expires: Option<i64>,
    counters: Counters,
}

/// Each write stands or falls alone. An error from SQLite itself undoes them all.
pub fn commit_together(
    db: &mut Connection,
    writes: &[Vec<Action>],
    now: Timestamp,
) -> Result<Vec<Result<(), TableError>>> {
    let transaction = db.transaction()?;
    let outcomes = writes.iter().map(|actions| apply(&transaction, actions, now)).collect::<Result<_>>()?;
    transaction.commit()?;
    Ok(outcomes)
}

/// Returns whether there may be more.
pub fn purge_expired(db: &Connection, now: Timestamp) -> Result<bool> {
    let mut delete =
        db.prepare_cached("DELETE FROM items WHERE rowid IN (SELECT rowid FROM items WHERE expires <= ? LIMIT ?)")?;
    Ok(delete.execute(params![now.seconds(), PURGED_AT_ONCE])? == PURGED_AT_ONCE)
}

/// Every condition is checked before anything is changed, so a conflict needs no rollback.
fn apply(db: &Connection, actions: &[Action], now: Timestamp) -> Result<Result<(), TableError>> {
    let mut checked = Vec::with_capacity(actions.len());
    for action in actions {
        let existing = find(db, action.key(), now)?;
        let counters = existing.as_ref().map(|existing| &existing.counters);
        match action.counters_after(existing.as_ref().and_then(|existing| existing.version), counters) {
            Ok(counters) => checked.push((action, existing, counters)),
            Err(conflict) => return Ok(Err(conflict)),
        }
    }
    for (action, existing, counters) in checked {
        match (action, existing) {
            (Action::Put(item, _), Some(existing)) => update(db, &existing, item)?,
            (Action::Put(item, _), None) => insert(db, item)?,
            (Action::Delete(..), Some(existing)) => {
                db.prepare_cached("DELETE FROM items WHERE rowid = ?")?.execute([existing.row])?;
            }
            (Action::Add { .. }, Some(existing)) => {
                let mut update = db.prepare_cached("UPDATE items SET counters = ? WHERE rowid = ?")?;
                update.execute(params![encode(&counters), existing.row])?;
            }
            (Action::Add { key, .. }, None) => insert(db, &Item { counters, ..Item::empty(key.clone()) })?,
            (Action::Delete(..), None) | (Action::Check(..), _) => {}
        }
    }
    Ok(Ok(()))
}

fn find(db: &Connection, key: &Key, now: Timestamp) -> Result<Option<Existing>> {
    let mut query =
        db.prepare_cached("SELECT rowid, version, due, expires, counters FROM items WHERE part = ? AND sort = ?")?;
    let existing = query.query_row([&key.partition, &key.sort], |row| {
        let (version, expires): (i64, Option<i64>) = (row.get(1)?, row.get(3)?);
        let version = expires.is_none_or(|expires| expires > now.seconds()).then_some(version.cast_unsigned());
        Ok(Existing { row: row.get(0)?, version, due: row.get(2)?, expires, counters: reads::counters(row, 4)? })
    });
    existing.optional()
}

fn insert(db: &Connection, item: &Item) -> Result<()> {
    let (due, expires) = times(item);
    let values = params![
        item.key.partition,
        item.key.sort,
        item.version.cast_signed(),
        due,
        expires,
        encode(&item.counters),
        item.body
    ];
    db.prepare_cached("INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?)")?.execute(values).map(drop)
}

/// SQLite rewrites the index of every column that is assigned, so the times are assigned only when they move.
fn update(db: &Connection, existing: &Existing, item: &Item) -> Result<()> {
    let ((due, expires), version, counters) = (times(item), item.version.cast_signed(), encode(&item.counters));
    if (due, expires) == (existing.due, existing.expires) {
        let mut update = db.prepare_cached("UPDATE items SET version = ?, counters = ?, body = ? WHERE rowid = ?")?;
        return update.execute(params![version, counters, item.body, existing.row]).map(drop);
    }
    let mut update = db
        .prepare_cached("UPDATE items SET version = ?, counters = ?, body = ?, due = ?, expires = ? WHERE rowid = ?")?;
    update.execute(params![version, counters, item.body, due, expires, existing.row]).map(drop)
}

fn times(item: &Item) -> (Option<i64>, Option<i64>) {
    (item.due.map(Timestamp::millis), item.expires.map(Timestamp::seconds))
}

fn encode(counters: &Counters) -> Option<Vec<u8>> {
    (!counters.is_empty()).then(|| rmp_serde::to_vec(counters).expect("a map of integers always encodes"))
}

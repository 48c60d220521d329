//! The three reads of the table port, as SQL.

use rusqlite::types::Type;
use rusqlite::{Connection, OptionalExtension, Result, Row, params};
use watchbell_domain::time::Timestamp;
use watchbell_engine::ports::table::{Counters, Due, DuePage, Item, Key, PAGE_BYTES, Range, RangePage};

/// Sorts after every character that a key may hold.
const BEYOND: char = '\u{7f}';

pub fn get(db: &Connection, key: Key, now: Timestamp) -> Result<Option<Item>> {
    let mut query =
        db.prepare_cached("SELECT version, due, expires, counters, body FROM items WHERE part = ? AND sort = ?")?;
    let found = query.query_row([&key.partition, &key.sort], |row| item(row, Key::new("", ""))).optional()?;
    Ok(found.filter(|item| !item.has_expired(now)).map(|item| Item { key, ..item }))
}

pub fn range(db: &Connection, range: &Range, now: Timestamp) -> Result<RangePage> {
    let (start, end) = (range.prefix.clone(), format!("{}{BEYOND}", range.prefix));
    let (start, end, order) = match (&range.after, range.descending) {
        (after, true) => (start, after.clone().unwrap_or(end), "DESC"),
        // No key holds a space, so this is the least that can follow `after`.
        (after, false) => (after.as_ref().map_or(start, |after| format!("{after} ")), end, "ASC"),
    };
    let mut query = db.prepare_cached(&format!(
        "SELECT version, due, expires, counters, body, sort FROM items
         WHERE part = ? AND sort >= ? AND sort < ? AND (expires IS NULL OR expires > ?) ORDER BY sort {order}"
    ))?;
    let mut rows = query.query(params![range.partition, start, end, now.seconds()])?;
    let (mut items, mut bytes) = (Vec::<Item>::new(), 0);
    while let Some(row) = rows.next()? {
        bytes += items.push_mut(item(row, Key::new(&range.partition, row.get::<_, String>(5)?))?).size();
        if items.len() >= range.limit || bytes > PAGE_BYTES {
            return Ok(RangePage { next: items.last().map(|last| last.key.sort.clone()), items });
        }
    }
    Ok(RangePage { items, next: None })
}

pub fn due(db: &Connection, after: Option<Due>, until: Timestamp, page_size: usize, now: Timestamp) -> Result<DuePage> {
    let after = after.unwrap_or(Due::end_of(Timestamp::from_millis(-1)));
    let mut query = db.prepare_cached(
        "SELECT due, part, sort FROM items INDEXED BY by_due
         WHERE (due, part, sort) > (?, ?, ?) AND due <= ? AND (expires IS NULL OR expires > ?) ORDER BY due, part, sort",
    )?;
    let bounds = params![after.at.millis(), after.key.partition, after.key.sort, until.millis(), now.seconds()];
    let entries = query.query_map(bounds, |row| {
        Ok(Due { at: Timestamp::from_millis(row.get(0)?), key: Key { partition: row.get(1)?, sort: row.get(2)? } })
    })?;
    let entries = entries.take(page_size).collect::<Result<Vec<_>>>()?;
    Ok(DuePage { more: entries.len() == page_size, entries })
}

fn item(row: &Row<'_>, key: Key) -> Result<Item> {
    Ok(Item {
        key,
        version: row.get::<_, i64>(0)?.cast_unsigned(),
        due: row.get::<_, Option<i64>>(1)?.map(Timestamp::from_millis),
        expires: row.get::<_, Option<i64>>(2)?.map(|seconds| Timestamp::from_millis(seconds * 1_000)),
        counters: counters(row, 3)?,
        body: row.get(4)?,
    })
}

pub fn counters(row: &Row<'_>, column: usize) -> Result<Counters> {
    let Some(bytes) = row.get_ref(column)?.as_blob_or_null()? else { return Ok(Counters::new()) };
    rmp_serde::from_slice(bytes)
        .map_err(|error| rusqlite::Error::FromSqlConversionFailure(column, Type::Blob, error.into()))
}

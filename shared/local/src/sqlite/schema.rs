//! Opens the database, and creates its one table.

use std::path::Path;
use std::time::Duration;

use rusqlite::{Connection, ErrorCode};

const SCHEMA_VERSION: u32 = 1;

/// The exclusive lock is what refuses a second process. It also spares every read its locking calls.
const SETTINGS: &str = "
    PRAGMA locking_mode = EXCLUSIVE;
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = FULL;
    PRAGMA secure_delete = ON;
    PRAGMA cache_size = -8192;
    PRAGMA journal_size_limit = 16777216;
    BEGIN EXCLUSIVE;
    COMMIT;
";

/// `body` comes last, so that a query that does not need it never reads its overflow pages.
const SCHEMA: &str = "
    BEGIN;
    CREATE TABLE items (
        part TEXT NOT NULL,
        sort TEXT NOT NULL,
        version INTEGER NOT NULL,
        due INTEGER,
        expires INTEGER,
        counters BLOB,
        body BLOB NOT NULL
    ) STRICT;
    CREATE UNIQUE INDEX by_key ON items (part, sort);
    CREATE INDEX by_due ON items (due, part, sort, expires) WHERE due IS NOT NULL;
    CREATE INDEX by_expiry ON items (expires) WHERE expires IS NOT NULL;
    PRAGMA user_version = 1;
    COMMIT;
";

#[derive(Debug, thiserror::Error)]
pub enum OpenError {
    #[error("another process is using it")]
    InUse,
    #[error("it was written by a later release (schema {0}); upgrade Watchbell to open it")]
    TooNew(u32),
    #[error(transparent)]
    Sqlite(rusqlite::Error),
    #[error(transparent)]
    Thread(#[from] std::io::Error),
}

impl From<rusqlite::Error> for OpenError {
    fn from(error: rusqlite::Error) -> Self {
        if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy) { Self::InUse } else { Self::Sqlite(error) }
    }
}

pub fn open(path: &Path) -> Result<Connection, OpenError> {
    let db = Connection::open(path)?;
    db.busy_timeout(Duration::ZERO)?;
    db.set_prepared_statement_cache_capacity(32);
    db.execute_batch(SETTINGS)?;
    match db.pragma_query_value(None, "user_version", |row| row.get(0))? {
        0 => db.execute_batch(SCHEMA)?,
        SCHEMA_VERSION => {}
        later => return Err(OpenError::TooNew(later)),
    }
    Ok(db)
}

//! The ports on one machine: SQLite for the table, and a queue in memory.

mod queue;
mod sqlite;

pub use queue::MemoryQueue;
pub use sqlite::{OpenError, SqliteTable};

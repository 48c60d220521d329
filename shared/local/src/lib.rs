//! The ports on one machine: SQLite for the table, a queue in memory, and a folder for segments.

mod folder;
mod queue;
mod sqlite;

pub use folder::open_folder;
pub use queue::MemoryQueue;
pub use sqlite::{OpenError, SqliteTable};

//! A consistent copy of the database, made by the process that holds its lock.

use std::path::Path;

use watchbell_engine::ports::table::TableError;

use super::{SqliteTable, unavailable};

impl SqliteTable {
    /// `file` must be empty or absent. The copy holds every write that was acknowledged, and others wait for it.
    pub async fn copy_to(&self, file: &Path) -> Result<(), TableError> {
        let file = file.to_str().ok_or_else(|| unavailable("the copy's path is not UTF-8"))?.to_owned();
        self.read(move |db, _| db.execute("VACUUM INTO ?", [file]).map(drop)).await
    }
}

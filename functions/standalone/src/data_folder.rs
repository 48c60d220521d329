//! The folder that holds the database, the story index and the first credentials.

use std::fs::{DirBuilder, OpenOptions};
use std::path::PathBuf;

use anyhow::{Context, Result};

pub struct DataFolder(pub PathBuf);

impl DataFolder {
    pub fn at(chosen: Option<PathBuf>) -> Result<Self> {
        let usual = || dirs::data_local_dir().map(|folder| folder.join("watchbell"));
        chosen.or_else(usual).map(Self).context("this user has no data folder; name one with --data")
    }

    pub fn database(&self) -> PathBuf {
        self.0.join("watchbell.db")
    }

    pub fn segments(&self) -> PathBuf {
        self.0.join("news")
    }

    pub fn credentials(&self) -> PathBuf {
        self.0.join("credentials.json")
    }

    /// The database holds signing secrets, so only this user may read it. SQLite gives its log file the same mode.
    pub fn prepare(&self) -> Result<()> {
        let (mut folder, mut file) = (DirBuilder::new(), OpenOptions::new());
        #[cfg(unix)]
        {
            use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt};
            folder.mode(0o700);
            file.mode(0o600);
        }
        let made =
            folder.recursive(true).create(&self.0).and_then(|()| file.create(true).append(true).open(self.database()));
        made.map(drop).with_context(|| format!("cannot use {} for data", self.0.display()))
    }
}

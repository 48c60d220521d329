//! The story index's segments, in a folder.

use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use object_store::ObjectStore;
use object_store::local::LocalFileSystem;
use watchbell_engine::ports::BoxError;

/// A younger draft may still have a writer.
const DRAFT_ABANDONED_AFTER: Duration = Duration::from_hours(1);

/// A segment is synced before the manifest names it, so a power cut cannot leave a name without its file.
pub fn open_folder(folder: &Path) -> Result<Arc<dyn ObjectStore>, BoxError> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    builder.recursive(true).create(folder)?;
    // A write that was cut off leaves its draft, NAME#N, which the store neither lists nor clears.
    for entry in std::fs::read_dir(folder)? {
        let path = entry?.path();
        let age = || path.metadata().ok()?.modified().ok()?.elapsed().ok();
        if path.extension().is_some_and(|extension| extension.to_string_lossy().starts_with("segment#"))
            && age() > Some(DRAFT_ABANDONED_AFTER)
        {
            std::fs::remove_file(path)?;
        }
    }
    Ok(Arc::new(LocalFileSystem::new_with_prefix(folder)?.with_fsync(true)))
}

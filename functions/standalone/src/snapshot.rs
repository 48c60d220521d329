//! The server's part of a backup. It alone can read the database while it runs, so it makes the copy.
//!
//! The copy is left in the data folder and not sent, so the admin token alone does not give away every secret in it.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::Result;
use axum::Router;
use axum::http::StatusCode;
use axum::routing::post;
use serde_json::json;
use watchbell_local::SqliteTable;

pub const ROUTE: &str = "/admin/snapshot";
const PREFIX: &str = "snapshot-";

/// Also clears the copies that nobody came for.
pub fn routes(table: Arc<SqliteTable>, folder: PathBuf) -> Result<Router> {
    for entry in std::fs::read_dir(&folder)? {
        let path = entry?.path();
        if path.file_name().and_then(|name| name.to_str()).is_some_and(is_snapshot) {
            std::fs::remove_file(path)?;
        }
    }
    let answer = async move || match take(&table, &folder).await {
        Ok(file) => (StatusCode::OK, json!({"success": true, "data": {"file": file}}).to_string()),
        Err(error) => {
            let error = json!({"type": "INTERNAL_ERROR", "message": format!("the database was not copied: {error:#}")});
            (StatusCode::INTERNAL_SERVER_ERROR, json!({"success": false, "error": error}).to_string())
        }
    };
    Ok(Router::new().route(ROUTE, post(answer)))
}

pub fn is_snapshot(name: &str) -> bool {
    let random = name.strip_prefix(PREFIX).and_then(|name| name.strip_suffix(".partial"));
    random.is_some_and(|random| random.bytes().all(|byte| byte.is_ascii_alphanumeric()))
}

/// The name of a new copy in `folder`, which only this user can read.
pub async fn take(table: &SqliteTable, folder: &Path) -> Result<String> {
    let file = tempfile::Builder::new().prefix(PREFIX).suffix(".partial").tempfile_in(folder)?.into_temp_path();
    table.copy_to(&std::path::absolute(&file)?).await?;
    Ok(file.keep()?.file_name().unwrap_or_default().to_string_lossy().into_owned())
}

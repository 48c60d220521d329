//! The commands for monitors.

pub mod actions;
pub mod add;
mod describe;
pub mod edit;
pub mod export;
pub mod list;
pub mod show;
pub mod webhook;

use anyhow::Result;
use watchbell_domain::id::MonitorId;

use crate::names::the_one_named;
use crate::remote::{Remote, with_query};

/// The id of the monitor with this id or whole name.
pub fn find(remote: &Remote, given: &str) -> Result<String> {
    if MonitorId::parse(given).is_some() {
        return Ok(given.into());
    }
    let alike = remote.all(&with_query("/v1/monitors", [("search", Some(given))]), "monitors", None)?;
    the_one_named(given, &alike, "name", "monitor")
}

pub fn path_of(remote: &Remote, given: &str) -> Result<String> {
    Ok(format!("/v1/monitors/{}", find(remote, given)?))
}

//! The story index: it reads articles, clusters them into stories, stores them in segments and searches them.
//!
//! A segment is an immutable object, and the manifest in the table says which segments make up the index. Nothing is
//! read or held in memory until somebody asks.

mod candidates;
pub mod cluster;
mod feeds;
mod gdelt;
mod index;
mod indexer;
mod ingest;
mod manifest;
mod search;
mod segment;
mod upkeep;
mod version;

pub use self::gdelt::{GdeltSettings, Polling, gkg};
pub use self::index::{NewsIndex, Objects};
pub use self::manifest::segment_files;

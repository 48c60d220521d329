//! Typed records over the table port.

pub mod codec;
pub mod keys;
mod read;
mod write;

pub use read::{Scan, Stored};
pub use write::Write;

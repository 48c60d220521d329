//! Typed records over the table port.

pub mod codec;
pub mod keys;
mod read;
mod shelf;
mod write;

pub use read::{Scan, Stored};
pub use shelf::Shelf;
pub use write::Write;

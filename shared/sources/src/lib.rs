//! The catalogue: every endpoint that can be called or monitored.
//!
//! An endpoint is declared once, in its platform's file. Validation, prices, listings and fetching all come from that.

mod answers;
mod args;
mod catalogue;
mod endpoint;
mod exchange;
mod param;
mod platforms;
mod record;
mod web;

pub use catalogue::Sources;

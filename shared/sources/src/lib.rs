//! The catalogue: every endpoint that can be called or monitored.
//!
//! An endpoint is declared once, in its platform's file. Validation, prices, listings, recipes, `lookup` and fetching
//! all come from that.

mod answers;
mod args;
mod catalogue;
mod endpoint;
mod exchange;
pub mod feed;
mod fetching;
mod html;
mod link;
mod logins;
mod operator;
mod param;
mod platforms;
mod query;
mod quota;
mod recipes;
mod record;
mod redaction;
mod registry;
pub mod response;
mod selection;
mod web;

pub use catalogue::Sources;

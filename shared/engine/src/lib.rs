//! Watchbell's use cases and stored records. It reaches the world only through [`ports`].
//!
//! [`Api`] serves callers. [`Scheduler`] queues what falls due, and [`Runner`] and [`Deliverer`] work those queues.

pub mod accounts;
mod api;
mod billing;
mod calls;
mod chores;
mod context;
mod deliverer;
pub mod endpoints;
mod error;
mod event_feed;
mod idempotency;
pub mod monitors;
mod outbox;
pub mod ports;
mod priced;
mod records;
mod replay;
mod request_log;
mod run;
mod scheduler;
mod store;
mod stories;
mod usage;
pub mod view;
mod watches;
mod worker;

pub use accounts::Session;
pub use api::{Api, Health, Page, PageRequest};
pub use calls::Called;
pub use context::{Context, Options};
pub use deliverer::Deliverer;
pub use error::{Error, Result};
pub use event_feed::{EventFeed, FeedRequest};
pub use idempotency::Idempotency;
pub use priced::{Estimate, Priced, PricedCall};
pub use replay::Replayed;
pub use run::Runner;
pub use scheduler::Scheduler;
pub use store::{Shelf, codec};
pub use worker::Worker;

//! Watches.

mod completeness;
mod credits;
mod events;
mod lifecycle;
mod repeats;
mod webhooks;

//! Accounts and keys: who is calling, and what the operator can change.

mod admin;
mod keys;
mod session;

pub use admin::{AccountChanges, CREDITS_MAX};
pub use keys::KeyChanges;
pub use session::Session;

pub use crate::records::account::KeyStatus;

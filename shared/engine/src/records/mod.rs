//! What is stored. Field order is part of the format: see `store::codec` before changing one of these.

pub mod account;
pub mod chore;
pub mod delivery;
pub mod history;
pub mod lease;
pub mod log;
pub mod monitor;
pub mod watch;
pub mod webhook;

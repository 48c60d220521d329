//! What the engine needs from outside. Adapters implement these traits and know nothing of monitors.

pub mod catalogue;
pub mod clock;
pub mod queue;
pub mod secrets;
pub mod sender;
pub mod stories;
pub mod table;

pub type BoxError = Box<dyn std::error::Error + Send + Sync>;

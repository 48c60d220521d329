//! Reads the settings, and assembles the engine from the adapters that an entry point chose.

mod assembly;
mod clock;
pub mod logging;
mod settings;

pub use assembly::{Adapters, Assembly, Host};
pub use clock::SystemClock;
pub use settings::{AwsSettings, ClientSettings, EnvironmentSecrets, Settings, SettingsError};
pub use watchbell_outbound::{Network, SystemNetwork};

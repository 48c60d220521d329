//! The whole product in one process, on a clock that tests move, with loopback servers for sources and receivers.

pub mod aws;
mod aws_sdk;
pub mod client;
pub mod clock;
pub mod memory_table;
pub mod monitor;
pub mod network;
pub mod news;
pub mod stub;
pub mod tap;
pub mod watch;
pub mod world;

pub use std::time::Duration;

pub use serde_json::{Value, json};
pub use watchbell_domain::time::{DAY, HOUR, MINUTE};

pub use self::client::{Answer, Client, each, time};
pub use self::monitor::Monitor;
pub use self::news::*;
pub use self::stub::Reply;
pub use self::watch::Watch;
pub use self::world::{Backend, World};

pub const SECOND: Duration = Duration::from_secs(1);
/// Only turns a hang into a failure. No test's result depends on real time.
pub const STUCK_AFTER: Duration = Duration::from_mins(3);

/// Runs each `async fn(&World)` twice: as `serve` is wired, over SQLite, and as the Lambda functions are, over the AWS
/// SDK. A function left out of the list is dead code, which fails the lint.
macro_rules! on_both {
    ($($test:ident),+ $(,)?) => {
        on_both!(@in sqlite, Sqlite, $($test),+);
        on_both!(@in dynamodb, Aws, $($test),+);
    };
    (@in $module:ident, $backend:ident, $($test:ident),+) => {
        mod $module {
            $(#[tokio::test]
            async fn $test() {
                let world = crate::support::World::new(crate::support::Backend::$backend).await;
                tokio::time::timeout(crate::support::STUCK_AFTER, super::$test(&world)).await.expect("the test is stuck");
                world.finish().await;
            })+
        }
    };
}
pub(crate) use on_both;

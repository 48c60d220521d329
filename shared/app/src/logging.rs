//! Logging to standard error.

use std::io;

use tracing::level_filters::LevelFilter;
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt;
use tracing_subscriber::prelude::*;

use crate::Host;

/// Only Watchbell's own lines are logged, at any level, because libraries' lines can hold URLs and headers.
pub fn start(level: LevelFilter, host: Host) {
    let lines = fmt::layer().with_writer(io::stderr).with_target(false);
    let lines = match host {
        Host::OneMachine => lines.boxed(),
        // CloudWatch adds the time.
        Host::Lambda { .. } => lines.json().flatten_event(true).without_time().boxed(),
    };
    tracing_subscriber::registry().with(lines).with(Targets::new().with_target("watchbell", level)).init();
}

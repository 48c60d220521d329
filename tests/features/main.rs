//! Watchbell's features, driven through its API.

// Helpers outside `#[test]` functions unwrap too.
#![allow(clippy::unwrap_used)]

mod accounts;
mod addresses;
mod aws_adapters;
mod capacity;
mod changes;
mod credits;
mod deletion;
mod export;
mod faults;
mod golden;
mod json_source;
mod lifecycle;
mod limits;
mod notices;
mod openapi;
mod pausing;
mod platforms;
mod recorded;
mod retries;
mod rules;
mod schedule;
mod simulation;
mod support;
mod table_contract;
mod timeseries;
mod validation;
mod webhooks;

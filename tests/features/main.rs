//! Watchbell's features, driven through its API.

// Helpers outside `#[test]` functions unwrap too.
#![allow(clippy::unwrap_used)]

mod accounts;
mod addresses;
mod alerts;
mod aws_adapters;
mod bill;
mod brief;
mod changes;
mod console;
mod credits;
mod deletion;
mod event_feed;
mod export;
mod faults;
mod feeds;
mod golden;
mod good_client;
mod json_source;
mod lifecycle;
mod limits;
mod mangled;
mod mcp;
mod news;
mod notices;
mod openapi;
mod operator_endpoints;
mod pages;
mod pausing;
mod platforms;
mod recent;
mod recipes;
mod recorded;
mod retries;
mod rules;
mod schedule;
mod simulation;
mod support;
mod table_contract;
mod timeseries;
mod validation;
mod watches;
mod webhooks;

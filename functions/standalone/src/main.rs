//! The `watchbell` command.

mod account;
mod admin;
mod background;
mod backup;
mod commands;
mod connection;
mod credentials;
mod data_folder;
mod failure;
mod flags;
mod ingest;
mod mcp;
mod monitors;
mod names;
mod remote;
mod serve;
mod snapshot;
mod stories;
mod tail;
mod terminal;
mod watches;

use std::process::ExitCode;

use clap::Parser;

/// Parsing JSON is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    commands::Cli::parse().run().map_or_else(|error| failure::report(&error), |()| ExitCode::SUCCESS)
}

//! The `watchbell` command.

mod background;
mod connection;
mod credentials;
mod data_folder;
mod ingest;
mod mcp;
mod serve;

use std::process::ExitCode;

use clap::{Parser, Subcommand};

/// Parsing JSON is mostly small allocations.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Tell me when it changes.
#[derive(Parser)]
#[command(version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the API, the scheduler and the workers on this machine
    Serve(serve::Args),
    /// Send files of news articles to a running server
    Ingest(ingest::Args),
    /// Offer the MCP tools on standard input and output
    Mcp(connection::Connection),
}

fn main() -> ExitCode {
    let outcome = match Cli::parse().command {
        Command::Serve(args) => serve::run(args),
        Command::Ingest(args) => ingest::run(args),
        Command::Mcp(connection) => mcp::run(connection),
    };
    outcome.map_or_else(
        |error| {
            eprintln!("watchbell: {error:#}");
            ExitCode::FAILURE
        },
        |()| ExitCode::SUCCESS,
    )
}

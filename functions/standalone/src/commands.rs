//! Every command.

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use clap_complete::Shell;

use crate::connection::Connection;
use crate::monitors::{actions, add, edit, export, list, show, webhook};
use crate::remote::{Connected, Group};
use crate::{account, admin, backup, ingest, mcp, serve, stories, tail, terminal, watches};

const AFTER_HELP: &str = "\
To begin:
  watchbell serve                            in one terminal, and in another:
  watchbell add github.com/rust-lang/rust/releases
  watchbell tail

For a server elsewhere, set WATCHBELL_URL and WATCHBELL_API_KEY.

Exit codes: 0 done, 1 other failure, 2 bad input, 3 server unreachable or busy, 4 key or token refused,
5 not found, 6 out of credits or over a limit, 7 the source or the webhook failed.";

/// Tell me when it changes.
#[derive(Parser)]
#[command(version, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Run the API, the console, the scheduler and the workers on this machine
    Serve(serve::Args),
    /// Print the link that opens the console, signed in
    Console(Connection),
    /// Monitor a URL: a platform's page, or any JSON document, feed or page
    Add(Box<Connected<add::Args>>),
    /// List monitors, with their health and what last changed
    #[command(visible_alias = "ls")]
    List(Connected<list::Args>),
    /// Show a monitor and its latest runs
    Show(Connected<show::Args>),
    /// Change a monitor's name, interval, rules, options or webhook
    Edit(Box<Connected<edit::Args>>),
    /// Run a monitor now, and say what changed
    Run(Connected<actions::One>),
    /// Stop running monitors
    Pause(Connected<actions::Several>),
    /// Run paused monitors again
    Resume(Connected<actions::Several>),
    /// Delete monitors, with their history
    Rm(Connected<actions::Several>),
    /// Write a monitor's runs or changes as CSV or JSON
    Export(Connected<export::Args>),
    /// Test a monitor's webhook, send it what it missed, or replace its secret
    Webhook(Connected<Group<webhook::Command>>),
    /// Print the events of monitors and watches as they happen
    Tail(Connected<tail::Args>),
    /// Follow news stories
    Watch(Box<Connected<Group<watches::Command>>>),
    /// Search news stories
    Stories(Connected<stories::Args>),
    /// Show your balance, limits and use
    Account(Connected<account::Args>),
    /// Manage accounts, credits, keys, news feeds and endpoints, with the admin token
    Admin(Box<Connected<Group<admin::Command>>>),
    /// Copy this machine's data, also while it is served
    Backup(backup::Args),
    /// Send files of news articles to a running server
    Ingest(ingest::Args),
    /// Offer the MCP tools on standard input and output
    Mcp(Connection),
    /// Print a shell's completion script
    Completions { shell: Shell },
}

impl Cli {
    pub fn run(self) -> Result<()> {
        match self.command {
            Command::Serve(args) => serve::run(args),
            Command::Console(connection) => account::print_console_link(connection),
            Command::Add(command) => command.run(add::run),
            Command::List(command) => command.run(list::run),
            Command::Show(command) => command.run(show::run),
            Command::Edit(command) => command.run(edit::run),
            Command::Run(command) => command.run(actions::run),
            Command::Pause(command) => command.run(actions::pause),
            Command::Resume(command) => command.run(actions::resume),
            Command::Rm(command) => command.run(actions::remove),
            Command::Export(command) => command.run(export::run),
            Command::Webhook(command) => command.run(webhook::run),
            Command::Tail(command) => command.run(tail::run),
            Command::Watch(command) => command.run(watches::run),
            Command::Stories(command) => command.run(stories::run),
            Command::Account(command) => command.run(account::run),
            Command::Admin(command) => command.run(admin::run),
            Command::Backup(args) => backup::run(args),
            Command::Ingest(args) => ingest::run(args),
            Command::Mcp(connection) => mcp::run(connection),
            Command::Completions { shell } => print_completions(shell),
        }
    }
}

fn print_completions(shell: Shell) -> Result<()> {
    // The generator panics if it cannot write.
    let mut script = vec![];
    clap_complete::generate(shell, &mut Cli::command(), "watchbell", &mut script);
    terminal::write(&script)
}

//! How a command ends when it fails: the cause, a remedy, and an exit code that scripts can branch on.

use std::process::ExitCode;

use watchbell_client::ClientError;

use crate::terminal::{self, ClosedPipe};

#[derive(Debug, Clone, Copy)]
pub enum Exit {
    Other = 1,
    /// Clap's own code for a bad command line.
    BadInput = 2,
    Unreachable = 3,
    Denied = 4,
    NotFound = 5,
    OverLimit = 6,
    /// A source or a webhook's receiver.
    OtherEndFailed = 7,
}

/// A failure that the command found itself.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct Failure {
    exit: Exit,
    message: String,
}

impl Exit {
    pub fn of(error: &anyhow::Error) -> Self {
        exit_and_remedy(error).0
    }

    pub fn because(self, message: impl Into<String>) -> anyhow::Error {
        Failure { exit: self, message: message.into() }.into()
    }
}

pub fn report(error: &anyhow::Error) -> ExitCode {
    if error.is::<ClosedPipe>() {
        return ExitCode::SUCCESS;
    }
    let (exit, remedy) = exit_and_remedy(error);
    terminal::note(format!("watchbell: {}", terminal::one_line(&format!("{error:#}"))));
    if !remedy.is_empty() {
        terminal::note(remedy);
    }
    ExitCode::from(exit as u8)
}

fn exit_and_remedy(error: &anyhow::Error) -> (Exit, &'static str) {
    let own = error.downcast_ref::<Failure>().map(|failure| (failure.exit, ""));
    own.or(error.downcast_ref().map(judge)).unwrap_or((Exit::Other, ""))
}

fn judge(error: &ClientError) -> (Exit, &'static str) {
    const CHECK_URL: &str = "Check --url or WATCHBELL_URL. On AWS it ends in the stage's name.";
    let (status, code, message) = match error {
        ClientError::Unreachable { .. } => {
            return (Exit::Unreachable, "Start it with `watchbell serve`, or check --url or WATCHBELL_URL.");
        }
        ClientError::Foreign { .. } if error.may_pass() => {
            return (Exit::Unreachable, "It is busy or is being throttled. Try again in a moment.");
        }
        ClientError::Foreign { .. } | ClientError::Unexpected(_) => return (Exit::Unreachable, CHECK_URL),
        ClientError::Refused { status, code, message } => (status.as_u16(), code.as_str(), message),
    };
    match (status, code) {
        (401, _) if message.contains("admin token") => {
            (Exit::Denied, "Set WATCHBELL_ADMIN_TOKEN. The saved one is sent only to the server that made it.")
        }
        (401, _) => (Exit::Denied, "Set WATCHBELL_API_KEY. The saved one is sent only to the server that made it."),
        (_, "KEY_REVOKED") => (Exit::Denied, "`watchbell edit MONITOR --use-this-key` moves a monitor to your key."),
        (_, "KEY_BUDGET_EXCEEDED") => (Exit::OverLimit, "The operator can raise it: `watchbell admin keys set`."),
        (402, _) => (Exit::OverLimit, "The operator can add some: `watchbell admin credits ACCOUNT AMOUNT`."),
        (_, "MONITOR_LIMIT_REACHED" | "WATCH_LIMIT") => {
            (Exit::OverLimit, "The operator can raise the limit: `watchbell admin accounts set`.")
        }
        (_, "MONITOR_NOT_FOUND") => (Exit::NotFound, "`watchbell list` shows the account's monitors."),
        (404, _) if message.contains("no such route") => (Exit::Unreachable, CHECK_URL),
        (404, _) => (Exit::NotFound, ""),
        (_, "UPSTREAM_ERROR" | "UPSTREAM_RATE_LIMITED") => (Exit::OtherEndFailed, ""),
        (_, "WEBHOOK_DISABLED") => (Exit::BadInput, "`watchbell edit MONITOR --webhook URL` does that."),
        (_, "EXPORT_TOO_LARGE") => (Exit::OverLimit, "Take it in parts, with --from-seq and --to-seq."),
        (_, "MONITOR_RUN_IN_PROGRESS") | (500.., _) => (Exit::Unreachable, ""),
        _ if ["must be on a", "must use https", "must use port"].iter().any(|word| message.contains(word)) => {
            (Exit::BadInput, "For a local address, start the server with its origin in WATCHBELL_ALLOW_ORIGINS.")
        }
        _ => (Exit::BadInput, ""),
    }
}

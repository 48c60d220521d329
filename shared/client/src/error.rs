//! Why a call did not succeed.

use http::StatusCode;
use serde_json::Value;

#[derive(Debug, thiserror::Error)]
pub enum ClientError {
    #[error("cannot reach {url}: {cause}")]
    Unreachable { url: String, cause: String },
    /// Watchbell's own answer. `code` is in capitals, whichever API it is from.
    #[error("{message} ({code})")]
    Refused { status: StatusCode, code: String, message: String },
    /// The answer of something in front of Watchbell, such as API Gateway or a proxy, or of another server.
    #[error("the server answered HTTP {status}{message}")]
    Foreign { status: StatusCode, message: String },
    #[error("{0} does not answer like a Watchbell server")]
    Unexpected(String),
}

impl ClientError {
    pub(crate) fn refusal(status: StatusCode, answer: &Value) -> Self {
        let in_envelope = answer["error"]["type"].as_str().zip(answer["error"]["message"].as_str());
        match in_envelope.or(answer["code"].as_str().zip(answer["detail"].as_str())) {
            Some((code, message)) => Self::Refused { status, code: code.to_uppercase(), message: message.into() },
            None => {
                let message = answer["message"].as_str().map(|message| format!(": {message}")).unwrap_or_default();
                Self::Foreign { status, message }
            }
        }
    }

    /// Whether the same request might succeed a moment later. A source's failure is an answer, and is not asked for twice.
    pub fn may_pass(&self) -> bool {
        match self {
            Self::Unreachable { .. } => true,
            Self::Refused { status, code, .. } => status.is_server_error() && !code.starts_with("UPSTREAM"),
            Self::Foreign { status, .. } => status.is_server_error() || self.was_turned_away(),
            Self::Unexpected(_) => false,
        }
    }

    /// Nothing was done, so any request can be sent again.
    pub(crate) fn was_turned_away(&self) -> bool {
        match self {
            Self::Foreign { status, .. } => *status == StatusCode::TOO_MANY_REQUESTS,
            Self::Refused { code, .. } => code == "MONITOR_RUN_IN_PROGRESS",
            _ => false,
        }
    }
}

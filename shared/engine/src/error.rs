//! Why a use case did not finish.

use watchbell_domain::problem::Problem;

use crate::ports::BoxError;
use crate::ports::queue::QueueError;
use crate::ports::secrets::SecretsError;
use crate::ports::table::{Key, TableError};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Only `Refused` is shown to callers. The rest are ours, and go to the log.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error(transparent)]
    Refused(#[from] Problem),
    #[error("the record at {key} cannot be read: {cause}")]
    Unreadable { key: Key, cause: String },
    #[error("other writers kept changing the record first")]
    Contended,
    #[error(transparent)]
    Index(BoxError),
    #[error("the work panicked")]
    Panicked,
    #[error(transparent)]
    Table(#[from] TableError),
    #[error(transparent)]
    Queue(#[from] QueueError),
    #[error(transparent)]
    Secrets(#[from] SecretsError),
}

impl Error {
    pub(crate) fn unreadable(key: &Key, cause: impl ToString) -> Self {
        Self::Unreadable { key: key.clone(), cause: cause.to_string() }
    }

    pub(crate) fn is_conflict(&self) -> bool {
        matches!(self, Self::Table(TableError::Conflict(_)))
    }

    pub(crate) fn is_conflict_on(&self, key: &Key) -> bool {
        matches!(self, Self::Table(TableError::Conflict(failed)) if failed == key)
    }
}

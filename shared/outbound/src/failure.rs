//! Why a request got no answer, in words that never hold its URL.

use std::error::Error;
use std::time::Duration;
use std::{io, iter};

use url::{Host, Url};
use watchbell_domain::address::Refusal;

use crate::Outbound;
use crate::guard::{Addresses, Unresolved};

/// EMFILE and ENFILE, on Linux and macOS.
const OUT_OF_FILES: [i32; 2] = [24, 23];

#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Failure {
    /// The other side's fault, or the user's.
    #[error("{0}")]
    Failed(String),
    /// This machine's fault. Nothing is to be counted.
    #[error("{0}")]
    PutOff(&'static str),
}

impl Failure {
    pub(crate) fn too_slow(deadline: Duration) -> Self {
        Self::Failed(format!("no complete answer within {} s", deadline.as_secs()))
    }
}

impl From<Refusal> for Failure {
    fn from(refusal: Refusal) -> Self {
        Self::Failed(format!("the address was refused: the URL {refusal}"))
    }
}

impl Outbound {
    pub(crate) fn explain(&self, error: reqwest::Error, url: &Url, addresses: Addresses) -> Failure {
        let error = error.without_url();
        let causes = || iter::successors(Some(&error as &(dyn Error + 'static)), |&error| error.source());
        if let Some(refusal) = causes().find_map(|cause| cause.downcast_ref::<Refusal>()) {
            return (*refusal).into();
        }
        let io_error = causes().find_map(|cause| cause.downcast_ref::<io::Error>());
        if io_error.and_then(io::Error::raw_os_error).is_some_and(|code| OUT_OF_FILES.contains(&code)) {
            return Failure::PutOff("this process has too many files open");
        }
        // A refusal or a bad certificate is an answer of sorts, so there is a network.
        let was_answered = io_error.is_some_and(|error| {
            matches!(error.kind(), io::ErrorKind::ConnectionRefused | io::ErrorKind::InvalidData | io::ErrorKind::Other)
        });
        if error.is_connect() && !was_answered && is_outside(url, addresses) && !self.network.is_online() {
            return Failure::PutOff("this machine has no network");
        }
        let cause = causes().last().map(ToString::to_string).unwrap_or_default();
        Failure::Failed(match () {
            () if causes().any(|cause| cause.is::<Unresolved>()) => cause,
            () if error.is_connect() => format!("could not connect: {cause}"),
            () => format!("the answer broke off or was malformed: {cause}"),
        })
    }
}

fn is_outside(url: &Url, addresses: Addresses) -> bool {
    addresses == Addresses::PublicOnly || matches!(url.host(), Some(Host::Domain(name)) if name != "localhost")
}

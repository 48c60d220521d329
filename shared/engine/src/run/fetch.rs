//! Calls the target, and boils the answer down to what the commit needs.

use std::time::Duration;

use serde_json::value::RawValue;
use watchbell_domain::id::MonitorId;
use watchbell_domain::lens::Shape;
use watchbell_domain::observation::Observation;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_domain::snapshot::Snapshot;
use watchbell_domain::time::Timestamp;

use super::claim::Claim;
use super::{Cause, Runner};
use crate::billing::Shortfall;
use crate::calls::{INLINE_DEADLINE, too_slow};
use crate::ports::catalogue::{Answer, Call, FetchError, Revision};
use crate::ports::clock::within;
use crate::store::{Stored, keys};
use crate::view::event::data_if_it_may_fit;
use crate::{Context, Error, Result};

/// Room for two fetches and the pause between them, within the lease.
const SCHEDULED_DEADLINE: Duration = Duration::from_secs(55);
const EMPTY_LIST_PAUSE: Duration = Duration::from_secs(1);

#[derive(Clone)]
pub(super) enum Fetched {
    Result(Box<Reading>),
    Failed(Problem),
    Unpaid(Shortfall),
    PutOff(String),
}

#[derive(Clone)]
pub(super) struct Reading {
    /// `None` when the source still has the revision that the last run saw.
    pub observation: Option<Observation>,
    /// The served data as JSON, if an event may need it and may have room for it.
    pub data: Option<Box<RawValue>>,
    pub revision: Option<Revision>,
    pub credits: u64,
    pub cached: bool,
    pub fetched_at: Timestamp,
}

impl Fetched {
    pub fn is_as_before(&self, claim: &Claim) -> bool {
        let (Self::Result(reading), Some(seen)) = (self, &claim.state.seen) else { return false };
        reading.observation.as_ref().is_none_or(|observation| observation.has_hash(seen.hash))
    }

    pub fn interrupted(times: u8) -> Self {
        Self::Failed(Kind::InternalError.because(format!("the run was interrupted {times} times in a row")))
    }
}

impl Context {
    /// A damaged one counts as none, so that the next run takes a new baseline and the monitor is not stuck.
    pub(crate) async fn last_snapshot(&self, monitor: &MonitorId) -> Result<Option<Stored<Snapshot>>> {
        self.read(keys::snapshot(monitor)).await.or_else(|error| match error {
            Error::Unreadable { .. } => {
                tracing::error!(%monitor, %error, "a snapshot was given up");
                Ok(None)
            }
            other => Err(other),
        })
    }
}

impl Runner {
    pub(super) async fn fetch(&self, claim: &Claim, cause: Cause<'_>) -> Result<Fetched> {
        let price = self.catalogue.price(&claim.definition.target).await?;
        if let Err(shortfall) = claim.payer.afford(price.max) {
            return Ok(Fetched::Unpaid(shortfall));
        }
        let deadline = if matches!(cause, Cause::Manual { .. }) { INLINE_DEADLINE } else { SCHEDULED_DEADLINE };
        let fetched = within(&*self.context.clock, deadline, self.fetch_until_believed(claim)).await;
        fetched.unwrap_or_else(|| Ok(Fetched::Failed(too_slow(deadline))))
    }

    /// Sources blank out for a moment while they deploy or reindex, so a list that turns empty is asked for twice.
    async fn fetch_until_believed(&self, claim: &Claim) -> Result<Fetched> {
        let (seen, caller) = (claim.state.seen.as_ref(), claim.payer.account.caller());
        let call = Call {
            target: &claim.definition.target,
            caller: &caller,
            known: seen.filter(|seen| !seen.retake).and_then(|seen| seen.revision.as_ref()),
            // Another process's cache may hold an answer older than the last one seen, which would read as a change.
            cached_since: Some(seen.map_or(Timestamp::EPOCH, |seen| seen.fetched_at)),
        };
        let retaken = match seen.is_some_and(|seen| seen.retake) {
            true => self.context.last_snapshot(&claim.definition.id).await?.map(|stored| stored.record.lens.shape),
            false => None,
        };
        let reduce = |answer| reduce(claim, retaken.as_ref(), answer);
        let first = reduce(self.catalogue.fetch(call).await);
        if let Fetched::Result(reading) = &first
            && let Some(observation) = reading.observation.as_ref().filter(|observation| observation.has_empty_list())
            && seen.is_some_and(|seen| seen.count > 0)
            && let Some(previous) = self.context.last_snapshot(&claim.definition.id).await?
            && observation.has_emptied(&previous)
        {
            self.context.clock.pause(EMPTY_LIST_PAUSE).await;
            return Ok(reduce(self.catalogue.fetch(Call { cached_since: None, ..call }).await));
        }
        Ok(first)
    }
}

/// The parsed answer can be many times the size of its text, so it is dropped here, before anything is awaited.
fn reduce(claim: &Claim, earlier_shape: Option<&Shape>, answer: Result<Answer, FetchError>) -> Fetched {
    let Answer { served, revision, credits, cached, fetched_at } = match answer {
        Ok(answer) => answer,
        Err(FetchError::Failed(problem)) => return Fetched::Failed(problem),
        Err(FetchError::PutOff(cause)) => return Fetched::PutOff(cause),
    };
    let observation = served.as_ref().map(|served| {
        let observation = Observation::of(served, claim.definition.lens());
        earlier_shape.into_iter().fold(observation, |observation, shape| observation.also_in(shape, served))
    });
    // That is how an error document sent with status 200 looks, and it must not read as every item removed.
    if claim.state.seen.as_ref().is_some_and(|seen| seen.is_list)
        && observation.as_ref().is_some_and(|now| !now.is_list())
    {
        let cause = "the source answered with a single record in place of its list; if that is for good, create the monitor anew";
        return Fetched::Failed(Kind::UpstreamError.because(cause));
    }
    let may_alert = (claim.state.seen.as_ref().zip(observation.as_ref()))
        .is_some_and(|(seen, observation)| !observation.has_hash(seen.hash));
    let data = served.filter(|_| may_alert).and_then(|served| data_if_it_may_fit(&served));
    Fetched::Result(Box::new(Reading { observation, data, revision, credits, cached, fetched_at }))
}

//! A direct call to an endpoint or recipe: the same data as a run, at the same price.

use std::time::Duration;

use serde_json::value::RawValue;
use watchbell_domain::id::RequestId;
use watchbell_domain::problem::{Kind, Problem};
use watchbell_domain::served::Served;
use watchbell_domain::target::{Price, Target, TargetRequest};
use watchbell_domain::time::Timestamp;

use crate::api::carried_size;
use crate::billing::Payer;
use crate::ports::catalogue::{Call, FetchError, Listing};
use crate::ports::clock::within;
use crate::records::log::LogEntry;
use crate::store::Write;
use crate::{Api, Result, Session};

/// For work done while the caller waits. API Gateway gives up after 29 s.
pub(crate) const INLINE_DEADLINE: Duration = Duration::from_secs(25);

pub struct Called<T> {
    pub data: T,
    pub failed_legs: Vec<String>,
    pub credits: u64,
    pub cached: bool,
    pub age: Duration,
    pub balance: Option<u64>,
}

pub(crate) fn too_slow(deadline: Duration) -> Problem {
    Kind::UpstreamError.because(format!("the source did not answer within {} s", deadline.as_secs()))
}

pub(crate) fn put_off(cause: &str) -> Problem {
    Kind::Unavailable.because(format!("{cause}; nothing was recorded or charged, so try again"))
}

impl Api {
    pub async fn listings(&self) -> Result<Vec<Listing>> {
        self.runner.catalogue.listings().await
    }

    pub async fn call(
        &self,
        session: &Session,
        id: &RequestId,
        request: TargetRequest,
    ) -> Result<Called<Box<RawValue>>> {
        let bytes_max = self.context.options.reply_bytes_max;
        let as_json = |_: &Target, _, served: &Served| {
            let data = serde_json::value::to_raw_value(served).expect("it was read from JSON");
            let too_large = || {
                Kind::PayloadTooLarge
                    .because(format!("the answer is over the {bytes_max} bytes of a reply; select less of it"))
            };
            Some(data).filter(|data| carried_size(data.get().as_bytes()) <= bytes_max).ok_or_else(too_large)
        };
        self.call_for(session, id, request, as_json).await
    }

    /// `reply` comes before the charge, since a reply that cannot be made must cost nothing.
    pub(crate) async fn call_for<T>(
        &self,
        session: &Session,
        id: &RequestId,
        request: TargetRequest,
        reply: impl FnOnce(&Target, Price, &Served) -> Result<T, Problem>,
    ) -> Result<Called<T>> {
        let (context, catalogue, caller) = (&*self.context, &self.runner.catalogue, session.account.caller());
        let target = catalogue.resolve(request, &caller).await?;
        let (payer, price) =
            (|| Payer::new(context, session.account.clone(), session.key.clone()), catalogue.price(&target).await?);
        payer().await?.afford(price.max).map_err(|shortfall| shortfall.problem)?;

        let call = Call { target: &target, caller: &caller, known: None, cached_since: Some(Timestamp::EPOCH) };
        let answer = match within(&*context.clock, INLINE_DEADLINE, catalogue.fetch(call)).await {
            Some(Ok(answer)) => answer,
            Some(Err(FetchError::Failed(problem))) => return Err(problem.into()),
            Some(Err(FetchError::PutOff(cause))) => return Err(put_off(&cause).into()),
            None => return Err(too_slow(INLINE_DEADLINE).into()),
        };
        let served = answer.served.ok_or_else(|| Kind::UpstreamError.because("the source sent no data"))?;
        let (credits, cached, failed_legs, data) =
            (answer.credits, answer.cached, served.failed_legs(), reply(&target, price, &served)?);
        drop(served);

        let charge = || async {
            let payer = payer().await?;
            payer.afford(credits).map_err(|shortfall| shortfall.problem)?;
            let entry = LogEntry::new(id.clone(), context.now(), payer.key.id.clone(), &target.source, credits);
            let mut write = Write::new(context);
            payer.charge_and_log(&mut write, LogEntry { cached, ..entry });
            write.commit().await?;
            Ok(payer.balance_after(context, credits).await)
        };
        let balance = context.retrying(charge).await?;
        Ok(Called { data, failed_legs, credits, cached, age: context.now().since(answer.fetched_at), balance })
    }
}

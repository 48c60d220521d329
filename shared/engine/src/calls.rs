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
use crate::ports::catalogue::{Answer, Call, FetchError, Listing};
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

pub(crate) fn served_by(answer: &Answer) -> Result<&Served, Problem> {
    answer.served.as_deref().ok_or_else(|| Kind::UpstreamError.because("the source sent no data"))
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
        let (catalogue, caller) = (&self.runner.catalogue, session.account.caller());
        let target = catalogue.resolve(request, &caller).await?;
        let price = catalogue.price(&target).await?;
        let call = Call { target: &target, caller: &caller, known: None, cached_since: Some(Timestamp::EPOCH) };
        let answer = self.fetch_inline(session, price.max, catalogue.fetch(call)).await?;
        let data = reply(&target, price, served_by(&answer)?)?;
        self.charge_for(session, id, &target, answer, data).await
    }

    /// Starts the fetch only if the caller can pay `dearest`.
    pub(crate) async fn fetch_inline<T>(
        &self,
        session: &Session,
        dearest: u64,
        fetch: impl Future<Output = Result<T, FetchError>>,
    ) -> Result<T> {
        let payer = Payer::new(&self.context, session.account.clone(), session.key.clone()).await?;
        payer.afford(dearest).map_err(|shortfall| shortfall.problem)?;
        match within(&*self.context.clock, INLINE_DEADLINE, fetch).await {
            Some(Ok(fetched)) => Ok(fetched),
            Some(Err(FetchError::Failed(problem))) => Err(problem.into()),
            Some(Err(FetchError::PutOff(cause))) => Err(put_off(&cause).into()),
            None => Err(too_slow(INLINE_DEADLINE).into()),
        }
    }

    pub(crate) async fn charge_for<T>(
        &self,
        session: &Session,
        id: &RequestId,
        target: &Target,
        Answer { served, credits, cached, fetched_at, .. }: Answer,
        data: T,
    ) -> Result<Called<T>> {
        let (context, failed_legs) = (&*self.context, served.map(|served| served.failed_legs()).unwrap_or_default());
        let charge = || async {
            let payer = Payer::new(context, session.account.clone(), session.key.clone()).await?;
            payer.afford(credits).map_err(|shortfall| shortfall.problem)?;
            let entry = LogEntry::new(id.clone(), context.now(), payer.key.id.clone(), &target.source, credits);
            let mut write = Write::new(context);
            payer.charge_and_log(&mut write, LogEntry { cached, ..entry });
            write.commit().await?;
            Ok(payer.balance_after(context, credits).await)
        };
        let balance = context.retrying(charge).await?;
        Ok(Called { data, failed_legs, credits, cached, age: context.now().since(fetched_at), balance })
    }
}

//! A call to the news routes. Each has a price that is known beforehand, and can be asked for instead of the answer.

use schemars::JsonSchema;
use serde::Serialize;
use watchbell_domain::id::RequestId;
use watchbell_domain::news::arguments::Arguments;
use watchbell_domain::problem::{Kind, Problem};

use crate::billing::Payer;
use crate::records::log::LogEntry;
use crate::store::Write;
use crate::{Api, Result, Session};

#[derive(Clone, Copy)]
pub struct PricedCall<'a> {
    pub session: &'a Session,
    pub request: &'a RequestId,
    pub arguments: &'a Arguments,
}

impl PricedCall<'_> {
    /// The arguments that every such call takes: each name, its JSON type and its description.
    pub const PARAMETERS: [(&'static str, &'static str, &'static str); 2] = [
        ("estimate", "boolean", "Answers with the price, for free, and does nothing else."),
        ("max_credits", "integer", "Refuses the call if it would cost more."),
    ];
    pub(crate) const NAMES: [&'static str; 2] = [Self::PARAMETERS[0].0, Self::PARAMETERS[1].0];

    pub(crate) fn is_estimate(&self) -> Result<bool, Problem> {
        Ok(self.arguments.choice("estimate", &[("true", true), ("false", false)])? == Some(true))
    }

    pub(crate) fn check_names(&self, own: &[&str]) -> Result<(), Problem> {
        self.arguments.check_names(&[own, &Self::NAMES].concat())
    }
}

pub enum Priced<T> {
    Estimate(Estimate),
    Paid { answer: T, credits: u64, balance: Option<u64> },
}

impl<T> Priced<T> {
    pub fn map<U>(self, change: impl FnOnce(T) -> U) -> Priced<U> {
        match self {
            Self::Estimate(estimate) => Priced::Estimate(estimate),
            Self::Paid { answer, credits, balance } => Priced::Paid { answer: change(answer), credits, balance },
        }
    }
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct Estimate {
    /// Always true.
    pub estimate: bool,
    pub credits: CreditRange,
    #[serde(flatten)]
    pub running: Option<RunningCosts>,
}

/// What a new watch would go on to cost.
#[derive(Debug, Serialize, JsonSchema)]
pub struct RunningCosts {
    pub per_run: u64,
    /// In 30 days.
    pub runs_per_month: u32,
    pub webhook_attempts_per_event_max: usize,
}

#[derive(Debug, Serialize, JsonSchema)]
pub struct CreditRange {
    pub min: u64,
    pub max: u64,
}

/// The charge for a call, for the write that makes its change to carry.
pub(crate) struct Bill<'a> {
    call: PricedCall<'a>,
    endpoint: &'static str,
    credits: u64,
}

impl Api {
    /// For a call that changes nothing. It is charged once `work` has succeeded.
    pub(crate) async fn priced<T>(
        &self,
        call: PricedCall<'_>,
        endpoint: &'static str,
        credits: u64,
        work: impl Future<Output = Result<T>>,
    ) -> Result<Priced<T>> {
        let bill = match self.bill(call, endpoint, credits).await? {
            Ok(bill) => bill,
            Err(estimate) => return Ok(Priced::Estimate(estimate)),
        };
        let answer = work.await?;
        Ok(self.context.retrying(|| bill.commit(Write::new(&self.context), ())).await?.map(|()| answer))
    }

    /// The bill for a call that may go ahead, or the estimate if that is all that was asked for.
    pub(crate) async fn bill<'a>(
        &self,
        call: PricedCall<'a>,
        endpoint: &'static str,
        credits: u64,
    ) -> Result<Result<Bill<'a>, Estimate>> {
        let credits_max = call.arguments.whole("max_credits", 0..=u32::MAX.into())?;
        if call.is_estimate()? {
            return Ok(Err(Estimate {
                estimate: true,
                credits: CreditRange { min: credits, max: credits },
                running: None,
            }));
        }
        if let Some(credits_max) = credits_max.filter(|credits_max| credits > *credits_max) {
            let message = format!("the call costs {credits}, and max_credits is {credits_max}");
            return Err(Kind::MaxCreditsExceeded.because(message).into());
        }
        let payer = Payer::new(&self.context, call.session.account.clone(), call.session.key.clone()).await?;
        payer.overage_for(credits).map_err(|shortfall| shortfall.problem)?;
        Ok(Ok(Bill { call, endpoint, credits }))
    }
}

impl Bill<'_> {
    pub async fn commit<T>(&self, mut write: Write<'_>, answer: T) -> Result<Priced<T>> {
        let (context, Session { account, key }) = (write.context, self.call.session);
        let payer = Payer::new(context, account.clone(), key.clone()).await?;
        let overage = payer.overage_for(self.credits).map_err(|shortfall| shortfall.problem)?;
        let entry =
            LogEntry::new(self.call.request.clone(), context.now(), key.id.clone(), self.endpoint, self.credits);
        payer.charge_and_log(&mut write, LogEntry { overage, ..entry });
        write.commit().await?;
        let balance = payer.balance_after(context, self.credits - overage).await;
        Ok(Priced::Paid { answer, credits: self.credits, balance })
    }
}

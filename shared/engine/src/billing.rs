//! The ledger: who pays for a call, whether they can, and the charge itself.

use watchbell_domain::id::{AccountId, KeyId};
use watchbell_domain::problem::{Kind, Problem};

use crate::ports::table::{CounterChange, Counters};
use crate::records::account::{Account, ApiKey, BALANCE, KeyStatus, key_use, month_of_counter};
use crate::records::log::LogEntry;
use crate::records::monitor::PausedReason;
use crate::store::{Stored, Write, keys};
use crate::{Context, Error, Result};

/// An account and one of its keys, with the ledger as it stood when they were read.
#[derive(Debug, Clone)]
pub(crate) struct Payer {
    pub account: Account,
    pub key: ApiKey,
    ledger: Counters,
    month: u32,
}

#[derive(Debug, Clone)]
pub(crate) struct Shortfall {
    pub reason: PausedReason,
    pub problem: Problem,
}

impl Payer {
    pub async fn read(context: &Context, account: &AccountId, key: &KeyId) -> Result<Self> {
        let [Some(account), Some(key)] = context.items([keys::account(account), keys::api_key(key)]).await? else {
            return Err(Error::unreadable(&keys::account(account), "it or its key is missing"));
        };
        Self::new(context, Stored::open(account)?.record, Stored::open(key)?.record).await
    }

    /// For after a conflict on the ledger.
    pub async fn read_again(&self, context: &Context) -> Result<Self> {
        Self::read(context, &self.account.id, &self.key.id).await
    }

    pub async fn new(context: &Context, account: Account, key: ApiKey) -> Result<Self> {
        let can_refuse = account.metered || key.credit_limit.is_some();
        let ledger = if can_refuse { context.counters(keys::ledger(&account.id)).await? } else { Counters::new() };
        Ok(Self { account, key, ledger, month: context.now().month() })
    }

    pub fn balance(&self) -> Option<u64> {
        self.account.metered.then(|| self.counter(BALANCE))
    }

    pub fn afford(&self, credits: u64) -> Result<(), Shortfall> {
        let used = || self.used();
        let (reason, kind, message) = if self.key.status != KeyStatus::Active {
            (PausedReason::KeyRevoked, Kind::KeyRevoked, format!("key {} is revoked or suspended", self.key.id))
        } else if let Some(balance) = self.balance().filter(|balance| *balance < credits) {
            let message = format!("the call can cost {credits} and the account's balance is {balance}; add credits");
            (PausedReason::InsufficientCredits, Kind::InsufficientCredits, message)
        } else if let Some(limit) = self.key.credit_limit.filter(|limit| credits > 0 && used() + credits > *limit) {
            let message =
                format!("the call can cost {credits} and the key has used {} of its {limit} this month", used());
            (PausedReason::KeyBudgetExceeded, Kind::KeyBudgetExceeded, message)
        } else {
            return Ok(());
        };
        Err(Shortfall { reason, problem: kind.because(message) })
    }

    /// For the news routes and watches, where a key with `overage` is never refused for credits: how much of a charge
    /// does not fit.
    pub fn overage_for(&self, credits: u64) -> Result<u64, Shortfall> {
        match self.afford(credits) {
            Err(shortfall) if self.key.overage && shortfall.reason != PausedReason::KeyRevoked => {
                let allowed = self.key.credit_limit.map(|limit| limit.saturating_sub(self.used()));
                Ok(credits - allowed.into_iter().chain(self.balance()).fold(credits, u64::min))
            }
            outcome => outcome.map(|()| 0),
        }
    }

    pub fn charge_and_log(&self, write: &mut Write<'_>, entry: LogEntry) {
        let (fitting, is_receipt) = (entry.credits - entry.overage, self.debits(entry.credits) || entry.overage > 0);
        write.log(&self.account.id, vec![entry], is_receipt);
        self.charge(write, fitting);
    }

    /// Whether a charge of this size has to be counted on the ledger, and so needs a transaction.
    pub fn counts(&self, credits: u64) -> bool {
        credits > 0 && (self.account.metered || self.key.credit_limit.is_some())
    }

    /// Whether a charge of this size lowers a balance. Its log entry is then the receipt, and is kept for good.
    pub fn debits(&self, credits: u64) -> bool {
        credits > 0 && self.account.metered
    }

    /// The bounds are checked by the table, so charges that race cannot overdraw. The loser conflicts on the ledger.
    pub fn charge(&self, write: &mut Write<'_>, credits: u64) {
        if !self.counts(credits) {
            return;
        }
        let debit = self.account.metered.then(|| CounterChange::new(BALANCE, -(credits as i64)).at_least(0));
        let usage = (self.key.credit_limit)
            .map(|limit| CounterChange::new(key_use(&self.key.id, self.month), credits as i64).at_most(limit as i64));
        // Last month's stay, for charges that began before it ended.
        let last_month = if self.month % 100 == 1 { self.month - 89 } else { self.month - 1 };
        let outdated = self.ledger.keys().filter(|name| month_of_counter(name).is_some_and(|month| month < last_month));
        write.add(
            keys::ledger(&self.account.id),
            debit.into_iter().chain(usage).collect(),
            outdated.take(20).cloned().collect(),
        );
    }

    /// For after a charge has committed. The figure is a courtesy, so failing to read it must not fail the request.
    pub async fn balance_after(&self, context: &Context, credits: u64) -> Option<u64> {
        if !self.debits(credits) {
            return None;
        }
        let ledger = context.counters(keys::ledger(&self.account.id)).await.ok()?;
        ledger.get(BALANCE).map(|balance| *balance as u64)
    }

    fn used(&self) -> u64 {
        self.counter(&key_use(&self.key.id, self.month))
    }

    fn counter(&self, name: &str) -> u64 {
        self.ledger.get(name).map_or(0, |count| *count as u64)
    }
}

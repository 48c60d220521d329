//! The operator's control of accounts and their credits.

use futures::future::try_join_all;
use watchbell_domain::id::AccountId;
use watchbell_domain::problem::Kind;

use crate::ports::table::{CounterChange, Expect};
use crate::records::account::{ACTIVE_MONITORS, Account, BALANCE, WATCHES};
use crate::store::{Stored, Write, keys};
use crate::usage::{TALLY_WAIT_MIN, Tally};
use crate::view::AccountView;
use crate::{Api, Idempotency, Page, PageRequest, Result};

/// Exact in any JSON client.
pub const CREDITS_MAX: u64 = 1_000_000_000_000_000;

/// `None` leaves a setting as it is, and `Some(None)` clears it.
#[derive(Debug, Clone, Default)]
pub struct AccountChanges {
    pub name: Option<Option<String>>,
    /// The new balance. An account without one is unmetered.
    pub credits: Option<Option<u64>>,
    pub trusted: Option<bool>,
    pub monitor_limit: Option<u64>,
    pub watch_limit: Option<u64>,
    pub watch_floor_minutes: Option<u64>,
}

impl AccountChanges {
    fn apply(&self, account: &mut Account, balance: i64, write: &mut Write<'_>) {
        account.name = self.name.clone().unwrap_or(account.name.take());
        account.trusted = self.trusted.unwrap_or(account.trusted);
        account.monitor_limit = self.monitor_limit.unwrap_or(account.monitor_limit);
        account.watch_limit = self.watch_limit.unwrap_or(account.watch_limit);
        account.watch_floor_minutes = self.watch_floor_minutes.unwrap_or(account.watch_floor_minutes);
        account.metered = self.credits.map_or(account.metered, |credits| credits.is_some());
        if let Some(credits) = self.credits.flatten().map(|credits| credits as i64) {
            let exactly = CounterChange::new(BALANCE, credits - balance).at_least(credits).at_most(credits);
            write.add(keys::ledger(&account.id), vec![exactly], vec![]);
        }
    }
}

impl Api {
    pub async fn create_account(&self, settings: AccountChanges) -> Result<AccountView> {
        let now = self.context.now();
        let mut account = Account {
            id: self.context.new_id(),
            name: None,
            created_at: now,
            metered: false,
            trusted: false,
            monitor_limit: 25,
            watch_limit: 10,
            watch_floor_minutes: 15,
        };
        let mut write = Write::new(&self.context);
        settings.apply(&mut account, 0, &mut write);
        write.put(keys::account(&account.id), &account, Expect::Absent);
        write.put(keys::account_listing(&account.id), &(), Expect::Anything);
        write.schedule(keys::usage(&account.id), &Tally::starting(now), now + TALLY_WAIT_MIN);
        write.commit().await?;
        Ok(AccountView::new(account, settings.credits.flatten().unwrap_or(0), 0, 0))
    }

    pub async fn change_account(&self, id: &str, changes: AccountChanges) -> Result<AccountView> {
        let change = || async {
            let mut account = self.stored_account(id).await?;
            let balance = self.context.counters(keys::ledger(&account.id)).await?.get(BALANCE).copied().unwrap_or(0);
            let mut write = Write::new(&self.context);
            changes.apply(&mut account, balance, &mut write);
            write.save(&mut account);
            write.commit().await.map(|()| account.record)
        };
        self.account_view(self.context.retrying(change).await?).await
    }

    pub async fn add_credits(&self, id: &str, amount: u64, request: Option<Idempotency>) -> Result<AccountView> {
        let account = self.stored_account(id).await?.record;
        if !account.metered {
            let message =
                "amount cannot be added to an unmetered account; give it a balance first, by changing its credits";
            return Err(Kind::InvalidParams.because(message).into());
        }
        let add = || async {
            if self.context.receipt(request, &account.id).await?.is_some() {
                return Ok(());
            }
            let (mut write, ledger) = (Write::new(&self.context), keys::ledger(&account.id));
            write.keep_receipt(request, &account.id, id, None);
            write.add(
                ledger.clone(),
                vec![CounterChange::new(BALANCE, amount as i64).at_most(CREDITS_MAX as i64)],
                vec![],
            );
            let too_much =
                || Kind::InvalidParams.because(format!("amount would take the balance past {CREDITS_MAX}")).into();
            write.commit().await.map_err(|error| if error.is_conflict_on(&ledger) { too_much() } else { error })
        };
        self.context.retrying(add).await?;
        self.account_view(account).await
    }

    pub async fn account(&self, id: &str) -> Result<AccountView> {
        self.account_view(self.stored_account(id).await?.record).await
    }

    pub async fn accounts(&self, page: PageRequest) -> Result<Page<AccountView>> {
        let Page { items, next } = self.listed_ids(keys::ACCOUNTS, "", page, AccountId::parse).await?;
        Ok(Page { items: try_join_all(items.iter().map(|id| self.account(id.as_str()))).await?, next })
    }

    pub(super) async fn stored_account(&self, id: &str) -> Result<Stored<Account>> {
        let not_found = || Kind::NotFound.because("no account has this id");
        let id = AccountId::parse(id).ok_or_else(not_found)?;
        Ok(self.context.read(keys::account(&id)).await?.ok_or_else(not_found)?)
    }

    pub(super) async fn account_view(&self, account: Account) -> Result<AccountView> {
        let [ledger, counts] = self.context.items([keys::ledger(&account.id), keys::counts(&account.id)]).await?;
        let [balance, monitors, watches] = [(&ledger, BALANCE), (&counts, ACTIVE_MONITORS), (&counts, WATCHES)]
            .map(|(item, name)| item.as_ref().and_then(|item| item.counters.get(name).copied()).unwrap_or(0) as u64);
        Ok(AccountView::new(account, balance, monitors, watches))
    }
}

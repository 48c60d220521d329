//! The operator's control of API keys.

use watchbell_domain::id::KeyId;
use watchbell_domain::problem::Kind;

use super::session::new_secret;
use crate::ports::table::{CounterChange, Expect};
use crate::records::account::{ApiKey, KEYS, KeyStatus, key_use};
use crate::store::{Stored, Write, keys};
use crate::usage::Tally;
use crate::view::KeyView;
use crate::{Api, Page, PageRequest, Result};

/// An account's tally and ledger each hold a line for every key, and must fit one item.
const KEYS_PER_ACCOUNT_MAX: i64 = 1_000;

/// `None` leaves a setting as it is, and `Some(None)` clears it.
#[derive(Debug, Clone, Default)]
pub struct KeyChanges {
    pub name: Option<Option<String>>,
    pub status: Option<KeyStatus>,
    pub credit_limit: Option<Option<u64>>,
    pub overage: Option<bool>,
}

impl KeyChanges {
    fn apply(&self, key: &mut ApiKey) {
        key.name = self.name.clone().unwrap_or(key.name.take());
        key.status = self.status.unwrap_or(key.status);
        key.credit_limit = self.credit_limit.unwrap_or(key.credit_limit);
        key.overage = self.overage.unwrap_or(key.overage);
    }
}

impl Api {
    pub async fn create_key(&self, account: &str, settings: KeyChanges) -> Result<KeyView> {
        let account = self.stored_account(account).await?.record.id;
        let id: KeyId = self.context.new_id();
        let (secret, hash) = new_secret(&self.context, &id);
        let (created_at, status) = (self.context.now(), KeyStatus::Active);
        let mut key = ApiKey { id, account, name: None, created_at, hash, status, credit_limit: None, overage: false };
        settings.apply(&mut key);

        let mut write = Write::new(&self.context);
        write.put(keys::api_key(&key.id), &key, Expect::Absent);
        write.put(keys::key_listing(&key.account, &key.id), &(), Expect::Anything);
        write.add(keys::counts(&key.account), vec![CounterChange::new(KEYS, 1).at_most(KEYS_PER_ACCOUNT_MAX)], vec![]);
        match write.commit().await {
            Err(error) if error.is_conflict_on(&keys::counts(&key.account)) => Err(Kind::InvalidParams
                .because(format!("an account can have at most {KEYS_PER_ACCOUNT_MAX} keys"))
                .into()),
            outcome => outcome.map(|()| KeyView { key: Some(secret), ..KeyView::new(key, 0, 0) }),
        }
    }

    pub async fn change_key(&self, id: &str, changes: KeyChanges) -> Result<KeyView> {
        let not_found = || Kind::NotFound.because("no key has this id");
        let id = KeyId::parse(id).ok_or_else(not_found)?;
        let change = || async {
            let mut key = self.context.read::<ApiKey>(keys::api_key(&id)).await?.ok_or_else(not_found)?;
            if key.status == KeyStatus::Revoked && changes.status.is_some_and(|status| status != KeyStatus::Revoked) {
                return Err(Kind::InvalidParams
                    .because("status cannot change once a key is revoked; make a new key")
                    .into());
            }
            let usage = self.context.usage(&key.account).await?;
            let was_limited = key.credit_limit.is_some();
            changes.apply(&mut key);
            let mut write = Write::new(&self.context);
            write.save(&mut key);
            // The ledger counts only limited keys, so a new limit starts from what the log shows for this month.
            if key.credit_limit.is_some() && !was_limited {
                let (ledger, month) = (keys::ledger(&key.account), self.context.now().month());
                let counted =
                    self.context.counters(ledger.clone()).await?.get(&key_use(&id, month)).copied().unwrap_or(0);
                write.add(
                    ledger,
                    vec![CounterChange::new(key_use(&id, month), usage.used_by(&id, month) as i64 - counted)],
                    vec![],
                );
            }
            write.commit().await?;
            Ok(self.key_view(key.record, &usage))
        };
        self.context.retrying(change).await
    }

    pub async fn keys(&self, account: &str, page: PageRequest) -> Result<Page<KeyView>> {
        let account = self.stored_account(account).await?.record.id;
        let Page { items: ids, next } = self.listed_ids(account.as_str(), "key_", page, KeyId::parse).await?;
        let usage = self.context.usage(&account).await?;
        let stored = self.context.table.get_many(&ids.iter().map(keys::api_key).collect::<Vec<_>>()).await?;
        let views = stored.into_iter().flatten().map(|item| Ok(self.key_view(Stored::open(item)?.record, &usage)));
        Ok(Page { items: views.collect::<Result<_>>()?, next })
    }

    pub(super) fn key_view(&self, key: ApiKey, usage: &Tally) -> KeyView {
        let month = self.context.now().month();
        let (used, overage) = (usage.used_by(&key.id, month), usage.overage_of(&key.id, month));
        KeyView::new(key, used, overage)
    }
}

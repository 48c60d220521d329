//! Turns an API key into an account.

use sha2::{Digest, Sha256};
use subtle::ConstantTimeEq;
use watchbell_domain::id::KeyId;
use watchbell_domain::problem::Kind;

use crate::records::account::{Account, ApiKey, KeyStatus};
use crate::store::keys;
use crate::view::{OwnAccountView, UsageDay};
use crate::{Api, Context, Result};

const KEY_PREFIX: &str = "wb_";

/// Proof that a caller holds an active key.
#[derive(Debug, Clone)]
pub struct Session {
    pub(crate) account: Account,
    pub(crate) key: ApiKey,
}

/// A key holds its own id, so one read finds its record. The rest is 192 random bits, so a fast hash is enough.
pub(super) fn new_secret(context: &Context, id: &KeyId) -> (String, [u8; 32]) {
    let secret = format!("{KEY_PREFIX}{}_{}", id.digits(), hex::encode(context.random::<[u8; 24]>()));
    let hash = Sha256::digest(&secret).into();
    (secret, hash)
}

impl Api {
    pub async fn authenticate(&self, secret: &str) -> Result<Session> {
        let invalid = || {
            Kind::InvalidApiKey.because("x-api-key holds no key of this server, or one that is revoked or suspended")
        };
        let id = secret.strip_prefix(KEY_PREFIX).and_then(|rest| KeyId::from_digits(rest.split_once('_')?.0));
        let key =
            self.context.read::<ApiKey>(keys::api_key(&id.ok_or_else(invalid)?)).await?.ok_or_else(invalid)?.record;
        if !bool::from(Sha256::digest(secret).as_slice().ct_eq(&key.hash)) || key.status != KeyStatus::Active {
            return Err(invalid().into());
        }
        let account = self.context.read::<Account>(keys::account(&key.account)).await?.ok_or_else(invalid)?.record;
        Ok(Session { account, key })
    }

    pub async fn own_account(&self, session: &Session) -> Result<OwnAccountView> {
        let usage = self.context.usage(&session.account.id).await?;
        let days = usage.days().map(|(day, used)| UsageDay {
            date: day.day(),
            requests: used.requests,
            credits: used.credits,
        });
        Ok(OwnAccountView {
            account: self.account_view(session.account.clone()).await?,
            key: self.key_view(session.key.clone(), &usage),
            usage_by_day: days.collect(),
        })
    }
}

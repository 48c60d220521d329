//! The operator's routes for accounts, credits and keys.

use axum::http::Method;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watchbell_domain::problem::Kind;
use watchbell_engine::accounts::{AccountChanges, CREDITS_MAX, KeyChanges, KeyStatus};
use watchbell_engine::view::{AccountView, KeyView};
use watchbell_engine::{Page, Result};

use crate::ask::{Ask, NoQuery, Operator};
use crate::body::{JsonBody, Repeatable};
use crate::input::{Name, PageQuery, Whole, present};
use crate::reply::{Created, Data};
use crate::route::Route;

pub fn routes() -> Vec<Route> {
    let of_one = [
        Route::new(Method::GET, "/admin/accounts/{id}", account).named("adminGetAccount", "One account"),
        Route::new(Method::PATCH, "/admin/accounts/{id}", change_account)
            .named("adminChangeAccount", "Change an account"),
        Route::new(Method::POST, "/admin/accounts/{id}/credits", add_credits)
            .named("adminAddCredits", "Add to an account's balance"),
        Route::new(Method::POST, "/admin/accounts/{id}/keys", create_key)
            .named("adminCreateKey", "Make a key, which is shown once"),
        Route::new(Method::GET, "/admin/accounts/{id}/keys", keys)
            .named("adminListKeys", "An account's keys, newest first"),
        Route::new(Method::PATCH, "/admin/keys/{id}", change_key)
            .named("adminChangeKey", "Change, suspend or revoke a key"),
    ];
    let of_all = [
        Route::new(Method::POST, "/admin/accounts", create_account).named("adminCreateAccount", "Make an account"),
        Route::new(Method::GET, "/admin/accounts", accounts).named("adminListAccounts", "All accounts, newest first"),
    ];
    of_all.into_iter().chain(of_one.map(|route| route.refusing(&[Kind::NotFound]))).collect()
}

type Credits = Whole<0, CREDITS_MAX>;
type Limit = Whole<0, 100_000_000>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct AccountSettings {
    #[serde(default, deserialize_with = "present")]
    name: Option<Option<Name>>,
    /// The balance. An account without one is unmetered.
    #[serde(default, deserialize_with = "present")]
    credits: Option<Option<Credits>>,
    /// Whether it may use the allowed origins. False by default.
    trusted: Option<bool>,
    /// Active monitors. 25 by default.
    monitor_limit: Option<Limit>,
    /// 10 by default.
    watch_limit: Option<Limit>,
    /// 15 by default.
    watch_floor_minutes: Option<Whole<5, 1_440>>,
}

impl JsonBody for AccountSettings {}

impl From<&AccountSettings> for AccountChanges {
    fn from(settings: &AccountSettings) -> Self {
        Self {
            name: settings.name.clone().map(|name| name.map(|name| name.0)),
            credits: settings.credits.map(|credits| credits.map(|credits| credits.0)),
            trusted: settings.trusted,
            monitor_limit: settings.monitor_limit.map(|limit| limit.0),
            watch_limit: settings.watch_limit.map(|limit| limit.0),
            watch_floor_minutes: settings.watch_floor_minutes.map(|minutes| minutes.0),
        }
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Grant {
    amount: Whole<1, CREDITS_MAX>,
}

impl JsonBody for Grant {}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct KeySettings {
    #[serde(default, deserialize_with = "present")]
    name: Option<Option<Name>>,
    status: Option<KeyStatus>,
    /// What the key may spend in a UTC month. Null is no limit.
    #[serde(default, deserialize_with = "present")]
    credit_limit: Option<Option<Credits>>,
    /// It has no effect on monitors or direct calls.
    overage: Option<bool>,
}

impl JsonBody for KeySettings {}

impl From<&KeySettings> for KeyChanges {
    fn from(settings: &KeySettings) -> Self {
        Self {
            name: settings.name.clone().map(|name| name.map(|name| name.0)),
            status: settings.status,
            credit_limit: settings.credit_limit.map(|limit| limit.map(|limit| limit.0)),
            overage: settings.overage,
        }
    }
}

#[derive(Serialize, JsonSchema)]
struct AccountList {
    accounts: Vec<AccountView>,
    next: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct KeyList {
    keys: Vec<KeyView>,
    next: Option<String>,
}

async fn create_account(ask: Ask<Operator, NoQuery, AccountSettings>) -> Result<Created<AccountView>> {
    ask.api.create_account((&ask.body).into()).await.map(Created)
}

async fn accounts(ask: Ask<Operator, PageQuery<100>>) -> Result<Data<AccountList>> {
    let Page { items, next } = ask.api.accounts(ask.query.request()).await?;
    Ok(Data(AccountList { accounts: items, next }))
}

async fn account(ask: Ask<Operator>) -> Result<Data<AccountView>> {
    ask.api.account(ask.id()).await.map(Data)
}

async fn change_account(ask: Ask<Operator, NoQuery, AccountSettings>) -> Result<Data<AccountView>> {
    ask.api.change_account(ask.id(), (&ask.body).into()).await.map(Data)
}

async fn add_credits(ask: Ask<Operator, NoQuery, Repeatable<Grant>>) -> Result<Data<AccountView>> {
    ask.api.add_credits(ask.id(), ask.body.0.amount.0, ask.body.1).await.map(Data)
}

async fn create_key(ask: Ask<Operator, NoQuery, KeySettings>) -> Result<Created<KeyView>> {
    ask.api.create_key(ask.id(), (&ask.body).into()).await.map(Created)
}

async fn keys(ask: Ask<Operator, PageQuery<100>>) -> Result<Data<KeyList>> {
    let Page { items, next } = ask.api.keys(ask.id(), ask.query.request()).await?;
    Ok(Data(KeyList { keys: items, next }))
}

async fn change_key(ask: Ask<Operator, NoQuery, KeySettings>) -> Result<Data<KeyView>> {
    ask.api.change_key(ask.id(), (&ask.body).into()).await.map(Data)
}

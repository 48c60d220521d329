//! The first account's API key and the admin token, saved for their owner.

use std::io::{ErrorKind, Write};
use std::path::Path;

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use watchbell_engine::accounts::{AccountChanges, KeyChanges};
use watchbell_engine::{Api, PageRequest};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Credentials {
    pub url: String,
    pub api_key: String,
    pub admin_token: String,
}

impl Credentials {
    /// Returns the credentials, and whether they are new. If the file is lost, the first account gets a new key.
    pub async fn load_or_create(file: &Path, api: &Api, url: String) -> Result<(Self, bool)> {
        let saved = Self::load(file)?;
        let has_accounts = !api.accounts(PageRequest { after: None, limit: 1 }).await?.items.is_empty();
        let (credentials, are_new) = match saved.clone().filter(|_| has_accounts) {
            Some(saved) => (Self { url, ..saved }, false),
            None => {
                let admin_token = format!("wbadmin_{}", hex::encode(rand::random::<[u8; 24]>()));
                (Self { url, api_key: key_of_first_account(api).await?, admin_token }, true)
            }
        };
        if saved.as_ref() != Some(&credentials) {
            credentials.save(file).with_context(|| format!("cannot write {}", file.display()))?;
        }
        Ok((credentials, are_new))
    }

    pub fn load(file: &Path) -> Result<Option<Self>> {
        let read = match std::fs::read(file) {
            Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
            read => read.map_err(anyhow::Error::from).and_then(|bytes| Ok(serde_json::from_slice(&bytes)?)),
        };
        read.with_context(|| format!("cannot read {}; remove it to get a new key and token", file.display()))
    }

    /// A temporary file is readable only by its owner, and renaming it is atomic.
    fn save(&self, file: &Path) -> Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(file.parent().unwrap_or(Path::new(".")))?;
        writeln!(draft, "{}", serde_json::to_string_pretty(self)?)?;
        draft.as_file().sync_all()?;
        draft.persist(file)?;
        Ok(())
    }
}

async fn key_of_first_account(api: &Api) -> Result<String> {
    let (mut oldest, mut after) = (None, None);
    loop {
        let mut page = api.accounts(PageRequest { after, limit: 100 }).await?;
        (oldest, after) = (page.items.pop().or(oldest), page.next);
        if after.is_none() {
            break;
        }
    }
    let name = || Some(Some("default".to_owned()));
    let settings = AccountChanges {
        name: name(),
        trusted: Some(true),
        monitor_limit: Some(100_000),
        watch_limit: Some(1_000),
        ..Default::default()
    };
    let account = match oldest {
        Some(account) => account,
        None => api.create_account(settings).await?,
    };
    api.create_key(account.id.as_str(), KeyChanges { name: name(), ..Default::default() })
        .await?
        .key
        .context("no key was made")
}

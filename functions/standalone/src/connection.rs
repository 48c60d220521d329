//! Which server a command talks to, and as whom.

use std::path::PathBuf;

use anyhow::{Context, Result};
use url::Url;
use watchbell_app::ClientSettings;
use watchbell_client::Client;

use crate::credentials::Credentials;
use crate::data_folder::DataFolder;

#[derive(clap::Args)]
pub struct Connection {
    /// The server [default: WATCHBELL_URL, or the one that serves the data folder]
    #[arg(long, value_name = "URL")]
    url: Option<Url>,
    /// The data folder whose saved key and token to use, unless WATCHBELL_API_KEY or WATCHBELL_ADMIN_TOKEN is set
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Connection {
    /// `None` when no server is named or saved.
    pub fn client(self) -> Result<Option<Client>> {
        let ClientSettings { url, api_key, admin_token } = ClientSettings::from_environment()?;
        let saved = match DataFolder::at(self.data) {
            Ok(folder) => Credentials::load(&folder.credentials())?,
            Err(_) => None,
        };
        let saved_url = saved.as_ref().and_then(|saved| Url::parse(&saved.url).ok());
        let Some(url) = self.url.or(url).or(saved_url.clone()) else { return Ok(None) };
        // They are for the server that made them, and must not be sent to another.
        let (saved_key, saved_token) = saved
            .filter(|_| saved_url.as_ref() == Some(&url))
            .map(|saved| (saved.api_key.into(), saved.admin_token.into()))
            .unzip();
        Ok(Some(Client::new(url, api_key.or(saved_key), admin_token.or(saved_token))?))
    }

    pub fn required_client(self) -> Result<Client> {
        self.client()?.context("no server is known; start `watchbell serve`, or name one with --url or --data")
    }
}

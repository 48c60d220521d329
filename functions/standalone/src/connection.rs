//! Which server a command talks to, and as whom.

use std::path::PathBuf;

use anyhow::Result;
use secrecy::{ExposeSecret, SecretString};
use url::Url;
use watchbell_app::ClientSettings;
use watchbell_client::Client;

use crate::credentials::Credentials;
use crate::data_folder::DataFolder;
use crate::failure::Exit;

#[derive(clap::Args)]
#[command(next_help_heading = "Server")]
pub struct Connection {
    /// The server [default: WATCHBELL_URL, or the one that serves the data folder]
    #[arg(long, global = true, value_name = "URL")]
    url: Option<Url>,
    /// The data folder whose saved key and token to use, unless WATCHBELL_API_KEY or WATCHBELL_ADMIN_TOKEN is set
    #[arg(long, global = true, value_name = "DIR")]
    data: Option<PathBuf>,
}

impl Connection {
    /// `None` when no server is named or saved.
    pub fn client(self) -> Result<Option<Client>> {
        let ClientSettings { url, api_key, admin_token } =
            ClientSettings::from_environment().map_err(|error| Exit::BadInput.because(error.to_string()))?;
        let is_mangled =
            |secret: &SecretString| !secret.expose_secret().trim().bytes().all(|byte| (b' '..=b'~').contains(&byte));
        if api_key.iter().any(is_mangled) {
            return Err(Exit::Denied.because("WATCHBELL_API_KEY holds a character that no key has; copy it again"));
        }
        let saved = match DataFolder::at(self.data) {
            Ok(folder) => Credentials::load(&folder.credentials())?,
            Err(_) => None,
        };
        let saved_url = saved.as_ref().and_then(|saved| Url::parse(&saved.url).ok());
        let Some(url) = self.url.or(url).or(saved_url.clone()) else { return Ok(None) };
        let has_extras = url.query().or(url.fragment()).or(url.password()).is_some() || !url.username().is_empty();
        if has_extras || !matches!(url.scheme(), "http" | "https") {
            let expected =
                "the server's URL must be like http://127.0.0.1:8787 or https://HOST/STAGE, with nothing more";
            return Err(Exit::BadInput.because(expected));
        }
        // They are for the server that made them, and must not be sent to another.
        let (saved_key, saved_token) = saved
            .filter(|_| saved_url.as_ref() == Some(&url))
            .map(|saved| (saved.api_key.into(), saved.admin_token.into()))
            .unzip();
        Ok(Some(Client::new(url, api_key.or(saved_key), admin_token.or(saved_token))?))
    }

    pub fn required_client(self) -> Result<Client> {
        let unknown = "no server is known; start `watchbell serve`, or name one with --url or --data";
        self.client()?.ok_or_else(|| Exit::Unreachable.because(unknown))
    }

    /// The server of this folder, whatever `WATCHBELL_URL` says.
    pub fn of_folder(folder: &DataFolder) -> Result<Client> {
        let url = Credentials::load(&folder.credentials())?.map(|saved| saved.url.parse()).transpose()?;
        let lost = || Exit::Unreachable.because(format!("{} is missing", folder.credentials().display()));
        Self { url: Some(url.ok_or_else(lost)?), data: Some(folder.0.clone()) }.required_client()
    }
}

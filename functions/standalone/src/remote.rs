//! A server as the commands use it: one call at a time, with answers printed for people or for scripts.

use anyhow::Result;
use bytes::Bytes;
use serde_json::Value;
use tokio::runtime::Runtime;
use watchbell_client::{Call, Client, Method};

use crate::connection::Connection;
use crate::terminal::{self, text};

/// A command's own arguments, and those that every command with a server takes.
#[derive(clap::Args)]
pub struct Connected<T: clap::Args> {
    #[command(flatten)]
    args: T,
    #[command(flatten)]
    connection: Connection,
    /// Print JSON, for scripts
    #[arg(long, global = true, help_heading = "Output")]
    json: bool,
}

/// The arguments of a command that only gathers others.
#[derive(clap::Args)]
pub struct Group<C: clap::Subcommand> {
    #[command(subcommand)]
    pub command: C,
}

impl<T: clap::Args> Connected<T> {
    pub fn run(self, command: fn(&Remote, T) -> Result<()>) -> Result<()> {
        command(&Remote { wants_json: self.json, ..Remote::new(self.connection.required_client()?)? }, self.args)
    }
}

pub struct Remote {
    runtime: Runtime,
    pub client: Client,
    pub wants_json: bool,
}

impl Remote {
    pub fn new(client: Client) -> Result<Self> {
        Ok(Self {
            runtime: tokio::runtime::Builder::new_current_thread().enable_all().build()?,
            client,
            wants_json: false,
        })
    }

    pub fn call(&self, call: &Call) -> Result<Value> {
        Ok(self.runtime.block_on(self.client.data(call))?)
    }

    pub fn get(&self, path: &str) -> Result<Value> {
        self.call(&Call::new(Method::GET, path, ""))
    }

    pub fn download(&self, path: &str) -> Result<Bytes> {
        Ok(self.runtime.block_on(self.client.bytes(&Call::new(Method::GET, path, "")))?)
    }

    pub fn post(&self, path: &str, body: Value) -> Result<Value> {
        self.send(Method::POST, path, body)
    }

    /// For the routes that take an `Idempotency-Key`, which makes a second try safe.
    pub fn post_once(&self, path: &str, body: Value) -> Result<Value> {
        let idempotency_key = Some(hex::encode(rand::random::<[u8; 16]>()));
        self.call(&Call { idempotency_key, is_repeatable: true, ..Call::new(Method::POST, path, body.to_string()) })
    }

    pub fn send(&self, method: Method, path: &str, body: Value) -> Result<Value> {
        self.call(&Call::new(method, path, body.to_string()))
    }

    pub fn delete(&self, path: &str) -> Result<Value> {
        self.call(&Call::new(Method::DELETE, path, ""))
    }

    /// The entries under `list` on one page after another, up to `limit`.
    pub fn all(&self, path: &str, list: &str, limit: Option<usize>) -> Result<Vec<Value>> {
        let (mut entries, mut next, limit) = (vec![], path.to_owned(), limit.unwrap_or(usize::MAX));
        loop {
            let mut page = self.get(&next)?;
            entries.append(page[list].as_array_mut().unwrap_or(&mut vec![]));
            for id in terminal::list(&page["unreadable"]) {
                terminal::note(format!("{} is damaged and left out. It can still be deleted.", text(id)));
            }
            match page["next"].as_str().or(page["next_after"].as_str()).filter(|_| entries.len() < limit) {
                Some(after) => next = with_query(path, [("after", Some(after))]),
                None => break,
            }
        }
        entries.truncate(limit);
        Ok(entries)
    }

    /// Prints the answer itself with `--json`, and otherwise what `words` makes of it.
    pub fn print(&self, answer: &Value, words: impl FnOnce(&Value) -> String) -> Result<()> {
        if self.wants_json { terminal::say_json(&format!("{answer:#}")) } else { terminal::say(words(answer)) }
    }

    /// Stops at the first failure. What was done is printed afterwards, so that a closed pipe cannot stop the work.
    pub fn for_each(
        &self,
        ids: &[String],
        act: impl Fn(&str) -> Result<Value>,
        words: impl Fn(&Value) -> String,
    ) -> Result<()> {
        let mut done = vec![];
        let outcome = ids.iter().try_for_each(|id| act(id).map(|answer| done.push(answer)));
        let printed =
            self.print(&done.into(), |done| Vec::from_iter(terminal::list(done).iter().map(words)).join("\n"));
        outcome.and(printed)
    }
}

/// Parameters without a value are left out.
pub fn with_query<N: AsRef<str>, V: AsRef<str>>(path: &str, query: impl IntoIterator<Item = (N, Option<V>)>) -> String {
    let given = query.into_iter().filter_map(|(name, value)| Some((name, value?)));
    match url::form_urlencoded::Serializer::new(String::new()).extend_pairs(given).finish() {
        query if query.is_empty() => path.into(),
        query => format!("{path}{}{query}", if path.contains('?') { '&' } else { '?' }),
    }
}

/// Leaves out the fields of an object that no flag gave.
pub fn given(mut object: Value) -> Value {
    object.as_object_mut().into_iter().for_each(|fields| fields.retain(|_, value| !value.is_null()));
    object
}

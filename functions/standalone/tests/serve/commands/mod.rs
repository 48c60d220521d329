//! The commands, as processes against a real server.

mod admin;
mod backup;
mod connection;
mod monitors;
mod news;
mod tail;

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};

use axum::extract::Request;
use axum::http::StatusCode;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::net::TcpListener;
use tokio::runtime::Runtime;

use crate::process::{Server, eventually};

/// A server, and a site that is both its sources and its receivers.
pub struct Desk {
    pub server: Server,
    pub scratch: TempDir,
    pub origin: String,
    site: Arc<Mutex<Site>>,
    /// The commands block, so the site has threads of its own.
    pub runtime: Runtime,
}

#[derive(Default)]
struct Site {
    pages: HashMap<String, String>,
    requests: Vec<axum::http::request::Parts>,
}

#[derive(Debug)]
pub struct Outcome {
    pub code: i32,
    pub out: String,
    pub err: String,
}

impl Desk {
    pub fn new() -> Self {
        let (runtime, site, scratch) =
            (Runtime::new().unwrap(), Arc::<Mutex<Site>>::default(), TempDir::new().unwrap());
        let shared = site.clone();
        let router = axum::Router::new().fallback(async move |request: Request| {
            let mut site = shared.lock().unwrap();
            let page = site.pages.get(request.uri().path()).cloned();
            site.requests.push(request.into_parts().0);
            page.ok_or(StatusCode::NOT_FOUND)
        });
        let origin = listen(&runtime, router);
        let server = Server::start(&scratch.path().join("data"), &settings(&origin));
        Self { server, scratch, origin, site, runtime }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.scratch.path().join(name)
    }

    /// Returns the page's URL.
    pub fn publish(&self, path: &str, content: impl ToString) -> String {
        self.site.lock().unwrap().pages.insert(path.into(), content.to_string());
        format!("{}{path}", self.origin)
    }

    pub fn withdraw(&self, path: &str) {
        self.site.lock().unwrap().pages.remove(path);
    }

    pub fn requests_for(&self, path: &str) -> Vec<axum::http::request::Parts> {
        self.site.lock().unwrap().requests.iter().filter(|request| request.uri.path() == path).cloned().collect()
    }

    /// With the server's data folder.
    pub fn command(&self, arguments: &[&str]) -> Command {
        let mut command = watchbell(arguments);
        command.current_dir(self.scratch.path()).args(["--data", "data"]);
        command
    }

    pub fn run(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(&mut self.command(arguments))
    }

    #[track_caller]
    pub fn json(&self, arguments: &[&str]) -> Value {
        serde_json::from_str(&Outcome::of(self.command(arguments).arg("--json")).says(&[])).unwrap()
    }

    /// The id of a monitor of `/NAME` that has taken its baseline.
    pub fn monitor(&self, name: &str, first: impl ToString, flags: &[&str]) -> String {
        let url = self.publish(&format!("/{name}"), first);
        self.after_first_run(&self.json(&[&["add", &url, "--name", name], flags].concat()))
    }

    pub fn after_first_run(&self, monitor: &Value) -> String {
        let id = monitor["id"].as_str().unwrap();
        self.runtime.block_on(eventually(async || self.server.get(&format!("/v1/monitors/{id}")).await["runs"] != 0));
        id.into()
    }

    /// Runs the monitor of `/NAME` on new content.
    pub fn sees(&self, name: &str, content: impl ToString) -> Outcome {
        self.publish(&format!("/{name}"), content);
        self.run(&["run", name])
    }

    /// Indexes one story, from two outlets.
    pub fn report(&self, title: &str) {
        let slug = title.replace(' ', "-");
        let lines =
            ["a", "b"].map(|outlet| json!({"url": format!("https://{outlet}.com/{slug}"), "title": title}).to_string());
        std::fs::write(self.path("news.jsonl"), lines.join("\n")).unwrap();
        self.run(&["ingest", "news.jsonl"]).says(&["2 added"]);
    }
}

pub fn settings(origin: &str) -> [(&'static str, &str); 3] {
    [("WATCHBELL_GDELT", "off"), ("WATCHBELL_ALLOW_ORIGINS", origin), ("WATCHBELL_UPSTREAM_BASE", origin)]
}

pub fn watchbell(arguments: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_watchbell"));
    command.env_clear().args(arguments).stdin(Stdio::null());
    command
}

/// Returns its origin.
pub fn listen(runtime: &Runtime, router: axum::Router) -> String {
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    runtime.spawn(axum::serve(listener, router).into_future());
    origin
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { code: output.status.code().unwrap(), out, err }
    }

    /// Asserts a success that prints all these, and returns what it printed.
    #[track_caller]
    pub fn says(self, words: &[&str]) -> String {
        assert!(self.code == 0 && words.iter().all(|word| self.out.contains(word)), "{words:?} in {self:#?}");
        self.out
    }

    #[track_caller]
    pub fn fails(&self, code: i32, words: &[&str]) {
        assert!(self.code == code && words.iter().all(|word| self.err.contains(word)), "{code} {words:?} in {self:#?}");
    }
}

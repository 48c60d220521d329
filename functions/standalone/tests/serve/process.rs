//! Starts the real binary on a loopback port of its own choosing.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use reqwest::Method;
use serde_json::Value;

pub struct Server {
    child: Child,
    pub greeting: String,
    pub credentials: Value,
    client: reqwest::Client,
}

pub fn command(data: &Path) -> Command {
    command_at(data, "127.0.0.1:0")
}

fn command_at(data: &Path, address: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_watchbell"));
    command.args(["serve", "--listen", address, "--data"]).arg(data).env_clear();
    command
}

impl Server {
    /// Its log goes to `log` beside the data folder.
    pub fn start(data: &Path, settings: &[(&str, &str)]) -> Self {
        Self::start_at(data, "127.0.0.1:0", settings)
    }

    pub fn start_at(data: &Path, url: &str, settings: &[(&str, &str)]) -> Self {
        let log = std::fs::File::options().create(true).append(true).open(data.with_file_name("log")).unwrap();
        let mut child = command_at(data, url.trim_start_matches("http://"))
            .envs(settings.iter().copied())
            .stdout(Stdio::piped())
            .stderr(log)
            .spawn()
            .unwrap();
        let (mut output, mut greeting) = (BufReader::new(child.stdout.take().unwrap()), String::new());
        while !greeting.contains("-d '") && !greeting.contains(" are in ") {
            assert_ne!(output.read_line(&mut greeting).unwrap(), 0, "the server did not start");
        }
        let credentials = serde_json::from_slice(&std::fs::read(data.join("credentials.json")).unwrap()).unwrap();
        let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
        Self { child, greeting, credentials, client }
    }

    pub fn credential(&self, name: &str) -> &str {
        self.credentials[name].as_str().unwrap()
    }

    pub fn request(&self, method: Method, path: &str) -> reqwest::RequestBuilder {
        let request = self.client.request(method, format!("{}{path}", self.credential("url")));
        request.header("x-api-key", self.credential("api_key"))
    }

    pub async fn get(&self, path: &str) -> Value {
        data(self.request(Method::GET, path)).await.unwrap()
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        data(self.request(Method::POST, path).body(body.to_string())).await.unwrap()
    }

    #[cfg(target_os = "linux")]
    pub fn resident_mib(&self) -> u64 {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.child.id())).unwrap();
        status
            .lines()
            .find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next())
            .unwrap()
            .parse::<u64>()
            .unwrap()
            / 1_024
    }

    pub fn kill(&mut self) {
        self.child.kill().unwrap();
        self.child.wait().unwrap();
    }

    #[cfg(unix)]
    pub fn terminate(&mut self) -> std::process::ExitStatus {
        Command::new("sh").args(["-c", &format!("kill {}", self.child.id())]).status().unwrap();
        self.child.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.kill();
    }
}

/// `None` if the server refused, or went away.
pub async fn data(request: reqwest::RequestBuilder) -> Option<Value> {
    let body = request.send().await.ok()?.error_for_status().ok()?.bytes().await.ok()?;
    Some(serde_json::from_slice::<Value>(&body).unwrap()["data"].take())
}

/// Waits for something that the server does in the background.
pub async fn eventually(mut done: impl AsyncFnMut() -> bool) {
    let wait = async {
        while !done().await {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
    };
    tokio::time::timeout(Duration::from_secs(50), wait).await.expect("it never happened");
}

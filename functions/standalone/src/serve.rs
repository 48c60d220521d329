//! `watchbell serve`: the whole product in one process, over SQLite.

use std::io::Write;
use std::net::{Ipv4Addr, SocketAddr};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use axum::extract::Request;
use axum::http::StatusCode;
use axum::middleware::{self, Next};
use axum::response::IntoResponse;
use axum::serve::ListenerExt;
use tokio::net::TcpListener;
use tokio_util::task::TaskTracker;
use watchbell_app::{Adapters, Assembly, EnvironmentSecrets, Host, Settings, SystemClock, SystemNetwork, logging};
use watchbell_engine::ports::secrets::ADMIN_TOKEN;
use watchbell_local::{MemoryQueue, SqliteTable};

use crate::account::console_link;
use crate::credentials::Credentials;
use crate::data_folder::DataFolder;
use crate::{background, snapshot};

/// How long work in hand may take to finish at shutdown. What is cut off is taken up at the next start.
const SHUTDOWN_GRACE: Duration = Duration::from_secs(3);
const OPEN_FILES_WANTED: u64 = 16_384;

#[derive(clap::Args)]
pub struct Args {
    /// The folder for the database and credentials [default: watchbell in your user's data folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// The address and port to listen on
    #[arg(long, value_name = "ADDR", default_value = "127.0.0.1:8787")]
    listen: String,
}

pub fn run(args: Args) -> Result<()> {
    let runtime = tokio::runtime::Runtime::new()?;
    let outcome = runtime.block_on(serve(args));
    runtime.shutdown_timeout(Duration::from_secs(1)); // A DNS lookup cannot be cancelled.
    outcome
}

async fn serve(args: Args) -> Result<()> {
    let settings = Settings::from_environment()?;
    logging::start(settings.log_level, Host::OneMachine);
    if let Err(error) = rlimit::increase_nofile_limit(OPEN_FILES_WANTED) {
        tracing::warn!(%error, "the limit on open files was not raised");
    }
    let (folder, clock) = (DataFolder::at(args.data)?, Arc::new(SystemClock));
    folder.prepare()?;
    let table = SqliteTable::open(&folder.database(), clock.clone())
        .map(Arc::new)
        .with_context(|| format!("cannot open {}", folder.database().display()))?;
    let listener =
        TcpListener::bind(&args.listen).await.with_context(|| format!("cannot listen on {}", args.listen))?;

    let (queue, secrets) = (Arc::new(MemoryQueue::new(clock.clone())), EnvironmentSecrets::read());
    let adapters = Adapters { table: table.clone(), queue: queue.clone(), clock, network: Arc::new(SystemNetwork) };
    let assembly = Assembly::new(settings, Host::OneMachine, adapters);
    let segments = folder.segments();
    let index = assembly.news_index(Box::new(move || watchbell_local::open_folder(&segments)));
    let (runner, deliverer, scheduler) =
        (assembly.runner(Arc::new(secrets.clone()), index.clone()), assembly.deliverer(None), assembly.scheduler());
    let api = assembly.api(runner.clone(), deliverer.clone());
    let (credentials, are_new) =
        Credentials::load_or_create(&folder.credentials(), &api, url_of(listener.local_addr()?)).await?;
    scheduler.take_up_all().await?;
    // Nobody may be reading, and that is no reason to stop.
    drop(std::io::stdout().write_all(greeting(&credentials, are_new, secrets.has(ADMIN_TOKEN), &folder).as_bytes()));

    let tasks = TaskTracker::new();
    let requests = tasks.clone();
    // A client that hangs up must not cancel a run halfway, so each request is a task of its own.
    let detach = middleware::from_fn(move |request: Request, next: Next| {
        let task = requests.spawn(next.run(request));
        async { task.await.unwrap_or_else(|_| StatusCode::INTERNAL_SERVER_ERROR.into_response()) }
    });
    let secrets = Arc::new(secrets.or(ADMIN_TOKEN, &credentials.admin_token));
    let backup = watchbell_web::for_operator(snapshot::routes(table, folder.0.clone())?, api.clone(), secrets.clone());
    let router = watchbell_web::router(api, secrets).merge(backup).layer(detach);
    let listener = listener.tap_io(|connection| drop(connection.set_nodelay(true)));
    tokio::select! {
        stopped = tokio::spawn(axum::serve(listener, router).into_future()) => stopped??,
        never = background::tick(scheduler) => match never {},
        never = background::index(index) => match never {},
        never = background::work(queue, runner, deliverer, tasks.clone()) => match never {},
        signal = stop_signal() => signal?,
    }
    tasks.close();
    drop(tokio::time::timeout(SHUTDOWN_GRACE, tasks.wait()).await);
    Ok(())
}

fn url_of(mut address: SocketAddr) -> String {
    if address.ip().is_unspecified() {
        address.set_ip(Ipv4Addr::LOCALHOST.into());
    }
    format!("http://{address}")
}

/// Secrets are printed once, since a service manager keeps this output.
fn greeting(
    Credentials { url, api_key, admin_token }: &Credentials,
    are_new: bool,
    token_is_set: bool,
    folder: &DataFolder,
) -> String {
    let (file, listening) = (folder.credentials(), format!("Watchbell is listening on {url}\n"));
    if !are_new {
        return format!(
            "{listening}The console is at {}, and `watchbell console` prints a link that signs you in\n\
             Your API key and admin token are in {}\n",
            console_link(url, None),
            file.display()
        );
    }
    let admin_token = if token_is_set { format!("(from {ADMIN_TOKEN})") } else { admin_token.clone() };
    let console = console_link(url, Some(api_key));
    let target = r#"{"platform": "github", "endpoint": "repo", "params": {"owner": "rust-lang", "repo": "rust"}}"#;
    format!(
        "{listening}
  Console:      {console}
  API key:      {api_key}
  Admin token:  {admin_token}

They are printed only this once, and saved in {}

Watch something from the console, or with `watchbell add URL`, or through the API:

  curl {url}/v1/monitors \\
    -H 'x-api-key: {api_key}' \\
    -d '{{\"interval\": \"1h\", \"target\": {target}}}'

",
        file.display()
    )
}

#[cfg(unix)]
async fn stop_signal() -> std::io::Result<()> {
    let mut terminate = tokio::signal::unix::signal(tokio::signal::unix::SignalKind::terminate())?;
    tokio::select! {
        interrupted = tokio::signal::ctrl_c() => interrupted,
        _ = terminate.recv() => Ok(()),
    }
}

#[cfg(not(unix))]
async fn stop_signal() -> std::io::Result<()> {
    tokio::signal::ctrl_c().await
}

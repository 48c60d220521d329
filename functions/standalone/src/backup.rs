//! `watchbell backup`: a data folder as it was at one moment, which `serve --data` can start from.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result};
use serde_json::json;
use tempfile::TempPath;
use watchbell_app::SystemClock;
use watchbell_engine::{Context, Options};
use watchbell_local::{MemoryQueue, OpenError, SqliteTable};

use crate::connection::Connection;
use crate::data_folder::DataFolder;
use crate::failure::Exit;
use crate::remote::Remote;
use crate::{snapshot, terminal};

#[derive(clap::Args)]
#[command(after_help = "To restore, serve the copy: watchbell serve --data FOLDER")]
pub struct Args {
    /// The folder to make
    #[arg(value_name = "FOLDER")]
    destination: PathBuf,
    /// The data folder to copy [default: watchbell in your user's data folder]
    #[arg(long, value_name = "DIR")]
    data: Option<PathBuf>,
    /// Print JSON, for scripts
    #[arg(long)]
    json: bool,
}

pub fn run(Args { destination, data, json }: Args) -> Result<()> {
    let (source, destination) = (DataFolder::at(data)?, std::path::absolute(destination)?);
    let shown = destination.display();
    if !source.database().is_file() {
        return Err(
            Exit::NotFound.because(format!("{} holds no data; name the folder with --data", source.0.display()))
        );
    }
    if destination.exists() && !destination.read_dir().is_ok_and(|mut entries| entries.next().is_none()) {
        return Err(Exit::BadInput.because(format!("{shown} exists and is not an empty folder; name a new one")));
    }
    // It gets its name only once it is whole.
    let parent = destination.parent().unwrap_or(Path::new("/"));
    let draft = std::fs::create_dir_all(parent)
        .and_then(|()| tempfile::Builder::new().prefix(".watchbell-backup-").tempdir_in(parent))
        .with_context(|| format!("cannot write in {}", parent.display()))?;
    let copy = DataFolder(draft.path().join("data"));
    copy.prepare()?;

    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let database = match SqliteTable::open(&source.database(), Arc::new(SystemClock)) {
        Ok(table) => copy.0.join(runtime.block_on(snapshot::take(&table, &copy.0))?),
        Err(OpenError::InUse) => ask_the_server(&source)?,
        Err(error) => return Err(error).with_context(|| format!("cannot open {}", source.database().display())),
    };
    let database = TempPath::try_from_path(database)?;
    if std::fs::rename(&database, copy.database()).is_err() {
        copy_privately(&database, &copy.database())?;
    }
    // The server keeps a segment for an hour after the manifest stops naming it, so all of the copy's are still there.
    let segments = runtime.block_on(segments_named_in(&copy))?;
    watchbell_local::open_folder(&copy.segments()).map_err(anyhow::Error::from_boxed)?;
    for name in &segments {
        copy_privately(&source.segments().join(name), &copy.segments().join(name))?;
    }
    if source.credentials().exists() {
        copy_privately(&source.credentials(), &copy.credentials())?;
    }
    [copy.database(), copy.segments(), copy.0.clone()].iter().try_for_each(|path| sync(path))?;
    let (bytes, segments) = (copy.database().metadata()?.len(), segments.len());
    std::fs::rename(&copy.0, &destination).with_context(|| format!("cannot make {shown}"))?;
    sync(parent)?;

    match json {
        true => terminal::say_json(
            &json!({"folder": shown.to_string(), "database_bytes": bytes, "segments": segments}).to_string(),
        ),
        false => terminal::say(format!(
            "Copied the database ({}), news segments ({segments}) and credentials to {shown}\n\
             It holds secrets. To restore it: watchbell serve --data {shown}",
            indicatif::DecimalBytes(bytes)
        )),
    }
}

fn ask_the_server(source: &DataFolder) -> Result<PathBuf> {
    let remote = Remote::new(Connection::of_folder(source)?)?;
    let answer = remote.post(snapshot::ROUTE, json!({})).context("the data is in use, and its server made no copy")?;
    let file = answer["file"].as_str().filter(|name| snapshot::is_snapshot(name)).map(|name| source.0.join(name));
    file.filter(|file| file.is_file()).with_context(|| format!("{} serves another data folder", remote.client.base()))
}

async fn segments_named_in(folder: &DataFolder) -> Result<Vec<String>> {
    let clock = Arc::new(SystemClock);
    let (table, queue) = (SqliteTable::open(&folder.database(), clock.clone())?, MemoryQueue::new(clock.clone()));
    let options = Options { sole_process: true, events_to_bus: false, reply_bytes_max: 0 };
    let context = Context::new(Arc::new(table), Arc::new(queue), clock, rand::make_rng(), options);
    Ok(watchbell_news::segment_files(context).await?)
}

/// A temporary file is readable only by its owner.
fn copy_privately(from: &Path, to: &Path) -> Result<()> {
    let copy = || -> Result<()> {
        let mut draft = tempfile::NamedTempFile::new_in(to.parent().unwrap_or(Path::new(".")))?;
        std::io::copy(&mut File::open(from)?, draft.as_file_mut())?;
        Ok(draft.persist(to)?.sync_all()?)
    };
    copy().with_context(|| format!("cannot copy {}", from.display()))
}

fn sync(path: &Path) -> std::io::Result<()> {
    // Windows cannot open a folder.
    if cfg!(unix) { File::open(path)?.sync_all() } else { Ok(()) }
}

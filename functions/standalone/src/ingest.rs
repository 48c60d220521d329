//! `watchbell ingest`: sends files of articles to a running server.

use std::collections::BTreeSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use encoding_rs_io::DecodeReaderBytesBuilder;
use indicatif::{ProgressBar, ProgressStyle};
use serde::Deserialize;
use watchbell_client::{Call, Method};
use watchbell_news::gkg;

use crate::connection::Connection;
use crate::remote::Remote;
use crate::terminal::{note, one_line, say};

/// Well within the route's limits, and within Lambda's once the body is escaped.
const BATCH_BYTES: usize = 2_500_000;
const BATCH_LINES: usize = 20_000;
const LINE_BYTES_MAX: usize = 1_024 * 1_024;
const SHOWN_MAX: usize = 20;
const RETRY_WAITS: [Duration; 3] = [Duration::from_secs(1), Duration::from_secs(4), Duration::from_secs(15)];

#[derive(clap::Args)]
pub struct Args {
    /// GDELT GKG files or JSON Lines, zipped or not
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    #[command(flatten)]
    connection: Connection,
}

#[derive(Default, Deserialize)]
struct Outcome {
    added: usize,
    repeated: usize,
    skipped: usize,
    errors: Vec<LineError>,
    ignored_fields: BTreeSet<String>,
}

#[derive(Deserialize)]
struct LineError {
    line: usize,
    message: String,
}

/// One file on its way to the server.
struct Upload<'a> {
    remote: &'a Remote,
    body: Vec<u8>,
    /// The line in the file of each line in the body.
    lines: Vec<usize>,
    so_far: Outcome,
}

pub fn run(Args { files, connection }: Args) -> Result<()> {
    let remote = Remote::new(connection.required_client()?)?;
    let size = |path: &PathBuf| {
        path.metadata().map(|file| file.len()).with_context(|| format!("cannot read {}", path.display()))
    };
    let style = ProgressStyle::with_template("{wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let bar = ProgressBar::new(files.iter().map(size).sum::<Result<_>>()?).with_style(style);

    let mut failures = 0;
    for path in &files {
        let mut upload = Upload { remote: &remote, body: vec![], lines: vec![], so_far: Outcome::default() };
        let sent = upload.file(path, &bar).with_context(|| path.display().to_string());
        bar.suspend(|| upload.so_far.report(path));
        match sent {
            Ok(()) => failures += usize::from(upload.so_far.added + upload.so_far.repeated == 0),
            Err(error) if error.is::<watchbell_client::ClientError>() => return Err(error),
            Err(error) => {
                bar.suspend(|| note(format!("{error:#}")));
                failures += 1;
            }
        }
    }
    bar.finish_and_clear();
    if failures > 0 {
        bail!("{failures} of {} files were unreadable or held no usable article", files.len());
    }
    Ok(())
}

impl Upload<'_> {
    fn file(&mut self, path: &Path, bar: &ProgressBar) -> Result<()> {
        let mut file = BufReader::new(bar.wrap_read(File::open(path)?));
        match file.fill_buf()? {
            [b'P', b'K', 3, 4, ..] => gkg::each_member(file, |member| self.text(member))?,
            [0x1f, 0x8b, ..] => bail!("it is compressed with gzip; unpack it first"),
            _ => self.text(&mut file)?,
        }
        self.send()
    }

    fn text(&mut self, bytes: &mut dyn BufRead) -> Result<()> {
        let mut text = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(bytes);
        let mut start = vec![];
        text.by_ref().take(256 * 1_024).read_to_end(&mut start)?;
        // Not by the first line alone, which may be the bad one.
        let is_gkg = start.split(|byte| *byte == b'\n').any(gkg::starts_row);
        let text = BufReader::new(start.chain(text));
        if is_gkg {
            for row in gkg::rows(text) {
                let (line, article) = row?;
                self.add(line, article.map(|article| article.to_json().to_string().into_bytes()))?;
            }
            return Ok(());
        }
        for (line, json) in (1..).zip(gkg::lines(text, LINE_BYTES_MAX)) {
            let json = Some(json?).filter(|json| json.len() <= LINE_BYTES_MAX);
            self.add(line, json.ok_or_else(|| "the line is over the limit of 1 MB".into()))?;
        }
        Ok(())
    }

    fn add(&mut self, line: usize, json: Result<Vec<u8>, String>) -> Result<()> {
        match json {
            Ok(json) if String::from_utf8_lossy(&json).trim().is_empty() => {}
            Ok(json) => {
                self.body.extend(json);
                self.body.push(b'\n');
                self.lines.push(line);
            }
            Err(message) => self.so_far.count(Outcome {
                skipped: 1,
                errors: vec![LineError { line, message }],
                ..Outcome::default()
            }),
        }
        if self.body.len() >= BATCH_BYTES || self.lines.len() >= BATCH_LINES { self.send() } else { Ok(()) }
    }

    /// An article counts once, so a batch is safe to send again.
    fn send(&mut self) -> Result<()> {
        if self.lines.is_empty() {
            return Ok(());
        }
        let (body, lines) = (std::mem::take(&mut self.body), std::mem::take(&mut self.lines));
        let call =
            Call { is_repeatable: true, waits: &RETRY_WAITS, ..Call::new(Method::POST, "/admin/articles", body) };
        let mut outcome: Outcome = serde_json::from_value(self.remote.call(&call)?)?;
        for error in &mut outcome.errors {
            error.line = lines.get(error.line.wrapping_sub(1)).copied().unwrap_or_default();
        }
        self.so_far.count(outcome);
        Ok(())
    }
}

impl Outcome {
    fn count(&mut self, more: Self) {
        self.added += more.added;
        self.repeated += more.repeated;
        self.skipped += more.skipped;
        self.ignored_fields.extend(more.ignored_fields);
        self.errors.extend(more.errors);
        self.errors.sort_by_key(|error| error.line);
        self.errors.truncate(SHOWN_MAX);
    }

    fn report(&self, path: &Path) {
        let (Self { added, repeated, skipped, errors, ignored_fields }, path) = (self, path.display());
        errors.iter().for_each(|LineError { line, message }| note(format!("{path}:{line}: {}", one_line(message))));
        if *skipped > errors.len() {
            note(format!("{path}: and {} more bad rows", skipped - errors.len()));
        }
        if !ignored_fields.is_empty() {
            let names = Vec::from_iter(ignored_fields.iter().map(|name| one_line(name)));
            note(format!("{path}: these fields are not indexed: {}", names.join(", ")));
        }
        // The other files are sent even if nobody reads this.
        drop(say(format!("{path}: {added} added, {repeated} already indexed, {skipped} skipped")));
    }
}

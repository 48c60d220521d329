//! Polls GDELT, which publishes a file of the world's news articles every quarter hour.

mod cursor;
pub mod gkg;

use std::collections::BTreeMap;
use std::io::Cursor as Reader;
use std::time::Duration;

use http::HeaderValue;
use http::header::RANGE;
use md5::{Digest, Md5};
use url::Url;
use watchbell_domain::news::moment::Moment;
use watchbell_domain::time::{DAY, Timestamp};
use watchbell_engine::Result;
use watchbell_outbound::{Failure, Reach, Request};

pub use self::cursor::Cursors;
use self::cursor::{Checksum, Miss, Pending, SLOT};
use crate::NewsIndex;
use crate::index::apart;
use crate::ingest::{Batch, changes};
use crate::manifest::Manifest;

const BASE: &str = "https://data.gdeltproject.org/gdeltv2/";
const FILE_BYTES_MAX: usize = 100 * 1_024 * 1_024;
/// After this many in a row the other files wait for the next round.
const OUTAGES_MAX: u32 = 3;
const FILE_DEADLINE: Duration = Duration::from_secs(120);
/// The end of the master list, enough for the longest catch-up.
const LIST_TAIL: HeaderValue = HeaderValue::from_static("bytes=-131072");

#[derive(Debug, Clone, Default)]
pub struct GdeltSettings {
    pub polling: Polling,
    pub translations: bool,
    /// Replaces GDELT's own address. It ends in a slash.
    pub base: Option<Url>,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Polling {
    /// While a watch exists, and for a day after a query.
    #[default]
    Auto,
    Always,
    Off,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stream {
    English,
    Translation,
}

type Listed = BTreeMap<Timestamp, Checksum>;

impl GdeltSettings {
    fn streams(&self) -> impl Iterator<Item = Stream> + use<> {
        [Stream::English].into_iter().chain(self.translations.then_some(Stream::Translation))
    }
}

impl Stream {
    fn list(self, name: &str) -> String {
        format!("{name}{}.txt", if self == Self::Translation { "-translation" } else { "" })
    }

    fn file_suffix(self) -> &'static str {
        if self == Self::Translation { ".translation.gkg.csv.zip" } else { ".gkg.csv.zip" }
    }
}

impl NewsIndex {
    /// Reads the files that are due, oldest first. None is begun after `until`.
    pub(crate) async fn poll_gdelt(&self, is_wanted: bool, until: Timestamp) -> Result<()> {
        let (known, mut due) = (self.manifest().await?.gdelt, vec![]);
        for stream in [Stream::English, Stream::Translation] {
            if is_wanted && self.gdelt.streams().any(|polled| polled == stream) {
                due.extend(self.due_files(stream, &known).await?.into_iter().map(|(slot, file)| (slot, stream, file)));
            } else if known.of(stream).is_polled {
                self.change_cursor(stream, |cursor| cursor.stop()).await?;
            }
        }
        due.sort_by_key(|(slot, stream, _)| (*slot, *stream));
        let mut outages = 0;
        for (slot, stream, file) in due {
            if self.clock.now() > until {
                self.woken.notify_one();
                break;
            }
            outages = if self.read_file(stream, slot, file).await? == Some(Miss::Outage) { outages + 1 } else { 0 };
            if outages == OUTAGES_MAX {
                break;
            }
        }
        Ok(())
    }

    async fn due_files(&self, stream: Stream, known: &Cursors) -> Result<Vec<(Timestamp, Pending)>> {
        let (cursor, now) = (known.of(stream), self.clock.now());
        // A file can be out some minutes before its slot.
        if !cursor.is_polled || cursor.listed < Some(now - SLOT / 3) {
            match self.read_list(stream, "lastupdate", None).await.map(|mut listed| listed.pop_last()) {
                Ok(Some((newest, checksum))) => {
                    self.change_cursor(stream, |cursor| cursor.list(newest, checksum, now)).await?
                }
                Ok(None) => tracing::warn!("GDELT's list of the newest files names none"),
                Err(cause) => tracing::warn!(%cause, "GDELT's list of the newest files was not read"),
            }
        }
        let mut due = self.manifest().await?.gdelt.of(stream).pending.clone();
        due.retain(|_, file| file.try_at <= now);
        // A 404 can be cached for an hour, so a file is not asked for until it is listed. Without the list, a slot that
        // GDELT has passed is asked for all the same, and the archive's own checksum has to do.
        if due.values().any(|file| file.checksum.is_none() || file.tries > 0)
            && let Ok(listed) = self.read_list(stream, "masterfilelist", Some(LIST_TAIL)).await
            && !listed.is_empty()
        {
            due.iter_mut().for_each(|(slot, file)| file.checksum = listed.get(slot).copied().or(file.checksum));
            let unlisted = Vec::from_iter(due.extract_if(.., |_, file| file.checksum.is_none()));
            self.change_cursor(stream, |cursor| {
                unlisted.iter().for_each(|(slot, _)| cursor.fail(*slot, Miss::File, now))
            })
            .await?;
        }
        Ok(due.into_iter().collect())
    }

    /// A line is a size, a checksum and a URL. Any other is passed over, and so is a slot that cannot have come yet.
    async fn read_list(&self, stream: Stream, name: &str, range: Option<HeaderValue>) -> Result<Listed, Failure> {
        let mut request = self.gdelt_request(&stream.list(name));
        request.headers.extend(range.map(|range| (RANGE, range)));
        let entry = |line: &str| {
            let [_, checksum, url] = Vec::from_iter(line.split_whitespace()).try_into().ok()?;
            let slot = Moment::parse(url.rsplit('/').next()?.strip_suffix(stream.file_suffix())?)?;
            Some((slot, hex::decode(checksum).ok()?.try_into().ok()?)).filter(|_| slot < self.clock.now() + DAY)
        };
        Ok(String::from_utf8_lossy(&self.download(request).await?.unwrap_or_default())
            .lines()
            .filter_map(entry)
            .collect())
    }

    async fn read_file(&self, stream: Stream, slot: Timestamp, pending: Pending) -> Result<Option<Miss>> {
        if !self.manifest().await?.gdelt.of(stream).pending.contains_key(&slot) {
            return Ok(None); // Another indexer has read it.
        }
        let file = format!("{}{}", Moment(slot), stream.file_suffix());
        let request = Request { bytes_max: FILE_BYTES_MAX, deadline: FILE_DEADLINE, ..self.gdelt_request(&file) };
        let read = match self.download(request).await {
            Ok(Some(archive)) => {
                apart(move || unpack(archive, pending.checksum)).await.map_err(|cause| (Miss::File, cause))
            }
            Ok(None) => Err((Miss::File, "it is not there".into())),
            Err(Failure::Failed(cause)) => Err((Miss::Outage, cause)),
            Err(Failure::PutOff(_)) => return Ok(Some(Miss::Outage)),
        };
        let (mut batch, skipped) = match read {
            Ok(read) => read,
            Err((miss, cause)) => {
                tracing::warn!(file, cause, "a GDELT file was not read");
                return self
                    .change_cursor(stream, |cursor| cursor.fail(slot, miss, self.clock.now()))
                    .await
                    .map(|()| Some(miss));
            }
        };
        batch.dated_back = pending.dated.map_or(Duration::ZERO, |dated| self.clock.now().since(dated));
        let ingested = self.publish(batch, |manifest| manifest.gdelt.of_mut(stream).finish(slot)).await?;
        let added = ingested.iter().filter(|article| article.is_new).count();
        let (repeated, first_skipped) = (ingested.len() - added, skipped.first());
        tracing::info!(file, added, repeated, skipped = skipped.len(), first_skipped, "indexed");
        Ok(None)
    }

    fn gdelt_request(&self, file: &str) -> Request {
        let (base, reach) =
            self.gdelt.base.as_ref().map_or((BASE, Reach::Platform), |base| (base.as_str(), Reach::Operator));
        Request::get(Url::parse(&format!("{base}{file}")).expect("the base is a URL that ends in a slash"), reach)
    }

    /// `None` if it is not there.
    async fn download(&self, request: Request) -> Result<Option<Vec<u8>>, Failure> {
        let response = self.outbound.fetch(request).await?;
        match response.status.as_u16() {
            200..300 => Ok(Some(response.body)),
            403 | 404 | 410 => Ok(None),
            status => Err(Failure::Failed(format!("GDELT answered HTTP {status}"))),
        }
    }

    async fn change_cursor(&self, stream: Stream, change: impl Fn(&mut cursor::Cursor) + Sync) -> Result<()> {
        let change = |manifest: &mut Manifest| changes(manifest, |manifest| change(manifest.gdelt.of_mut(stream)));
        self.change_manifest(change).await.map(drop)
    }
}

/// The file's articles, and why each bad row was skipped.
fn unpack(archive: Vec<u8>, checksum: Option<Checksum>) -> Result<(Batch, Vec<String>), String> {
    if checksum.is_some_and(|listed| *Md5::digest(&archive) != listed) {
        return Err("its checksum is not the one listed".into());
    }
    let (mut articles, mut skipped) = (vec![], vec![]);
    let read = gkg::each_member(Reader::new(archive), |text| {
        for row in gkg::rows(text) {
            match row? {
                (_, Ok(article)) => articles.push(article),
                (line, Err(fault)) => skipped.push(format!("line {line}: {fault}")),
            }
        }
        Ok::<_, std::io::Error>(())
    });
    read.map_err(|cause| format!("it cannot be unpacked: {cause}"))?;
    Ok((Batch { supplied: gkg::supplied(), ..Batch::new(articles) }, skipped))
}

//! A segment: consecutive articles as columns, in one object that never changes.
//!
//! The object is a table of contents, then its parts. Each part is packed like a record and has a checksum, so a query
//! downloads only the columns that it filters on and the blocks that it shows.

mod build;
mod merge;
mod parts;
mod store;
mod terms;

use std::collections::BTreeMap;

use bytes::Bytes;
use object_store::PutPayload;
use serde::{Deserialize, Serialize};
use watchbell_domain::time::Timestamp;
use watchbell_engine::codec;
use xxhash_rust::xxh3::xxh3_64;

pub use self::build::{Placed, build};
pub use self::merge::merge;
pub use self::parts::{BLOCK_ROWS, Card, Column, Entries, Part, Rows, Totals, supplied_by};
pub use self::store::{Segments, Unreadable};
pub use self::terms::{Terms, position};

/// What the manifest knows of a segment.
#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Segment {
    pub name: Name,
    /// The number of its first article.
    pub first: u64,
    pub rows: u32,
    /// The span of its articles' times of indexing.
    pub oldest: Timestamp,
    pub newest: Timestamp,
    contents: Extent,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Name {
    pub made_at: Timestamp,
    random: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Serialize, Deserialize)]
struct Extent {
    /// A part's is counted from the end of the table of contents.
    start: u64,
    bytes: u64,
    checksum: u64,
    /// About how much memory it takes once unpacked.
    weight: u32,
}

type Contents = BTreeMap<String, Extent>;

impl Segment {
    /// The number after its last article's.
    pub fn end(&self) -> u64 {
        self.first + u64::from(self.rows)
    }
}

impl Name {
    pub fn path(self) -> object_store::path::Path {
        format!("{:x}-{:x}.segment", self.made_at.millis(), self.random).into()
    }

    /// `None` for an object that is not a segment.
    fn of(path: &object_store::path::Path) -> Option<Self> {
        let (made_at, random) = path.as_ref().strip_suffix(".segment")?.split_once('-')?;
        let made_at = Timestamp::from_millis(i64::from_str_radix(made_at, 16).ok()?);
        Some(Self { made_at, random: u64::from_str_radix(random, 16).ok()? })
    }
}

/// A segment that is ready to be stored.
pub struct Packed {
    pub segment: Segment,
    object: PutPayload,
}

#[derive(Default)]
struct Packer {
    contents: Contents,
    parts: Vec<Bytes>,
    bytes: u64,
}

impl Packer {
    fn add<C: Column>(&mut self, part: Part, column: &C) {
        let (extent, packed) = pack(column, self.bytes);
        self.bytes += extent.bytes;
        self.contents.insert(part.name(), extent);
        self.parts.push(packed);
    }

    fn finish(mut self, first: u64, rows: &Rows, now: Timestamp) -> Packed {
        self.add(Part::Rows, rows);
        let (contents, packed) = pack(&self.contents, 0);
        let times = || rows.batches.iter().map(|batch| batch.indexed_at);
        let segment = Segment {
            name: Name { made_at: now, random: rand::random() },
            first,
            rows: rows.stories.len() as u32,
            oldest: times().min().unwrap_or(now),
            newest: times().max().unwrap_or(now),
            contents,
        };
        Packed { segment, object: [packed].into_iter().chain(self.parts).collect() }
    }
}

fn pack<C: Column>(column: &C, start: u64) -> (Extent, Bytes) {
    let packed = codec::encode(column);
    let weight = column.weight().try_into().unwrap_or(u32::MAX);
    (Extent { start, bytes: packed.len() as u64, checksum: xxh3_64(&packed), weight }, packed.into())
}

fn unpack<C: Column>(packed: &[u8], extent: Extent) -> Result<C, Unreadable> {
    if xxh3_64(packed) != extent.checksum {
        return Err(Unreadable::Damaged("its checksum is wrong".into()));
    }
    codec::decode(packed).map_err(|cause| Unreadable::Damaged(cause.to_string()))
}

fn extent_of(contents: &Contents, part: Part) -> Result<Extent, Unreadable> {
    contents.get(&part.name()).copied().ok_or_else(|| Unreadable::Damaged(format!("it lacks {}", part.name())))
}

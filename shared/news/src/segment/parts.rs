//! The parts of a segment. A row is an article's place in its segment.

use std::ops::Range;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use watchbell_domain::news::area::Point;
use watchbell_domain::news::article::Article;
use watchbell_domain::news::facet::Facet;
use watchbell_domain::news::story::StoryId;
use watchbell_domain::news::vocabulary::SIGNALS;
use watchbell_domain::time::Timestamp;

use super::Contents;
use crate::cluster::Story;

pub const BLOCK_ROWS: usize = 1_024;

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub enum Part {
    Contents,
    /// [`Rows`].
    Rows,
    /// The [`Totals`] of each story that the segment touches, by id.
    Totals,
    /// The same stories as clustering needs them.
    Clusters,
    /// Each link's identity and story, in order.
    Links,
    /// Terms: the title's words, an empty term, and the summary's words.
    Words,
    Stems,
    Facet(Facet),
    /// [`Entries`].
    Points,
    Amounts,
    /// Terms, with a row for each amount.
    AmountObjects,
    /// A number for each row, or NaN.
    Signal(usize),
    /// One block of [`Card`]s.
    Cards(usize),
    Summaries(usize),
}

impl Part {
    /// As the table of contents stores it.
    pub fn name(self) -> String {
        match self {
            Self::Contents => "contents".into(),
            Self::Rows => "rows".into(),
            Self::Totals => "totals".into(),
            Self::Clusters => "clusters".into(),
            Self::Links => "links".into(),
            Self::Words => "words".into(),
            Self::Stems => "stems".into(),
            Self::Facet(facet) => facet.name().into(),
            Self::Points => "coordinates".into(),
            Self::Amounts => "amounts".into(),
            Self::AmountObjects => "objects".into(),
            Self::Signal(signal) => SIGNALS[signal].name.into(),
            Self::Cards(block) => format!("cards {block}"),
            Self::Summaries(block) => format!("summaries {block}"),
        }
    }

    /// For a field that not every source has, its bit in [`Batch::supplied`].
    pub fn bit(self) -> u64 {
        match self {
            Self::Points => 1,
            Self::Amounts => 1 << 1,
            Self::Signal(signal) => 1 << (2 + signal),
            Self::Facet(facet) => 1 << (32 + facet as usize),
            _ => 0,
        }
    }
}

pub fn supplied_by(article: &Article) -> u64 {
    let facets = Facet::ALL.iter().map(|(facet, ..)| (Part::Facet(*facet), article.values(*facet).next().is_some()));
    let signals = article.signals.iter().enumerate().map(|(signal, value)| (Part::Signal(signal), value.is_some()));
    let lists = [(Part::Points, !article.points.is_empty()), (Part::Amounts, !article.amounts.is_empty())];
    facets.chain(signals).chain(lists).filter(|(_, has_it)| *has_it).fold(0, |bits, (part, _)| bits | part.bit())
}

pub trait Column: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// About how many bytes of memory it takes.
    fn weight(&self) -> usize;
}

#[derive(Default, Serialize, Deserialize)]
pub struct Rows {
    pub batches: Vec<Batch>,
    pub stories: Vec<StoryId>,
    /// The rows that have neither a headline nor a summary. No query finds them.
    pub boilerplate: Vec<u32>,
}

/// Articles that were indexed together.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Batch {
    pub rows: u32,
    pub indexed_at: Timestamp,
    /// The fields that any of them has.
    pub supplied: u64,
}

impl Rows {
    pub fn batches(&self) -> impl Iterator<Item = (Range<u32>, &Batch)> {
        self.batches.iter().scan(0, |end, batch| {
            *end += batch.rows;
            Some((*end - batch.rows..*end, batch))
        })
    }
}

/// A story as it stood after the segment's last article.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Totals {
    pub story: StoryId,
    pub count: u32,
    pub outlets: u32,
    /// Its most recently published article.
    pub newest: u64,
    pub published_at: Timestamp,
}

impl From<&Story> for Totals {
    fn from(story: &Story) -> Self {
        let (published_at, newest) = story.newest;
        Self { story: StoryId(story.id), count: story.count, outlets: story.outlets(), newest, published_at }
    }
}

/// Values of which a row has any number, each with its row.
pub type Entries<T> = Vec<(u32, T)>;

/// What an answer shows of an article.
#[derive(Clone, Serialize, Deserialize)]
pub struct Card {
    pub url: String,
    pub title: String,
    pub outlet: String,
    pub language: String,
    pub published_at: Timestamp,
    pub indexed_at: Timestamp,
}

macro_rules! weighed_by_size {
    ($($value:ty),+) => {
        $(impl Column for Vec<$value> {
            fn weight(&self) -> usize {
                size_of_val(self.as_slice())
            }
        })+
    };
}

weighed_by_size!(Totals, Story, (u64, StoryId), (u32, Point), (u32, f64), f32);

impl Column for Rows {
    fn weight(&self) -> usize {
        size_of_val(self.stories.as_slice()) + size_of_val(self.batches.as_slice())
    }
}

impl Column for Vec<Card> {
    fn weight(&self) -> usize {
        self.iter().map(|card| 200 + card.url.len() + card.title.len()).sum()
    }
}

impl Column for Vec<String> {
    fn weight(&self) -> usize {
        self.iter().map(|text| 32 + text.len()).sum()
    }
}

impl Column for Contents {
    fn weight(&self) -> usize {
        self.len() * 100
    }
}

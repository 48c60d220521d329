//! Decides which open story, if any, a headline joins.

use std::cmp::Reverse;

use super::OPEN_FOR;
use super::open::{OpenStories, Traffic};
use super::reading::{Reading, TITLE_WEIGHT};
use super::story::Story;
use super::vocabulary::{Kind, kind_of};

const CANDIDATES_MAX: usize = 12;

/// The likeness needed at no caution and at full caution.
const THRESHOLD_MIN: f32 = 0.08;
const THRESHOLD_MAX: f32 = 0.5;
const CURVE: f32 = 1.3;
/// An empty index acts as if it had seen this many headlines, all unrelated.
const LONE_PRIOR: f32 = 5.0;
/// With this many stories in reach, chance resemblances are so frequent that caution is always full.
const CROWD: f32 = 2000.0;

/// Word frequencies start as if from this many stories, so that they mean something in an empty index.
const PRIOR_STORIES: f32 = 300.0;
const COMMON_SHARE: f32 = 0.03;
const OTHER_SHARE: f32 = 0.003;

/// A story that has drawn many wordings is likelier to draw the next.
const PULL: f32 = 0.2;
const DAMP: f32 = 1.0;
/// What is left of the likeness at the far end of `OPEN_FOR`.
const FADED: f32 = 0.5;
/// The shared words, counted in rare words, below which a likeness may be chance.
const EVIDENCE_NEEDED: f32 = 2.5;
/// What is left of the likeness at full caution for each sign of another event.
const DOUBT: f32 = 0.5;
const NAMES_BOOST: f32 = 0.5;

pub fn story_to_join<'s>(open: &'s OpenStories, reading: &Reading) -> Option<&'s Story> {
    original_of(open, reading).or_else(|| most_alike(open, reading))
}

/// The story that has this very title.
fn original_of<'s>(open: &'s OpenStories, reading: &Reading) -> Option<&'s Story> {
    let distance = |story: &Story| story.distance_to(reading.published_at);
    let is_plausible = |story: &&Story| distance(story) <= OPEN_FOR && name_overlap(reading, story) != Some(0.0);
    open.with_fingerprint(reading.fingerprint?)
        .filter(|story| reading.is_distinctive() || is_plausible(story))
        .min_by_key(|story| (distance(story), story.id))
}

fn most_alike<'s>(open: &'s OpenStories, reading: &Reading) -> Option<&'s Story> {
    let comparison = Comparison::new(open, reading);
    let threshold = THRESHOLD_MIN + (THRESHOLD_MAX - THRESHOLD_MIN) * comparison.caution;
    open.sharing_most(reading.terms.iter().zip(&comparison.vector).map(|(term, value)| (term.key, value * value)))
        .filter(|story| story.distance_to(reading.published_at) <= OPEN_FOR)
        .take(CANDIDATES_MAX)
        .map(|story| (comparison.likeness(story), story))
        .filter(|(likeness, _)| *likeness >= threshold)
        .max_by_key(|(likeness, story)| (likeness.to_bits(), Reverse(story.id)))
        .map(|(_, story)| story)
}

/// From 0, where nearly every headline continues one of a few stories, to 1, where most begin their own.
fn caution(traffic: Traffic) -> f32 {
    let lone_share = (traffic.stories as f32 + LONE_PRIOR) / (traffic.wordings as f32 + LONE_PRIOR);
    // Joining lowers the lone share, which invites more joining. The crowd's floor stops that in a large feed.
    lone_share.powf(CURVE).max(traffic.stories as f32 / CROWD).min(1.0)
}

/// One headline, ready to be held against stories.
struct Comparison<'a> {
    open: &'a OpenStories,
    reading: &'a Reading,
    caution: f32,
    /// The weight times the rarity of each of the reading's terms.
    vector: Vec<f32>,
}

impl<'a> Comparison<'a> {
    fn new(open: &'a OpenStories, reading: &'a Reading) -> Self {
        let vector = reading.terms.iter().map(|term| f32::from(term.weight) * rarity(open, term.key)).collect();
        Self { open, reading, caution: caution(open.traffic_around(reading.published_at)), vector }
    }

    /// The cosine with the story's terms, adjusted by all else that is known.
    fn likeness(&self, story: &Story) -> f32 {
        let (mut product, mut story_square, mut evidence) = (0.0, 0.0, 0.0);
        for term in &story.terms {
            let rarity = rarity(self.open, term.key);
            let value = f32::from(term.weight).powf(DAMP) * rarity;
            story_square += value * value;
            if let Ok(position) = self.reading.terms.binary_search_by_key(&term.key, |term| term.key) {
                product += value * self.vector[position];
                evidence += if kind_of(term.key) == Kind::Common { 0.5 } else { 1.0 };
            }
        }
        let cosine = product / (story_square * self.vector.iter().map(|value| value * value).sum::<f32>()).sqrt();

        let pull = (story.wordings as f32).powf(PULL * (1.0 - self.caution));
        let freshness = FADED.powf(story.distance_to(self.reading.published_at).div_duration_f32(OPEN_FOR));
        let support = (evidence / EVIDENCE_NEEDED).min(1.0).powf(self.caution);
        let names = 1.0 + NAMES_BOOST * name_overlap(self.reading, story).unwrap_or(0.0);
        let doubt = DOUBT.powf(self.caution * self.caution * self.doubts(story));
        cosine * pull * freshness * support * names * doubt
    }

    /// Counts the signs that like words tell of another event, as when both fill in one template.
    fn doubts(&self, story: &Story) -> f32 {
        let reading = self.reading;
        let is_new = |key: &u32| story.terms.binary_search_by_key(key, |term| term.key).is_err();
        let is_dropped = |key: &u32| reading.terms.binary_search_by_key(key, |term| term.key).is_err();
        let ours = || reading.title_terms().map(|term| term.key);
        let theirs = || story.terms.iter().filter(|term| term.weight >= TITLE_WEIGHT).map(|term| term.key);
        let is_place = |key: &u32| kind_of(*key) == Kind::Place;
        let is_rare = |key: &u32| kind_of(*key) != Kind::Common;

        let other_ticker = reading.ticker.zip(story.ticker).is_some_and(|(ours, theirs)| ours != theirs);
        let other_names = name_overlap(reading, story) == Some(0.0);
        let other_place =
            ours().filter(is_new).any(|key| is_place(&key)) && theirs().filter(is_dropped).any(|key| is_place(&key));
        let name_swapped = ours().filter(is_new).all(|key| reading.capitalized.contains(&key))
            && ours().filter(is_new).any(|key| is_rare(&key))
            && ours().filter(is_new).count() <= 2
            && theirs().filter(is_dropped).any(|key| is_rare(&key))
            && theirs().filter(is_dropped).count() <= 2;
        let same_outlet = story.is_only_from(reading.outlet);

        [(other_ticker, 4.0), (other_names, 1.0), (other_place, 1.0), (name_swapped, 1.0), (same_outlet, 0.5)]
            .into_iter()
            .filter_map(|(is_seen, weight)| is_seen.then_some(weight))
            .sum()
    }
}

/// Inverse frequency among stories. Among articles, a big story would make its own subject look common.
fn rarity(open: &OpenStories, key: u32) -> f32 {
    let share = if kind_of(key) == Kind::Common { COMMON_SHARE } else { OTHER_SHARE };
    ((open.len() as f32 + PRIOR_STORIES) / (open.count_holding(key) as f32 + PRIOR_STORIES * share)).ln()
}

/// The share of the shorter list of names that is also in the other, when both are long enough to tell.
fn name_overlap(reading: &Reading, story: &Story) -> Option<f32> {
    let shorter = reading.names.len().min(story.names.len());
    let shared = reading.names.iter().filter(|name| story.names.binary_search(name).is_ok()).count();
    (shorter >= 3).then(|| shared as f32 / shorter as f32)
}

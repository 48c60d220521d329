//! The open stories, and the look-ups derived from them. No answer depends on the order they were put in.

use std::collections::hash_map::Entry;
use std::collections::{BTreeMap, BTreeSet, BinaryHeap};

use foldhash::HashMap;
use watchbell_domain::time::{DAY, Timestamp};

use super::OPEN_FOR;
use super::postings::{Postings, Slot};
use super::reading::Term;
use super::story::Story;

/// How many of a term's latest stories are looked at, which bounds the work on a frequent word.
const POSTINGS_READ_MAX: usize = 64;

#[derive(Default)]
pub struct OpenStories {
    stories: Vec<Option<Story>>,
    /// Each slot's `reworded_by`, kept apart so that ordering postings stays in the cache.
    ranks: Vec<u64>,
    free: Vec<Slot>,
    by_id: HashMap<u64, Slot>,
    by_touch: BTreeSet<(Timestamp, Slot)>,
    by_fingerprint: BTreeSet<(u64, Slot)>,
    by_term: HashMap<u32, Postings>,
    by_day: BTreeMap<i64, Traffic>,
}

/// How much news there is around some time.
#[derive(Default, Clone, Copy)]
pub struct Traffic {
    pub stories: u64,
    pub novel_stories: u64,
    pub wordings: u64,
    /// Stories that have several wordings, or that began like another.
    pub echoes: u64,
    /// Novel stories that have several wordings. The fragments of one event count about once.
    pub subjects: u64,
}

impl Traffic {
    fn of(story: &Story) -> Self {
        let is_retold = story.wordings > 1;
        Self {
            stories: 1,
            novel_stories: story.is_novel.into(),
            wordings: story.wordings.into(),
            echoes: (is_retold || !story.is_novel).into(),
            subjects: (is_retold && story.is_novel).into(),
        }
    }

    fn combine(self, other: Self, by: fn(u64, u64) -> u64) -> Self {
        Self {
            stories: by(self.stories, other.stories),
            novel_stories: by(self.novel_stories, other.novel_stories),
            wordings: by(self.wordings, other.wordings),
            echoes: by(self.echoes, other.echoes),
            subjects: by(self.subjects, other.subjects),
        }
    }
}

impl OpenStories {
    pub fn len(&self) -> usize {
        self.by_id.len()
    }

    pub fn get(&self, id: u64) -> Option<&Story> {
        self.at(*self.by_id.get(&id)?)
    }

    fn at(&self, slot: Slot) -> Option<&Story> {
        self.stories[slot as usize].as_ref()
    }

    pub fn put(&mut self, story: Story) {
        if let Some(&slot) = self.by_id.get(&story.id) {
            // A copy changes no words, and so no postings.
            if let Some(old) = self.stories[slot as usize].as_mut().filter(|old| old.has_same_wordings(&story)) {
                self.by_touch.remove(&(old.touched_at, slot));
                self.by_touch.insert((story.touched_at, slot));
                *old = story;
                return;
            }
            self.vacate(slot);
        }
        let slot = self.free.pop().unwrap_or_else(|| {
            self.stories.push(None);
            self.ranks.push(0);
            (self.stories.len() - 1) as Slot
        });
        self.ranks[slot as usize] = story.reworded_by;
        self.by_id.insert(story.id, slot);
        self.by_touch.insert((story.touched_at, slot));
        self.by_fingerprint.extend(story.fingerprints.iter().map(|&fingerprint| (fingerprint, slot)));
        for term in &story.terms {
            self.by_term.entry(term.key).or_default().push(slot, &self.ranks);
        }
        if story.wordings > 0 {
            let traffic = self.by_day.entry(day_of(story.began_at)).or_default();
            *traffic = traffic.combine(Traffic::of(&story), u64::saturating_add);
        }
        self.stories[slot as usize] = Some(story);
    }

    pub fn remove(&mut self, id: u64) {
        if let Some(&slot) = self.by_id.get(&id) {
            self.vacate(slot);
        }
    }

    pub fn close_before(&mut self, time: Timestamp) {
        while let Some(&(_, slot)) = self.by_touch.first().filter(|(touched_at, _)| *touched_at < time) {
            self.vacate(slot);
        }
    }

    fn vacate(&mut self, slot: Slot) {
        let story = self.stories[slot as usize].take().expect("the look-ups name only filled slots");
        self.free.push(slot);
        self.by_id.remove(&story.id);
        self.by_touch.remove(&(story.touched_at, slot));
        for &fingerprint in &story.fingerprints {
            self.by_fingerprint.remove(&(fingerprint, slot));
        }
        for term in &story.terms {
            if let Entry::Occupied(mut postings) = self.by_term.entry(term.key) {
                postings.get_mut().remove(slot);
                if postings.get().is_empty() {
                    postings.remove();
                }
            }
        }
        let day = day_of(story.began_at);
        if let Some(traffic) = self.by_day.get_mut(&day).filter(|_| story.wordings > 0) {
            *traffic = traffic.combine(Traffic::of(&story), u64::saturating_sub);
            if traffic.stories == 0 {
                self.by_day.remove(&day);
            }
        }
    }

    /// The traffic on the days that an article published at `time` can reach.
    pub fn traffic_around(&self, time: Timestamp) -> Traffic {
        let reach = (OPEN_FOR.as_secs() / DAY.as_secs()) as i64;
        let days = self.by_day.range(day_of(time) - reach..=day_of(time) + reach);
        days.fold(Traffic::default(), |sum, (_, &day)| sum.combine(day, u64::saturating_add))
    }

    pub fn count_holding(&self, key: u32) -> usize {
        self.by_term.get(&key).map_or(0, Postings::len)
    }

    pub fn with_fingerprint(&self, fingerprint: u64) -> impl Iterator<Item = &Story> {
        self.by_fingerprint.range((fingerprint, 0)..=(fingerprint, Slot::MAX)).filter_map(|&(_, slot)| self.at(slot))
    }

    /// Must come before `sharing_most` is asked about these terms.
    pub fn sort_postings(&mut self, terms: &[Term]) {
        for term in terms {
            if let Some(postings) = self.by_term.get_mut(&term.key) {
                postings.sort(&self.ranks);
            }
        }
    }

    /// The stories whose keys have values that add up to `sum_min` or more, the greatest sum first.
    pub fn sharing_most(&self, keys: impl Iterator<Item = (u32, f32)>, sum_min: f32) -> impl Iterator<Item = &Story> {
        let mut sums = HashMap::<Slot, u32>::with_capacity_and_hasher(12 * POSTINGS_READ_MAX, Default::default());
        for (key, value) in keys {
            let Some(postings) = self.by_term.get(&key) else { continue };
            for slot in postings.latest_first().take(POSTINGS_READ_MAX) {
                *sums.entry(slot).or_default() += value as u32;
            }
        }
        let ranked = sums
            .into_iter()
            .filter(|&(_, sum)| sum as f32 >= sum_min)
            .map(|(slot, sum)| (sum, self.ranks[slot as usize], slot));
        let mut ranked: BinaryHeap<_> = ranked.collect();
        std::iter::from_fn(move || ranked.pop()).filter_map(|(_, _, slot)| self.at(slot))
    }
}

fn day_of(time: Timestamp) -> i64 {
    time.seconds().div_euclid(DAY.as_secs() as i64)
}

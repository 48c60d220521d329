//! Decides which open story, if any, a headline joins.

use super::OPEN_FOR;
use super::doubt::name_overlap;
use super::likeness::{Weighed, are_twins};
use super::open::OpenStories;
use super::reading::Reading;
use super::story::Story;
use super::strictness::{Strictness, is_crowded};

const CANDIDATES_MAX: usize = 8;

pub enum Choice<'s> {
    Join(&'s Story),
    Begin { is_novel: bool },
}

pub fn choose<'s>(open: &'s OpenStories, reading: &Reading) -> Choice<'s> {
    original_of(open, reading).map_or_else(|| most_alike(open, reading), Choice::Join)
}

/// The story that has this very title.
fn original_of<'s>(open: &'s OpenStories, reading: &Reading) -> Option<&'s Story> {
    let distance = |story: &Story| story.distance_to(reading.published_at);
    let is_plausible = |story: &&Story| distance(story) <= OPEN_FOR && name_overlap(reading, story) != Some(0.0);
    open.with_fingerprint(reading.fingerprint?)
        .filter(|story| reading.is_distinctive() || is_plausible(story))
        .min_by_key(|story| (distance(story), story.id))
}

fn most_alike<'s>(open: &'s OpenStories, reading: &Reading) -> Choice<'s> {
    let traffic = open.traffic_around(reading.published_at);
    let strictness = Strictness::for_traffic(traffic);
    let headline = Weighed::new(open, reading);
    let comparisons: Vec<_> = open
        .sharing_most(headline.squares(), headline.shared_min(&strictness))
        .filter(|story| story.distance_to(reading.published_at) <= OPEN_FOR)
        .take(CANDIDATES_MAX)
        .map(|story| (headline.against(story), story))
        .collect();

    let mut alike: Vec<_> = comparisons
        .iter()
        .filter_map(|(comparison, story)| Some((comparison.likeness(&strictness)?, *story)))
        .collect();
    alike.sort_by(|(one, story), (other, rival)| other.total_cmp(one).then(story.id.cmp(&rival.id)));
    let Some(&(_, best)) = alike.first() else {
        let is_novel = is_crowded(traffic) || !comparisons.iter().any(|(comparison, _)| comparison.is_familiar());
        return Choice::Begin { is_novel };
    };

    // Published stories never merge. When one event has begun two, only the larger is fed.
    let is_larger_twin = |story: &&Story| story.wordings > best.wordings && are_twins(open, story, best);
    Choice::Join(alike.iter().map(|&(_, story)| story).find(is_larger_twin).unwrap_or(best))
}

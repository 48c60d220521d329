//! Sorts headlines into stories as they arrive. It knows nothing of storage: the open stories are its whole state.

mod boilerplate;
mod choice;
mod doubt;
mod likeness;
mod open;
mod postings;
mod reading;
mod site_name;
mod story;
mod strictness;
mod vocabulary;

use std::collections::BTreeMap;
use std::time::Duration;

use watchbell_domain::news::article::Article;
use watchbell_domain::news::facet::Facet;
use watchbell_domain::time::{HOUR, Timestamp};

pub use self::boilerplate::is_boilerplate;
use self::choice::{Choice, choose};
use self::open::OpenStories;
use self::reading::Reading;
pub use self::site_name::without_site_name;
pub use self::story::Story;
use self::vocabulary::Keys;

/// How long a story takes articles after its last one.
pub const OPEN_FOR: Duration = HOUR.saturating_mul(72);

/// What clustering needs to know of an article.
pub struct Headline<'a> {
    /// Unique and rising. A story's id is the number of its first article.
    pub number: u64,
    /// As published.
    pub title: &'a str,
    pub url: &'a str,
    /// The registrable domain.
    pub outlet: &'a str,
    pub published_at: Timestamp,
    pub indexed_at: Timestamp,
    /// Folded persons, organizations and cities from the body, where the feed has them.
    pub names: Vec<&'a str>,
}

impl<'a> Headline<'a> {
    pub fn of(article: &'a Article, number: u64, published_at: Timestamp, indexed_at: Timestamp) -> Self {
        let names =
            [Facet::Person, Facet::Organization, Facet::City].into_iter().flat_map(|facet| article.values(facet));
        let (title, url, outlet) = (&article.title, &article.link.url, &article.link.outlet);
        Self { number, title, url, outlet, published_at, indexed_at, names: names.collect() }
    }
}

/// Where one batch went.
pub struct Assignment {
    /// One for each headline, in the batch's order.
    pub story_ids: Vec<u64>,
    /// The new state of each story touched, sorted by id.
    pub stories: Vec<Story>,
    /// Each story touched as it was before, or `None` if the batch began it.
    before: BTreeMap<u64, Option<Story>>,
}

/// The stories that can still be joined.
#[derive(Default)]
pub struct Clusters {
    open: OpenStories,
    keys: Keys,
}

impl Clusters {
    /// Inserts a stored story, or replaces the one with its id. The order of restoring makes no difference.
    pub fn restore(&mut self, story: Story) {
        self.open.put(story);
    }

    /// Forgets the stories last touched before `time`.
    pub fn close_before(&mut self, time: Timestamp) {
        self.open.close_before(time);
    }

    /// Gives each headline a story. How a stream is cut into batches makes no difference.
    pub fn assign(&mut self, batch: &[Headline<'_>]) -> Assignment {
        let mut in_order: Vec<_> = batch.iter().enumerate().collect();
        in_order.sort_by_key(|(_, headline)| headline.number);

        let mut story_ids = vec![0; batch.len()];
        let mut before = BTreeMap::new();
        for (position, headline) in in_order {
            let reading = Reading::of(headline, &mut self.keys);
            self.open.sort_postings(&reading.terms);
            let mut story = match choose(&self.open, &reading) {
                Choice::Join(story) => story.clone(),
                Choice::Begin { is_novel } => Story::empty(headline, is_novel),
            };
            before.entry(story.id).or_insert_with(|| self.open.get(story.id).cloned());
            story.add(headline, &reading);
            story_ids[position] = story.id;
            self.open.put(story);
        }
        let stories = before.keys().filter_map(|&id| self.open.get(id)).cloned().collect();
        Assignment { story_ids, stories, before }
    }

    /// Takes back the latest batch, which was not published.
    pub fn undo(&mut self, assignment: Assignment) {
        for (id, before) in assignment.before {
            match before {
                Some(story) => self.open.put(story),
                None => self.open.remove(id),
            }
        }
    }
}

//! Measures how like a story a headline is: a TF-IDF cosine, adjusted by all else that is known.

use super::OPEN_FOR;
use super::doubt::{doubts, name_overlap};
use super::open::OpenStories;
use super::reading::{Reading, TITLE_WEIGHT, Term, find};
use super::story::Story;
use super::strictness::{FADED, Strictness};
use super::vocabulary::kind_of;

/// Frequencies start as if from this many stories, so that they mean something in an empty index.
const PRIOR_STORIES: f32 = 1000.0;
const PRIOR_HOLDERS: f32 = 5.0;
/// The worth of shared title words below which a likeness may be chance.
const EVIDENCE_NEEDED: f32 = 2.5;
/// The halvings for sharing names and nothing else, at full wariness.
const ONLY_NAMES: f32 = 0.5;
/// What sharing all the names in the body adds to a likeness.
const NAMES_BOOST: f32 = 0.5;
/// A headline less like every story than this is novel. It is fixed, or joining would invite more joining.
const FAMILIAR: f32 = 0.15;
/// Stories whose terms have this cosine, and that one headline could join, tell of one event.
const TWINS: f32 = 0.25;

/// A headline with the present rarity of its terms.
pub struct Weighed<'a> {
    open: &'a OpenStories,
    reading: &'a Reading,
    /// The square of each term's value, and their sum.
    squares: Vec<f32>,
    whole: f32,
}

impl<'a> Weighed<'a> {
    pub fn new(open: &'a OpenStories, reading: &'a Reading) -> Self {
        let squares: Vec<_> = reading.terms.iter().map(|term| value(open, term).powi(2)).collect();
        Self { open, reading, whole: squares.iter().sum(), squares }
    }

    pub fn squares(&self) -> impl Iterator<Item = (u32, f32)> {
        self.reading.terms.iter().zip(&self.squares).map(|(term, &square)| (term.key, square))
    }

    /// How much of the squares a story must hold to be worth comparing. A cosine is at most the root of that share.
    pub fn shared_min(&self, strictness: &Strictness) -> f32 {
        self.whole * (strictness.threshold / (1.0 + NAMES_BOOST)).powi(2)
    }

    pub fn against(&'a self, story: &'a Story) -> Comparison<'a> {
        let (mut shared, mut evidence) = (0.0, 0.0);
        for (term, square) in self.reading.terms.iter().zip(&self.squares) {
            if find(&story.terms, term.key).is_some() {
                shared += square;
                evidence += if term.weight >= TITLE_WEIGHT { kind_of(term.key).worth() } else { 0.0 };
            }
        }
        Comparison {
            headline: self,
            story,
            cosine_max: (shared / self.whole).sqrt(),
            distance: story.distance_from_middle(self.reading.published_at).div_duration_f32(OPEN_FOR).min(1.0),
            evidence,
        }
    }
}

/// A headline held against one story. The costly measures wait until the cheap ones leave a chance.
pub struct Comparison<'a> {
    headline: &'a Weighed<'a>,
    story: &'a Story,
    cosine_max: f32,
    /// In time, as a share of `OPEN_FOR`.
    distance: f32,
    /// The worth of the shared title words.
    evidence: f32,
}

impl Comparison<'_> {
    /// `None` when it is too little to join.
    pub fn likeness(&self, strictness: &Strictness) -> Option<f32> {
        let factor = (self.story.wordings as f32).powf(strictness.pull)
            * strictness.faded.powf(self.distance)
            * self.support().powf(strictness.wariness);
        if self.evidence < strictness.evidence_min
            || self.cosine_max * factor * (1.0 + NAMES_BOOST) < strictness.threshold
        {
            return None;
        }
        let undoubted = self.cosine() * factor;
        if undoubted * (1.0 + NAMES_BOOST) < strictness.threshold {
            return None;
        }
        let doubts = doubts(self.headline.reading, self.story);
        if doubts.is_swap {
            return None;
        }
        // Names alone are what holds a big story together, so that doubt is the first to fade.
        let only_names = if doubts.shares_only_names { ONLY_NAMES * strictness.wariness } else { 0.0 };
        let doubts = doubts.halvings + only_names;
        // Articles from one template share the names in its small print too.
        let overlap = name_overlap(self.headline.reading, self.story).filter(|_| doubts == 0.0).unwrap_or(0.0);
        let likeness = undoubted * (-doubts * strictness.wariness).exp2() * (1.0 + NAMES_BOOST * overlap);
        (likeness >= strictness.threshold).then_some(likeness)
    }

    /// Doubts count twice here, so that a feed full of templates does not pass for one about a few events.
    pub fn is_familiar(&self) -> bool {
        let doubts = doubts(self.headline.reading, self.story);
        let trust = (-2.0 * doubts.halvings).exp2();
        !doubts.is_swap && self.cosine() * trust * self.support() * FADED.powf(self.distance) >= FAMILIAR
    }

    fn support(&self) -> f32 {
        (self.evidence / EVIDENCE_NEEDED).min(1.0)
    }

    fn cosine(&self) -> f32 {
        projection(self.headline.open, &self.headline.reading.terms, &self.story.terms) / self.headline.whole.sqrt()
    }
}

pub fn are_twins(open: &OpenStories, one: &Story, other: &Story) -> bool {
    let norm = other.terms.iter().map(|term| value(open, term).powi(2)).sum::<f32>().sqrt();
    projection(open, &other.terms, &one.terms) >= TWINS * norm
}

/// The length of `terms` along `onto`.
fn projection(open: &OpenStories, terms: &[Term], onto: &[Term]) -> f32 {
    let (mut product, mut square) = (0.0, 0.0);
    for term in onto {
        let rarity = rarity(open, term.key);
        let value = f32::from(term.weight) * rarity;
        square += value * value;
        product += find(terms, term.key).map_or(0.0, |same| value * f32::from(same.weight) * rarity);
    }
    product / square.sqrt()
}

fn value(open: &OpenStories, term: &Term) -> f32 {
    f32::from(term.weight) * rarity(open, term.key)
}

/// Inverse frequency among stories. Among articles, a big story would make its own subject look common.
fn rarity(open: &OpenStories, key: u32) -> f32 {
    let frequency = (open.count_holding(key) as f32 + PRIOR_HOLDERS) / (open.len() as f32 + PRIOR_STORIES);
    -frequency.ln() * kind_of(key).worth()
}

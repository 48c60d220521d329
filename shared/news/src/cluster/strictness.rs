//! How much proof a join needs. That depends on the stream: where most headlines continue one of a few big
//! stories a shared name is enough, and in a whole world's news it is nothing.

use std::ops::Range;

use super::open::Traffic;

pub struct Strictness {
    /// The likeness that a join needs.
    pub threshold: f32,
    /// The power of a story's wordings that multiplies its likeness: one that has drawn many draws the next.
    pub pull: f32,
    /// What is left of a likeness at the far end of `OPEN_FOR`. The weaker the proof, the more time must add.
    pub faded: f32,
    /// How far the signs of a chance likeness are heeded, from 0 to 1.
    pub wariness: f32,
    /// The worth of shared title words that a join needs, whatever its likeness.
    pub evidence_min: f32,
}

/// What time leaves of a weak likeness.
pub const FADED: f32 = 0.25;

/// For a stream about a few big events.
const EAGER: Strictness = Strictness { threshold: 0.1, pull: 0.4, faded: FADED, wariness: 0.2, evidence_min: 0.0 };
/// For a few outlets that cover the same beats.
const MODERATE: Strictness = Strictness { threshold: 0.22, pull: 0.0, faded: FADED, wariness: 0.2, evidence_min: 0.0 };
/// For general news, where most articles stand alone, and for an empty index.
const STRICT: Strictness = Strictness { threshold: 0.55, pull: 0.0, faded: 0.75, wariness: 1.0, evidence_min: 0.0 };

/// The shares of novel headlines over which one setting gives way to the next.
const EAGER_TO_MODERATE: Range<f32> = 0.15..0.3;
const MODERATE_TO_STRICT: Range<f32> = 0.45..0.7;

/// One well-covered story says nothing of the rest of the news, so strictness is let go only over this many echoes.
const ECHOES: Range<f32> = 10.0..20.0;
/// With fewer subjects than this, a join needs as much evidence as two shared names give.
const SUBJECTS_MIN: u64 = 10;
const EARLY_EVIDENCE: f32 = 2.0;

/// Among thousands of stories every headline resembles one by chance, so their number sets a floor under novelty.
const CROWD: f32 = 2000.0;

/// Whether the number of stories alone calls for full strictness.
pub fn is_crowded(traffic: Traffic) -> bool {
    traffic.stories as f32 >= CROWD
}

impl Strictness {
    pub fn for_traffic(traffic: Traffic) -> Self {
        let novel_share = traffic.novel_stories as f32 / traffic.wordings.max(1) as f32;
        let novelty = novel_share.max(traffic.stories as f32 / CROWD);
        let progress = |value: f32, range: Range<f32>| (value - range.start) / (range.end - range.start);
        let for_novelty = EAGER
            .towards(&MODERATE, progress(novelty, EAGER_TO_MODERATE))
            .towards(&STRICT, progress(novelty, MODERATE_TO_STRICT));
        Self {
            evidence_min: if traffic.subjects < SUBJECTS_MIN { EARLY_EVIDENCE } else { 0.0 },
            ..STRICT.towards(&for_novelty, progress(traffic.echoes as f32, ECHOES))
        }
    }

    fn towards(&self, other: &Self, share: f32) -> Self {
        let mix = |from: f32, to: f32| from + (to - from) * share.clamp(0.0, 1.0);
        Self {
            threshold: mix(self.threshold, other.threshold),
            pull: mix(self.pull, other.pull),
            faded: mix(self.faded, other.faded),
            wariness: mix(self.wariness, other.wariness),
            evidence_min: mix(self.evidence_min, other.evidence_min),
        }
    }
}

//! What one successful run amounts to.

use crate::canonical::ContentHash;
use crate::comparison::Comparison;
use crate::delta::{Delta, Gaps};
use crate::matching::{self, MatchedRule};
use crate::memory::Times;
use crate::observation::Observation;
use crate::rule::Rule;
use crate::snapshot::Snapshot;

#[derive(Debug, Clone)]
pub struct Verdict {
    pub snapshot: Snapshot,
    /// `None` at the baseline, like `delta`.
    pub previous_hash: Option<ContentHash>,
    pub delta: Option<Delta>,
    pub matched: Vec<MatchedRule>,
    /// False when the stored snapshot would serve the next run just as well.
    pub replaces_snapshot: bool,
}

impl Verdict {
    pub fn of(mut observation: Observation, previous: Option<Snapshot>, rules: &[Rule], times: Times) -> Self {
        let stored = previous.as_ref().map(|previous| (previous.hash, previous.lens.clone()));
        let mut verdict = match stored.zip(previous.and_then(|previous| observation.in_own_shape(previous))) {
            None => {
                let snapshot = observation.follow(None);
                Self { snapshot, previous_hash: None, delta: None, matched: vec![], replaces_snapshot: true }
            }
            Some(((stored_hash, stored_lens), mut previous)) => {
                let partial_platforms = observation.failed_legs.clone();
                let mut snapshot = observation.follow(Some(&mut previous));
                let mut memory = std::mem::take(&mut previous.memory);
                let comparison = Comparison::new(&previous, &snapshot);
                let replaces_snapshot = snapshot.hash != stored_hash
                    || snapshot.lens != stored_lens
                    || snapshot.unseen_legs != previous.unseen_legs;
                let delta = if replaces_snapshot { Delta::of(&comparison) } else { Delta::unchanged(snapshot.count) };
                let mut delta = Delta { partial_platforms, ..delta };
                if snapshot.lens.shape != stored_lens.shape {
                    delta.gaps = Gaps::Reshaped;
                } else if previous.hash != stored_hash {
                    delta.gaps = Gaps::Everywhere; // A leg's first items have joined without being listed as added.
                }
                let matched = matching::fired(rules, &comparison, &mut memory, times);
                snapshot.memory = memory;
                Self { previous_hash: Some(previous.hash), delta: Some(delta), matched, replaces_snapshot, snapshot }
            }
        };
        verdict.snapshot.cut_texts();
        verdict
    }

    pub fn is_change(&self) -> bool {
        self.previous_hash.is_some_and(|previous| previous != self.snapshot.hash)
    }
}

//! What one successful run amounts to.

use crate::canonical::ContentHash;
use crate::comparison::Comparison;
use crate::delta::{Delta, Gaps};
use crate::matching::{self, MatchedRule};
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
    pub fn of(observation: Observation, previous: Option<Snapshot>, rules: &[Rule]) -> Self {
        let Some(mut previous) = previous else {
            let snapshot = observation.follow(None);
            return Self { snapshot, previous_hash: None, delta: None, matched: vec![], replaces_snapshot: true };
        };
        let (stored_hash, partial_platforms) = (previous.hash, observation.failed_legs.clone());
        let snapshot = observation.follow(Some(&mut previous));
        let comparison = Comparison::new(&previous, &snapshot);
        let replaces_snapshot = snapshot.hash != stored_hash
            || snapshot.named != previous.named
            || snapshot.unseen_legs != previous.unseen_legs;
        let delta = if replaces_snapshot { Delta::of(&comparison) } else { Delta::unchanged(snapshot.count) };
        let mut delta = Delta { partial_platforms, ..delta };
        if previous.hash != stored_hash {
            delta.gaps = Gaps::Everywhere; // A leg's first items have joined without being listed as added.
        }
        Self {
            previous_hash: Some(previous.hash),
            delta: Some(delta),
            matched: matching::fired(rules, &comparison),
            replaces_snapshot,
            snapshot,
        }
    }
}

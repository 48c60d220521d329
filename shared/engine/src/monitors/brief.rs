//! A run cut down to what a person takes in at a glance.

use watchbell_domain::chat::gist_of;
use watchbell_domain::delta::Delta;
use watchbell_domain::id::MonitorId;
use watchbell_domain::identity::RECORD_KEY;

use crate::records::history::Run;
use crate::view::RunView;

const ENTRIES_KEPT: usize = 5;
const MOVES_KEPT: usize = 8;

impl Run {
    /// Keeps the first entries of each list, and the real counts. Returns whether any was left out.
    pub(super) fn abridge(&mut self) -> bool {
        let mut is_abridged = false;
        for rule in &mut self.matched {
            let left_out = cut(&mut rule.items, ENTRIES_KEPT);
            rule.more += left_out as u64;
            is_abridged |= left_out > 0;
        }
        let unconfirmed = self.unconfirmed.iter_mut().map(|unconfirmed| &mut unconfirmed.delta);
        for Delta { added, removed, changed, .. } in self.delta.iter_mut().chain(unconfirmed) {
            let entries = cut(added, ENTRIES_KEPT) + cut(removed, ENTRIES_KEPT) + cut(changed, ENTRIES_KEPT);
            let moves: usize = changed.iter_mut().map(|change| cut(&mut change.moves, MOVES_KEPT)).sum();
            is_abridged |= entries + moves > 0;
        }
        is_abridged
    }

    /// Its first change in words, and how many more it has.
    pub(super) fn gist(mut self, monitor: &MonitorId) -> (String, u64) {
        let unlisted = self.delta.iter().flat_map(|delta| delta.changed.iter().take(ENTRIES_KEPT));
        let unlisted: usize = unlisted.map(|change| change.moves.len().saturating_sub(MOVES_KEPT)).sum();
        let tells_delta = self.matched.iter().all(|matched| matched.items.is_empty());
        self.abridge();
        let mut labels = std::mem::take(&mut self.labels);
        labels.remove(RECORD_KEY);
        let (gist, more) = gist_of(&serde_json::json!(RunView::new(monitor, &self)), &labels);
        (gist, more + if tells_delta { unlisted as u64 } else { 0 })
    }
}

/// Returns how many entries went.
fn cut<T>(entries: &mut Vec<T>, kept: usize) -> usize {
    entries.drain(kept.min(entries.len())..).len()
}

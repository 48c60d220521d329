//! The list of open stories that hold one term.

use std::collections::VecDeque;

/// A place among the open stories: half the size of an id, and found without hashing.
pub type Slot = u32;

/// The stories that hold a term, by rising rank. Restoring only appends, and sorting waits until it is needed.
#[derive(Default)]
pub struct Postings {
    slots: VecDeque<Slot>,
    is_unsorted: bool,
}

impl Postings {
    pub fn len(&self) -> usize {
        self.slots.len()
    }

    pub fn is_empty(&self) -> bool {
        self.slots.is_empty()
    }

    /// In order only after `sort`.
    pub fn latest_first(&self) -> impl Iterator<Item = Slot> {
        self.slots.iter().rev().copied()
    }

    pub fn sort(&mut self, ranks: &[u64]) {
        if std::mem::take(&mut self.is_unsorted) {
            self.slots.make_contiguous().sort_by_key(|&slot| (ranks[slot as usize], slot));
        }
    }

    pub fn push(&mut self, slot: Slot, ranks: &[u64]) {
        self.is_unsorted |= self.slots.back().is_some_and(|&last| ranks[last as usize] >= ranks[slot as usize]);
        self.slots.push_back(slot);
    }

    /// A story that closes is near the front and one that grows is near the back, so both ends are searched at once.
    pub fn remove(&mut self, slot: Slot) {
        let mut pairs = self.slots.iter().zip(self.slots.iter().rev());
        if let Some(depth) = pairs.position(|(&front, &back)| front == slot || back == slot) {
            self.slots.remove(if self.slots[depth] == slot { depth } else { self.slots.len() - 1 - depth });
        }
        if self.slots.len() * 4 < self.slots.capacity() {
            self.slots.shrink_to(self.slots.len() * 2);
        }
    }
}

//! What changed in one run, as it is recorded.

use foldhash::HashMap;
use indexmap::IndexSet;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::comparison::Comparison;
use crate::identity::ItemKey;
use crate::number::Number;
use crate::observation::{Fields, intern};
use crate::snapshot::{Column, FIELDS_MAX, FieldIndex, Item, Reading, Snapshot};

pub const ENTRIES_MAX: usize = 100;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Delta {
    pub count: Count,
    pub summary: Summary,
    pub partial_platforms: Vec<String>,
    pub added: Vec<ItemKey>,
    pub removed: Vec<ItemKey>,
    /// The paths that `changed` refers to.
    pub fields: Vec<String>,
    pub changed: Vec<Change>,
    pub gaps: Gaps,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Count {
    pub from: u64,
    pub to: u64,
}

/// The real numbers of entries, also when the lists are cut.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub struct Summary {
    pub added: u64,
    pub removed: u64,
    pub changed: u64,
}

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub key: ItemKey,
    pub moves: Vec<Move>,
}

/// A side is `None` where the field was not a number. Only a time series needs such moves.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Move {
    pub field: FieldIndex,
    pub from: Option<Number>,
    pub to: Option<Number>,
}

/// Fields that began or ceased to be kept at this run. Earlier values cannot be worked out from later ones.
#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub enum Gaps {
    In(Vec<String>),
    Everywhere,
    /// The options changed what is kept, of any field.
    Reshaped,
}

impl Default for Gaps {
    fn default() -> Self {
        Self::In(vec![])
    }
}

impl Gaps {
    pub fn covers(&self, path: &str) -> bool {
        match self {
            Self::In(paths) => paths.iter().any(|gap| gap == path),
            Self::Everywhere | Self::Reshaped => true,
        }
    }

    fn add(&mut self, path: &str) {
        if self.covers(path) {
            return;
        }
        match self {
            Self::In(paths) if paths.len() < FIELDS_MAX => paths.push(path.to_owned()),
            _ => *self = Self::Everywhere,
        }
    }
}

impl Delta {
    pub fn unchanged(count: u64) -> Self {
        Self { count: Count { from: count, to: count }, ..Self::default() }
    }

    pub fn of(comparison: &Comparison<'_>) -> Self {
        let Comparison { before, after, added, removed, changed, unchanged, has_crossings } = comparison;
        let keys = |items: &[&Item]| items.iter().take(ENTRIES_MAX).map(|item| item.key.clone()).collect();
        let mut recorder = MoveRecorder::new(before, after);
        // The same item gives other numbers only when the rules changed, or when its first 64 are not the same ones.
        for (earlier, item) in
            unchanged.iter().filter(|(_, item)| item.cut || before.lens.numbers != after.lens.numbers)
        {
            recorder.moves(earlier, item);
        }
        let listed = changed.iter().take(ENTRIES_MAX);
        let listed =
            listed.map(|(earlier, item)| Change { key: item.key.clone(), moves: recorder.moves(earlier, item) });
        Self {
            count: Count { from: before.count, to: after.count },
            summary: Summary {
                added: added.len() as u64,
                removed: removed.len() as u64,
                changed: changed.len() as u64,
            },
            partial_platforms: vec![],
            added: keys(added),
            removed: keys(removed),
            changed: listed.collect(),
            fields: recorder.fields.into_iter().map(str::to_owned).collect(),
            gaps: if *has_crossings { Gaps::Everywhere } else { recorder.gaps },
        }
    }

    /// Makes this the delta of `earlier` and then this. An item has an entry for each run that touched it.
    pub fn follow(&mut self, earlier: Self) {
        let mut later = std::mem::replace(self, earlier);
        let mut fields = Fields::from_iter(std::mem::take(&mut self.fields));
        for step in later.changed.iter_mut().flat_map(|change| &mut change.moves) {
            step.field = intern(&mut fields, &later.fields[step.field as usize]);
        }
        self.added.extend(later.added.into_iter().take(ENTRIES_MAX - self.added.len()));
        self.removed.extend(later.removed.into_iter().take(ENTRIES_MAX - self.removed.len()));
        self.changed.extend(later.changed.into_iter().take(ENTRIES_MAX - self.changed.len()));
        self.summary.added += later.summary.added;
        self.summary.removed += later.summary.removed;
        self.summary.changed += later.summary.changed;
        (self.count.to, self.fields, self.partial_platforms) =
            (later.count.to, fields.into_iter().collect(), later.partial_platforms);
    }

    pub fn is_truncated(&self) -> bool {
        self.summary.added.max(self.summary.removed).max(self.summary.changed) > ENTRIES_MAX as u64
    }

    /// The path, old value and new value of each field of `change` that went from one number to another.
    pub fn moved<'a>(&'a self, change: &'a Change) -> impl Iterator<Item = (&'a str, &'a Number, &'a Number)> {
        change.moves.iter().filter_map(|step| {
            Some((self.fields.get(step.field as usize)?.as_str(), step.from.as_ref()?, step.to.as_ref()?))
        })
    }
}

struct MoveRecorder<'a> {
    before: &'a Snapshot,
    after: &'a Snapshot,
    /// For each field of `after`, its column in `before`, and the other way round.
    in_before: Vec<Column>,
    in_after: Vec<Column>,
    fields: IndexSet<&'a str, foldhash::fast::RandomState>,
    gaps: Gaps,
}

impl<'a> MoveRecorder<'a> {
    fn new(before: &'a Snapshot, after: &'a Snapshot) -> Self {
        let columns = |of: &Snapshot, within: &Snapshot| {
            let indexes: HashMap<&String, FieldIndex> = within.fields.iter().zip(0..).collect();
            of.fields.iter().map(|path| within.column_at(indexes.get(path).copied(), path)).collect()
        };
        let (in_before, in_after) = (columns(after, before), columns(before, after));
        Self { before, after, in_before, in_after, fields: IndexSet::default(), gaps: Gaps::default() }
    }

    fn moves(&mut self, earlier: &Item, item: &Item) -> Vec<Move> {
        let mut moves = vec![];
        for (index, to) in &item.numbers {
            let (path, column) = (&self.after.fields[*index as usize], self.in_before[*index as usize]);
            let reading = column.read(earlier);
            if column.number(earlier).is_none() && reading != Reading::Absent {
                self.gaps.add(path);
            }
            match reading {
                Reading::Value(from) if from != to => moves.push(self.step(path, Some(from), Some(to))),
                Reading::Absent => moves.push(self.step(path, None, Some(to))),
                _ => {}
            }
        }
        for (index, from) in &earlier.numbers {
            let (path, column) = (&self.before.fields[*index as usize], self.in_after[*index as usize]);
            match column.read(item) {
                Reading::Absent => moves.push(self.step(path, Some(from), None)),
                _ if column.number(item).is_none() => self.gaps.add(path),
                _ => {}
            }
        }
        moves
    }

    fn step(&mut self, path: &'a str, from: Option<&Number>, to: Option<&Number>) -> Move {
        Move { field: self.fields.insert_full(path).0 as FieldIndex, from: from.cloned(), to: to.cloned() }
    }
}

//! Rebuilds a metric's past from the latest snapshot, by undoing each run's delta in turn.

use foldhash::HashSet;
use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::delta::Delta;
use crate::field::COUNT;
use crate::identity::ItemKey;
use crate::number::Number;
use crate::snapshot::{Reading, Snapshot};

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Aggregate {
    #[default]
    Sum,
    Avg,
    Min,
    Max,
    Count,
}

#[derive(Debug, Clone)]
pub enum Scope {
    Item(ItemKey),
    All(Aggregate),
}

#[derive(Debug, Clone, PartialEq)]
pub struct Measure {
    pub value: Option<Number>,
    pub items_with_value: u64,
    pub complete: bool,
}

#[derive(Debug, Clone, PartialEq)]
enum Cell {
    Value(Number),
    Absent,
    Unknown,
}

/// One metric of each item, as of the run that has been rewound to.
#[derive(Debug)]
pub struct Rewind {
    metric: String,
    scope: Scope,
    count: u64,
    cells: IndexMap<ItemKey, Cell, foldhash::fast::RandomState>,
    /// A delta left out removed items, so an item without a cell may have existed.
    lost_items: bool,
}

impl Rewind {
    pub fn new(snapshot: &Snapshot, metric: &str, scope: Scope) -> Self {
        let column = snapshot.column(metric);
        let cells = snapshot.items.iter().map(|item| {
            let cell = match (column.number(item), column.read(item)) {
                (Some(number), _) => Cell::Value(number.clone()),
                (None, Reading::Absent) => Cell::Absent,
                (None, _) => Cell::Unknown,
            };
            (item.key.clone(), cell)
        });
        Self { metric: metric.to_owned(), scope, count: snapshot.count, cells: cells.collect(), lost_items: false }
    }

    /// Takes in the new values that a run's delta records. Call it before measuring that run.
    pub fn learn(&mut self, delta: &Delta) {
        self.count = delta.count.to;
        self.set(delta, |_, to| to);
    }

    /// Steps back to the result before this run.
    pub fn undo(&mut self, delta: &Delta) {
        self.count = delta.count.from;
        let unlisted =
            delta.summary.changed > delta.changed.len() as u64 || delta.summary.added > delta.added.len() as u64;
        if delta.gaps.covers(&self.metric) {
            self.cells.values_mut().for_each(|cell| *cell = Cell::Unknown);
        } else if unlisted {
            let listed: HashSet<&ItemKey> = delta.changed.iter().map(|change| &change.key).collect();
            self.cells.iter_mut().filter(|(key, _)| !listed.contains(key)).for_each(|(_, cell)| *cell = Cell::Unknown);
        }
        self.set(delta, |from, _| from);
        for key in &delta.added {
            self.cells.swap_remove(key);
        }
        self.cells.extend(delta.removed.iter().map(|key| (key.clone(), Cell::Unknown)));
        self.lost_items |= delta.summary.removed > delta.removed.len() as u64;
    }

    /// Steps back past a baseline, before which the monitor had another target.
    pub fn forget(&mut self) {
        (self.cells, self.lost_items) = (IndexMap::default(), true);
    }

    pub fn set_count(&mut self, count: u64) {
        self.count = count;
    }

    pub fn read(&self, key: &str) -> Reading<'_> {
        match self.cells.get(key) {
            Some(Cell::Value(number)) => Reading::Value(number),
            Some(Cell::Absent) => Reading::Absent,
            Some(Cell::Unknown) | None => Reading::Unknown,
        }
    }

    pub fn measure(&self) -> Measure {
        if self.metric == COUNT {
            return Measure { value: Some(self.count.into()), items_with_value: self.count, complete: true };
        }
        let all_known = self.cells.values().filter(|cell| **cell != Cell::Unknown).count() as u64 == self.count;
        match &self.scope {
            Scope::Item(key) => match self.cells.get(key) {
                Some(Cell::Value(number)) => {
                    Measure { value: Some(number.clone()), items_with_value: 1, complete: true }
                }
                Some(cell) => Measure { value: None, items_with_value: 0, complete: *cell == Cell::Absent },
                None => {
                    let surely_gone = all_known || (!self.lost_items && self.cells.len() as u64 >= self.count);
                    Measure { value: None, items_with_value: 0, complete: surely_gone }
                }
            },
            Scope::All(aggregate) => self.fold(*aggregate, all_known),
        }
    }

    fn fold(&self, aggregate: Aggregate, complete: bool) -> Measure {
        let values =
            self.cells.values().filter_map(|cell| if let Cell::Value(number) = cell { Some(number) } else { None });
        let count = values.clone().count() as u64;
        let sum = || values.clone().fold(Number::ZERO, |sum, number| sum.plus(number));
        let value = match aggregate {
            Aggregate::Count => (complete || count > 0).then(|| count.into()),
            Aggregate::Sum => (count > 0).then(sum),
            Aggregate::Avg => sum().mean_of(count),
            Aggregate::Min => values.min().cloned(),
            Aggregate::Max => values.max().cloned(),
        };
        Measure { value, items_with_value: count, complete }
    }

    fn set(
        &mut self,
        delta: &Delta,
        side: impl for<'a> Fn(&'a Option<Number>, &'a Option<Number>) -> &'a Option<Number>,
    ) {
        let Some(field) = delta.fields.iter().position(|path| *path == self.metric) else { return };
        for change in &delta.changed {
            if let Some(step) = change.moves.iter().find(|step| step.field as usize == field) {
                self.cells
                    .insert(change.key.clone(), side(&step.from, &step.to).clone().map_or(Cell::Absent, Cell::Value));
            }
        }
    }
}

/// Taken over complete points only, since a partial sum would show a change that did not happen.
#[derive(Debug, Clone, Default, PartialEq, Serialize, JsonSchema)]
pub struct Stats {
    pub first: Option<Number>,
    pub last: Option<Number>,
    pub min: Option<Number>,
    pub max: Option<Number>,
    pub change: Option<Number>,
    pub change_pct: Option<Number>,
}

impl Stats {
    /// `values` come oldest first.
    pub fn of(values: &[&Number]) -> Self {
        let (Some(&first), Some(&last)) = (values.first(), values.last()) else { return Self::default() };
        Self {
            first: Some(first.clone()),
            last: Some(last.clone()),
            min: values.iter().copied().min().cloned(),
            max: values.iter().copied().max().cloned(),
            change: Some(last.minus(first)),
            change_pct: first.percent_to(last),
        }
    }
}

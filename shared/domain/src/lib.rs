//! Watchbell's rules, as pure functions. Callers hand in the time and any randomness; nothing here does I/O.

pub mod address;
pub mod canonical;
pub mod comparison;
pub mod delta;
pub mod field;
pub mod findings;
pub mod id;
pub mod identity;
pub mod interval;
pub mod json;
pub mod ladder;
pub mod matching;
pub mod news;
pub mod number;
mod number_text;
pub mod observation;
pub mod problem;
pub mod rule;
pub mod series;
pub mod served;
pub mod signature;
pub mod snapshot;
pub mod target;
pub mod time;
pub mod verdict;

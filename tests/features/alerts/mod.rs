//! What keeps alerts worth reading: options, the further rules, trials, replay and chat messages.

mod backtest;
mod chat;
mod editing;
mod holding;
mod preview;
mod recipes;
mod recovery;
mod rules;
mod shaping;
mod suggestion;

//! The story index.

mod articles;
mod clustering;
mod feeds;
mod filters;
mod gdelt;
mod prices;
mod recorded;
mod search;
mod segments;

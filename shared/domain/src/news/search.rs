//! A call to `/stories`: a query, with the window, order and page that a watch would choose for itself.

use std::time::Duration;

use super::arguments::{Arguments, invalid};
use super::query::StoryQuery;
use crate::problem::Problem;
use crate::time::{DAY, Timestamp};

pub const WINDOW_MAX: Duration = DAY.saturating_mul(7);
/// How long the index keeps an article.
pub const KEPT_FOR: Duration = DAY.saturating_mul(8);
pub const PAGE_MAX: u64 = 100;
pub const PAGE_DEFAULT: u64 = 20;
const OFFSET_MAX: u64 = 10_000;

#[derive(Debug, Clone)]
pub struct Search {
    pub query: StoryQuery,
    pub window: Window,
    pub sort: Sort,
    pub page: Slice,
}

/// On the time of indexing. Both ends belong to it.
#[derive(Debug, Clone, Copy)]
pub struct Window {
    pub from: Timestamp,
    /// `None` for all that the index has.
    pub to: Option<Timestamp>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Sort {
    Recency,
    Relevance,
    Outlets,
}

#[derive(Debug, Clone, Copy)]
pub struct Slice {
    pub offset: usize,
    pub limit: usize,
}

impl Search {
    /// Beside the query's: each name, its JSON type and its description.
    pub const PARAMETERS: [(&str, &str, &str); 6] = [
        ("from", "string", "The start of the window, on the time of indexing. The default is 24 hours before to."),
        ("to", "string", "Its end, at most 7 days later. A date includes its day. The default is now."),
        ("sort", "string", "recency (the default), relevance or outlets."),
        ("offset", "integer", "How many stories to skip, up to 10,000."),
        ("limit", "integer", "How many to return: 20 by default, and at most 100."),
        ("signal_percentile_min", "number", "The percentile among the window's articles that signal must reach."),
    ];

    /// `others` are the names that the caller reads for itself.
    pub fn parse(arguments: &Arguments, others: &[&str], now: Timestamp) -> Result<Self, Problem> {
        let query = StoryQuery::parse(arguments, &[&Self::PARAMETERS.map(|(name, ..)| name), others].concat())?;
        let sorts = [("recency", Sort::Recency), ("relevance", Sort::Relevance), ("outlets", Sort::Outlets)];
        Ok(Self {
            query,
            window: Window::parse(arguments, now)?,
            sort: arguments.choice("sort", &sorts)?.unwrap_or(Sort::Recency),
            page: Slice::parse(arguments, PAGE_DEFAULT)?,
        })
    }
}

impl Window {
    fn parse(arguments: &Arguments, now: Timestamp) -> Result<Self, Problem> {
        let is_date = arguments.text("to", 100)?.is_some_and(|to| to.len() <= "2027-01-15".len());
        let to = arguments.time("to")?.map(|to| if is_date { to + DAY - Duration::from_secs(1) } else { to });
        let end = to.unwrap_or(now);
        let from = arguments.time("from")?.unwrap_or(end.min(now) - DAY);
        if to.is_some_and(|to| to < from) {
            return Err(invalid("from", "must not be after to"));
        }
        // The minute is for a caller who worked out "seven days ago" a moment before the call arrived.
        if end.min(now).since(from) > WINDOW_MAX + crate::time::MINUTE {
            return Err(invalid("from", "must be at most 7 days before to"));
        }
        // Times are shown to the second, so the whole of the last second belongs to the window.
        Ok(Self { from, to: to.map(|to| Timestamp::from_millis(to.seconds() * 1_000 + 999)) })
    }

    pub fn overlaps(&self, first: Timestamp, last: Timestamp) -> bool {
        last >= self.from && self.to.is_none_or(|to| first <= to)
    }
}

impl Slice {
    pub fn parse(arguments: &Arguments, limit_default: u64) -> Result<Self, Problem> {
        Ok(Self {
            offset: arguments.whole("offset", 0..=OFFSET_MAX)?.unwrap_or(0) as usize,
            limit: arguments.whole("limit", 1..=PAGE_MAX)?.unwrap_or(limit_default) as usize,
        })
    }
}

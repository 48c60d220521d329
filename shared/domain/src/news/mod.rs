//! The news vocabulary: articles, and the queries that find their stories.

pub mod area;
pub mod arguments;
pub mod article;
pub mod country;
pub mod expression;
pub mod facet;
pub mod growth;
pub mod link;
pub mod moment;
pub mod query;
pub mod search;
pub mod story;
pub mod vocabulary;
pub mod watch;
pub mod words;

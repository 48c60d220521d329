//! `watchbell stories`, and the query that a watch shares with it.

use anyhow::Result;
use serde_json::Value;

use crate::flags;
use crate::remote::{Remote, with_query};
use crate::terminal::words::{self, when};
use crate::terminal::{details, list, paragraphs, table, text};

#[derive(clap::Args)]
pub struct Query {
    /// Words, "phrases", OR, AND, NOT and parentheses
    #[arg(value_name = "QUERY")]
    words: Vec<String>,
    /// A filter, such as country=NL,BE, organization=tesla or language=en
    #[arg(long, short, value_name = "NAME=VALUE", value_parser = flags::pair)]
    filter: Vec<(String, String)>,
}

impl Query {
    pub fn parameters(self) -> impl Iterator<Item = (String, String)> {
        let words = (!self.words.is_empty()).then(|| ("q".to_owned(), self.words.join(" ")));
        words.into_iter().chain(self.filter)
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    query: Query,
    /// Look back to a time, or this long, up to 7d [default: 24h]
    #[arg(long, value_name = "TIME", value_parser = flags::time)]
    since: Option<String>,
    /// What comes first
    #[arg(long, default_value = "recency", value_parser = ["recency", "relevance", "outlets"])]
    sort: String,
    /// How many to show, up to 100
    #[arg(long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub fn run(remote: &Remote, Args { query, since, sort, limit }: Args) -> Result<()> {
    let query = query.parameters().map(|(name, value)| (name, Some(value))).chain([("from".into(), since)]);
    let found = remote.get(&with_query(&format!("/stories?sort={sort}&limit={limit}"), query))?;
    remote.print(&found, |found| {
        let stories = list(&found["stories"]);
        let table = table(["OUTLETS", "PUBLISHED", "TITLE", "URL"], stories.iter().map(row));
        let coverage = if found["partial"] == true { "partial".into() } else { text(&found["coverage"]) };
        let summary = [("Stories", format!("{} of {}", stories.len(), found["total"])), ("Coverage", coverage)];
        let summary = details(summary.into_iter().chain(words::notices(found)));
        paragraphs((!stories.is_empty()).then_some(table).into_iter().chain([summary]))
    })
}

fn row(story: &Value) -> [String; 4] {
    [text(&story["outlets"]), when(&story["published_at"]), text(&story["title"]), text(&story["url"])]
}

//! A story index whose stories only grow, and which is sometimes partly unreadable.

use async_trait::async_trait;
use watchbell_domain::news::article::Article;
use watchbell_domain::news::query::StoryQuery;
use watchbell_domain::news::search::Window;
use watchbell_domain::news::story::StoryId;
use watchbell_domain::time::Timestamp;
use watchbell_engine::Result;
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::ports::stories::*;

use super::ports::Outside;

struct Version<'a> {
    outside: &'a Outside,
    at: Timestamp,
    stories: Vec<(u32, Timestamp)>,
}

#[async_trait]
impl Stories for Outside {
    async fn open<'a>(&'a self) -> Result<Box<dyn IndexVersion + 'a>> {
        self.table_step().await?;
        Ok(Box::new(Version { outside: self, at: self.clock.now(), stories: self.state().stories.clone() }))
    }

    async fn note_query(&self) -> Result<()> {
        Ok(())
    }

    fn wake(&self) {}

    async fn ingest(&self, _: Vec<Article>) -> Result<Vec<Ingested>> {
        unreachable!("the simulation grows its stories itself")
    }

    async fn add_feed(&self, _: &str) -> Result<FeedView> {
        unreachable!("the simulation has no feeds")
    }

    async fn remove_feed(&self, _: &str) -> Result<bool> {
        unreachable!("the simulation has no feeds")
    }

    async fn feeds(&self) -> Result<Vec<FeedView>> {
        unreachable!("the simulation has no feeds")
    }
}

#[async_trait]
impl IndexVersion for Version<'_> {
    fn indexed_through(&self) -> Option<Timestamp> {
        Some(self.at)
    }

    async fn find(&self, _: &StoryQuery, window: Window) -> Matches {
        tokio::task::yield_now().await;
        let partial = self.outside.strikes(30);
        let seen = (0..).zip(&self.stories).filter(|(_, (_, at))| window.overlaps(*at, *at) && !partial);
        let hits = seen.map(|(id, &(outlets, published_at))| Hit {
            story: StoryId(id),
            count: outlets,
            outlets,
            newest: id,
            published_at,
            matched: id,
            relevance: 0.0,
        });
        Matches { hits: hits.collect(), partial, coverage: Coverage::Complete }
    }

    async fn story(&self, _: StoryId) -> WholeStory {
        unreachable!("the simulation reads no single story")
    }

    async fn articles(&self, numbers: &[u64], _: bool) -> (Vec<Option<IndexedArticle>>, bool) {
        let article = |number: &u64| {
            let (url, summary, outlet, language) = Default::default();
            let (published_at, indexed_at) = (self.at, self.at);
            Some(IndexedArticle { url, title: number.to_string(), summary, outlet, language, published_at, indexed_at })
        };
        (numbers.iter().map(article).collect(), false)
    }
}

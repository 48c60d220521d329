//! Searching the story index, and feeding it.

use std::cmp::Reverse;

use watchbell_domain::findings::{Notice, NoticeKind};
use watchbell_domain::news::search::{KEPT_FOR, PAGE_MAX, Search, Slice, Sort};
use watchbell_domain::news::story::StoryId;
use watchbell_domain::problem::Kind;

use crate::ports::stories::{Coverage, Hit, IndexVersion, Matches, Stories};
use crate::priced::{Priced, PricedCall};
use crate::view::story::field_unavailable;
use crate::view::{MatchedStory, StoryList, StoryView, StoryWithArticles};
use crate::{Api, Error, Result};

impl Api {
    /// For the operator's routes, which add nothing to it.
    pub fn index(&self) -> &dyn Stories {
        &*self.runner.stories
    }

    pub async fn stories(&self, call: PricedCall<'_>) -> Result<Priced<StoryList>> {
        let now = self.context.now();
        let Search { query, window, sort, page } = Search::parse(call.arguments, &PricedCall::NAMES, now)?;
        let search = async {
            self.index().note_query().await?;
            let index = self.index().open().await?;
            let Matches { mut hits, mut partial, coverage } = index.find(&query, window).await;
            let total = hits.len();
            keep_first(&mut hits, sort, page.offset + page.limit);
            let stories = described(&*index, hits.get(page.offset..).unwrap_or_default(), &mut partial).await;

            let mut notices = vec![];
            if let Coverage::FieldUnavailable(field) = &coverage {
                notices.push(field_unavailable(field));
            }
            if window.from < now - KEPT_FOR {
                let message = "from is over 8 days ago, and the index keeps nothing that long".into();
                notices.push(Notice { kind: NoticeKind::BeyondRetention, message });
            }
            Ok(StoryList { stories, total, partial, coverage: (&coverage).into(), notices })
        };
        self.priced(call, "stories", query.credits, search).await
    }

    pub async fn story(&self, call: PricedCall<'_>, id: &str) -> Result<Priced<StoryWithArticles>> {
        call.check_names(&["offset", "limit"])?;
        let page = Slice::parse(call.arguments, PAGE_MAX)?;
        let not_found =
            || Kind::NotFound.because("no story has this id; a story is kept for 8 days after its last article");
        let read = async {
            let index = self.index().open().await?;
            let whole = index.story(StoryId::parse(id).ok_or_else(not_found)?).await;
            let unreadable = || Error::from(Kind::Unavailable.because("the index cannot be read just now; try again"));
            let hit = whole.hit.ok_or_else(|| if whole.partial { unreadable() } else { not_found().into() })?;
            let mut partial = whole.partial;
            let story = described(&*index, &[hit], &mut partial).await.pop().ok_or_else(unreadable)?.story;
            let numbers = Vec::from_iter(whole.articles.iter().copied().skip(page.offset).take(page.limit));
            let (articles, some_unread) = index.articles(&numbers, true).await;
            let articles = articles.into_iter().flatten().map(Into::into).collect();
            Ok(StoryWithArticles { story, articles, total: whole.articles.len(), partial: partial || some_unread })
        };
        self.priced(call, "stories/get", 1, read).await
    }
}

/// Sorts only as many as are wanted. Ties go to the newer story, so that pages do not overlap.
pub(crate) fn keep_first(hits: &mut Vec<Hit>, sort: Sort, count: usize) {
    let rank = |hit: &Hit| {
        let first = match sort {
            Sort::Recency => (0, 0),
            Sort::Outlets => (hit.outlets, hit.count),
            Sort::Relevance => (hit.relevance.abs().to_bits(), hit.outlets),
        };
        Reverse((first, hit.published_at, hit.newest))
    };
    if hits.len() > count {
        hits.select_nth_unstable_by_key(count, rank);
        hits.truncate(count);
    }
    hits.sort_unstable_by_key(rank);
}

/// A story whose articles cannot be read is left out, and `partial` is set.
pub(crate) async fn described(index: &dyn IndexVersion, hits: &[Hit], partial: &mut bool) -> Vec<MatchedStory> {
    let numbers = Vec::from_iter(hits.iter().flat_map(|hit| [hit.newest, hit.matched]));
    let (articles, some_unread) = index.articles(&numbers, false).await;
    *partial |= some_unread;
    let mut articles = articles.into_iter();
    let describe = |hit| {
        let (newest, matched) = (articles.next()?, articles.next()??);
        Some(MatchedStory {
            story: StoryView::new(hit, newest.unwrap_or_else(|| matched.clone())),
            matched: matched.into(),
        })
    };
    hits.iter().filter_map(describe).collect()
}

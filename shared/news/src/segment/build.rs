//! Turns one batch of articles into a segment.

use watchbell_domain::news::article::Article;
use watchbell_domain::news::facet::Facet;
use watchbell_domain::news::story::StoryId;
use watchbell_domain::news::vocabulary::SIGNALS;
use watchbell_domain::news::words::{fold, stem};
use watchbell_domain::time::Timestamp;

use super::parts::Batch;
use super::{BLOCK_ROWS, Card, Entries, Packed, Packer, Part, Rows, Terms, Totals, supplied_by};
use crate::cluster::{Story, is_boilerplate, without_site_name};

/// Articles that have their numbers and their stories.
pub struct Placed<'a> {
    pub first: u64,
    pub indexed_at: Timestamp,
    pub articles: &'a [&'a Article],
    pub published_at: &'a [Timestamp],
    pub story_ids: &'a [u64],
    pub stories: &'a Vec<Story>,
    /// The fields that their source has, whether or not any of these does.
    pub supplied: u64,
}

pub fn build(placed: &Placed<'_>, now: Timestamp) -> Packed {
    let Placed { articles, indexed_at, .. } = *placed;
    let mut packer = Packer::default();
    add_text(&mut packer, articles);
    add_fields(&mut packer, articles);

    let card = |(article, published_at): (&&Article, &Timestamp)| Card {
        url: article.link.url.clone(),
        title: article.title.clone(),
        outlet: article.link.outlet.clone(),
        language: article.values(Facet::Language).next().unwrap_or_default().into(),
        published_at: *published_at,
        indexed_at,
    };
    for (block, (articles, times)) in
        articles.chunks(BLOCK_ROWS).zip(placed.published_at.chunks(BLOCK_ROWS)).enumerate()
    {
        packer.add(Part::Cards(block), &Vec::from_iter(articles.iter().zip(times).map(card)));
        packer.add(Part::Summaries(block), &Vec::from_iter(articles.iter().map(|article| article.summary.clone())));
    }

    let stories = Vec::from_iter(placed.story_ids.iter().copied().map(StoryId));
    let mut links = Vec::from_iter(articles.iter().map(|article| article.link.identity).zip(stories.iter().copied()));
    links.sort_unstable();
    packer.add(Part::Links, &links);
    packer.add(Part::Totals, &Vec::from_iter(placed.stories.iter().map(Totals::from)));
    packer.add(Part::Clusters, placed.stories);

    let supplied = articles.iter().fold(placed.supplied, |bits, article| bits | supplied_by(article));
    let hidden = (0..)
        .zip(articles)
        .filter(|(_, article)| article.summary.is_empty() && is_boilerplate(&article.title, &article.link.outlet));
    let batches = vec![Batch { rows: articles.len() as u32, indexed_at, supplied }];
    packer.finish(placed.first, &Rows { batches, stories, boilerplate: hidden.map(|(row, _)| row).collect() }, now)
}

fn add_text(packer: &mut Packer, articles: &[&Article]) {
    // The site's name before a title is often its subject too, as in "NASA: …".
    let folded = |article: &&Article| {
        let headline = without_site_name(&article.title, &article.link.outlet);
        let end = article.title.find(headline).unwrap_or(0) + headline.len();
        [&article.title[..end], &article.summary].map(fold)
    };
    let texts = Vec::from_iter(articles.iter().map(folded));
    let words = Terms::from_rows(
        texts.iter().map(|[title, summary]| title.split_whitespace().chain([""]).chain(summary.split_whitespace())),
    );
    packer.add(Part::Stems, &stems(&words));
    packer.add(Part::Words, &words);
}

fn add_fields(packer: &mut Packer, articles: &[&Article]) {
    for (facet, ..) in Facet::ALL {
        packer.add(Part::Facet(facet), &Terms::from_rows(articles.iter().map(|article| article.values(facet))));
    }
    for signal in 0..SIGNALS.len() {
        let values = articles.iter().map(|article| article.signals[signal].unwrap_or(f32::NAN));
        packer.add(Part::Signal(signal), &Vec::from_iter(values));
    }
    let rows = || (0..).zip(articles);
    let points = rows().flat_map(|(row, article)| article.points.iter().map(move |point| (row, *point)));
    packer.add(Part::Points, &Entries::from_iter(points));
    let amounts = rows().flat_map(|(row, article)| article.amounts.iter().map(move |(amount, _)| (row, *amount)));
    packer.add(Part::Amounts, &Entries::from_iter(amounts));
    let objects = Vec::from_iter(articles.iter().flat_map(|article| &article.amounts).map(|(_, object)| fold(object)));
    packer.add(Part::AmountObjects, &stems(&Terms::from_rows(objects.iter().map(|object| object.split_whitespace()))));
}

fn stems(words: &Terms) -> Terms {
    words.mapped(|word| stem(word).into_owned())
}

//! The routes that search the story index.

use axum::http::Method;
use schemars::JsonSchema;
use serde::Serialize;
use watchbell_domain::news::query::StoryQuery;
use watchbell_domain::news::search::Search;
use watchbell_domain::news::vocabulary::{EVENT_TYPES, SIGNALS, SOURCE_TYPES};
use watchbell_domain::problem::Kind;
use watchbell_engine::view::{StoryList, StoryWithArticles};
use watchbell_engine::{Priced, Result, Session};

use crate::ask::Ask;
use crate::priced::{Parameter, Parameters, Raw, UNPAID};
use crate::reply::Bare;
use crate::route::Route;

pub fn routes() -> Vec<Route> {
    vec![
        Route::new(Method::GET, "/stories", search)
            .named("searchStories", "Search news stories")
            .described(
                "A story matches when one of its articles in the window meets every filter. Commas in a filter mean any \
                 of. It costs 1 credit, plus 1 each for an entity_id, an amount or signal threshold, and a near, bbox \
                 or event_type filter.",
            )
            .refusing(&UNPAID)
            .refusing(&[Kind::UnknownSignal]),
        Route::new(Method::GET, "/stories/vocabulary", vocabulary)
            .named("getVocabulary", "The signals, event types and entity ids that a story query can use"),
        Route::new(Method::GET, "/stories/{id}", story)
            .named("getStory", "One story, with its articles")
            .described("It costs 1 credit.")
            .refusing(&UNPAID)
            .refusing(&[Kind::NotFound, Kind::Unavailable]),
    ]
}

struct SearchParameters;

impl Parameters for SearchParameters {
    fn own() -> Vec<Parameter> {
        StoryQuery::parameters().chain(Search::PARAMETERS).collect()
    }
}

struct ArticlePage;

impl Parameters for ArticlePage {
    fn own() -> Vec<Parameter> {
        vec![
            ("offset", "integer", "How many articles to skip, up to 10,000."),
            ("limit", "integer", "How many to return: at most 100, which is the default."),
        ]
    }
}

#[derive(Serialize, JsonSchema)]
struct Vocabulary {
    signals: Vec<SignalView>,
    event_types: Vec<&'static str>,
    source_types: Vec<&'static str>,
    /// The forms that an entity_id takes.
    entity_ids: Vec<&'static str>,
}

#[derive(Serialize, JsonSchema)]
#[schemars(rename = "Signal")]
struct SignalView {
    name: &'static str,
    description: &'static str,
    min: f64,
    max: f64,
}

async fn search(ask: Ask<Session, Raw<SearchParameters>>) -> Result<Priced<StoryList>> {
    ask.api.stories(ask.priced()).await
}

async fn story(ask: Ask<Session, Raw<ArticlePage>>) -> Result<Priced<StoryWithArticles>> {
    ask.api.story(ask.priced(), ask.id()).await
}

async fn vocabulary(_: Ask<Session>) -> Result<Bare<Vocabulary>> {
    let signals = SIGNALS.map(|signal| SignalView {
        name: signal.name,
        description: signal.meaning,
        min: signal.min,
        max: signal.max,
    });
    Ok(Bare(Vocabulary {
        signals: signals.into(),
        event_types: EVENT_TYPES.map(|(name, _)| name).into(),
        source_types: SOURCE_TYPES.into(),
        entity_ids: vec!["person:NAME", "org:NAME", "place:LOCATION_ID"],
    }))
}

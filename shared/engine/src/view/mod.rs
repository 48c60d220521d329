//! The JSON shapes of the API and of webhook bodies. They are apart from the records so that either can change alone.

mod account;
pub(crate) mod event;
mod monitor;
mod rule;
mod run;
pub(crate) mod story;
mod watch;

pub use account::{AccountView, KeyView, OwnAccountView, RequestView, UsageDay};
pub use event::EventView;
pub use monitor::{MonitorView, TargetView};
pub use rule::RuleView;
pub use run::{DeliveryView, MatchedRuleView, RunView, RunWithDeliveries};
pub use story::{ArticleView, MatchedStory, StoryList, StoryView, StoryWithArticles};
pub use watch::{WatchEvent, WatchEvents, WatchList, WatchView, WatchWebhook};

pub use crate::records::delivery::EventType;

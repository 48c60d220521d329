//! Events, and the efforts to deliver them.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watchbell_domain::chat::Labels;
use watchbell_domain::ladder::Ladder;
use watchbell_domain::news::growth::EventKind;
use watchbell_domain::time::{DAY, Timestamp};

use super::lease::Lease;
use super::webhook::Webhook;

pub const WATCH_EVENTS_KEPT_FOR: std::time::Duration = DAY.saturating_mul(7);

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Event {
    /// As it is sent, so that every attempt carries the same bytes.
    #[serde(with = "serde_bytes")]
    pub body: Vec<u8>,
    /// Kept only for a chat webhook.
    pub labels: Labels,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
pub enum EventType {
    #[serde(rename = "monitor.changed")]
    Changed,
    #[serde(rename = "monitor.run_failed")]
    RunFailed,
    #[serde(rename = "monitor.recovered")]
    Recovered,
    #[serde(rename = "monitor.paused")]
    Paused,
    #[serde(rename = "test")]
    Test,
    #[serde(rename = "new_story")]
    #[schemars(skip)]
    NewStory,
    #[serde(rename = "story_growth")]
    #[schemars(skip)]
    StoryGrowth,
}

impl EventType {
    pub fn name(self) -> &'static str {
        match self {
            Self::Changed => "monitor.changed",
            Self::RunFailed => "monitor.run_failed",
            Self::Recovered => "monitor.recovered",
            Self::Paused => "monitor.paused",
            Self::Test => "test",
            Self::NewStory => EventKind::NewStory.name(),
            Self::StoryGrowth => EventKind::StoryGrowth.name(),
        }
    }
}

impl From<EventKind> for EventType {
    fn from(kind: EventKind) -> Self {
        match kind {
            EventKind::NewStory => Self::NewStory,
            EventKind::StoryGrowth => Self::StoryGrowth,
        }
    }
}

/// One event on its way to one destination. Its item's due time is the next attempt, and is unset once it has ended.
#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Delivery {
    /// The monitor's id or the watch's.
    pub owner: String,

    pub event: String,
    pub event_type: EventType,
    pub created_at: Timestamp,
    pub destination: Destination,
    pub status: DeliveryStatus,
    pub attempts: Vec<Attempt>,
    pub lease: Option<Lease>,
    /// The next attempt has been charged.
    pub prepaid: bool,
    /// A replay starts the ladder again.
    pub attempts_before_ladder: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize)]
pub enum Destination {
    Webhook { generation: u32 },
    Bus,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
pub enum DeliveryStatus {
    Pending,
    Delivered,
    Failed,
    Dropped,
    #[schemars(skip)]
    HeldCredits,
}

#[derive(Debug, Clone, Serialize, Deserialize)]
pub struct Attempt {
    pub number: u32,
    pub at: Timestamp,
    pub status_code: Option<u16>,
    /// `None` for a success.
    pub error: Option<String>,
}

impl Delivery {
    pub fn new(owner: String, event: String, event_type: EventType, created_at: Timestamp) -> Self {
        let (destination, status) = (Destination::Bus, DeliveryStatus::Pending);
        let (attempts, lease, prepaid, attempts_before_ladder) = Default::default();
        Self {
            owner,
            event,
            event_type,
            created_at,
            destination,
            status,
            attempts,
            lease,
            prepaid,
            attempts_before_ladder,
        }
    }
    pub fn ladder(&self) -> Ladder {
        match (self.destination, self.event_type) {
            (Destination::Bus, _) => Ladder::BUS,
            (Destination::Webhook { .. }, EventType::Test) => Ladder::SINGLE_ATTEMPT,
            (Destination::Webhook { .. }, _) if self.is_of_watch() => Ladder::WATCH_WEBHOOK,
            (Destination::Webhook { .. }, _) => Ladder::MONITOR_WEBHOOK,
        }
    }

    pub fn is_of_watch(&self) -> bool {
        matches!(self.event_type, EventType::NewStory | EventType::StoryGrowth)
    }

    /// A monitor's is kept for as long as its run.
    pub fn kept_until(&self) -> Option<Timestamp> {
        self.is_of_watch().then(|| self.created_at + WATCH_EVENTS_KEPT_FOR)
    }

    /// True when the webhook was disabled or removed after this delivery was made.
    pub fn is_outdated_by(&self, webhook: &Webhook) -> bool {
        matches!(self.destination, Destination::Webhook { generation } if generation != webhook.generation)
    }
}

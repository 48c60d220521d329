//! What a caller can do with monitors.

mod backtest;
mod brief;
mod chart;
mod create;
mod delete;
mod export;
mod history;
mod list;
mod preview;
mod recent;
mod runs;
mod suggest;
mod summary;
mod timeseries;
mod update;
mod webhook;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use watchbell_domain::id::MonitorId;
use watchbell_domain::problem::{Kind, Problem};

pub use self::backtest::BacktestResult;
pub use self::chart::Chart;
pub use self::create::NewMonitor;
pub use self::export::{CHANGE_COLUMNS, Export, ExportFormat, ExportKind, ExportRequest, RUN_COLUMNS};
pub use self::list::{ListRequest, MonitorList};
pub use self::preview::Preview;
pub use self::recent::Recent;
pub use self::runs::ManualRun;
pub use self::suggest::Suggestion;
pub use self::timeseries::{SeriesRequest, TimeSeries};
pub use self::update::{MonitorChanges, WebhookChange};
use crate::ports::table::{CounterChange, Item, Key};
use crate::records::account::ACTIVE_MONITORS;
use crate::records::monitor::{Definition, State};
use crate::records::webhook::Webhook;
use crate::store::{Stored, Write, keys};
use crate::view::MonitorView;
use crate::{Api, Error, Result, Session};

#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
#[schemars(rename = "MonitorStatus")]
pub enum Status {
    Active,
    Paused,
}

impl Status {
    pub(crate) fn of(state: &State) -> Self {
        if state.paused.is_some() { Self::Paused } else { Self::Active }
    }
}

struct MonitorRecords {
    definition: Stored<Definition>,
    state: Stored<State>,
    webhook: Stored<Webhook>,
}

impl MonitorRecords {
    fn keys(id: &MonitorId) -> [Key; 3] {
        [keys::definition(id), keys::state(id), keys::webhook(id)]
    }

    fn open(items: [Option<Item>; 3]) -> Result<Option<Self>> {
        let [Some(definition), Some(state), Some(webhook)] = items else { return Ok(None) };
        Ok(Some(Self {
            definition: Stored::open(definition)?,
            state: Stored::open(state)?,
            webhook: Stored::open(webhook)?,
        }))
    }
}

impl Api {
    pub async fn monitor(&self, session: &Session, id: &str) -> Result<MonitorView> {
        self.view(self.own_monitor(session, id).await?).await
    }

    /// Another account's monitor is refused exactly like one that does not exist, even if it is damaged.
    async fn own_monitor(&self, session: &Session, id: &str) -> Result<MonitorRecords> {
        MonitorRecords::open(self.own_items(session, id).await?.2)?.ok_or_else(|| not_found().into())
    }

    async fn own_items(&self, session: &Session, id: &str) -> Result<(MonitorId, Item, [Option<Item>; 3])> {
        let id = MonitorId::parse(id).ok_or_else(not_found)?;
        let [definition, state, webhook] = MonitorRecords::keys(&id);
        let wanted = [keys::monitor_listing(&session.account.id, &id), definition, state, webhook];
        let [listing, items @ ..] = self.context.items(wanted).await?;
        listing.map(|listing| (id, listing, items)).ok_or_else(|| not_found().into())
    }

    async fn view(&self, MonitorRecords { definition, state, webhook }: MonitorRecords) -> Result<MonitorView> {
        let price = self.runner.catalogue.price(&definition.target).await?;
        Ok(MonitorView::new(definition.record, &state, state.due, &webhook, price))
    }
}

fn not_found() -> Problem {
    Kind::MonitorNotFound.because("this account has no monitor with this id")
}

/// Commits `write` along with a change in the number of active monitors. The table checks the cap, so it is exact.
async fn commit_counting(mut write: Write<'_>, session: &Session, more_active: i64) -> Result<()> {
    let (counts, limit) = (keys::counts(&session.account.id), session.account.monitor_limit);
    let change = CounterChange::new(ACTIVE_MONITORS, more_active);
    match more_active {
        0 => {}
        1.. => write.add(counts.clone(), vec![change.at_most(limit as i64)], vec![]),
        _ => write.add(counts.clone(), vec![change], vec![]),
    }
    write.commit().await.map_err(|error| match error.is_conflict_on(&counts) {
        true => Error::from(
            Kind::MonitorLimitReached
                .because(format!("this account may have {limit} active monitors; pause or delete one first")),
        ),
        false => error,
    })
}

//! An account's monitors, a page at a time.

use futures::{StreamExt, stream};
use serde_json::Value;
use watchbell_domain::id::MonitorId;
use watchbell_domain::target::Source;

use super::MonitorRecords;
use crate::api::{PAGE_BYTES, carried_size};
use crate::ports::table::Key;
use crate::records::monitor::Definition;
use crate::store::{Stored, keys};
use crate::view::MonitorView;
use crate::{Api, Error, Page, PageRequest, Result, Session};

/// There is no index of names, so a search reads this many definitions for each page.
const SEARCHED_PER_PAGE: usize = 1_000;
const HISTORIES_AT_ONCE: usize = 25;

pub struct ListRequest {
    pub page: PageRequest,
    pub with_recent: bool,
    pub search: Option<String>,
}

pub struct MonitorList {
    pub page: Page<MonitorView>,
    /// Monitors on this page whose records are damaged. They can still be deleted.
    pub unreadable: Vec<MonitorId>,
}

impl Api {
    pub async fn monitors(&self, session: &Session, request: ListRequest) -> Result<MonitorList> {
        let Page { items: ids, mut next } = match request.search {
            Some(words) => self.search_ids(session, request.page, &words).await?,
            None => self.monitor_ids(session, request.page).await?,
        };
        let wanted: Vec<Key> = ids.iter().flat_map(MonitorRecords::keys).collect();
        let mut items = self.context.table.get_many(&wanted).await?.into_iter();
        let (mut monitors, mut unreadable, mut bytes) = (vec![], vec![], 0);
        for id in ids {
            match MonitorRecords::open(std::array::from_fn(|_| items.next().flatten())) {
                Ok(Some(monitor)) => {
                    // Only a request body makes a monitor large.
                    let body = monitor.definition.target.params.0.get("body");
                    bytes += body.map_or(0, |body| carried_size(body.to_string().as_bytes()));
                    monitors.push(monitor);
                }
                Ok(None) => {}
                Err(_) => unreadable.push(id.clone()),
            }
            if bytes > PAGE_BYTES {
                next = Some(id.to_string());
                break;
            }
        }
        let with_recent = request.with_recent;
        let view = |monitor| async move {
            if with_recent { self.view_with_recent(monitor).await } else { self.view(monitor).await }
        };
        let views: Vec<_> = stream::iter(monitors).map(view).buffered(HISTORIES_AT_ONCE).collect().await;
        Ok(MonitorList { page: Page { items: views.into_iter().collect::<Result<_, Error>>()?, next }, unreadable })
    }

    async fn monitor_ids(&self, session: &Session, page: PageRequest) -> Result<Page<MonitorId>> {
        self.listed_ids(session.account.id.as_str(), "mon_", page, MonitorId::parse).await
    }

    async fn search_ids(&self, session: &Session, page: PageRequest, words: &str) -> Result<Page<MonitorId>> {
        let searched = self.monitor_ids(session, PageRequest { limit: SEARCHED_PER_PAGE, after: page.after }).await?;
        let wanted: Vec<Key> = searched.items.iter().map(keys::definition).collect();
        let definitions = self.context.table.get_many(&wanted).await?.into_iter().flatten();
        let words = words.to_lowercase();
        let mut found = definitions
            .filter_map(|item| Stored::<Definition>::open(item).ok())
            .filter(|definition| {
                let text = searchable_text(definition);
                words.split_whitespace().all(|word| text.contains(word))
            })
            .map(|definition| definition.record.id);
        let items: Vec<_> = found.by_ref().take(page.limit).collect();
        let next = if found.next().is_some() { items.last().map(ToString::to_string) } else { searched.next };
        Ok(Page { items, next })
    }
}

fn searchable_text(Definition { id, name, target, .. }: &Definition) -> String {
    let source = match &target.source {
        Source::Endpoint { platform, endpoint } => [platform.as_str(), endpoint],
        Source::Recipe(recipe) => [recipe.as_str(), ""],
    };
    let given = target.params.0.values().filter_map(Value::as_str).chain(target.url.as_deref());
    Vec::from_iter(source.into_iter().chain(given).chain(name.as_deref()).chain([id.as_str()])).join(" ").to_lowercase()
}

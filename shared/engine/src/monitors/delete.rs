//! Deleting a monitor.

use watchbell_domain::id::MonitorId;

use super::{MonitorRecords, commit_counting};
use crate::ports::table::Expect;
use crate::records::monitor::State;
use crate::store::{Stored, Write};
use crate::{Api, Result, Session};

impl Api {
    /// The definition, state and secret go at once, which also stops a run in progress from committing. The history
    /// can be too long for one write, so a chore clears it. This works on a damaged monitor too.
    pub async fn delete_monitor(&self, session: &Session, id: &str) -> Result<MonitorId> {
        let delete = || async {
            let (id, listing, [_, state, _]) = self.own_items(session, id).await?;
            let was_active = state.as_ref().is_some_and(|state| state.due.is_some());
            let expect = state.as_ref().map_or(Expect::Absent, |state| Expect::Version(state.version));
            let unlogged = state.and_then(|state| Stored::<State>::open(state).ok()?.record.unlogged);

            let [definition, state, webhook] = MonitorRecords::keys(&id);
            let mut write = Write::new(&self.context);
            write.delete(state, expect);
            write.delete(listing.key, Expect::Version(listing.version));
            write.delete(definition, Expect::Anything);
            write.delete(webhook, Expect::Anything);
            write.clear_partition(id.as_str(), unlogged);
            commit_counting(write, session, -i64::from(was_active)).await.map(|()| id)
        };
        self.context.retrying(delete).await
    }
}

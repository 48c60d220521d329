//! Takes the lease on a monitor.

use watchbell_domain::id::MonitorId;
use watchbell_domain::time::Timestamp;

use super::{Cause, Outcome, Runner};
use crate::Result;
use crate::billing::Payer;
use crate::records::lease::{INTERRUPTIONS_MAX, Lease};
use crate::records::monitor::{Definition, State};
use crate::store::{Stored, Write, keys};

pub(super) struct Claim {
    pub lease: Lease,
    pub started_at: Timestamp,
    pub definition: Definition,
    pub state: Stored<State>,
    pub payer: Payer,
}

pub(super) enum Claimed {
    Yes(Box<Claim>),
    /// One more interruption and the run is given up, so it must first wait its turn.
    LastTry,
    No(Outcome),
}

impl Runner {
    pub(super) async fn claim(&self, monitor: &MonitorId, cause: Cause<'_>, may_try_last: bool) -> Result<Claimed> {
        let Some((definition, mut state)) = self.read(monitor).await? else { return Ok(Claimed::No(Outcome::Nothing)) };
        if matches!(cause, Cause::Schedule { due, .. } if state.due != Some(due)) {
            return Ok(Claimed::No(Outcome::Nothing));
        }
        let Some(lease) = Lease::take(state.lease, &self.context) else { return Ok(Claimed::No(Outcome::Busy)) };
        if lease.interruptions > 0 && matches!(cause, Cause::Schedule { member, .. } if !member.company.is_one) {
            return Ok(Claimed::No(Outcome::WantsToBeAlone));
        }
        if lease.interruptions == INTERRUPTIONS_MAX - 1 && !may_try_last {
            return Ok(Claimed::LastTry);
        }
        // Before the write, while the runs of a message are still in step and can share the read.
        let payer = Payer::read(&self.context, &definition.account, &definition.key).await?;
        state.lease = Some(lease);
        let mut write = Write::new(&self.context);
        write.save(&mut state);
        write.commit().await?;
        Ok(Claimed::Yes(Box::new(Claim { lease, started_at: self.context.now(), definition, state, payer })))
    }

    /// A read of several items is not atomic, so a state can come with the definition from before an edit. The state
    /// says which one it belongs with.
    pub(super) async fn read(&self, monitor: &MonitorId) -> Result<Option<(Definition, Stored<State>)>> {
        self.context
            .retrying(|| async {
                let [Some(definition), Some(state)] =
                    self.context.items([keys::definition(monitor), keys::state(monitor)]).await?
                else {
                    return Ok(None);
                };
                let (definition, state) = (Stored::<Definition>::open(definition)?, Stored::<State>::open(state)?);
                state.belongs_with(&definition)?;
                Ok(Some((definition.record, state)))
            })
            .await
    }
}

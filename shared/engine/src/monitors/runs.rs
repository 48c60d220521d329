//! Listing a monitor's runs, and running it by hand.

use std::time::Duration;

use watchbell_domain::id::{MonitorId, RequestId};
use watchbell_domain::problem::Kind;

use super::history::History;
use super::{MonitorRecords, not_found};
use crate::api::{PAGE_BYTES, bad_cursor};
use crate::calls::put_off;
use crate::records::history::Run;
use crate::records::webhook::Webhook;
use crate::run::{Cause, Committed, Outcome};
use crate::store::{Stored, keys};
use crate::view::{DeliveryView, RunView, RunWithDeliveries};
use crate::{Api, Page, PageRequest, Result, Session};

/// By [`json_size`], which guesses high.
const BRIEF_PAGE_BYTES: usize = 56_000;
const BRIEF_RECORDS_MAX: usize = 100;

pub struct ManualRun {
    pub run: RunWithDeliveries,
    /// The account's balance, if the run lowered it.
    pub balance: Option<u64>,
    /// How long ago the source was asked.
    pub age: Duration,
}

impl Api {
    pub async fn runs(
        &self,
        session: &Session,
        id: &str,
        page: PageRequest,
        brief: bool,
    ) -> Result<Page<RunWithDeliveries>> {
        let MonitorRecords { definition, state, webhook } = self.own_monitor(session, id).await?;
        let after = page.after.map(|seq| seq.parse::<u64>().map_err(|_| bad_cursor())).transpose()?;
        let last = after.map_or(state.runs, |seq| seq.saturating_sub(1));
        let (records_max, bytes_max) =
            if brief { (BRIEF_RECORDS_MAX, BRIEF_PAGE_BYTES) } else { (usize::MAX, PAGE_BYTES) };
        let mut history =
            History::new(&self.context, &definition.id, &state, last, page.limit + 1).within(records_max, usize::MAX);
        let (mut runs, mut bytes, mut next) = (Vec::<Run>::new(), 0, None);
        let mut abridged = vec![];
        while let Some(mut run) = history.next().await? {
            // A long calm would otherwise fill page after page.
            if let [.., newer, oldest] = &mut runs[..]
                && brief
                && newer.is_quiet()
                && oldest.is_quiet()
                && run.is_quiet()
            {
                *oldest = run;
                continue;
            }
            abridged.push(brief && run.abridge());
            bytes += json_size(&run);
            if let Some(last) = runs.last().filter(|_| runs.len() == page.limit || bytes > bytes_max) {
                next = Some(last.seq.to_string());
                break;
            }
            runs.push(run);
        }
        let next = next.or(runs.last().filter(|_| history.is_cut_short()).map(|last| last.seq.to_string()));
        let mut items = self.with_deliveries(&definition.id, &webhook, &runs).await?;
        items.iter_mut().zip(abridged).for_each(|(run, abridged)| run.abridged = abridged);
        Ok(Page { items, next })
    }

    pub async fn run_monitor(&self, session: &Session, id: &str, request: &RequestId) -> Result<ManualRun> {
        let MonitorRecords { definition, webhook, .. } = self.own_monitor(session, id).await?;
        let Committed { run, payer, unpaid, fetched_at } =
            match self.runner.run(&definition.id, Cause::Manual { request }).await? {
                Outcome::Committed(committed) => *committed,
                Outcome::Nothing => return Err(not_found().into()),
                Outcome::PutOff(cause) => return Err(put_off(&cause).into()),
                Outcome::Busy | Outcome::WantsToBeAlone => {
                    return Err(Kind::MonitorRunInProgress
                        .because("this monitor is being run now; try again in a moment")
                        .into());
                }
            };
        if let Some(problem) = run.error.clone().filter(|_| unpaid) {
            return Err(problem.into());
        }
        let balance = payer.balance_after(&self.context, run.credits).await;
        let run = self.with_deliveries(&definition.id, &webhook, &[run]).await?.remove(0);
        Ok(ManualRun { run, balance, age: fetched_at.map(|at| self.context.now().since(at)).unwrap_or_default() })
    }

    async fn with_deliveries(
        &self,
        monitor: &MonitorId,
        webhook: &Webhook,
        runs: &[Run],
    ) -> Result<Vec<RunWithDeliveries>> {
        let wanted = runs.iter().flat_map(|run| {
            run.all_events().map(|(seq, event)| keys::webhook_delivery_of(&keys::event(monitor, seq, event)))
        });
        let mut found = self.context.table.get_many(&wanted.collect::<Vec<_>>()).await?.into_iter();
        let view = |run: &Run| {
            let deliveries = found.by_ref().take(run.all_events().count()).flatten();
            let deliveries = deliveries.map(|item| Ok(DeliveryView::new(Stored::open(item)?, webhook)));
            Ok(RunWithDeliveries {
                run: RunView::new(monitor, run),
                deliveries: deliveries.collect::<Result<_>>()?,
                abridged: false,
            })
        };
        runs.iter().map(view).collect()
    }
}

/// A generous guess, made without writing the JSON.
fn json_size(run: &Run) -> usize {
    let text = |text: &Option<String>| text.as_ref().map_or(0, String::len);
    let matched = run.matched.iter().flat_map(|rule| {
        let field = rule.rule.field().map_or(0, str::len);
        rule.items.iter().map(move |item| {
            item.key.len() + text(&item.title) + text(&item.url) + field + if item.text.is_some() { 3_000 } else { 150 }
        })
    });
    let delta =
        run.delta.iter().chain(run.unconfirmed.iter().map(|unconfirmed| &unconfirmed.delta)).flat_map(|delta| {
            let keys = delta.added.iter().chain(&delta.removed).chain(delta.changed.iter().map(|change| &change.key));
            let moves = delta.changed.iter().flat_map(|change| delta.moved(change));
            keys.map(|key| key.len() + 30).chain(moves.map(|(path, ..)| path.len() + 130))
        });
    let attempts = if run.all_events().next().is_some() { 4_400 } else { 0 };
    600 + attempts + matched.chain(delta).sum::<usize>()
}

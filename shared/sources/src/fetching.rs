//! Answers one call of one endpoint: from the cache, from an identical call under way, or from the source.

use std::sync::{Arc, Mutex};

use watchbell_domain::canonical::ShortHash;
use watchbell_engine::ports::catalogue::{Answer, Call, FetchError};

use crate::Sources;
use crate::answers::{as_cached, serves};
use crate::args::Args;
use crate::endpoint::{Endpoint, Owner};
use crate::exchange::{Exchange, Progress, Stop};

impl Sources {
    /// The call's `target` is not read, since a recipe's call stands for each of its legs.
    pub(crate) async fn fetch_endpoint(
        &self,
        endpoint: &Endpoint,
        args: Args,
        call: Call<'_>,
    ) -> Result<Answer, FetchError> {
        self.require_settings(endpoint).await?;
        let (platform, name, account) = (&endpoint.platform, &endpoint.name, &call.caller.account);
        let key = args.fingerprint(&match &endpoint.owner {
            Owner::Platform => format!("{platform}/{name}"),
            Owner::Operator(version) => format!("{platform}/{name} {account} {version}"),
            Owner::User => format!("{platform}/{name} {account}"),
        });
        let cache_as = Some(key).filter(|_| endpoint.owner != Owner::User && self.answers.are_cached());
        if let Some(answer) = cache_as.and_then(|key| self.answers.fresh(key, &call, self.services.clock.now())) {
            return Ok(answer);
        }

        let flight = self.answers.flight(key);
        let mut landed = flight.lock().await;
        match landed.clone() {
            Some(Ok(answer)) if serves(&answer, &call) => {
                Ok(if cache_as.is_some() { as_cached(answer) } else { answer })
            }
            Some(Err(error)) => Err(error),
            Some(Ok(_)) => {
                drop(landed);
                self.ask_source(endpoint, args, call, cache_as).await
            }
            None => {
                let outcome = self.ask_source(endpoint, args, call, cache_as).await;
                self.answers.land(key);
                landed.insert(outcome).clone()
            }
        }
    }

    pub(crate) async fn ask_source(
        &self,
        endpoint: &Endpoint,
        args: Args,
        call: Call<'_>,
        cache_as: Option<ShortHash>,
    ) -> Result<Answer, FetchError> {
        // A stale answer is still good for a conditional request, and its data can serve anyone if that is confirmed.
        let stale = cache_as
            .and_then(|key| self.answers.last(key))
            .filter(|(stale, _)| stale.served.is_some() && stale.revision.is_some());
        let reader = if let Owner::Operator(version) = endpoint.owner { version } else { 0 };
        let known = stale
            .as_ref()
            .map_or(call.known.filter(|known| known.reader == reader).cloned(), |(stale, _)| stale.revision.clone());
        let (services, caller, must_read) =
            (self.services.clone(), call.caller.clone(), cache_as.is_some() && stale.is_none());
        let (fetched_at, progress) = (services.clock.now(), Mutex::default());
        let exchange = Arc::new(Exchange {
            platform: endpoint.platform.clone(),
            reader,
            args,
            caller,
            services,
            known,
            must_read,
            progress,
        });

        let outcome = (endpoint.serve)(exchange.clone()).await;
        let Progress { revision, extra_pages, bytes_read } = std::mem::take(&mut *exchange.progress());
        let (served, bytes) = match outcome {
            Ok(served) => (Some(Arc::new(served)), bytes_read),
            Err(Stop::Unchanged) => stale.map_or((None, 0), |(stale, bytes)| (stale.served, bytes)),
            Err(Stop::Error(error)) => return Err(error),
        };
        let answer =
            Answer { served, revision, credits: endpoint.credits * (1 + extra_pages), cached: false, fetched_at };
        cache_as.into_iter().for_each(|key| self.answers.store(key, answer.clone(), bytes));
        Ok(answer)
    }
}

//! The endpoints that exist now: the built-in ones as the operator has set them, and the operator's own.

use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use watchbell_domain::problem::{Kind, Problem, shorten, suggest};
use watchbell_domain::time::Timestamp;
use watchbell_engine::endpoints::{EndpointSettings, SHELF};
use watchbell_engine::ports::clock::Clock;
use watchbell_engine::{Context, Result, Shelf};

use crate::endpoint::Endpoint;
use crate::{operator, platforms};

/// How long another process can take to see a changed endpoint. It sees a new one at once.
const RELOAD_AFTER: Duration = Duration::from_secs(15);

pub type Endpoints = Arc<[Arc<Endpoint>]>;

pub struct Registry {
    built_in: Vec<Endpoint>,
    settings: Shelf<EndpointSettings>,
    clock: Arc<dyn Clock>,
    loaded: Mutex<Option<(Timestamp, Endpoints)>>,
    reloading: tokio::sync::Mutex<()>,
}

impl Registry {
    pub fn new(context: Arc<Context>) -> Self {
        let (clock, settings) = (context.clock(), Shelf::new(context, SHELF));
        Self {
            built_in: platforms::endpoints(),
            settings,
            clock,
            loaded: Mutex::default(),
            reloading: Default::default(),
        }
    }

    pub async fn all(&self) -> Result<Endpoints> {
        if let Some(endpoints) = self.if_fresh() {
            return Ok(endpoints);
        }
        let _alone = self.reloading.lock().await;
        match self.if_fresh() {
            Some(endpoints) => Ok(endpoints),
            None => self.load().await,
        }
    }

    /// One that is not known may have just been added by another process, so it is looked for in the table.
    pub async fn find(&self, platform: &str, name: &str) -> Result<Arc<Endpoint>> {
        let find = |endpoints: &Endpoints| endpoints.iter().find(|known| known.is(platform, name)).cloned();
        let mut endpoints = self.all().await?;
        if find(&endpoints).is_none() && !self.is_built_in(platform, name) {
            endpoints = self.reload().await?;
        }
        Ok(find(&endpoints).ok_or_else(|| self.unknown(&endpoints, platform, name))?)
    }

    pub fn is_built_in(&self, platform: &str, name: &str) -> bool {
        self.built_in.iter().any(|known| known.is(platform, name))
    }

    /// `None` removes the operator's own endpoint, and switches a built-in one off.
    pub async fn store(&self, platform: &str, name: &str, settings: Option<&EndpointSettings>) -> Result<()> {
        let path = format!("{platform}/{name}");
        match (settings, self.settings.get(&path).await.ok().flatten()) {
            (Some(settings), _) => self.settings.put(&path, settings, None).await?,
            (None, stored) if self.is_built_in(platform, name) => {
                let price = stored.and_then(|stored| stored.price);
                self.settings.put(&path, &EndpointSettings { enabled: false, price, own: None }, None).await?;
            }
            (None, Some(_)) => self.settings.remove(&path).await?,
            (None, None) => return Err(Kind::NotFound.because("there is no such endpoint").into()),
        }
        self.reload().await.map(drop)
    }

    fn if_fresh(&self) -> Option<Endpoints> {
        let (loaded_at, endpoints) = self.loaded.lock().unwrap_or_else(PoisonError::into_inner).clone()?;
        (self.clock.now().since(loaded_at) < RELOAD_AFTER).then_some(endpoints)
    }

    async fn reload(&self) -> Result<Endpoints> {
        let _alone = self.reloading.lock().await;
        self.load().await
    }

    /// Call with `reloading` held, or an older read could replace a newer one.
    async fn load(&self) -> Result<Endpoints> {
        let mut endpoints = self.built_in.clone();
        for (path, settings) in self.settings.all().await? {
            let at = endpoints.iter().position(|known| known.source().to_string() == path);
            // A later release may build in an endpoint under a name that the operator uses, and theirs must stay.
            let endpoint = match &settings.own {
                Some(own) => operator::endpoint(&path, own).ok(),
                None => at.map(|at| endpoints[at].clone()),
            };
            let endpoint = endpoint
                .filter(|_| settings.enabled)
                .map(|endpoint| Endpoint { credits: settings.price.unwrap_or(endpoint.credits), ..endpoint });
            let place = at.map_or(endpoints.len()..endpoints.len(), |at| at..at + 1);
            endpoints.splice(place, endpoint);
        }
        let endpoints: Endpoints = endpoints.into_iter().map(Arc::new).collect();
        *self.loaded.lock().unwrap_or_else(PoisonError::into_inner) = Some((self.clock.now(), endpoints.clone()));
        Ok(endpoints)
    }

    fn unknown(&self, endpoints: &Endpoints, platform: &str, name: &str) -> Problem {
        let siblings: Vec<&str> =
            endpoints.iter().filter(|known| known.platform == platform).map(|known| &*known.name).collect();
        let mut platforms: Vec<&str> = endpoints.iter().map(|known| &*known.platform).collect();
        platforms.dedup();
        Kind::InvalidTarget.because(match () {
            () if self.is_built_in(platform, name) => format!("the operator has switched {platform}/{name} off"),
            () if siblings.is_empty() => {
                format!("platform {} is unknown; {}", shorten(platform, 60), suggest(platform, platforms))
            }
            () => format!("{platform} has no endpoint {}; {}", shorten(name, 60), suggest(name, siblings)),
        })
    }
}

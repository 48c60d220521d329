//! A scripted resolver. Each answer is given once, so a public address that passed a check is never dialled later.

use std::collections::{HashMap, VecDeque};
use std::io;
use std::net::IpAddr;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use async_trait::async_trait;
use watchbell_app::Network;

pub const PUBLIC: &str = "93.184.216.34";

#[derive(Default)]
pub struct ScriptedNetwork {
    answers: Mutex<HashMap<String, VecDeque<Option<Vec<IpAddr>>>>>,
    pub lookups: Mutex<Vec<String>>,
    pub offline: AtomicBool,
}

impl ScriptedNetwork {
    /// Without an answer a name does not resolve.
    pub fn answer_once(&self, host: &str, addresses: &[&str]) {
        let addresses = addresses.iter().map(|address| address.parse().unwrap()).collect();
        self.answers.lock().unwrap().entry(host.into()).or_default().push_back(Some(addresses));
    }

    pub fn hang_once(&self, host: &str) {
        self.answers.lock().unwrap().entry(host.into()).or_default().push_back(None);
    }
}

#[async_trait]
impl Network for ScriptedNetwork {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        self.lookups.lock().unwrap().push(host.into());
        let answer = self.answers.lock().unwrap().get_mut(host).and_then(VecDeque::pop_front);
        match answer {
            Some(Some(addresses)) => Ok(addresses),
            Some(None) => std::future::pending().await,
            None => Err(io::Error::other("no such host")),
        }
    }

    fn is_online(&self) -> bool {
        !self.offline.load(Ordering::SeqCst)
    }
}

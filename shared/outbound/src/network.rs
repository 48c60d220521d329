//! What the client asks of the machine, so that tests can script it.

use std::io;
use std::net::{IpAddr, UdpSocket};

use async_trait::async_trait;

#[async_trait]
pub trait Network: Send + Sync {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>>;

    /// Asked only after an outside host could not be reached, to tell whose fault that was.
    fn is_online(&self) -> bool;
}

pub struct SystemNetwork;

#[async_trait]
impl Network for SystemNetwork {
    async fn resolve(&self, host: &str) -> io::Result<Vec<IpAddr>> {
        Ok(tokio::net::lookup_host((host, 0)).await?.map(|address| address.ip()).collect())
    }

    /// Connecting a UDP socket sends nothing. It only looks for a route, here to addresses kept for documentation.
    fn is_online(&self) -> bool {
        let has_route = |(from, to)| UdpSocket::bind(from).and_then(|socket| socket.connect(to)).is_ok();
        [("0.0.0.0:0", "203.0.113.1:9"), ("[::]:0", "[2001:db8::1]:9")].into_iter().any(has_route)
    }
}

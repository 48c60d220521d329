//! A certificate for loopback, and a server that uses it.

use std::io::Write;
use std::net::SocketAddr;
use std::sync::Arc;

use anyhow::Result;
use axum::serve::Listener;
use rustls::ServerConfig;
use tempfile::NamedTempFile;
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

use crate::peer::listen;

const SYSTEM_ROOTS: &str = "/etc/ssl/certs/ca-certificates.crt";

pub struct Identity {
    acceptor: TlsAcceptor,
    pub certificate: NamedTempFile,
    /// The system's roots too, so that loading them costs what it would in use.
    pub roots: NamedTempFile,
}

impl Identity {
    pub fn new() -> Result<Self> {
        let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()])?;
        let key = made.signing_key.serialize_der().try_into().map_err(anyhow::Error::msg)?;
        let mut config = ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()?
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key)?;
        // Without tickets every connection makes a full handshake.
        config.send_tls13_tickets = 0;
        let (mut certificate, mut roots) = (NamedTempFile::new()?, NamedTempFile::new()?);
        write!(certificate, "{}", made.cert.pem())?;
        write!(roots, "{}{}", std::fs::read_to_string(SYSTEM_ROOTS)?, made.cert.pem())?;
        Ok(Self { acceptor: Arc::new(config).into(), certificate, roots })
    }

    /// Serves on the current runtime, and returns the origin.
    pub fn serve(&self, router: axum::Router) -> Result<String> {
        let listener = listen()?;
        let origin = format!("https://{}", listener.local_addr()?);
        tokio::spawn(axum::serve(TlsListener(listener, self.acceptor.clone()), router).into_future());
        Ok(origin)
    }
}

struct TlsListener(TcpListener, TlsAcceptor);

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            let (stream, address) = Listener::accept(&mut self.0).await;
            drop(stream.set_nodelay(true));
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, address);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<Self::Addr> {
        self.0.local_addr()
    }
}

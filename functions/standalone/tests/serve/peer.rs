//! A loopback server that is both a source, whose number rises with every request, and a receiver.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use axum::routing::{get, post};
use axum::serve::Listener;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpStream};
use tokio_rustls::TlsAcceptor;
use tokio_rustls::server::TlsStream;

pub struct Peer {
    pub origin: String,
    pub events: Arc<Mutex<Vec<Value>>>,
}

impl Peer {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        Self::serve(format!("http://{}", listener.local_addr().unwrap()), listener)
    }

    /// Also returns the certificate, which is valid for `name`.
    pub async fn start_with_tls(name: &str) -> (Self, String) {
        let made = rcgen::generate_simple_self_signed([name.to_owned()]).unwrap();
        let key = made.signing_key.serialize_der().try_into().unwrap();
        let config = rustls::ServerConfig::builder_with_provider(rustls::crypto::aws_lc_rs::default_provider().into())
            .with_safe_default_protocol_versions()
            .unwrap()
            .with_no_client_auth()
            .with_single_cert(vec![made.cert.der().clone()], key)
            .unwrap();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("https://{}", listener.local_addr().unwrap());
        (Self::serve(origin, TlsListener(listener, Arc::new(config).into())), made.cert.pem())
    }

    fn serve<L: Listener<Addr: std::fmt::Debug>>(origin: String, listener: L) -> Self {
        let (count, events) = (Arc::new(AtomicU64::new(0)), Arc::new(Mutex::new(vec![])));
        let heard = events.clone();
        let router = axum::Router::new()
            .route("/source", get(move || async move { count.fetch_add(1, Ordering::SeqCst).to_string() }))
            .route(
                "/hook/{token}",
                post(
                    move |body: String| async move { heard.lock().unwrap().push(serde_json::from_str(&body).unwrap()) },
                ),
            );
        tokio::spawn(axum::serve(listener, router).into_future());
        Self { origin, events }
    }

    pub fn monitor(&self, number: usize) -> Value {
        let params = json!({"url": format!("{}/source?m={number}&key={{{{key}}}}", self.origin), "secrets": {"key": "hush-source"}});
        let webhook = json!({"url": format!("{}/hook/hush-hook", self.origin)});
        json!({"interval": "1h", "target": {"platform": "web", "endpoint": "json", "params": params}, "webhook": webhook})
    }
}

struct TlsListener(TcpListener, TlsAcceptor);

impl Listener for TlsListener {
    type Io = TlsStream<TcpStream>;
    type Addr = std::net::SocketAddr;

    async fn accept(&mut self) -> (Self::Io, Self::Addr) {
        loop {
            let (stream, address) = self.0.accept().await.unwrap();
            if let Ok(stream) = self.1.accept(stream).await {
                return (stream, address);
            }
        }
    }

    fn local_addr(&self) -> std::io::Result<Self::Addr> {
        self.0.local_addr()
    }
}

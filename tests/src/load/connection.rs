//! A minimal HTTP/1.1 client on one keep-alive connection, which leaves the CPU to the server under test.

use std::{io, sync::Arc};

use percent_encoding::{NON_ALPHANUMERIC, utf8_percent_encode};
use rustls::{ClientConfig, RootCertStore, pki_types::ServerName};
use serde_json::Value;
use spritecast_client::Options;
use tokio::{
    io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt},
    net::TcpStream,
    time::timeout,
};
use tokio_rustls::TlsConnector;
use ureq::http::Uri;

use super::error::LoadError;
use crate::wait::TIMEOUT;

const MAX_RESPONSE_BYTES: usize = 64 << 20;

trait Socket: AsyncRead + AsyncWrite + Send + Unpin {}
impl<T: AsyncRead + AsyncWrite + Send + Unpin> Socket for T {}

/// One world of one server.
#[derive(Clone)]
pub struct Endpoint {
    viewer: Options,
    host: String,
    port: u16,
    tls: Option<TlsConnector>,
    path: String,
    headers: String,
}

impl Endpoint {
    /// `url` is the server's, in any form that `spritecast-client` accepts.
    pub fn new(url: &str, world: &str, token: Option<&str>) -> Result<Self, LoadError> {
        let viewer = token.into_iter().fold(Options::new(url)?.world(world), Options::token);
        let (scheme, rest) = url.trim().split_once("://").unwrap_or(("", url.trim()));
        let uri: Uri = format!("http://{rest}").parse().map_err(|_| LoadError::Url("does not parse"))?;
        let authority = uri.authority().ok_or(LoadError::Url("names no host"))?;
        let (tls, default_port) = match scheme.to_ascii_lowercase().as_str() {
            "" => (None, 7878),
            "https" | "wss" => (Some(connector()?), 443),
            _ => (None, 80),
        };
        let world = utf8_percent_encode(world, NON_ALPHANUMERIC);
        let authorization = token.map(|secret| format!("Authorization: Bearer {}\r\n", secret.trim()));
        Ok(Self {
            viewer,
            host: authority.host().trim_matches(['[', ']']).into(),
            port: uri.port_u16().unwrap_or(default_port),
            tls,
            path: format!("{}/v1/worlds/{world}", uri.path().trim_end_matches('/')),
            headers: format!("Host: {authority}\r\n{}", authorization.unwrap_or_default()),
        })
    }

    /// The options of a viewer of this world.
    pub fn viewer(&self) -> Options {
        self.viewer.clone()
    }

    /// The world's status.
    pub async fn status(&self) -> Result<Value, LoadError> {
        self.connect().await?.read("").await
    }

    pub(super) async fn connect(&self) -> io::Result<Connection> {
        let socket = timeout(TIMEOUT, TcpStream::connect((self.host.as_str(), self.port))).await??;
        socket.set_nodelay(true)?;
        let socket: Box<dyn Socket> = match &self.tls {
            Some(tls) => {
                let name = ServerName::try_from(self.host.clone()).map_err(io::Error::other)?;
                Box::new(timeout(TIMEOUT, tls.connect(name, socket)).await??)
            }
            None => Box::new(socket),
        };
        Ok(Connection { endpoint: self.clone(), socket, received: Vec::new(), must_reconnect: false })
    }
}

fn connector() -> io::Result<TlsConnector> {
    let mut roots = RootCertStore::empty();
    roots.add_parsable_certificates(rustls_native_certs::load_native_certs().certs);
    #[allow(deprecated, reason = "it is the one provider that the client has")]
    let config = ClientConfig::builder_with_provider(rustls::crypto::ring::default_provider().into());
    let config = config.with_safe_default_protocol_versions().map_err(io::Error::other)?;
    Ok(Arc::new(config.with_root_certificates(roots).with_no_client_auth()).into())
}

pub(super) struct Connection {
    endpoint: Endpoint,
    socket: Box<dyn Socket>,
    received: Vec<u8>,
    /// Set after `Connection: close`, which proxies send after a number of requests.
    must_reconnect: bool,
}

impl Connection {
    /// Sends a request, and returns the body of a successful response. `path` is relative to the world's path.
    pub async fn send(&mut self, method: &str, path: &str, body: &str) -> Result<&[u8], LoadError> {
        if self.must_reconnect {
            *self = Box::pin(self.endpoint.connect()).await?;
        }
        let (Endpoint { path: world, headers, .. }, length) = (&self.endpoint, body.len());
        let request = format!("{method} {world}{path} HTTP/1.1\r\n{headers}Content-Length: {length}\r\n\r\n{body}");
        let (status, start) = timeout(TIMEOUT, self.exchange(request.as_bytes())).await.map_err(io::Error::from)??;
        let body = &self.received[start..];
        if (200..300).contains(&status) {
            return Ok(body);
        }
        let problem: Value = serde_json::from_slice(body).unwrap_or_default();
        Err(LoadError::Refused { status, detail: problem["detail"].as_str().unwrap_or("it gave no reason").into() })
    }

    pub async fn read(&mut self, path: &str) -> Result<Value, LoadError> {
        Ok(serde_json::from_slice(self.send("GET", path, "").await?).map_err(io::Error::other)?)
    }

    /// Sends a request and reads the response. Returns the status, and where the body starts in `received`.
    async fn exchange(&mut self, request: &[u8]) -> io::Result<(u16, usize)> {
        self.socket.write_all(request).await?;
        self.socket.flush().await?;
        self.received.clear();
        loop {
            self.received.reserve(4096);
            if self.socket.read_buf(&mut self.received).await? == 0 || self.received.len() > MAX_RESPONSE_BYTES {
                return Err(io::Error::other("the answer did not come to its end"));
            }
            let mut headers = [httparse::EMPTY_HEADER; 64];
            let mut head = httparse::Response::new(&mut headers);
            let httparse::Status::Complete(start) = head.parse(&self.received).map_err(io::Error::other)? else {
                continue;
            };
            let header = |name: &str| {
                let found = head.headers.iter().find(|header| header.name.eq_ignore_ascii_case(name));
                found.and_then(|header| str::from_utf8(header.value).ok())
            };
            if header("transfer-encoding").is_some() {
                return Err(io::Error::other("the answer is chunked, which a spritecast server's is not"));
            }
            let length = header("content-length").map_or(Ok(0), str::parse::<usize>).map_err(io::Error::other)?;
            if self.received.len() - start >= length {
                self.must_reconnect = header("connection").is_some_and(|value| value.eq_ignore_ascii_case("close"));
                return Ok((head.code.unwrap_or_default(), start));
            }
        }
    }
}

//! A server's address and token, as a URL gives them.

use std::fmt::Display;

use hyper::{Uri, header::HeaderValue};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::Error;

const DEFAULT_PORT: u16 = 7878;
const WORLDS_PATH: &str = "/v1/worlds/";

/// Where a server is, and the token to show it.
#[derive(Clone)]
pub struct Endpoint {
    pub(crate) secure: bool,
    /// A name or an IP address. An IPv6 address keeps its brackets.
    pub(crate) host: String,
    pub(crate) port: u16,
    /// The path under which a reverse proxy serves the server, without a trailing slash.
    prefix: String,
    pub token: Option<String>,
}

/// The parts of a URL of a server, of one of its worlds, or of a page of the browser viewer.
pub struct ServerUrl {
    pub endpoint: Endpoint,
    /// The world in the path, or else `main`.
    pub world: String,
    /// The names and values in the query and the fragment, without `token` and without those that have no value.
    pub parameters: Vec<(String, String)>,
}

impl ServerUrl {
    /// Takes `http`, `https`, `ws`, `wss` or a bare `host:port`, with any path prefix.
    pub fn parse(url: &str) -> Result<Self, Error> {
        let invalid =
            |cause| Error::Options(format!("the URL {cause}; write one as in http://localhost:{DEFAULT_PORT}"));
        let (url, fragment) = url.trim().split_once('#').unwrap_or((url.trim(), ""));
        let (scheme, rest) = url.split_once("://").unwrap_or(("", url));
        let (secure, default_port) = match scheme.to_ascii_lowercase().as_str() {
            "" => (false, DEFAULT_PORT),
            "http" | "ws" => (false, 80),
            "https" | "wss" => (true, 443),
            _ => return Err(invalid("must start with http, https, ws or wss")),
        };
        let rest = utf8_percent_encode(rest, const { &AsciiSet::EMPTY.add(b' ') });
        let uri: Uri = format!("ws://{rest}").parse().map_err(|_| invalid("does not parse"))?;
        let (host, authority) = uri.host().zip(uri.authority()).ok_or_else(|| invalid("names no host"))?;
        let port = match authority.as_str().strip_prefix(host) {
            _ if authority.as_str().contains('@') => return Err(invalid("cannot carry a user name or password")),
            _ if host.is_empty() => return Err(invalid("names no host")),
            Some("") => default_port,
            _ => uri.port_u16().ok_or_else(|| invalid("has a port that is no number up to 65535"))?,
        };
        let (prefix, world) = split_path(uri.path());
        let pairs = [uri.query().unwrap_or_default(), fragment].map(|text| form_urlencoded::parse(text.as_bytes()));
        let given = pairs.into_iter().flat_map(|pairs| pairs.into_owned()).filter(|(_, value)| !value.is_empty());
        let (mut tokens, parameters): (Vec<_>, _) = given.partition(|(name, _)| name == "token");
        let token = tokens.pop().map(|(_, secret)| secret);
        Ok(Self {
            endpoint: Endpoint { secure, host: host.into(), port, prefix: prefix.into(), token },
            world,
            parameters,
        })
    }
}

/// Splits a URL's path into the proxy's prefix and the world's name, which is `main` if the path has none.
fn split_path(path: &str) -> (&str, String) {
    let path = path.trim_end_matches('/');
    let named =
        path.rsplit_once(WORLDS_PATH).map(|(prefix, rest)| (prefix, rest.strip_suffix("/stream").unwrap_or(rest)));
    let (prefix, world) = named.filter(|(_, world)| !world.contains('/')).unwrap_or((path, "main"));
    (prefix, percent_decode_str(world).decode_utf8_lossy().into())
}

/// Percent-encodes a segment of a path, or a value in a query.
pub fn escape(text: &str) -> impl Display {
    utf8_percent_encode(text, const { &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b',') })
}

impl Endpoint {
    /// The host and port, as a `Host` header has them.
    pub(crate) fn authority(&self) -> String {
        match (self.secure, self.port) {
            (false, 80) | (true, 443) => self.host.clone(),
            (_, port) => format!("{}:{port}", self.host),
        }
    }

    /// The path of a world, or with `None` that of the list of worlds.
    pub(crate) fn path_of(&self, world: Option<&str>) -> String {
        match world {
            Some(world) => format!("{}{WORLDS_PATH}{}", self.prefix, escape(world)),
            None => format!("{}{}", self.prefix, WORLDS_PATH.trim_end_matches('/')),
        }
    }

    /// The URL of a world's stream, without a query.
    pub fn stream_url(&self, world: &str) -> String {
        let scheme = if self.secure { "wss" } else { "ws" };
        format!("{scheme}://{}{}/stream", self.authority(), self.path_of(Some(world)))
    }

    /// The value of the header `Authorization`, if there is a token.
    pub fn authorization(&self) -> Result<Option<HeaderValue>, Error> {
        let Some(secret) = &self.token else { return Ok(None) };
        let mut value = HeaderValue::try_from(format!("Bearer {}", secret.trim()))
            .map_err(|_| Error::Options("the token holds a control character; check it".into()))?;
        value.set_sensitive(true);
        Ok(Some(value))
    }
}

//! Checks the `Origin` and `Host` headers, so that a web page from elsewhere cannot use a visitor's browser to reach the
//! server, whether by a cross-site request or by DNS rebinding.

use std::net::{IpAddr, SocketAddrV4};

use axum::http::{HeaderMap, HeaderValue, StatusCode, header, uri::Authority};

use crate::http::problem::Problem;

pub(super) struct OriginPolicy {
    /// The foreign origins that may call the API, where `*` allows all.
    pub origins: Vec<String>,
    /// The host names beside those of the loopback that the server answers under, where `*` allows all.
    pub hosts: Vec<String>,
    /// The host name matters only to a server that lets requests in because they come over the loopback.
    pub checks_host: bool,
}

impl OriginPolicy {
    /// Refuses a request that a web page from elsewhere has made. Returns the origin if it is foreign but allowed.
    pub fn check<'a>(&self, headers: &'a HeaderMap) -> Result<Option<&'a HeaderValue>, Problem> {
        let host = headers.get(header::HOST).map(|host| String::from_utf8_lossy(host.as_bytes()));
        if let Some(host) = host.as_deref().filter(|host| self.checks_host && !self.knows_host(host)) {
            let detail =
                format!("Host: {host:.100} is not a name of this local server; start it with --allow-host NAME");
            return Err(Problem::new(StatusCode::FORBIDDEN, detail));
        }
        let Some(value) = headers.get(header::ORIGIN) else { return Ok(None) };
        let origin = String::from_utf8_lossy(value.as_bytes()).to_ascii_lowercase();
        if host.is_some_and(|host| is_own_origin(&origin, &host)) {
            Ok(None)
        } else if self.origins.iter().any(|allowed| allowed == "*" || *allowed == origin) {
            Ok(Some(value))
        } else {
            let detail = format!(
                "Origin: pages from {origin:.100} may not call this server; start it with --allow-origin ORIGIN"
            );
            Err(Problem::new(StatusCode::FORBIDDEN, detail))
        }
    }

    fn knows_host(&self, host: &str) -> bool {
        // This is the usual host, and the quickest to parse.
        host.parse().is_ok_and(|address: SocketAddrV4| address.ip().is_loopback()) || self.knows_any_host(host)
    }

    fn knows_any_host(&self, host: &str) -> bool {
        let Ok(name) = parse_host(host) else { return false };
        name == "localhost"
            || name.ends_with(".localhost")
            || name.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
            || self.hosts.iter().any(|allowed| allowed == "*" || *allowed == name)
    }
}

/// Whether an origin is the server's own. Both `http` and `https` count, because a proxy in front may add TLS.
fn is_own_origin(origin: &str, host: &str) -> bool {
    let same = |scheme, port| {
        let bare = host.strip_suffix(port).unwrap_or(host);
        origin
            .strip_prefix(scheme)
            .is_some_and(|rest: &str| rest.eq_ignore_ascii_case(host) || rest.eq_ignore_ascii_case(bare))
    };
    same("http://", ":80") || same("https://", ":443")
}

/// The name of a host in lower case, without its port.
pub(super) fn parse_host(text: &str) -> Result<String, &'static str> {
    let authority = text.trim().parse::<Authority>().ok().filter(|_| !text.contains('@'));
    let name = authority.map(|authority| authority.host().trim_end_matches('.').to_ascii_lowercase());
    name.ok_or("this is not a host name; write one as in board.example.com")
}

/// An origin in the form that a browser sends: in lower case, and without a default port.
pub(super) fn parse_origin(text: &str) -> Result<String, &'static str> {
    let origin = text.trim().trim_end_matches('/').to_ascii_lowercase();
    let default_port = match origin.split_once("://") {
        None if origin == "*" || origin == "null" => "",
        Some((_, rest)) if rest.parse::<Authority>().is_err() => {
            return Err("an origin has no path; write one as in https://example.com");
        }
        Some(("http", _)) => ":80",
        Some(("https", _)) => ":443",
        Some(_) => "",
        None => return Err("an origin starts with its scheme; write one as in https://example.com"),
    };
    Ok(origin.strip_suffix(default_port).unwrap_or(&origin).into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_check_of_a_host_agrees_with_the_whole_rule() {
        let policy = OriginPolicy { origins: Vec::new(), hosts: Vec::new(), checks_host: true };
        for name in ["127.0.0.1", "127.9.8.7", "128.0.0.1", "0.0.0.0", "127.0.0.01", "127.1", "127.0.0.1.example"] {
            for port in ["", ":", ":0", ":7878", ":07878", ":65536", ":80@example"] {
                let host = format!("{name}{port}");
                assert_eq!(policy.knows_host(&host), policy.knows_any_host(&host), "{host}");
            }
        }
    }
}

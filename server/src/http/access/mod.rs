//! Who may do what: roles, tokens, and the guards against web pages from elsewhere.

mod tokens;

use std::{net::IpAddr, path::PathBuf, sync::Arc};

use axum::http::{HeaderMap, HeaderValue, StatusCode, header, uri::Authority};
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use spritecast_engine::spec::Name;
use tokio::sync::watch;

use self::tokens::{BadSecret, Secret, Token, TokensError};
use super::problem::Problem;
use spritecast_runtime::{Caller, Role, RoleTooLow};

/// What one request may do.
#[derive(Clone)]
pub(crate) struct Grant {
    pub caller: Caller,
    /// The request's token, unless that is for other worlds.
    token: Option<Arc<Token>>,
    /// The role that the request would have without a token.
    everybody: Role,
}

impl Grant {
    /// For a request that another node has forwarded. That node has checked the token, and watches for its removal.
    pub fn forwarded(caller: Caller) -> Self {
        Self { everybody: caller.role, caller, token: None }
    }

    /// Whether it may know of this world.
    pub fn sees(&self, world: &str) -> bool {
        self.everybody >= Role::View || self.token.as_ref().is_some_and(|token| token.holds_for(world))
    }

    /// Whether its role holds only in some worlds.
    pub fn is_confined(&self) -> bool {
        self.caller.role > self.everybody && self.token.as_ref().is_some_and(|token| token.worlds.is_some())
    }
}

/// The flags about access.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Access")]
pub(crate) struct AccessFlags {
    /// A token with the role `control`
    #[arg(long, env = "SPRITECAST_TOKEN", value_name = "SECRET", hide_env_values = true)]
    token: Option<String>,
    /// A TOML file of [[token]] tables with name, secret, role and optional worlds; read again on SIGHUP
    #[arg(long, env = "SPRITECAST_TOKENS", value_name = "FILE")]
    tokens: Option<PathBuf>,
    /// The role of requests without a token [default: control on loopback if no token is set, else none]
    #[arg(long, env = "SPRITECAST_ANONYMOUS", value_name = "ROLE", value_parser = role_parser())]
    anonymous: Option<Role>,
    /// Let pages from this origin call the API, as in https://example.com, or * for all
    #[arg(long, env = "SPRITECAST_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = parse_origin)]
    allow_origin: Vec<String>,
    /// Let a loopback server without a token answer under this host name
    #[arg(long, env = "SPRITECAST_ALLOW_HOST", value_name = "HOST", value_delimiter = ',', value_parser = parse_host)]
    allow_host: Vec<String>,
}

/// A set of flags that the server does not start with.
#[derive(Debug, thiserror::Error)]
pub(crate) enum AccessError {
    #[error(
        "{0} can be reached from other machines, and no token is set; add --token SECRET or --tokens FILE, \
         or say with --anonymous ROLE what everyone may do"
    )]
    Exposed(IpAddr),
    #[error("--token: {0}")]
    Secret(#[from] BadSecret),
    #[error(transparent)]
    File(#[from] TokensError),
}

/// The rules of access of one server.
pub(crate) struct Access {
    /// Those of the file, and last that of `--token`.
    tokens: watch::Sender<Vec<Arc<Token>>>,
    own_token: Option<Token>,
    file: Option<PathBuf>,
    anonymous: Option<Role>,
    origins: Vec<String>,
    hosts: Vec<String>,
    loopback: bool,
}

impl Access {
    pub fn new(flags: AccessFlags, address: IpAddr) -> Result<Self, AccessError> {
        let secret = flags.token.as_deref().map(Secret::new).transpose()?;
        let access = Self {
            tokens: watch::Sender::default(),
            own_token: secret.map(|secret| Token { name: None, secret, role: Role::Control, worlds: None }),
            file: flags.tokens,
            anonymous: flags.anonymous,
            origins: flags.allow_origin,
            hosts: flags.allow_host,
            loopback: address.to_canonical().is_loopback(),
        };
        if !access.loopback && !access.takes_tokens() && access.anonymous.is_none() {
            return Err(AccessError::Exposed(address));
        }
        access.read_tokens()?;
        Ok(access)
    }

    pub fn has_tokens_file(&self) -> bool {
        self.file.is_some()
    }

    /// Reads the file, and says how many tokens it has. After a mistake, the old ones stay.
    pub fn read_tokens(&self) -> Result<usize, TokensError> {
        let listed = self.file.as_deref().map(tokens::read).transpose()?.unwrap_or_default();
        let count = listed.len();
        self.tokens.send_replace(listed.into_iter().chain(self.own_token.clone()).map(Arc::new).collect());
        Ok(count)
    }

    /// Waits until the token of a grant is removed, or no longer gives the same in this world.
    pub fn revoked(&self, grant: &Grant, world: &Name) -> impl Future<Output = ()> + Send + use<> {
        let (mut tokens, old, world) = (self.tokens.subscribe(), grant.token.clone(), world.clone());
        async move {
            let is_gone = |old: &Token, tokens: &[Arc<Token>]| {
                let same = |new: &Token| (&new.secret, &new.name, new.role) == (&old.secret, &old.name, old.role);
                !tokens.iter().any(|new| same(new) && new.holds_for(&world))
            };
            if let Some(old) = old
                && tokens.wait_for(|tokens| is_gone(&old, tokens)).await.is_ok()
            {
                return;
            }
            std::future::pending().await
        }
    }

    /// Refuses a request that a web page from elsewhere made. Answers the origin if it is a foreign one that is allowed.
    pub fn guard<'a>(&self, headers: &'a HeaderMap) -> Result<Option<&'a HeaderValue>, Problem> {
        let host = headers.get(header::HOST).map(|host| String::from_utf8_lossy(host.as_bytes()));
        if let Some(host) = host.as_deref().filter(|host| self.trusts_its_address() && !self.knows_host(host)) {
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

    /// What a request may do in its world, if that is at least `needed`.
    pub fn grant(
        &self,
        headers: &HeaderMap,
        query_token: Option<&str>,
        world: Option<&str>,
        needed: Role,
    ) -> Result<Grant, Problem> {
        let everybody = self.anonymous_role(headers);
        let offered = bearer(headers).map(|secret| (secret, Role::Control));
        let offered = offered.or(query_token.map(|secret| (secret.as_bytes(), Role::Play)));
        let Some((secret, most)) = offered.filter(|_| self.takes_tokens() && needed > Role::None) else {
            let grant = Grant { caller: Caller { role: everybody, name: None }, token: None, everybody };
            return if everybody >= needed { Ok(grant) } else { Err(self.too_low(everybody, needed, false)) };
        };
        let token = self.find(secret).ok_or_else(unknown_token)?;
        let (name, holds) = (token.name.clone(), world.is_none_or(|world| token.holds_for(world)));
        let role = if holds { token.role.min(most).max(everybody) } else { everybody };
        if role >= needed {
            Ok(Grant { caller: Caller { role, name }, token: holds.then_some(token), everybody })
        } else if holds {
            Err(self.too_low(role, needed, token.role >= needed))
        } else {
            let detail = "the token is not for this world; add the world to its list in the tokens file";
            Err(Problem::new(StatusCode::FORBIDDEN, detail))
        }
    }

    fn too_low(&self, role: Role, needed: Role, capped: bool) -> Problem {
        let cure = if !self.takes_tokens() {
            "start the server with --token SECRET or --anonymous ROLE"
        } else if capped {
            "?token= grants at most play, so send the token as Authorization: Bearer TOKEN"
        } else {
            "send a token that has it as Authorization: Bearer TOKEN"
        };
        let status = if role == Role::None { StatusCode::UNAUTHORIZED } else { StatusCode::FORBIDDEN };
        Problem::new(status, format!("{}; {cure}", RoleTooLow { needed, actual: role }))
    }

    fn find(&self, offered: &[u8]) -> Option<Arc<Token>> {
        let tokens = self.tokens.borrow();
        // No early end, so that the time taken says nothing about which token is near.
        tokens
            .iter()
            .fold(None, |found, token| if token.secret.is(offered).into() { Some(token) } else { found })
            .cloned()
    }

    /// A file counts while it is empty, or removing the last token would let everybody in.
    fn takes_tokens(&self) -> bool {
        self.own_token.is_some() || self.file.is_some()
    }

    fn anonymous_role(&self, headers: &HeaderMap) -> Role {
        let forwarded = || {
            [header::FORWARDED.as_str(), "x-forwarded-for", "x-real-ip"].iter().any(|name| headers.contains_key(*name))
        };
        self.anonymous
            .unwrap_or_else(|| if self.trusts_its_address() && !forwarded() { Role::Control } else { Role::None })
    }

    fn trusts_its_address(&self) -> bool {
        self.loopback && !self.takes_tokens()
    }

    fn knows_host(&self, host: &str) -> bool {
        let Ok(name) = parse_host(host) else { return false };
        name == "localhost"
            || name.ends_with(".localhost")
            || name.trim_matches(['[', ']']).parse().is_ok_and(|address: IpAddr| address.to_canonical().is_loopback())
            || self.hosts.iter().any(|allowed| allowed == "*" || *allowed == name)
    }
}

pub(crate) fn unknown_token() -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "the token is not known; check it, or ask for a new one")
}

fn bearer(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.as_bytes().split_at_checked("bearer ".len())?;
    scheme.eq_ignore_ascii_case(b"bearer ").then_some(secret.trim_ascii())
}

/// Either scheme counts, because a proxy in front may add TLS.
fn is_own_origin(origin: &str, host: &str) -> bool {
    let same = |scheme, port| {
        let bare = host.strip_suffix(port).unwrap_or(host);
        origin
            .strip_prefix(scheme)
            .is_some_and(|rest: &str| rest.eq_ignore_ascii_case(host) || rest.eq_ignore_ascii_case(bare))
    };
    same("http://", ":80") || same("https://", ":443")
}

fn role_parser() -> impl TypedValueParser<Value = Role> {
    let help = |role| match role {
        Role::None => "Nothing that needs a token",
        Role::View => "The picture and the status",
        Role::Play => "Also input, objects, contacts and events",
        Role::Control => "Everything",
    };
    let names = PossibleValuesParser::new(Role::ALL.map(|role| PossibleValue::new(role.name()).help(help(role))));
    names.map(|name| Role::from_name(&name).expect("the parser takes only the names of roles"))
}

/// The name alone, in lower case.
fn parse_host(text: &str) -> Result<String, &'static str> {
    let authority = text.trim().parse::<Authority>().ok().filter(|_| !text.contains('@'));
    let name = authority.map(|authority| authority.host().trim_end_matches('.').to_ascii_lowercase());
    name.ok_or("this is not a host name; write one as in board.example.com")
}

/// The origin as a browser sends it.
fn parse_origin(text: &str) -> Result<String, &'static str> {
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

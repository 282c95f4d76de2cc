//! Authenticates requests: works out the role of each from its token, or from the lack of one.

mod flags;
mod origins;
mod tokens;

use std::{net::IpAddr, path::PathBuf, sync::Arc};

use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use spritecast_engine::spec::Name;
use tokio::sync::watch;

pub use self::flags::AccessFlags;
use self::{
    origins::OriginPolicy,
    tokens::{BadSecret, Secret, Token, TokensError},
};
use super::problem::Problem;
use spritecast_runtime::{Caller, Role, RoleTooLow};

/// What one request may do.
#[derive(Clone)]
pub(crate) struct Grant {
    pub caller: Caller,
    /// The request's token, unless that is for other worlds.
    token: Option<Arc<Token>>,
    /// The role that the request would have without a token.
    anonymous_role: Role,
}

impl Grant {
    /// For a request that another node has forwarded. That node has checked the token, and watches for its removal.
    pub fn forwarded(caller: Caller) -> Self {
        Self { anonymous_role: caller.role, caller, token: None }
    }

    /// Whether the caller may learn that this world exists.
    pub fn sees(&self, world: &str) -> bool {
        self.anonymous_role >= Role::View || self.token.as_ref().is_some_and(|token| token.is_valid_for(world))
    }

    /// The caller in one world, for a request that names its worlds in its body.
    pub fn caller_in(&self, world: &str) -> Caller {
        let is_valid = self.token.as_ref().is_none_or(|token| token.is_valid_for(world));
        Caller { role: if is_valid { self.caller.role } else { self.anonymous_role }, name: self.caller.name.clone() }
    }

    /// Whether the caller's role is valid only in the worlds that its token lists.
    pub fn is_confined(&self) -> bool {
        self.caller.role > self.anonymous_role && self.token.as_ref().is_some_and(|token| token.worlds.is_some())
    }
}

/// Why the server does not start with the flags about access that it was given.
#[derive(Debug, thiserror::Error)]
pub enum AccessError {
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

/// The tokens and access rules of one server.
pub struct Access {
    /// The tokens of the file, followed by that of `--token`.
    tokens: watch::Sender<Vec<Arc<Token>>>,
    flag_token: Option<Token>,
    file: Option<PathBuf>,
    anonymous: Option<Role>,
    origin_policy: OriginPolicy,
    /// The server listens on the loopback and takes no tokens, so a request that reaches it directly is trusted.
    trusts_loopback: bool,
}

impl Access {
    pub fn new(flags: AccessFlags, address: IpAddr) -> Result<Self, AccessError> {
        let secret = flags.token.as_deref().map(Secret::new).transpose()?;
        let is_loopback = address.to_canonical().is_loopback();
        let trusts_loopback = is_loopback && secret.is_none() && flags.tokens.is_none();
        let access = Self {
            tokens: watch::Sender::default(),
            flag_token: secret.map(|secret| Token { name: None, secret, role: Role::Control, worlds: None }),
            file: flags.tokens,
            anonymous: flags.anonymous,
            origin_policy: OriginPolicy {
                origins: flags.allow_origin,
                hosts: flags.allow_host,
                checks_host: trusts_loopback,
            },
            trusts_loopback,
        };
        if !is_loopback && !access.takes_tokens() && access.anonymous.is_none() {
            return Err(AccessError::Exposed(address));
        }
        access.read_tokens()?;
        Ok(access)
    }

    #[cfg(unix)]
    pub fn has_tokens_file(&self) -> bool {
        self.file.is_some()
    }

    /// Reads the tokens file, and returns how many tokens it has. If the file has an error, the old tokens stay.
    pub fn read_tokens(&self) -> Result<usize, TokensError> {
        let listed = self.file.as_deref().map(tokens::read).transpose()?.unwrap_or_default();
        let count = listed.len();
        self.tokens.send_replace(listed.into_iter().chain(self.flag_token.clone()).map(Arc::new).collect());
        Ok(count)
    }

    /// Waits until the token of a grant is removed, or its name or role in this world changes.
    pub(crate) fn revoked(&self, grant: &Grant, world: &Name) -> impl Future<Output = ()> + Send + use<> {
        let (mut tokens, old, world) = (self.tokens.subscribe(), grant.token.clone(), world.clone());
        async move {
            let is_gone = |old: &Token, tokens: &[Arc<Token>]| {
                let same = |new: &Token| (&new.secret, &new.name, new.role) == (&old.secret, &old.name, old.role);
                !tokens.iter().any(|new| same(new) && new.is_valid_for(&world))
            };
            if let Some(old) = old
                && tokens.wait_for(|tokens| is_gone(&old, tokens)).await.is_ok()
            {
                return;
            }
            std::future::pending().await
        }
    }

    /// See [`OriginPolicy::check`].
    pub(crate) fn check_origin<'a>(&self, headers: &'a HeaderMap) -> Result<Option<&'a HeaderValue>, Problem> {
        self.origin_policy.check(headers)
    }

    /// Authenticates a request, and refuses it if its role in its `world` is below the `needed` one.
    pub(crate) fn grant(
        &self,
        headers: &HeaderMap,
        query_token: Option<&str>,
        world: Option<&str>,
        needed: Role,
    ) -> Result<Grant, Problem> {
        let anonymous_role = self.role_without_token(headers);
        let offered = bearer(headers).map(|secret| (secret, Role::Control));
        let offered = offered.or(query_token.map(|secret| (secret.as_bytes(), Role::Play)));
        let Some((secret, highest_role)) = offered.filter(|_| self.takes_tokens() && needed > Role::None) else {
            let grant = Grant { caller: Caller { role: anonymous_role, name: None }, token: None, anonymous_role };
            return if anonymous_role >= needed { Ok(grant) } else { Err(self.too_low(anonymous_role, needed, false)) };
        };
        let token = self.find(secret).ok_or_else(unknown_token)?;
        let (name, is_valid) = (token.name.clone(), world.is_none_or(|world| token.is_valid_for(world)));
        let role = if is_valid { token.role.min(highest_role).max(anonymous_role) } else { anonymous_role };
        if role >= needed {
            Ok(Grant { caller: Caller { role, name }, token: is_valid.then_some(token), anonymous_role })
        } else if is_valid {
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
        // Every token is compared, so that the time taken reveals nothing about any of them.
        tokens
            .iter()
            .fold(None, |found, token| if token.secret.matches(offered).into() { Some(token) } else { found })
            .cloned()
    }

    /// An empty tokens file counts too. Otherwise removing the last token would let everybody in.
    fn takes_tokens(&self) -> bool {
        self.flag_token.is_some() || self.file.is_some()
    }

    fn role_without_token(&self, headers: &HeaderMap) -> Role {
        let is_proxied =
            || headers.keys().any(|name| matches!(name.as_str(), "forwarded" | "x-forwarded-for" | "x-real-ip"));
        self.anonymous.unwrap_or_else(|| if self.trusts_loopback && !is_proxied() { Role::Control } else { Role::None })
    }
}

pub(crate) fn unknown_token() -> Problem {
    Problem::new(StatusCode::UNAUTHORIZED, "the token is not known; check it, or ask for a new one")
}

fn bearer(headers: &HeaderMap) -> Option<&[u8]> {
    let (scheme, secret) = headers.get(header::AUTHORIZATION)?.as_bytes().split_at_checked("bearer ".len())?;
    scheme.eq_ignore_ascii_case(b"bearer ").then_some(secret.trim_ascii())
}

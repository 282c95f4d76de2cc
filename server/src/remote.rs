//! The calls that `backup` and `restore` make to a running server.

use std::time::Duration;

use bytes::Bytes;
use serde::Deserialize;
use spritecast_api::parse_seconds;
use spritecast_connection::{Endpoint, Error, ServerUrl};
use spritecast_engine::spec::Name;
use tokio::time::{Instant, sleep, timeout};

use crate::{
    Failure, exit_with_usage_error,
    limits::{LIST_TIMEOUT, RETRY_PAUSE, RETRY_TIME},
};

/// The flags about the server.
#[derive(clap::Args)]
#[group(id = "remote")]
pub(crate) struct Flags {
    /// The server, or any node of a cluster, as in http://localhost:7878 or https://example.com/board
    url: String,
    /// A token with the role `control`, if the server wants one
    #[arg(long, env = "SPRITECAST_TOKEN", value_name = "SECRET", hide_env_values = true)]
    token: Option<String>,
    /// How long one world may take
    #[arg(long, value_name = "SECONDS", default_value = "600", value_parser = parse_seconds)]
    timeout: Duration,
}

/// A server that has answered.
pub(crate) struct RemoteServer {
    endpoint: Endpoint,
    timeout: Duration,
    /// The worlds that the token could see at first, in order of name.
    pub worlds: Vec<Name>,
}

#[derive(Deserialize)]
struct WorldList {
    worlds: Vec<WorldStatus>,
}

/// The fields of a status that are needed here.
#[derive(Deserialize)]
pub(crate) struct WorldStatus {
    name: Name,
    pub seq: u64,
}

impl RemoteServer {
    /// Asks the server for its worlds.
    pub async fn connect(flags: &Flags) -> Result<Self, Failure> {
        // The URL is not parsed by clap, whose error would print it with any token in it.
        let ServerUrl { mut endpoint, .. } =
            ServerUrl::parse(&flags.url).unwrap_or_else(|error| exit_with_usage_error(error.to_string()));
        if let Some(secret) = flags.token.as_ref().filter(|secret| !secret.is_empty()) {
            endpoint.token = Some(secret.clone());
        }
        let mut server = Self { endpoint, timeout: flags.timeout, worlds: Vec::new() };
        let list = server.call("GET", None, "", Bytes::new()).await?;
        let list: WorldList = serde_json::from_slice(&list)
            .map_err(|_| "the answer is not that of a spritecast server; check the address")?;
        server.worlds = list.worlds.into_iter().map(|status| status.name).collect();
        Ok(server)
    }

    /// Reads a route of a world, as in `/scene`. Gives `None` for a 404.
    pub async fn get(&self, world: &Name, route: &str) -> Result<Option<Vec<u8>>, Failure> {
        unless_not_found(self.call("GET", Some(world), route, Bytes::new()).await)
    }

    /// Like [`Self::get`], for a `PUT` that can safely be sent twice.
    pub async fn put(&self, world: &Name, route: &str, body: Bytes) -> Result<Option<Vec<u8>>, Failure> {
        unless_not_found(self.call("PUT", Some(world), route, body).await)
    }

    /// Tries again for a while if the failure may pass, as it does when a world moves to another node.
    async fn call(&self, method: &str, world: Option<&Name>, route: &str, body: Bytes) -> Result<Vec<u8>, Failure> {
        let limit = if world.is_some() { self.timeout } else { self.timeout.min(LIST_TIMEOUT) };
        let mut deadline = None;
        loop {
            let answer = self.endpoint.call(method, world.map(|name| &**name), route, body.clone());
            let answer = timeout(limit, answer).await.map_err(|_| {
                let cure = if world.is_some() { "raise --timeout" } else { "check the address, and the server's log" };
                format!("the server gave no whole answer within {limit:?}; {cure}")
            })?;
            let error = match answer {
                Ok(body) => return Ok(body),
                Err(error) => error,
            };
            let may_pass = match error {
                // A 429 is a limit on worlds, unless it is the answer to a read.
                Error::Refused { status: 429, .. } => method == "GET",
                // Without an earlier answer, the address is more likely to be wrong than the server to be restarting.
                Error::Unreachable { .. } | Error::Lost(_) => world.is_some(),
                _ => error.is_transient(),
            };
            if !may_pass || Instant::now() >= *deadline.get_or_insert(Instant::now() + self.timeout.min(RETRY_TIME)) {
                return Err(error.into());
            }
            sleep(RETRY_PAUSE).await;
        }
    }
}

fn unless_not_found(answer: Result<Vec<u8>, Failure>) -> Result<Option<Vec<u8>>, Failure> {
    match answer {
        Err(failure) if matches!(failure.downcast_ref(), Some(Error::Refused { status: 404, .. })) => Ok(None),
        answer => answer.map(Some),
    }
}

/// The worlds that `--world` has `chosen`, or else `all`. `holder` says in an error who has them.
pub(crate) fn select_worlds(all: &[Name], chosen: &[Name], holder: &str) -> Result<Vec<Name>, Failure> {
    if let Some(missing) = chosen.iter().find(|name| !all.contains(name)) {
        let near = spritecast_engine::closest(missing, all.iter().map(|name| &**name));
        let cure = near.map_or("leave out --world to take all".into(), |near| format!("did you mean {near:?}?"));
        return Err(format!("{holder} has no world {missing:?}; {cure}").into());
    }
    Ok(all.iter().filter(|name| chosen.is_empty() || chosen.contains(name)).cloned().collect())
}

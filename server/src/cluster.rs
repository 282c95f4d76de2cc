//! The flags that make a server a node of a cluster.

use std::{ffi::OsStr, net::SocketAddr, path::PathBuf};

use clap::{
    Arg, Command,
    builder::{BoolishValueParser, TypedValueParser},
    error::ErrorKind,
};
use spritecast_api::parse_size;
use spritecast_cluster::{MIN_STORE_BYTES, NatsConfig, PendingNode, ServerAddr};
use spritecast_engine::spec::Name;

use crate::Failure;

/// The flags about a cluster.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Cluster")]
pub(crate) struct ClusterFlags {
    /// Join the cluster on this NATS, as in nats://host:4222 or tls://host:4222; list several servers with commas
    #[arg(long, env = "SPRITECAST_NATS", value_name = "URL", value_delimiter = ',', hide_env_values = true)]
    #[arg(value_parser = ServerParser, conflicts_with = "data")]
    nats: Vec<ServerAddr>,
    /// Log in to NATS with this .creds file
    #[arg(long, env = "SPRITECAST_NATS_CREDS", value_name = "FILE", requires = "nats")]
    nats_creds: Option<PathBuf>,
    /// How many copies JetStream keeps; the first node decides [default: 3, or 1 on a lone NATS server]
    #[arg(long, env = "SPRITECAST_NATS_REPLICAS", value_name = "N", requires = "nats")]
    #[arg(value_parser = clap::value_parser!(u8).range(1..=5))]
    nats_replicas: Option<u8>,
    /// The most that the cluster stores in JetStream [default: as it is; at first up to 16GiB]
    #[arg(long, env = "SPRITECAST_NATS_MAX_BYTES", value_name = "SIZE", requires = "nats", value_parser = parse_max_bytes)]
    nats_max_bytes: Option<usize>,
    /// What the cluster calls this server [default: HOSTNAME-PORT]
    #[arg(long, env = "SPRITECAST_NODE", value_name = "NAME", requires = "nats")]
    node: Option<Name>,
    /// Own no worlds, and only serve those of other nodes
    #[arg(long, env = "SPRITECAST_RELAY", value_parser = BoolishValueParser::new())]
    pub relay: bool,
}

impl ClusterFlags {
    /// Connects to NATS, for a server that listens on `address`.
    pub async fn connect(self, address: SocketAddr) -> Result<PendingNode, Failure> {
        let config = NatsConfig {
            servers: self.nats,
            credentials: self.nats_creds,
            replicas: self.nats_replicas,
            max_bytes: self.nats_max_bytes,
        };
        PendingNode::connect(&config, self.node, address, self.relay).await
    }

    pub fn is_set(&self) -> bool {
        !self.nats.is_empty()
    }
}

fn parse_max_bytes(text: &str) -> Result<usize, String> {
    match parse_size(text)? {
        bytes if bytes < MIN_STORE_BYTES => {
            Err(format!("that is too little; give {}MiB or more", MIN_STORE_BYTES >> 20))
        }
        bytes => Ok(bytes),
    }
}

/// Parses the URL of a NATS server. Unlike clap's own parsers it does not quote a wrong one, which may hold a password.
#[derive(Clone)]
struct ServerParser;

impl TypedValueParser for ServerParser {
    type Value = ServerAddr;

    fn parse_ref(&self, command: &Command, _: Option<&Arg>, text: &OsStr) -> Result<ServerAddr, clap::Error> {
        const CURE: &str = "write one as in nats://127.0.0.1:4222 or tls://nats.example.com";
        let server = text.to_str().and_then(|text| text.trim().parse::<ServerAddr>().ok());
        server.filter(|server| ["nats", "tls"].contains(&server.scheme())).ok_or_else(|| {
            command
                .clone()
                .error(ErrorKind::InvalidValue, format!("--nats: this is not the URL of a NATS server; {CURE}"))
        })
    }
}

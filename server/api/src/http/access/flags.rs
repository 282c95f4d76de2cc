//! The command-line flags about access.

use std::path::PathBuf;

use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use spritecast_runtime::Role;

use super::origins::{parse_host, parse_origin};

/// The flags about access.
#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Access")]
pub struct AccessFlags {
    /// A token with the role `control`
    #[arg(long, env = "SPRITECAST_TOKEN", value_name = "SECRET", hide_env_values = true)]
    pub(super) token: Option<String>,
    /// A TOML file of [[token]] tables with name, secret, role and optional worlds; read again on SIGHUP
    #[arg(long, env = "SPRITECAST_TOKENS", value_name = "FILE")]
    pub(super) tokens: Option<PathBuf>,
    /// The role of requests without a token [default: control on loopback if no token is set, else none]
    #[arg(long, env = "SPRITECAST_ANONYMOUS", value_name = "ROLE", value_parser = role_parser())]
    pub(super) anonymous: Option<Role>,
    /// Let pages from this origin call the API, as in https://example.com, or * for all
    #[arg(long, env = "SPRITECAST_ALLOW_ORIGIN", value_name = "ORIGIN", value_delimiter = ',', value_parser = parse_origin)]
    pub(super) allow_origin: Vec<String>,
    /// Let a loopback server without a token answer under this host name
    #[arg(long, env = "SPRITECAST_ALLOW_HOST", value_name = "HOST", value_delimiter = ',', value_parser = parse_host)]
    pub(super) allow_host: Vec<String>,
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

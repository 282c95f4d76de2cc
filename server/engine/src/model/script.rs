//! A script as a scene names it, and as a world holds it.

use std::{fmt, sync::Arc};

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use spritecast_values::{Error, is_default};

/// A Luau script, from `file` or `source`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = r#"a script, such as {"file": "ship.luau"}"#)]
#[cfg_attr(feature = "schema", schemars(rename = "Script"))]
pub struct ScriptSpec {
    /// A path from the scene file's folder. Refused over HTTP.
    #[serde(skip_serializing_if = "is_default")]
    pub file: Option<String>,
    /// The script's text.
    #[serde(skip_serializing_if = "is_default")]
    pub source: Option<String>,
}

impl ScriptSpec {
    /// The script's text. The engine reads no `file`, so whoever loads a scene file has to replace it by a `source`.
    pub fn into_source(self) -> Result<String, Error> {
        match (self.file, self.source) {
            (None, Some(source)) => Ok(source),
            (None, None) => Err(Error::invalid("a script needs its text; give a file or a source")),
            (Some(_), _) => {
                Err(Error::invalid("a request never reads the server's disk; give a source instead").at("file"))
            }
        }
    }
}

/// A script's source, and the bytecode that a script runtime has compiled it to. Cheap to clone.
///
/// Only the source is serialised. A world compiles a deserialised script when the script is put into it.
#[derive(Clone)]
pub struct Script {
    source: Arc<str>,
    bytecode: Option<Arc<[u8]>>,
    /// The members of `world` that the source names, and `require` and `teleport` if it uses those of the sandbox.
    members: Vec<&'static str>,
}

impl Script {
    /// For a script runtime: `source`, and what the runtime has compiled it to.
    pub fn compiled(source: &str, bytecode: Vec<u8>) -> Self {
        Self { source: source.into(), bytecode: Some(bytecode.into()), members: Vec::new() }
    }

    /// For a script runtime: says which members of the global `world`, and which other calls of the sandbox, the source names.
    #[must_use]
    pub fn naming(self, members: Vec<&'static str>) -> Self {
        Self { members, ..self }
    }

    /// Whether the source has `world.MEMBER`. A script can also reach a member without naming it so.
    pub(crate) fn names_member(&self, member: &str) -> bool {
        self.members.contains(&member)
    }

    /// Whether the script uses the sandbox's `require`.
    pub fn requires_others(&self) -> bool {
        self.names_member("require")
    }

    /// The source, as it was given.
    pub fn source(&self) -> &str {
        &self.source
    }

    /// The bytecode. Every script that a world holds has it.
    pub fn bytecode(&self) -> Option<&[u8]> {
        self.bytecode.as_deref()
    }

    pub(crate) fn memory(&self) -> usize {
        self.source.len() + self.bytecode().map_or(0, <[u8]>::len)
    }

    pub(crate) fn to_spec(&self) -> ScriptSpec {
        ScriptSpec { file: None, source: Some(self.source().to_owned()) }
    }
}

impl fmt::Debug for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Script({} bytes)", self.source.len())
    }
}

impl Serialize for Script {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.source)
    }
}

impl<'de> Deserialize<'de> for Script {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Ok(Self { source: String::deserialize(from)?.into(), bytecode: None, members: Vec::new() })
    }
}

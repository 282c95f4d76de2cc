//! A script's source, and the bytecode that it comes to.

use std::{fmt, sync::Arc};

use mlua::chunk::Compiler;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

use super::{Failure, limits::SOURCE_BYTES, maths, rewrite::rewrite};
use crate::{Error, spec::ScriptSpec};

/// The functions that Luau must not call directly, mostly because the sandbox replaces them, apart from those of `maths`.
const REPLACED: &[&str] = &[
    "getmetatable",
    // Native code would fuse its multiplication and addition.
    "math.lerp",
    "rawset",
    "setmetatable",
    "string.byte",
    "string.char",
    "string.sub",
    "table.insert",
    "table.unpack",
    "tostring",
    "unpack",
];

/// Luau source that compiles. Cheap to clone.
#[derive(Clone)]
pub struct Script {
    source: Arc<str>,
    pub(super) bytecode: Arc<[u8]>,
}

impl Script {
    /// Compiles a script, or refuses it with its line.
    pub fn new(source: &str) -> Result<Self, Error> {
        if source.len() > SOURCE_BYTES {
            let size = source.len();
            return Err(Error::limit(format!(
                "{size} bytes are past the limit of {SOURCE_BYTES} for a script; split it up"
            )));
        }
        let text = source.strip_prefix('\u{feff}').unwrap_or(source);
        if let Some((before, _)) = text.split_once('\0') {
            let line = before.matches('\n').count() as u32 + 1;
            return Err(Failure::new(line, "a script cannot hold a zero byte; save it as UTF-8 text").into());
        }
        // The script as it was written gives the best messages, and lets the rewriter count on sound syntax.
        compile(text)?;
        Ok(Self { bytecode: compile(&rewrite(text)?)?.into(), source: source.into() })
    }

    /// Compiles a `source`. The engine reads no `file`: whoever loads a scene file puts its text there first.
    pub fn from_spec(spec: ScriptSpec) -> Result<Self, Error> {
        match (spec.file, spec.source) {
            (None, Some(source)) => Self::new(&source),
            (None, None) => Err(Error::invalid("a script needs its text; give a file or a source")),
            (Some(_), _) => {
                Err(Error::invalid("a request never reads the server's disk; give a source instead").at("file"))
            }
        }
    }

    pub(crate) fn to_spec(&self) -> ScriptSpec {
        ScriptSpec { file: None, source: Some(self.source().to_owned()) }
    }

    /// The source, as it was given.
    pub fn source(&self) -> &str {
        &self.source
    }
}

fn compile(source: &str) -> Result<Vec<u8>, Failure> {
    let of_maths = maths::names().map(|name| format!("math.{name}"));
    let compiler = Compiler::new()
        // Level 2 would fold calls of `math` with the platform's library.
        .set_optimization_level(1)
        .set_mutable_globals(["world"])
        .set_disabled_builtins(REPLACED.iter().map(|name| name.to_string()).chain(of_maths));
    compiler.compile(source).map_err(|error| {
        let mlua::Error::SyntaxError { message, .. } = error else { return Failure::new(1, error.to_string()) };
        let placed = message
            .trim_start_matches(':')
            .split_once(": ")
            .and_then(|(line, cause)| Some((line.parse().ok()?, cause)));
        let (line, cause) = placed.unwrap_or((1, &message));
        Failure::new(line, cause)
    })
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
        Self::new(&String::deserialize(from)?).map_err(de::Error::custom)
    }
}

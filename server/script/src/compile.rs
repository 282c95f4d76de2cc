//! Compiles a script's source to instrumented Luau bytecode.

use mlua::chunk::Compiler;
use spritecast_engine::{Reserve, Script, script::ScriptFailure};
use spritecast_values::Error;

use crate::{
    bindings::world::MEMBERS,
    limits::SOURCE_BYTES,
    maths,
    rewrite::{Form, Rewritten, named_calls, rewrite},
};

/// The built-in functions that Luau must not call directly, mostly because the sandbox replaces them. Those of
/// [`maths`] come on top.
const DISABLED_BUILTINS: &[&str] = &[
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

/// Luau's direct calls of these, and its native code for them, convert to integers without `include/x86_conversions.h`.
/// So they are disabled on every processor but x86-64.
const CONVERTING_BUILTINS: &[&str] = &[
    "bit32.arshift",
    "bit32.band",
    "bit32.bnot",
    "bit32.bor",
    "bit32.btest",
    "bit32.bxor",
    "bit32.byteswap",
    "bit32.countlz",
    "bit32.countrz",
    "bit32.extract",
    "bit32.lrotate",
    "bit32.lshift",
    "bit32.replace",
    "bit32.rrotate",
    "bit32.rshift",
    "math.ldexp",
];

/// Estimates of the memory that compiling takes: for the tokens, and for Luau's syntax tree of the instrumented source.
/// That source may be nearly 40 times as long as the one that was written.
const BYTES_PER_SOURCE_BYTE: usize = 100;
const BYTES_PER_INSTRUMENTED_BYTE: usize = 36;

/// See [`ScriptRuntime::compile`](spritecast_engine::script::ScriptRuntime::compile).
pub fn compile(source: &str, reserve: Reserve<'_>) -> Result<Script, Error> {
    if source.len() > SOURCE_BYTES {
        let size = source.len();
        return Err(Error::limit(format!(
            "{size} bytes are past the limit of {SOURCE_BYTES} for a script; split it up"
        )));
    }
    let text = source.strip_prefix('\u{feff}').unwrap_or(source);
    if let Some((before, _)) = text.split_once('\0') {
        let line = before.matches('\n').count() as u32 + 1;
        return Err(ScriptFailure::new(line, "a script cannot hold a zero byte; save it as UTF-8 text").into());
    }
    reserve(BYTES_PER_SOURCE_BYTE * text.len())?;
    // The source as it was written gives the best messages, and once it compiles the rewriter can trust its syntax.
    to_bytecode(text)?;
    // A function that is near Luau's limit of locals, upvalues or registers has no room for those of a quicker form.
    let mut instrumented = instrument(text, Form::Shortcuts, reserve)?;
    for form in [Form::Plain, Form::ChargeByCall] {
        if instrumented.is_err() {
            instrumented = instrument(text, form, reserve)?;
        }
    }
    let (bytecode, uses_require) = instrumented?;
    let mut calls = named_calls(text, MEMBERS);
    calls.extend(uses_require.then_some("require"));
    Ok(Script::compiled(source, bytecode).naming(calls))
}

/// The bytecode of a script in one form, and whether it uses `require`. The outer error is a refusal of memory, which
/// must not lead to another form, since a replay would not meet it.
fn instrument(text: &str, form: Form, reserve: Reserve<'_>) -> Result<Result<(Vec<u8>, bool), ScriptFailure>, Error> {
    let Rewritten { chunk, uses_require } = match rewrite(text, form) {
        Ok(rewritten) => rewritten,
        Err(failure) => return Ok(Err(failure)),
    };
    reserve(BYTES_PER_SOURCE_BYTE * text.len() + BYTES_PER_INSTRUMENTED_BYTE * chunk.len())?;
    Ok(to_bytecode(&chunk).map(|bytecode| (bytecode, uses_require)))
}

fn to_bytecode(source: &str) -> Result<Vec<u8>, ScriptFailure> {
    let of_maths = maths::names().map(|name| format!("math.{name}"));
    let converting = if cfg!(target_arch = "x86_64") { &[] } else { CONVERTING_BUILTINS };
    let compiler = Compiler::new()
        // Level 2 would fold calls of `math` with the platform's library.
        .set_optimization_level(1)
        .set_mutable_globals(["world"])
        .set_disabled_builtins(DISABLED_BUILTINS.iter().chain(converting).map(|name| name.to_string()).chain(of_maths));
    compiler.compile(source).map_err(|error| {
        let mlua::Error::SyntaxError { message, .. } = error else { return ScriptFailure::new(1, error.to_string()) };
        // Luau's message has the form ":LINE: CAUSE".
        let parts = message.trim_start_matches(':').split_once(": ");
        let (line, cause) = parts.and_then(|(line, cause)| Some((line.parse().ok()?, cause))).unwrap_or((1, &message));
        ScriptFailure::new(line, cause)
    })
}

//! Instruments a script's source, so that its work is counted and its results are the same on every machine.
//!
//! Every token stays on its line, so errors name the lines of the source as it was written.
//!
//! - Each function, loop and long branch is charged for its tokens on entry, and `..` for the string that it makes.
//! - `^` goes through `libm`, and `for ... in` visits a table in an order that depends on its keys alone.
//! - A variable that outlives the script's loading cannot be assigned afterwards, and its value is frozen.
//! - A handler reaches its own object's position, velocity and data without a metatable, and those of the objects that
//!   it finds.
//!
//! The charges decide where a handler is stopped, so a change in them changes how stored journals replay. So does a change
//! in the depth of the calls that are inserted, since that decides where an endless recursion overflows the stack.
//!
//! # Why the parser is not a library's
//!
//! Stored worlds hold scripts, so the parser has to accept all that they may contain, and must not overflow its stack
//! on any upload. None of these does both for Luau 0.740, the version that `mlua` 0.12.2 bundles:
//!
//! | parser | obstacle |
//! |---|---|
//! | `full_moon` 3.0.0 | Refuses `@[native]`, `@[deprecated { use = 'g' }]`, `0_x1F`, `1e_1`, `\z` before an empty line, and a form feed. Has no limit on recursion: unoptimised, it overflows a 2 MiB stack at 80 nested parentheses, which aborts the process. |
//! | `luau-parser` 0.2.68 | Refuses `const k = 2`, `f<<number>>(1)` and `@[native]`, and overflows its stack likewise. |
//! | `luaur-ast` 0.1.8 | A port of Luau's parser whose tree consists of raw pointers, which only `unsafe` code can follow. |
//! | Luau's own | `mlua` exposes the compiler, but no syntax tree. |
//!
//! `tests/e2e/scripts/language.rs` runs those inputs.

mod expression;
mod fast_path;
mod found_objects;
mod lexer;
mod near_loop;
mod scope;
mod statement;
mod types;

use spritecast_engine::script::ScriptFailure;

use self::{
    lexer::{Token, TokenKind},
    scope::Local,
};
use crate::limits::NESTING;

/// The prefix of every name that the rewriter adds. Scripts may not use it.
const RESERVED_PREFIX: &str = "__sc_";

/// The start of every rewritten script. Names the sandbox's hooks, in the order in which `luau/dispatch.luau` passes
/// them.
///
/// | after the prefix | is |
/// |---|---|
/// | `context` | the list of counters and flags that `luau/meter.luau` describes |
/// | `counter` | a buffer with the work that the handler may still do |
/// | `meter` | a table with that `counter`, `readf64`, `writef64`, `charge`, and `out_of_work`, which stops the handler |
/// | `made` | a function that charges for a new string, and returns the string |
/// | `pow` | the replacement of `^` |
/// | `each` | a function that turns the operands of `for ... in` into an iterator with a fixed order |
/// | `keep` | a function that registers a variable whose value must be frozen once the script has loaded |
/// | `refuse` | a function that raises the error for a forbidden assignment |
/// | `current` | the handle of the object whose handler is running |
/// | `current_fields` | a plain table with the cached fields of that object |
/// | `get`, `near`, `find`, `states`, `data` | the functions that [`found_objects`] calls |
/// | `near_loop`, `fields`, `data_to_read`, `read_key`, `handle` | those that [`near_loop`] calls |
///
/// The global `buffer` is `nil` for scripts, so `buffer or __sc_meter` is always that table. But Luau's compiler takes such a
/// local for the library, and turns calls of `readf64` and `writef64` into its built-in instructions.
const PROLOGUE: &str = "local __sc_context, __sc_counter, __sc_meter, __sc_made, __sc_pow, __sc_each, __sc_keep, __sc_refuse, \
    __sc_current, __sc_current_fields, __sc_get, __sc_near, __sc_find, __sc_states, __sc_data, \
    __sc_near_loop, __sc_fields, __sc_data_to_read, __sc_read_key, __sc_handle = ... \
    local __sc_meter = buffer or __sc_meter \
    local __sc_select, __sc_type, __sc_abs, __sc_rawget, __sc_rawequal = select, type, math.abs, rawget, rawequal \
    return function(...)";

/// Luau expression: whether a script's top level is running.
const IS_LOADING: &str = "__sc_context[2]";
/// Luau expression: whether the handler has changed its object's velocity without logging the write.
const VELOCITY_DIRTY: &str = "__sc_context[4]";
/// Luau expression: whether the handler may have changed some object's `data`.
const DATA_DIRTY: &str = "__sc_context[5]";
/// Luau expression: whether the handler has set a key of its own object's `data`.
const OWN_DATA_DIRTY: &str = "__sc_context[9]";
/// Luau expression: a number that rises whenever a position or a velocity may have changed, but for the current object's velocity.
const WRITE_COUNT: &str = "__sc_context[11]";
/// The index in the context of how many items follow it, and the most that may. `log_noted` in `luau/data.luau` reads them.
const NOTED_COUNT: usize = 12;
const MAX_NOTED: usize = 16;

/// The work of entering a function, or of one iteration of a loop.
const ENTRY_WORK: u32 = 8;
/// A branch that costs up to this much is charged to the block around it, whether or not the branch runs.
const MAX_MERGED_BRANCH_WORK: u32 = 100;
/// The work of making a table, and of each entry in its constructor. A closure costs twice as much.
const ALLOCATION_WORK: u32 = 32;
/// The work of storing in a table, which may have to grow.
const STORE_WORK: u32 = 48;

type Parsed<T = ()> = Result<T, ScriptFailure>;

/// A recursive-descent parser that edits the tokens as it consumes them, and builds no tree.
///
/// Its methods refer to tokens by their index in `tokens`.
struct Rewriter<'a> {
    tokens: Vec<Token<'a>>,
    /// The index of the next token to consume.
    position: usize,
    /// The work of the consumed tokens that no block has been charged for yet.
    work: u32,
    /// The depth of the parser's recursion.
    nesting: usize,
    /// How many functions enclose the next token.
    function_depth: u32,
    /// The locals in scope, oldest first.
    locals: Vec<Local>,
    /// The tokens that name the global `require`.
    requires: Vec<usize>,
    form: Form,
}

/// How a script is instrumented. Each form is slower than the one before it, and leaves more room below Luau's limits.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Form {
    /// With the shortcuts that take more locals and upvalues: those of [`found_objects`] and [`near_loop`], noting keys of `data`,
    /// and the quicker forms of [`fast_path`] and of a charge.
    Shortcuts,
    Plain,
    /// Each charge is a call, which takes fewer registers.
    ChargeByCall,
}

/// A script, instrumented.
pub(crate) struct Rewritten {
    /// The source of a chunk that takes the hooks of [`PROLOGUE`] and returns the script's top level as a function.
    pub chunk: String,
    /// Whether it uses the global `require`. One that tests for it, as in `require or …`, was written to do without.
    pub uses_require: bool,
}

/// Those of `members` that the source names as `world.MEMBER`, and `teleport` if it calls that method and defines none.
pub(crate) fn named_calls(source: &str, members: &[&'static str]) -> Vec<&'static str> {
    let tokens = lexer::tokenize(source);
    let is_access = |index: usize| tokens[index].text == "world" && tokens[index + 1].text == ".";
    let is_global = |index: usize| index == 0 || tokens[index - 1].text != ".";
    let accesses = (0..tokens.len().saturating_sub(2)).filter(|&index| is_access(index) && is_global(index));
    let named: Vec<_> = accesses.map(|index| &*tokens[index + 2].text).collect();
    let before = |index: usize, distance: usize| index.checked_sub(distance).map_or("", |index| &*tokens[index].text);
    let teleports: Vec<_> = (0..tokens.len()).filter(|&index| tokens[index].text == "teleport").collect();
    let is_call = |&index: &usize| before(index, 1) == ":" && before(index, 3) != "function";
    let teleport = (!teleports.is_empty() && teleports.iter().all(is_call)).then_some("teleport");
    members.iter().copied().filter(|member| named.contains(member)).chain(teleport).collect()
}

/// Instruments a script.
///
/// Luau must have compiled `source` without an error, since the rewriter does not check all of the syntax.
pub(crate) fn rewrite(source: &str, form: Form) -> Parsed<Rewritten> {
    let mut tokens = lexer::tokenize(source);
    let is_reserved = |token: &&Token| token.kind == TokenKind::Word && token.text.starts_with(RESERVED_PREFIX);
    if let Some(token) = tokens.iter().find(is_reserved) {
        let message = format!("names that start with {RESERVED_PREFIX} are reserved; choose another");
        return Err(ScriptFailure::new(token.line, message));
    }
    // The prologue is the token that opens the top level, which is then a block like any other.
    tokens.insert(0, Token::new(TokenKind::Symbol, PROLOGUE, 1, 0));
    let mut rewriter = Rewriter {
        tokens,
        position: 1,
        work: 0,
        nesting: 0,
        function_depth: 0,
        locals: Vec::new(),
        requires: Vec::new(),
        form,
    };
    rewriter.metered_block(0, ENTRY_WORK)?;
    if rewriter.kind() != TokenKind::End {
        return Err(rewriter.unexpected());
    }
    let Rewriter { tokens, requires, .. } = rewriter;
    let is_tested = |&index: &usize| {
        matches!(&*tokens[index + 1].text, "or" | "and" | "then" | "==" | "~=")
            || index > 1 && matches!(&*tokens[index - 2].text, "type" | "typeof") && tokens[index + 1].text == ")"
    };
    let uses_require = !requires.is_empty() && !requires.iter().any(is_tested);
    Ok(Rewritten { chunk: lexer::join(&tokens) + " end", uses_require })
}

impl Rewriter<'_> {
    /// The kind of the next token.
    fn kind(&self) -> TokenKind {
        self.tokens[self.position].kind
    }

    /// The text of the next token.
    fn text(&self) -> &str {
        self.peek(0)
    }

    /// The text of the token `distance` after the next one, or `""` past the end.
    fn peek(&self, distance: usize) -> &str {
        self.tokens.get(self.position + distance).map_or("", |token| &token.text)
    }

    /// The index of the last token consumed.
    fn previous(&self) -> usize {
        self.position - 1
    }

    /// Consumes the next token, counts one unit of work for it, and returns its index.
    fn advance(&mut self) -> Parsed<usize> {
        if self.kind() == TokenKind::End {
            return Err(self.unexpected());
        }
        self.work += 1;
        self.position += 1;
        Ok(self.previous())
    }

    /// Consumes the next token if its text is `text`, and says whether it did.
    fn accept(&mut self, text: &str) -> bool {
        self.text() == text && self.advance().is_ok()
    }

    fn expect(&mut self, text: &str) -> Parsed<usize> {
        if self.text() == text { self.advance() } else { Err(self.unexpected()) }
    }

    fn expect_word(&mut self) -> Parsed<usize> {
        if self.kind() == TokenKind::Word { self.advance() } else { Err(self.unexpected()) }
    }

    fn failure(&self, message: String) -> ScriptFailure {
        ScriptFailure::new(self.tokens[self.position].line, message)
    }

    fn unexpected(&self) -> ScriptFailure {
        self.failure(format!("the syntax at {:?} is not supported in scripts; write it another way", self.text()))
    }

    /// Runs `parse` one level deeper. Every recursion goes through here, which bounds the use of the stack.
    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == NESTING {
            return Err(self.failure(format!("this is past the limit of {NESTING} levels of nesting; split it up")));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// Inserts `code` before the token `index`, and before any code that was inserted there earlier.
    fn prepend(&mut self, index: usize, code: &str) {
        self.tokens[index].before.insert_str(0, code);
    }

    /// Inserts `code` after the last token consumed, and after any code that was inserted there earlier.
    fn append(&mut self, code: &str) {
        let previous = self.previous();
        self.tokens[previous].after += code;
    }

    /// Puts `open` and `close` around the tokens from `first` to the last one consumed.
    fn wrap(&mut self, first: usize, open: &str, close: &str) {
        self.prepend(first, open);
        self.append(close);
    }

    /// Inserts code after the token `opener` that charges `amount`, a Luau expression, to the running handler.
    fn charge(&mut self, opener: usize, amount: impl std::fmt::Display) {
        let counter = if self.has_shortcuts() { "__sc_counter" } else { "__sc_meter.counter" };
        let (read, write) = (format!("__sc_meter.readf64({counter}, 0)"), format!("__sc_meter.writef64({counter}, 0,"));
        let stop = "< 0 then __sc_meter.out_of_work() end";
        self.tokens[opener].after += &match self.form {
            Form::Shortcuts => {
                format!(" do local __sc_left = {read} - {amount} {write} __sc_left) if __sc_left {stop} end;")
            }
            Form::Plain => format!(" {write} {read} - {amount}) if {read} {stop};"),
            Form::ChargeByCall => format!(" __sc_meter.charge({amount});"),
        };
    }

    fn has_shortcuts(&self) -> bool {
        self.form == Form::Shortcuts
    }
}

//! Adds to a script's source what Luau cannot do by itself, and keeps every token on its line.
//!
//! - Each function, loop and long branch pays for its tokens as it starts, and `..` pays for the string that it makes.
//! - `^` goes through `libm`, and `for ... in` visits a table in an order that depends on its keys alone.
//! - A variable that outlives the script's loading cannot be assigned afterwards, and its value is frozen.
//! - A handler reaches its own object's position, velocity and data directly.

mod expression;
mod lexer;
mod own;
mod scope;
mod statement;
mod types;

use self::{
    lexer::{Kind, Token},
    scope::Local,
};
use super::{Failure, limits::NESTING};

/// Starts every name that the rewriter adds.
const RESERVED: &str = "__sc_";

/// Takes the hooks in the order in which `luau/dispatch.luau` passes them.
const PROLOGUE: &str = "local __sc_gauge, __sc_over, __sc_made, __sc_pow, __sc_each, __sc_keep, __sc_refuse, __sc_me, __sc_own = ... \
    local __sc_select, __sc_type, __sc_abs = select, type, math.abs \
    return function(...)";

/// The work of entering a function or going round a loop.
const ROUND_WORK: u32 = 8;
/// A cheaper branch is paid for by the block around it, whether or not it runs.
const SEPARATE_WORK: u32 = 100;
/// The work of making a table or a closure, and of each entry that a table is made with.
const ALLOCATION_WORK: u32 = 32;
/// The work of storing in a table, which may have to grow.
const STORE_WORK: u32 = 48;

type Parsed<T = ()> = Result<T, Failure>;

/// A recursive-descent parser that edits the tokens as it goes, and builds no tree.
struct Rewriter<'a> {
    tokens: Vec<Token<'a>>,
    /// The next token.
    at: usize,
    /// The work of the tokens that no block has paid for yet.
    work: u32,
    nesting: usize,
    /// How many functions are around the next token.
    depth: u32,
    locals: Vec<Local>,
}

/// A chunk that takes the hooks and returns the script's top level as a function. Luau must have accepted `source`.
pub(super) fn rewrite(source: &str) -> Parsed<String> {
    let mut tokens = lexer::tokens(source);
    if let Some(token) = tokens.iter().find(|token| token.kind == Kind::Word && token.text.starts_with(RESERVED)) {
        return Err(Failure::new(token.line, format!("names that start with {RESERVED} are reserved; choose another")));
    }
    // The top level is a block like any other, with a token of its own that opens it.
    tokens.splice(0..0, lexer::tokens(""));
    tokens[0].text = PROLOGUE.into();
    let mut rewriter = Rewriter { tokens, at: 1, work: 0, nesting: 0, depth: 0, locals: Vec::new() };
    rewriter.paid_block(0, ROUND_WORK)?;
    if rewriter.kind() != Kind::End {
        return Err(rewriter.unexpected());
    }
    Ok(lexer::join(&rewriter.tokens) + " end")
}

impl Rewriter<'_> {
    fn kind(&self) -> Kind {
        self.tokens[self.at].kind
    }

    fn text(&self) -> &str {
        self.ahead(0)
    }

    fn ahead(&self, distance: usize) -> &str {
        self.tokens.get(self.at + distance).map_or("", |token| &token.text)
    }

    /// Passes a token, and gives its index.
    fn advance(&mut self) -> Parsed<usize> {
        if self.kind() == Kind::End {
            return Err(self.unexpected());
        }
        self.work += 1;
        self.at += 1;
        Ok(self.at - 1)
    }

    fn accept(&mut self, text: &str) -> bool {
        self.text() == text && self.advance().is_ok()
    }

    fn expect(&mut self, text: &str) -> Parsed<usize> {
        if self.text() == text { self.advance() } else { Err(self.unexpected()) }
    }

    fn word(&mut self) -> Parsed<usize> {
        if self.kind() == Kind::Word { self.advance() } else { Err(self.unexpected()) }
    }

    fn failure(&self, message: String) -> Failure {
        Failure::new(self.tokens[self.at].line, message)
    }

    fn unexpected(&self) -> Failure {
        self.failure(format!("the syntax at {:?} is not supported in scripts; write it another way", self.text()))
    }

    fn nested<T>(&mut self, parse: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        if self.nesting == NESTING {
            return Err(self.failure(format!("this is past the limit of {NESTING} levels of nesting; split it up")));
        }
        self.nesting += 1;
        let parsed = parse(self);
        self.nesting -= 1;
        parsed
    }

    /// Puts text around the tokens from `first` to the last one passed, outside all that is there already.
    fn wrap(&mut self, first: usize, open: &str, close: &str) {
        self.tokens[first].before.insert_str(0, open);
        self.tokens[self.at - 1].after += close;
    }

    /// Makes the block after the token `opener` pay `amount`, which is an expression.
    fn charge(&mut self, opener: usize, amount: impl std::fmt::Display) {
        self.tokens[opener].after += &format!(" __sc_gauge[1] -= {amount} if __sc_gauge[1] < 0 then __sc_over() end;");
    }
}

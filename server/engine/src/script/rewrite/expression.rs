//! Expressions.

use super::{ALLOCATION_WORK, Kind, Parsed, Rewriter};

/// What an expression would assign to.
#[derive(Clone, Copy)]
pub(super) enum Target {
    /// The variable of this token.
    Name(usize),
    /// An entry of a table, whose key follows this `.` or `[`.
    Entry(usize),
    Nothing,
}

/// How tightly an operator holds what is to its left, and what is to its right.
fn priority(operator: &str) -> Option<(u8, u8)> {
    Some(match operator {
        "or" => (1, 1),
        "and" => (2, 2),
        "==" | "~=" | "<" | "<=" | ">" | ">=" => (3, 3),
        ".." => (5, JOINED),
        "+" | "-" => (6, 6),
        "*" | "/" | "//" | "%" => (7, 7),
        "^" => (10, 9),
        _ => return None,
    })
}

/// The priority to the right of `..`.
const JOINED: u8 = 4;
const UNARY: u8 = 8;

impl Rewriter<'_> {
    pub(super) fn expressions(&mut self) -> Parsed {
        self.expression()?;
        while self.accept(",") {
            self.expression()?;
        }
        Ok(())
    }

    pub(super) fn expression(&mut self) -> Parsed {
        self.nested(|this| this.operation(0))
    }

    fn operation(&mut self, above: u8) -> Parsed {
        let first = self.at;
        if self.accept("not") || self.accept("-") || self.accept("#") {
            self.nested(|this| this.operation(UNARY))?;
        } else {
            self.operand()?;
            if self.accept("::") {
                self.type_expression()?;
            }
        }
        while let Some((_, right)) = priority(self.text()).filter(|&(left, _)| left > above) {
            let operator = self.advance()?;
            self.nested(|this| this.operation(right))?;
            match &*self.tokens[operator].text {
                "^" => {
                    self.tokens[operator].text = ",".into();
                    self.wrap(first, "__sc_pow(", ")");
                }
                // A chain makes one string, so only its start is wrapped.
                ".." if above != JOINED => self.wrap(first, "__sc_made(", ")"),
                _ => {}
            }
        }
        Ok(())
    }

    fn operand(&mut self) -> Parsed {
        self.attributes()?;
        match (self.kind(), self.text()) {
            (Kind::Number | Kind::Text, _) | (_, "nil" | "true" | "false" | "...") => self.advance().map(drop),
            (Kind::OpenText, _) => {
                while self.kind() == Kind::OpenText {
                    self.advance()?;
                    self.expression()?;
                }
                self.advance().map(drop)
            }
            (_, "function") => self.advance().and_then(|_| self.function(None)),
            (_, "{") => self.table(),
            (_, "if") => {
                while self.accept("if") || self.accept("elseif") {
                    self.expression()?;
                    self.expect("then")?;
                    self.expression()?;
                }
                self.expect("else")?;
                self.expression()
            }
            _ => self.suffixed().map(drop),
        }
    }

    fn table(&mut self) -> Parsed {
        self.expect("{")?;
        self.work += ALLOCATION_WORK;
        while !self.accept("}") {
            if self.accept("[") {
                self.expression()?;
                self.expect("]")?;
                self.expect("=")?;
            } else if self.kind() == Kind::Word && self.ahead(1) == "=" {
                self.at += 2;
            }
            self.expression()?;
            self.work += ALLOCATION_WORK;
            let _ = self.accept(",") || self.accept(";");
        }
        Ok(())
    }

    /// A name or a bracket, and the indexes and calls after it.
    pub(super) fn suffixed(&mut self) -> Parsed<Target> {
        let mut target = Target::Nothing;
        if self.accept("(") {
            self.expression()?;
            self.expect(")")?;
        } else {
            let name = self.word()?;
            self.note_use(name);
            self.note_read(name);
            target = Target::Name(name);
        }
        loop {
            let opener = self.at;
            match self.text() {
                "." | ":" => self.advance().and_then(|_| self.word()).map(drop)?,
                "[" => {
                    self.advance()?;
                    self.expression()?;
                    self.expect("]")?;
                }
                "(" => {
                    self.advance()?;
                    if self.text() != ")" {
                        self.expressions()?;
                    }
                    self.expect(")")?;
                }
                "{" => self.table()?,
                "<" if self.ahead(1) == "<" => self.generics()?,
                text if text.starts_with(['"', '\'', '[']) => drop(self.advance()?),
                _ => return Ok(target),
            }
            target = Target::Entry(opener);
        }
    }
}

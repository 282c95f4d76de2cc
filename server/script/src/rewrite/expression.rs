//! Parses expressions, counts their work, and replaces `^` and `..` with calls of the sandbox.

use super::{ALLOCATION_WORK, Parsed, Rewriter, lexer::TokenKind};

/// What an expression refers to if it stands on the left of an assignment.
#[derive(Clone, Copy)]
pub(super) enum AssignTarget {
    /// The variable that this token names.
    Name(usize),
    /// An entry of a table. The token is the `.` or `[` before the key.
    Index(usize),
    NotAssignable,
}

/// How tightly a binary operator binds its left and its right operand. The numbers are those of Luau's own parser.
fn priority(operator: &str) -> Option<(u8, u8)> {
    Some(match operator {
        "or" => (1, 1),
        "and" => (2, 2),
        "==" | "~=" | "<" | "<=" | ">" | ">=" => (3, 3),
        ".." => (5, CONCAT_RIGHT_PRIORITY),
        "+" | "-" => (6, 6),
        "*" | "/" | "//" | "%" => (7, 7),
        "^" => (10, 9),
        _ => return None,
    })
}

const CONCAT_RIGHT_PRIORITY: u8 = 4;
const UNARY_PRIORITY: u8 = 8;

impl Rewriter<'_> {
    pub(super) fn expression_list(&mut self) -> Parsed {
        self.expression()?;
        while self.accept(",") {
            self.expression()?;
        }
        Ok(())
    }

    pub(super) fn expression(&mut self) -> Parsed {
        self.nested(|this| this.subexpression(0))
    }

    /// Consumes an expression, up to the first binary operator whose left priority is not greater than `limit`.
    fn subexpression(&mut self, limit: u8) -> Parsed {
        let first = self.position;
        if self.accept("not") || self.accept("-") || self.accept("#") {
            self.nested(|this| this.subexpression(UNARY_PRIORITY))?;
        } else {
            self.simple_expression()?;
            if self.accept("::") {
                self.type_expression()?;
            }
        }
        while let Some((_, right)) = priority(self.text()).filter(|&(left, _)| left > limit) {
            let operator = self.advance()?;
            self.nested(|this| this.subexpression(right))?;
            match &*self.tokens[operator].text {
                "==" | "~=" if [first + 1, self.previous() - 1] == [operator; 2] => self.record_comparison(operator),
                "^" => {
                    self.tokens[operator].text = ",".into();
                    self.wrap(first, "__sc_pow(", ")");
                }
                // `a .. b .. c` makes one string, so only the outermost `..` is wrapped.
                ".." if limit != CONCAT_RIGHT_PRIORITY => self.wrap(first, "__sc_made(", ")"),
                _ => {}
            }
        }
        Ok(())
    }

    fn simple_expression(&mut self) -> Parsed {
        self.attributes()?;
        match (self.kind(), self.text()) {
            (TokenKind::Number | TokenKind::String, _) | (_, "nil" | "true" | "false" | "...") => {
                self.advance().map(drop)
            }
            (TokenKind::InterpolationPart, _) => {
                while self.kind() == TokenKind::InterpolationPart {
                    self.advance()?;
                    self.expression()?;
                }
                self.advance().map(drop)
            }
            (_, "function") => self.advance().and_then(|_| self.function_body(None)),
            (_, "{") => self.table_constructor(),
            (_, "if") => {
                while self.accept("if") || self.accept("elseif") {
                    self.expression()?;
                    self.expect("then")?;
                    self.expression()?;
                }
                self.expect("else")?;
                self.expression()
            }
            _ => self.suffixed_expression().map(drop),
        }
    }

    fn table_constructor(&mut self) -> Parsed {
        self.expect("{")?;
        self.work += ALLOCATION_WORK;
        while !self.accept("}") {
            if self.accept("[") {
                self.expression()?;
                self.expect("]")?;
                self.expect("=")?;
            } else if self.kind() == TokenKind::Word && self.peek(1) == "=" {
                // A named key and its `=` cost no work.
                self.position += 2;
            }
            self.expression()?;
            self.work += ALLOCATION_WORK;
            let _ = self.accept(",") || self.accept(";");
        }
        Ok(())
    }

    /// Consumes a name or an expression in parentheses, and any indexing and calls that follow.
    pub(super) fn suffixed_expression(&mut self) -> Parsed<AssignTarget> {
        let mut target = AssignTarget::NotAssignable;
        if self.accept("(") {
            self.expression()?;
            self.expect(")")?;
        } else {
            let name = self.expect_word()?;
            self.record_use(name);
            self.record_field_read(name);
            target = AssignTarget::Name(name);
        }
        loop {
            let opener = self.position;
            match self.text() {
                "." | ":" => self.advance().and_then(|_| self.expect_word()).map(drop)?,
                "[" => {
                    self.advance()?;
                    self.expression()?;
                    self.expect("]")?;
                }
                "(" => {
                    self.advance()?;
                    if self.text() != ")" {
                        self.expression_list()?;
                    }
                    self.expect(")")?;
                }
                "{" => self.table_constructor()?,
                "<" if self.peek(1) == "<" => self.generics()?,
                text if text.starts_with(['"', '\'', '[']) => drop(self.advance()?),
                _ => return Ok(target),
            }
            target = AssignTarget::Index(opener);
        }
    }
}

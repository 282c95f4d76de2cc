//! Skips type annotations and attributes, which have no effect when a script runs.

use super::{Parsed, Rewriter, lexer::TokenKind};

impl Rewriter<'_> {
    /// Removes attributes such as `@native`, so that code can be inserted before the function that they apply to.
    pub(super) fn attributes(&mut self) -> Parsed {
        let first = self.position;
        while self.text().starts_with('@') {
            if self.text() == "@[" { self.skip_brackets()? } else { self.position += 1 }
        }
        for token in &mut self.tokens[first..self.position] {
            token.text = "\n".repeat(token.text.matches('\n').count()).into();
        }
        Ok(())
    }

    /// Consumes `: TYPE`, if that comes next.
    pub(super) fn annotation(&mut self) -> Parsed {
        if self.accept(":") { self.type_expression() } else { Ok(()) }
    }

    /// Consumes `<...>`, if that comes next.
    pub(super) fn generics(&mut self) -> Parsed {
        if self.text() == "<" { self.skip_brackets() } else { Ok(()) }
    }

    /// Consumes `type NAME = TYPE`. Type functions are refused.
    pub(super) fn type_alias(&mut self) -> Parsed {
        self.accept("export");
        self.expect("type")?;
        if self.text() == "function" {
            return Err(self.unexpected());
        }
        self.expect_word()?;
        self.generics()?;
        self.expect("=")?;
        self.type_expression()
    }

    /// Consumes a type. Its tokens cost no work.
    pub(super) fn type_expression(&mut self) -> Parsed {
        let work = self.work;
        let _ = self.accept("|") || self.accept("&");
        loop {
            self.simple_type()?;
            while self.accept("?") {}
            if !(self.accept("|") || self.accept("&") || self.accept("->")) {
                self.work = work;
                return Ok(());
            }
        }
    }

    fn simple_type(&mut self) -> Parsed {
        self.accept("...");
        self.generics()?;
        if self.accept("typeof") || self.text() == "(" || self.text() == "{" {
            return self.skip_brackets();
        }
        let is_named = self.kind() == TokenKind::Word && !matches!(self.text(), "nil" | "true" | "false");
        self.advance()?;
        if is_named {
            if self.accept(".") {
                self.expect_word()?;
            }
            self.generics()?;
            self.accept("...");
        }
        Ok(())
    }

    /// Consumes an opening bracket and everything up to the matching one, without recursion. `<` and `>` count as
    /// brackets only outside all others, where they cannot be comparisons.
    fn skip_brackets(&mut self) -> Parsed {
        let (mut level, mut angles) = (0, 0);
        loop {
            match self.text() {
                "(" | "{" | "[" | "@[" => level += 1,
                ")" | "}" | "]" => level -= 1,
                "<" if level == 0 => angles += 1,
                ">" if level == 0 => angles -= 1,
                _ => {}
            }
            self.advance()?;
            if level <= 0 && angles <= 0 {
                return Ok(());
            }
        }
    }
}

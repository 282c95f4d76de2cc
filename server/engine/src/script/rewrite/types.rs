//! Passing over types and attributes, which do nothing when a script runs.

use super::{Kind, Parsed, Rewriter};

impl Rewriter<'_> {
    /// Drops attributes such as `@native`, so that text can be put in front of what they stand before.
    pub(super) fn attributes(&mut self) -> Parsed {
        let first = self.at;
        while self.text().starts_with('@') {
            if self.text() == "@[" { self.brackets()? } else { self.at += 1 }
        }
        for token in &mut self.tokens[first..self.at] {
            token.text = "\n".repeat(token.text.matches('\n').count()).into();
        }
        Ok(())
    }

    /// `: TYPE`, if it is there.
    pub(super) fn annotation(&mut self) -> Parsed {
        if self.accept(":") { self.type_expression() } else { Ok(()) }
    }

    /// `<...>`, if it is there.
    pub(super) fn generics(&mut self) -> Parsed {
        if self.text() == "<" { self.brackets() } else { Ok(()) }
    }

    pub(super) fn type_alias(&mut self) -> Parsed {
        self.accept("export");
        self.expect("type")?;
        if self.text() == "function" {
            return Err(self.unexpected());
        }
        self.word()?;
        self.generics()?;
        self.expect("=")?;
        self.type_expression()
    }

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
            return self.brackets();
        }
        let is_named = self.kind() == Kind::Word && !matches!(self.text(), "nil" | "true" | "false");
        self.advance()?;
        if is_named {
            if self.accept(".") {
                self.word()?;
            }
            self.generics()?;
            self.accept("...");
        }
        Ok(())
    }

    /// A bracket and all up to its match. Angles count only outside other brackets, where they cannot be comparisons.
    fn brackets(&mut self) -> Parsed {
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

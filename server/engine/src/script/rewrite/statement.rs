//! Blocks, statements and functions.

use std::mem;

use super::{ALLOCATION_WORK, Kind, Parsed, ROUND_WORK, Rewriter, SEPARATE_WORK, STORE_WORK, expression::Target};

const ASSIGNMENTS: &[&str] = &["=", ",", "+=", "-=", "*=", "/=", "//=", "%=", "^=", "..="];

impl Rewriter<'_> {
    fn statements(&mut self) -> Parsed {
        while !self.at_block_end() {
            self.nested(Self::statement)?;
        }
        Ok(())
    }

    fn at_block_end(&self) -> bool {
        matches!(self.text(), "" | "end" | "else" | "elseif" | "until")
    }

    /// A block that pays for itself and `more` each time it starts, and ends the locals after the first `scope`.
    pub(super) fn paid_block(&mut self, scope: usize, more: u32) -> Parsed {
        let (opener, outer) = (self.at - 1, mem::replace(&mut self.work, more));
        self.statements()?;
        if self.accept("until") {
            self.expression()?;
        }
        self.close_scope(scope);
        let own = mem::replace(&mut self.work, outer);
        self.charge(opener, own);
        Ok(())
    }

    fn branch(&mut self) -> Parsed {
        let (opener, outer, scope) = (self.at - 1, self.work, self.locals.len());
        self.statements()?;
        self.close_scope(scope);
        if self.work - outer > SEPARATE_WORK {
            let own = mem::replace(&mut self.work, outer) - outer;
            self.charge(opener, own);
        }
        Ok(())
    }

    fn statement(&mut self) -> Parsed {
        self.attributes()?;
        let names_next = self.tokens.get(self.at + 1).is_some_and(|token| token.kind == Kind::Word);
        let goes_on =
            matches!(self.ahead(1), "(" | "." | "[" | ":" | "{" | "<") || ASSIGNMENTS.contains(&self.ahead(1));
        let takes_text = self.ahead(1).starts_with(['"', '\'', '[']);
        match self.text() {
            "if" => self.conditional()?,
            "while" | "for" => self.headed_loop()?,
            "repeat" => self.advance().and_then(|_| self.paid_block(self.locals.len(), ROUND_WORK))?,
            "do" => {
                self.advance()?;
                self.branch()?;
                self.expect("end")?;
            }
            "function" => self.named_function()?,
            "local" => self.declaration()?,
            "const" if names_next => self.declaration()?,
            "type" | "export" if names_next => self.type_alias()?,
            "return" => {
                self.advance()?;
                if !self.at_block_end() && self.text() != ";" {
                    self.expressions()?;
                }
            }
            "break" | "continue" if self.text() == "break" || !goes_on && !takes_text => drop(self.advance()?),
            _ => self.call_or_assignment()?,
        }
        // With a semicolon after every statement, no added text can run on into a bracket that follows it.
        if self.text() == ";" {
            let semicolon = self.advance()?;
            self.tokens[semicolon].text = "".into();
            self.tokens[semicolon - 1].after += ";";
        } else {
            self.tokens[self.at - 1].after += ";";
        }
        Ok(())
    }

    fn conditional(&mut self) -> Parsed {
        while self.accept("elseif") || self.text() == "if" && self.advance().is_ok() {
            self.expression()?;
            self.expect("then")?;
            self.branch()?;
        }
        if self.accept("else") {
            self.branch()?;
        }
        self.expect("end").map(drop)
    }

    fn headed_loop(&mut self) -> Parsed {
        let (scope, start, mut names) = (self.locals.len(), self.work, Vec::new());
        let mut each_round = ROUND_WORK;
        if self.accept("while") {
            self.expression()?;
            each_round += self.work - start;
        } else {
            self.advance()?;
            names = self.bindings()?;
            if self.accept("=") { self.expressions()? } else { self.iterators()? }
        }
        self.expect("do")?;
        self.declare(&names);
        self.paid_block(scope, each_round)?;
        self.expect("end").map(drop)
    }

    fn iterators(&mut self) -> Parsed {
        let first = self.expect("in")? + 1;
        let calls_ipairs = self.text() == "ipairs" && self.ahead(1) == "(" && self.resolve(first).is_none();
        self.expressions()?;
        // Luau runs a bare `ipairs(list)` much faster, and its order is fixed anyway.
        if !(calls_ipairs && self.closing_bracket(first + 1) == Some(self.at - 1)) {
            self.wrap(first, "__sc_each(", ")");
        }
        Ok(())
    }

    fn closing_bracket(&self, open: usize) -> Option<usize> {
        let mut level = 0;
        (open..self.at).find(|&index| {
            level += i32::from(self.tokens[index].text == "(") - i32::from(self.tokens[index].text == ")");
            level == 0
        })
    }

    /// Names, each perhaps with a type.
    fn bindings(&mut self) -> Parsed<Vec<usize>> {
        let mut names = Vec::new();
        while self.kind() == Kind::Word {
            names.push(self.advance()?);
            self.annotation()?;
            if !self.accept(",") {
                break;
            }
        }
        Ok(names)
    }

    fn declaration(&mut self) -> Parsed {
        self.advance()?;
        if self.accept("function") {
            let name = self.word()?;
            self.declare(&[name]);
            self.function(None)?;
            self.anchor_newest();
            return Ok(());
        }
        let names = self.bindings()?;
        if self.accept("=") {
            self.expressions()?;
        }
        self.declare(&names);
        Ok(())
    }

    fn named_function(&mut self) -> Parsed {
        let (first, name) = (self.advance()?, self.word()?);
        self.note_use(name);
        while self.accept(".") {
            self.word()?;
        }
        let colon = self.accept(":").then_some(self.at - 1);
        if colon.is_some() {
            self.word()?;
        }
        let is_variable = self.at == name + 1;
        self.work += STORE_WORK;
        self.function(colon)?;
        if is_variable {
            self.note_assignment(first, name);
        } else {
            self.note_store(first);
        }
        Ok(())
    }

    /// A function from its parameters on. A method has the token of its colon.
    pub(super) fn function(&mut self, colon: Option<usize>) -> Parsed {
        self.generics()?;
        self.expect("(")?;
        let mut names = self.bindings()?;
        names.splice(0..0, colon);
        let is_variadic = self.accept("...");
        self.annotation()?;
        self.expect(")")?;
        self.annotation()?;
        if is_variadic {
            self.charge(self.at - 1, format_args!("{ROUND_WORK} * __sc_select(\"#\", ...)"));
        }
        let scope = self.locals.len();
        self.depth += 1;
        self.declare(&names);
        if let Some(first) = self.locals.get_mut(scope) {
            first.short_cuts = Some(Default::default());
        }
        self.paid_block(scope, ROUND_WORK)?;
        self.depth -= 1;
        self.work += 2 * ALLOCATION_WORK;
        self.expect("end").map(drop)
    }

    fn call_or_assignment(&mut self) -> Parsed {
        let first = self.at;
        let mut targets = vec![self.suffixed()?];
        if !ASSIGNMENTS.contains(&self.text()) {
            return Ok(());
        }
        while self.accept(",") {
            targets.push(self.suffixed()?);
        }
        let operator = self.advance()?;
        self.expressions()?;
        let steers = self.steer_directly(first, operator);
        match &*self.tokens[operator].text {
            "..=" => self.expand_compound(first, targets[0], operator, "__sc_made", ".."),
            "^=" => self.expand_compound(first, targets[0], operator, "__sc_pow", ","),
            _ => {}
        }
        if !steers && targets.iter().any(|target| matches!(target, Target::Entry(_))) {
            self.note_store(first);
        }
        for target in targets {
            match target {
                Target::Name(name) => self.note_assignment(first, name),
                Target::Entry(opener) => {
                    self.work += STORE_WORK;
                    self.unnote_read(opener - 1);
                }
                Target::Nothing => {}
            }
        }
        Ok(())
    }

    /// Turns `target OP= value` into `target = hook(target joint (value))`, and still evaluates the target once.
    fn expand_compound(&mut self, first: usize, target: Target, operator: usize, hook: &str, joint: &str) {
        self.tokens[self.at - 1].after += "))";
        let assignment = match target {
            Target::Entry(opener) => {
                let last = &mut self.tokens[operator - 1];
                last.text = if last.text == "]" { "".into() } else { format!("\"{}\"", last.text).into() };
                self.tokens[opener].text = ",".into();
                self.wrap(first, "do local __sc_table, __sc_key = ", " end");
                format!("; __sc_table[__sc_key] = {hook}(__sc_table[__sc_key] {joint} (")
            }
            _ => format!("= {hook}({} {joint} (", self.tokens[first].text),
        };
        self.tokens[operator].text = assignment.into();
    }
}

//! Parses blocks, statements and functions, and inserts the code that charges for their work.

use std::mem;

use super::{
    ALLOCATION_WORK, ENTRY_WORK, MAX_MERGED_BRANCH_WORK, Parsed, Rewriter, STORE_WORK, expression::AssignTarget,
    fast_path::FastPath, found_objects::LoopHeader, lexer::TokenKind,
};

/// The tokens that can follow the target of an assignment.
const AFTER_TARGET: &[&str] = &["=", ",", "+=", "-=", "*=", "/=", "//=", "%=", "^=", "..="];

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

    /// Consumes a block that is charged on every entry, for its own tokens and `extra_work`. At its end all locals but
    /// the first `scope` go out of scope.
    pub(super) fn metered_block(&mut self, scope: usize, extra_work: u32) -> Parsed {
        let (opener, outer_work) = (self.previous(), mem::replace(&mut self.work, extra_work));
        self.statements()?;
        if self.accept("until") {
            self.expression()?;
        }
        self.close_scope(scope);
        let work = mem::replace(&mut self.work, outer_work);
        self.charge(opener, work);
        Ok(())
    }

    /// Consumes the block of an `if` or a `do`. Only a costly one gets a charge of its own.
    fn branch(&mut self) -> Parsed {
        let (opener, outer_work, scope) = (self.previous(), self.work, self.locals.len());
        self.statements()?;
        self.close_scope(scope);
        if self.work - outer_work > MAX_MERGED_BRANCH_WORK {
            let work = mem::replace(&mut self.work, outer_work) - outer_work;
            self.charge(opener, work);
        }
        Ok(())
    }

    fn statement(&mut self) -> Parsed {
        self.attributes()?;
        // `const`, `type`, `export` and `continue` are keywords only where they cannot be variables.
        let word_follows = self.tokens.get(self.position + 1).is_some_and(|token| token.kind == TokenKind::Word);
        let is_variable = matches!(self.peek(1), "(" | "." | ":" | "{" | "<")
            || self.peek(1).starts_with(['"', '\'', '['])
            || AFTER_TARGET.contains(&self.peek(1));
        match self.text() {
            "if" => self.if_statement()?,
            "while" | "for" => self.while_or_for()?,
            "repeat" => self.advance().and_then(|_| self.metered_block(self.locals.len(), ENTRY_WORK))?,
            "do" => {
                self.advance()?;
                self.branch()?;
                self.expect("end")?;
            }
            "function" => self.named_function()?,
            "local" => self.declaration()?,
            "const" if word_follows => self.declaration()?,
            "type" | "export" if word_follows => self.type_alias()?,
            "return" => {
                self.advance()?;
                if !self.at_block_end() && self.text() != ";" {
                    self.expression_list()?;
                }
            }
            "break" => drop(self.advance()?),
            "continue" if !is_variable => drop(self.advance()?),
            _ => self.call_or_assignment()?,
        }
        // Every statement gets a semicolon, so that a following `(` cannot turn inserted code into a call.
        if self.text() == ";" {
            let semicolon = self.advance()?;
            self.tokens[semicolon].text = "".into();
            self.tokens[semicolon - 1].after += ";";
        } else {
            self.append(";");
        }
        Ok(())
    }

    fn if_statement(&mut self) -> Parsed {
        while self.accept("elseif") || self.accept("if") {
            self.expression()?;
            self.expect("then")?;
            self.branch()?;
        }
        if self.accept("else") {
            self.branch()?;
        }
        self.expect("end").map(drop)
    }

    fn while_or_for(&mut self) -> Parsed {
        let (scope, work_before, first) = (self.locals.len(), self.work, self.position);
        let (mut iteration_work, mut names, mut operands, mut is_over_objects) = (ENTRY_WORK, Vec::new(), 0, false);
        if self.accept("while") {
            self.expression()?;
            iteration_work += self.work - work_before;
        } else {
            self.advance()?;
            names = self.bindings()?;
            operands = self.position + 1;
            if self.accept("=") {
                self.expression_list()?
            } else {
                is_over_objects = self.for_in_operands(names.len())?
            }
        }
        let last = self.expect("do")?;
        let found = is_over_objects.then(|| self.found_in_loop(LoopHeader { first, index: names[0], operands, last }));
        self.declare_with(&names, found);
        self.metered_block(scope, iteration_work)?;
        self.expect("end")?;
        if is_over_objects {
            self.append(" end");
        }
        Ok(())
    }

    /// Consumes `in` and the expressions after it, and makes the order of the iteration deterministic. If the second of two
    /// `variables` gets found objects, that is left to [`Self::apply_found_object`], and this returns true.
    fn for_in_operands(&mut self, variables: usize) -> Parsed<bool> {
        let first = self.expect("in")? + 1;
        let calls_ipairs = self.text() == "ipairs" && self.peek(1) == "(" && self.resolve(first).is_none();
        self.expression_list()?;
        let is_over_objects = variables == 2 && self.lists_objects(first);
        // Luau runs a bare `ipairs(list)` much faster, and that order is deterministic already.
        let is_bare_ipairs = calls_ipairs && self.closing_parenthesis(first + 1) == Some(self.previous());
        if !is_over_objects && !is_bare_ipairs {
            self.wrap(first, "__sc_each(", ")");
        }
        Ok(is_over_objects)
    }

    /// The consumed token that closes the parenthesis at `open`.
    pub(super) fn closing_parenthesis(&self, open: usize) -> Option<usize> {
        let mut level = 0;
        (open..self.position).find(|&index| {
            level += i32::from(self.tokens[index].text == "(") - i32::from(self.tokens[index].text == ")");
            level == 0
        })
    }

    /// Consumes a list of names with optional types, and returns the tokens of the names.
    fn bindings(&mut self) -> Parsed<Vec<usize>> {
        let mut names = Vec::new();
        while self.kind() == TokenKind::Word {
            names.push(self.advance()?);
            self.annotation()?;
            if !self.accept(",") {
                break;
            }
        }
        Ok(names)
    }

    /// Consumes a `local` or `const` statement.
    fn declaration(&mut self) -> Parsed {
        self.advance()?;
        if self.accept("function") {
            let name = self.expect_word()?;
            self.declare(&[name]);
            self.function_body(None)?;
            self.finish_declaration();
            return Ok(());
        }
        let (names, equals, mut found) = (self.bindings()?, self.position, None);
        if self.accept("=") {
            self.expression_list()?;
            found = self.found_by_id(equals).filter(|_| names.len() == 1);
        }
        self.declare_with(&names, found);
        Ok(())
    }

    fn named_function(&mut self) -> Parsed {
        let (first, name) = (self.advance()?, self.expect_word()?);
        self.record_use(name);
        while self.accept(".") {
            self.expect_word()?;
        }
        let colon = self.accept(":").then_some(self.previous());
        if colon.is_some() {
            self.expect_word()?;
        }
        let is_variable = self.position == name + 1;
        self.work += STORE_WORK;
        self.function_body(colon)?;
        if is_variable {
            self.guard_assignment(first, name);
        } else {
            self.mark_data_dirty(first);
        }
        Ok(())
    }

    /// Consumes a function's parameters and body. For a method, `colon` is the token that declares `self`.
    pub(super) fn function_body(&mut self, colon: Option<usize>) -> Parsed {
        self.generics()?;
        self.expect("(")?;
        let mut names = self.bindings()?;
        names.splice(0..0, colon);
        let is_variadic = self.accept("...");
        self.annotation()?;
        self.expect(")")?;
        self.annotation()?;
        if is_variadic {
            self.charge(self.previous(), format_args!("{ENTRY_WORK} * __sc_select(\"#\", ...)"));
        }
        let scope = self.locals.len();
        self.function_depth += 1;
        self.declare(&names);
        if let Some(first) = self.locals.get_mut(scope) {
            first.fast_path = Some(FastPath::default());
        }
        self.metered_block(scope, ENTRY_WORK)?;
        self.function_depth -= 1;
        self.work += 2 * ALLOCATION_WORK;
        self.expect("end").map(drop)
    }

    fn call_or_assignment(&mut self) -> Parsed {
        let first = self.position;
        let mut targets = vec![self.suffixed_expression()?];
        if !AFTER_TARGET.contains(&self.text()) {
            return Ok(());
        }
        while self.accept(",") {
            targets.push(self.suffixed_expression()?);
        }
        let operator = self.advance()?;
        self.expression_list()?;
        let writes_velocity = self.rewrite_velocity_assignment(first, operator);
        match &*self.tokens[operator].text {
            "..=" => self.expand_compound(first, targets[0], operator, "__sc_made", ".."),
            "^=" => self.expand_compound(first, targets[0], operator, "__sc_pow", ","),
            _ => {}
        }
        if !writes_velocity && targets.iter().any(|target| matches!(target, AssignTarget::Index(_))) {
            self.mark_assignment_dirty(first, operator);
        }
        for target in targets {
            match target {
                AssignTarget::Name(name) => self.guard_assignment(first, name),
                AssignTarget::Index(opener) => {
                    self.work += STORE_WORK;
                    self.cancel_field_read(opener - 1);
                    self.record_store(opener);
                }
                AssignTarget::NotAssignable => {}
            }
        }
        Ok(())
    }

    /// Turns `target OP= value` into `target = hook(target separator (value))`. The table and the key of an indexed
    /// target are still evaluated only once.
    fn expand_compound(&mut self, first: usize, target: AssignTarget, operator: usize, hook: &str, separator: &str) {
        self.append("))");
        let assignment = match target {
            AssignTarget::Index(opener) => {
                let last = &mut self.tokens[operator - 1];
                last.text = if last.text == "]" { "".into() } else { format!("\"{}\"", last.text).into() };
                self.tokens[opener].text = ",".into();
                self.wrap(first, "do local __sc_table, __sc_key = ", " end");
                format!("; __sc_table[__sc_key] = {hook}(__sc_table[__sc_key] {separator} (")
            }
            _ => format!("= {hook}({} {separator} (", self.tokens[first].text),
        };
        self.tokens[operator].text = assignment.into();
    }
}

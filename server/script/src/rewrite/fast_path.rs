//! Lets a function read and write the current object's fields directly, bypassing the metatable of its handle.
//!
//! The current object is the one whose handler is running. A function that uses those fields of its first parameter
//! gets two locals, which are named after the parameter's token `N`:
//!
//! - `__sc_isN` says whether the argument is the current object;
//! - `__sc_ofN` is the table to read from: the current object's cached fields, or else the argument itself.
//!
//! With any other argument, the function therefore does exactly what was written.

use spritecast_values::limits::COORDINATE;

use super::{
    DATA_DIRTY, MAX_NOTED, NOTED_COUNT, OWN_DATA_DIRTY, Rewriter, VELOCITY_DIRTY,
    lexer::{Token, TokenKind},
    near_loop::Use,
};

/// The fields of the current object that the sandbox holds in a plain table.
const CACHED_FIELDS: [&str; 5] = ["x", "y", "vx", "vy", "data"];

/// How a function uses its first parameter.
#[derive(Default)]
pub(super) struct FastPath {
    /// The tokens that name the parameter in order to read a cached field, in ascending order.
    reads: Vec<usize>,
    /// Whether inserted code refers to the fast path's two locals, so that they are needed even without reads.
    needs_locals: bool,
}

impl Rewriter<'_> {
    /// If the name at `token` is a function's first parameter, returns the token that declares it, and its fast path.
    fn fast_path(&mut self, token: usize) -> Option<(usize, &mut FastPath)> {
        let index = self.resolve(token)?;
        let local = &mut self.locals[index];
        Some((local.name, local.fast_path.as_mut()?))
    }

    /// Records a read, if `name`, the last token consumed, is a first parameter or a found object, and a cached field follows.
    pub(super) fn record_field_read(&mut self, name: usize) {
        if self.text() != "." || !CACHED_FIELDS.contains(&self.peek(1)) {
            return;
        }
        let (depth, kind) = (self.function_depth, Use::of_read(self.peek(1), self.peek(2)));
        if let Some((_, fast_path)) = self.fast_path(name) {
            fast_path.reads.push(name);
        } else if let Some(found) = self.found_object(name).filter(|found| found.function_depth == depth) {
            found.reads.push(name);
            found.uses.insert(name, kind);
        }
    }

    /// Drops the read that was recorded at `token`, because the field is the target of an assignment.
    pub(super) fn cancel_field_read(&mut self, token: usize) {
        let all_reads = self.locals.iter_mut().filter_map(|local| {
            local.fast_path.as_mut().map(|path| &mut path.reads).or(local.found.as_mut().map(|found| &mut found.reads))
        });
        for reads in all_reads {
            if let Ok(index) = reads.binary_search(&token) {
                reads.remove(index);
            }
        }
    }

    /// Returns statements that compute the two locals of a parameter's fast path. Each starts with `prefix`.
    fn fast_path_locals(&self, parameter: usize, prefix: &str) -> String {
        let (name, is_current) = (self.name_of(parameter), format!("__sc_is{parameter}"));
        let test = match self.has_shortcuts() {
            true => format!("__sc_rawequal({name}, __sc_current)"),
            false => format!("{name} == __sc_current"),
        };
        format!(
            " {prefix} {is_current} = {test} \
             {prefix} __sc_of{parameter} = if {is_current} then __sc_current_fields else {name}"
        )
    }

    /// Redirects the recorded reads of a parameter, and returns the declarations that its function must start with.
    pub(super) fn apply_fast_path(&mut self, parameter: usize, FastPath { reads, needs_locals }: FastPath) -> String {
        for &read in &reads {
            self.tokens[read].text = format!("__sc_of{parameter}").into();
        }
        if needs_locals || !reads.is_empty() { self.fast_path_locals(parameter, "local") + ";" } else { String::new() }
    }

    /// Recomputes the fast path's locals after the statement just consumed, which assigns the name at `token`.
    pub(super) fn refresh_fast_path(&mut self, token: usize) {
        if let Some((parameter, fast_path)) = self.fast_path(token) {
            fast_path.needs_locals = true;
            let assignments = self.fast_path_locals(parameter, ";");
            self.append(&assignments);
        }
    }

    /// Makes the statement that starts at `first` set the dirty flag: it stores in a table, which may be some `data`.
    pub(super) fn mark_data_dirty(&mut self, first: usize) {
        self.prepend(first, &format!("{DATA_DIRTY} = true; "));
    }

    /// The same for an assignment. If its one target is `NAME.data.KEY`, and that first parameter is the current object,
    /// only that key need be compared.
    pub(super) fn mark_assignment_dirty(&mut self, first: usize, operator: usize) {
        let is_key_of_data = matches!(&self.tokens[first..operator], [name, dot, data, second_dot, _]
            if name.kind == TokenKind::Word && [&*dot.text, &*data.text, &*second_dot.text] == [".", "data", "."]);
        let Some((parameter, fast_path)) = is_key_of_data.then(|| self.fast_path(first)).flatten() else {
            return self.mark_data_dirty(first);
        };
        fast_path.needs_locals = true;
        let (key, count) = (&self.tokens[operator - 1].text, format!("__sc_context[{NOTED_COUNT}]"));
        let give_up = format!("{count} = {MAX_NOTED} + 2");
        let note = match self.has_shortcuts() {
            true => format!(
                "local __sc_own, __sc_count = __sc_rawget(__sc_current_fields, 'data'), {count} \
                 if __sc_count < {MAX_NOTED} and __sc_type(__sc_own) == 'table' then \
                 __sc_context[__sc_count + {}] = '{key}' __sc_context[__sc_count + {}] = __sc_rawget(__sc_own, '{key}') or false \
                 {count} = __sc_count + 2 else {give_up} end",
                NOTED_COUNT + 1,
                NOTED_COUNT + 2
            ),
            false => give_up,
        };
        let code = format!("if __sc_is{parameter} then {OWN_DATA_DIRTY} = true {note} else {DATA_DIRTY} = true end; ");
        self.prepend(first, &code);
    }

    /// Rewrites the assignment just consumed to write the cached velocity, and says whether it did.
    ///
    /// That needs every target to be `vx` or `vy` of a first parameter. The assignment starts at the token `first`.
    pub(super) fn rewrite_velocity_assignment(&mut self, first: usize, operator: usize) -> bool {
        let (name, sign) = (self.tokens[first].text.to_string(), self.tokens[operator].text.to_string());
        let is_velocity = |target: &[Token]| match target {
            [base, dot, field, end] => {
                base.kind == TokenKind::Word
                    && base.text == name
                    && dot.text == "."
                    && matches!(&*field.text, "vx" | "vy")
                    && (end.text == "," || end.text == sign)
            }
            _ => false,
        };
        let targets = self.tokens[first..=operator].chunks(4);
        if !matches!(&*sign, "=" | "+=" | "-=" | "*=" | "/=") || targets.len() > 2 || !targets.clone().all(is_velocity)
        {
            return false;
        }
        let fields: Vec<_> = targets.map(|target| target[2].text.to_string()).collect();
        let Some((parameter, fast_path)) = self.fast_path(first) else { return false };
        fast_path.needs_locals = true;

        // Joins one piece of code for each target, made from the field's name and the temporary with its new value.
        let per_target = |code: &dyn Fn(&str, String) -> String, separator: &str| {
            let pieces = fields.iter().enumerate().map(|(index, field)| code(field, format!("__sc_new{index}")));
            pieces.collect::<Vec<_>>().join(separator)
        };
        let values = per_target(&|_, value| value, ", ");
        let are_valid = per_target(
            &|_, value| format!("__sc_type({value}) == 'number' and __sc_abs({value}) <= {COORDINATE}"),
            " and ",
        );
        let cached = if self.has_shortcuts() { format!("__sc_of{parameter}") } else { "__sc_current_fields".into() };
        // Adding 0 turns a negative zero, which an export cannot hold, into a positive one.
        let direct_writes = per_target(&|field, value| format!("{cached}.{field} = {value} + 0"), " ");
        let original_targets = per_target(&|field, _| format!("{name}.{field}"), ", ");

        for token in &mut self.tokens[first..operator] {
            token.text = "".into();
        }
        let (open, close) = match sign.strip_suffix('=').filter(|operation| !operation.is_empty()) {
            Some(operation) => (format!("__sc_of{parameter}.{} {operation} (", fields[0]), ")"),
            None => (String::new(), ""),
        };
        self.tokens[operator].text = format!("do local {values} = {open}").into();
        self.append(&format!(
            "{close}; if __sc_is{parameter} and {are_valid} then {direct_writes} {VELOCITY_DIRTY} = true \
             else {DATA_DIRTY} = true {original_targets} = {values} end end"
        ));
        true
    }
}

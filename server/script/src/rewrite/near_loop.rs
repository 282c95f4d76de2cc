//! Lets `for index, other in world.near(…) do` read its objects straight from the host's entries. It applies unless `other` is
//! assigned, an inner function uses it, or several places need its handle, which is then quicker to make beforehand. The loop
//! has no such variable, and each use of it is replaced:
//!
//! | as written | becomes |
//! |---|---|
//! | `other.x`, and `y`, `vx` and `vy` | a local that was read at the start of the iteration, unless a field has been written since |
//! | `other.data.key`, `other.data[key]` | a read of the cached table, which is not compared afterwards, or of the key's column if the loop reads no other |
//! | `other == self`, `other ~= self` | a test of whether the entry is the current object's |
//! | anything else | a call that makes the handle |
//!
//! Results, errors and charges are those of the code as written, except that only the handles that are made count as held.

use std::collections::BTreeMap;

use super::{Rewriter, WRITE_COUNT, found_objects::LoopHeader, lexer::TokenKind};
use crate::bindings::buffers::OBJECT_ENTRY_BYTES;

/// What the code around the name of a found object does with it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Use {
    /// Reads its `x`, `y`, `vx` or `vy`.
    Field,
    /// Reads one key of its `data`.
    DataKey,
    /// Compares it with the name at this token.
    Comparison(usize),
    Handle,
}

impl Use {
    /// For a read of a cached field, by the field and the token after it.
    pub fn of_read(field: &str, next: &str) -> Self {
        match (field, next) {
            ("data", "." | "[") => Self::DataKey,
            ("data", _) => Self::Handle,
            _ => Self::Field,
        }
    }
}

impl Rewriter<'_> {
    /// Records that the tokens on either side of `operator` are all that it compares.
    pub(super) fn record_comparison(&mut self, operator: usize) {
        for [name, other] in [[operator - 1, operator + 1], [operator + 1, operator - 1]] {
            let is_parameter = self.tokens[other].kind == TokenKind::Word
                && self.resolve(other).is_some_and(|index| self.locals[index].fast_path.is_some());
            if let Some(found) = self.found_object(name).filter(|_| is_parameter) {
                found.uses.insert(name, Use::Comparison(other));
            }
        }
    }

    /// Records an assignment to the entry whose key follows the token `opener`, which may be a field or a key of `data`.
    pub(super) fn record_store(&mut self, opener: usize) {
        for found in self.locals.iter_mut().filter_map(|local| local.found.as_mut()) {
            // The name is `other` of `other.x`, or of `other.data.key`.
            for name in [opener - 1, opener.saturating_sub(3)] {
                found.uses.entry(name).and_modify(|kind| *kind = Use::Handle);
            }
        }
    }

    /// The key of `NAME.data.KEY` at the token `name`.
    fn data_key(&self, name: usize) -> Option<&str> {
        let [_, _, data, dot, key, ..] = &self.tokens[name..] else { return None };
        // A read through a column is one call, whose errors cannot name two lines.
        (dot.text == "." && key.line == data.line).then_some(&key.text)
    }

    /// The first key of its objects' `data` that a loop reads by name, and whether it reads no other.
    fn first_data_key(&self, uses: &BTreeMap<usize, Use>) -> Option<(String, bool)> {
        let keys = || uses.iter().filter(|&(_, &kind)| kind == Use::DataKey).map(|(&name, _)| self.data_key(name));
        let first = keys().flatten().next()?;
        Some((format!("'{first}'"), keys().all(|key| key == Some(first))))
    }

    /// Gives the search two new first arguments: the first key of `data` that the loop reads, or else `false`, and whether to
    /// return its column, which only a loop that `has_no_handles` can use. Returns that key if there will be a column.
    pub(super) fn pass_data_key(
        &mut self,
        header: LoopHeader,
        uses: &BTreeMap<usize, Use>,
        has_no_handles: bool,
    ) -> Option<String> {
        let (key, is_only_key) = self.first_data_key(uses).unwrap_or(("false".into(), false));
        let (has_column, open) = (is_only_key && has_no_handles, header.operands + 3);
        // Only the closing parenthesis lies before the `do` of a call without arguments.
        let comma = if open + 2 == header.last { "" } else { "," };
        self.tokens[open].after = format!("{key}, {has_column}{comma}");
        has_column.then_some(key)
    }

    /// Rewrites the loop whose second variable the token `declared` names. Returns the code that each iteration starts with.
    pub(super) fn rewrite_near_loop(
        &mut self,
        header: LoopHeader,
        declared: usize,
        uses: &BTreeMap<usize, Use>,
    ) -> String {
        let column_key = self.pass_data_key(header, uses, true);
        let local = |name: &str| format!("__sc_{name}{declared}");
        // `read_at` is the `WRITE_COUNT` at which the fields were read, and false for the current object.
        let [entries, start, column, offset, read_at] = ["entries", "start", "column", "offset", "read_at"].map(local);
        let handle = format!("__sc_handle({entries}, {offset})");
        for (&name, &kind) in uses {
            self.tokens[name].text = match kind {
                Use::Field => {
                    let field = self.tokens[name + 2].text.to_string();
                    self.tokens[name + 2].text = format!("{field})").into();
                    format!("(if {read_at} == {WRITE_COUNT} then {} else {handle}", local(&field))
                }
                Use::DataKey => {
                    if let Some(key) = &column_key {
                        self.replace_field_read(name, String::new());
                        self.replace_field_read(
                            name + 2,
                            format!("__sc_read_key({entries}, {offset}, {column}, {key})"),
                        );
                    } else {
                        self.replace_field_read(name, format!("__sc_data_to_read({entries}, {offset})"));
                    }
                    continue;
                }
                Use::Comparison(other) => {
                    let is_current = format!("__sc_rawequal({}, __sc_current)", self.tokens[other].text);
                    format!("(if {is_current} then not {read_at} and __sc_current else {handle})")
                }
                Use::Handle => handle.clone(),
            }
            .into();
        }
        let index = self.rewrite_loop_header(
            header,
            &format!("{entries}, __sc_count, {start}, {column}"),
            ["", ""],
            "__sc_near_loop",
        );
        let mut code = format!(" local {offset} = {start} + ({index} - 1) * {OBJECT_ENTRY_BYTES};");
        if uses.values().any(|kind| matches!(kind, Use::Field | Use::Comparison(_))) {
            let fields = ["x", "y", "vx", "vy"].map(local).join(", ");
            code += &format!(" local {read_at}, {fields} = __sc_fields({entries}, {offset});");
        }
        code
    }
}

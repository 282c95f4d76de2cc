//! Lets a script read the cached fields of the objects that it finds, bypassing the metatables of their handles.
//!
//! It applies to a local that can only hold a handle or `nil`, by how it is declared. Locals beside it, which are named after the
//! declaring token `N`, have the object's cached fields and, if its `data` is read, its state:
//!
//! | as written | becomes |
//! |---|---|
//! | `local goal = world.get(id)` | `local goal, __sc_cachedN, __sc_stateN = __sc_get(id)` |
//! | `for index, other in world.find(…) do`, or `world.near` where [`near_loop`](super::near_loop) does not apply | a numeric loop over a list of states, and no new table |
//! | `goal.x`, and `y`, `vx` and `vy` | a read of the state's cached fields |
//! | `goal.data` | `__sc_data(__sc_stateN)` |
//!
//! Results, errors and charges are those of the code as written.

use std::{collections::BTreeMap, ops::Range};

use super::{Rewriter, near_loop::Use};

/// A local that holds a found object.
pub(super) struct FoundObject {
    origin: Origin,
    /// How many functions enclose its declaration. Inner functions read it as it is written.
    pub function_depth: u32,
    /// The tokens that name the local in order to read a cached field, in ascending order.
    pub reads: Vec<usize>,
    /// How each token that names the local uses it.
    pub uses: BTreeMap<usize, Use>,
    /// Whether it is assigned after its declaration, and may then hold anything.
    pub is_assigned: bool,
}

enum Origin {
    /// The token is the `=` before `world.get`.
    Get(usize),
    Loop(LoopHeader),
}

/// Some tokens of `for index, object in world.member(…) do`.
#[derive(Clone, Copy)]
pub(super) struct LoopHeader {
    /// The `for`.
    pub first: usize,
    pub index: usize,
    /// The `world`.
    pub operands: usize,
    /// The `do`.
    pub last: usize,
}

impl Rewriter<'_> {
    /// The member of the global `world`, if the tokens from `first` to the last one consumed are exactly a call of one.
    fn called_member(&self, first: usize) -> Option<&str> {
        let [world, dot, member, open, ..] = &self.tokens[first..self.position] else { return None };
        let is_call = [&*world.text, &*dot.text, &*open.text] == ["world", ".", "("]
            && self.resolve(first).is_none()
            && self.closing_parenthesis(first + 3) == Some(self.previous());
        (is_call && self.has_shortcuts()).then_some(&member.text)
    }

    /// How to treat the one local whose value, which follows the token `equals`, has just been consumed.
    pub(super) fn found_by_id(&self, equals: usize) -> Option<FoundObject> {
        (self.called_member(equals + 1) == Some("get")).then(|| self.new_found_object(Origin::Get(equals)))
    }

    /// Whether the operands of a `for`, which have just been consumed from the token `first` on, are a list of found objects.
    pub(super) fn lists_objects(&self, first: usize) -> bool {
        matches!(self.called_member(first), Some("near" | "find"))
    }

    /// How to treat the second variable of such a loop.
    pub(super) fn found_in_loop(&self, header: LoopHeader) -> FoundObject {
        self.new_found_object(Origin::Loop(header))
    }

    fn new_found_object(&self, origin: Origin) -> FoundObject {
        FoundObject {
            origin,
            function_depth: self.function_depth,
            reads: Vec::new(),
            uses: BTreeMap::new(),
            is_assigned: false,
        }
    }

    /// Makes a numeric loop, in a block of its own, of the one with this header. The call of `world` becomes one of `function`,
    /// and `wrapper` encloses that. Its results go to `variables`, of which `__sc_count` ends the loop. Returns the index's name.
    pub(super) fn rewrite_loop_header(
        &mut self,
        header: LoopHeader,
        variables: &str,
        wrapper: [&str; 2],
        function: &str,
    ) -> String {
        let LoopHeader { first, index, operands, last } = header;
        let ([open, close], index_name) = (wrapper, self.tokens[index].text.to_string());
        self.erase(first + 1..operands + 2);
        self.tokens[first].text = format!("do local {variables} =").into();
        self.tokens[operands + 2].text = format!("{open}{function}").into();
        self.tokens[last].text = format!("{close} for {index_name} = 1, __sc_count do").into();
        index_name
    }

    /// Redirects the recorded reads of the local that the token `declared` names. Returns the code that has to follow its
    /// declaration.
    pub(super) fn apply_found_object(&mut self, declared: usize, found: FoundObject, is_captured: bool) -> String {
        if let Origin::Loop(header) = found.origin
            && self.tokens[header.operands + 2].text == "near"
        {
            if !(is_captured || found.is_assigned)
                && found.uses.values().filter(|&&kind| kind == Use::Handle).count() <= 1
            {
                return self.rewrite_near_loop(header, declared, &found.uses);
            }
            self.pass_data_key(header, &found.uses, false);
        }
        let [fields, state] = ["cached", "state"].map(|local| format!("__sc_{local}{declared}"));
        let name = self.name_of(declared).to_owned();
        let reads = if found.is_assigned { &[] } else { &found.reads[..] };
        let reads_data = reads.iter().any(|&read| self.tokens[read + 2].text == "data");
        for &read in reads {
            // Without a state the local is `nil`, and reading it raises the error of the code as written.
            match (&*self.tokens[read + 2].text, &found.origin) {
                ("data", _) => self.replace_field_read(read, format!("__sc_data({state} or {name}.data)")),
                (_, Origin::Get(_)) => self.tokens[read].text = format!("({fields} or {name})").into(),
                (_, Origin::Loop(_)) => self.tokens[read].text = format!("{state}.__index").into(),
            }
        }
        match found.origin {
            Origin::Loop(header) => {
                let (list, base) = (format!("__sc_list{declared}"), format!("__sc_base{declared}"));
                let (variables, function) =
                    (format!("{list}, {base}, __sc_count"), format!("__sc_{}", self.tokens[header.operands + 2].text));
                let index = self.rewrite_loop_header(header, &variables, ["__sc_states(", ")"], &function);
                return format!(" local {state} = {list}[{base} + {index}] local {name} = {state}.handle;");
            }
            Origin::Get(_) if reads.is_empty() => {}
            Origin::Get(equals) => {
                self.erase(equals + 1..equals + 3);
                self.tokens[equals].text =
                    if reads_data { format!(", {fields}, {state} =") } else { format!(", {fields} =") }.into();
                self.tokens[equals + 3].text = "__sc_get".into();
            }
        }
        String::new()
    }

    /// Replaces `NAME.FIELD`, which starts at the token `name`. The code stands on the field's line, which its errors then name.
    pub(super) fn replace_field_read(&mut self, name: usize, code: String) {
        self.tokens[name..name + 2].iter_mut().for_each(|token| token.text = "".into());
        self.tokens[name + 2].text = code.into();
    }

    /// Removes some tokens and the code around them, but not their line breaks.
    fn erase(&mut self, tokens: Range<usize>) {
        for token in &mut self.tokens[tokens] {
            let line_breaks = token.text.matches('\n').count();
            (token.before, token.text, token.after) = (String::new(), "\n".repeat(line_breaks).into(), String::new());
        }
    }
}

//! Lets a script read the cached fields of the objects that it finds, bypassing the metatables of their handles.
//!
//! It applies to a local that can only hold a handle or `nil`, by how it is declared. A second local beside it has the object's
//! state, which is named after the declaring token `N`:
//!
//! | as written | becomes |
//! |---|---|
//! | `local goal = world.get(id)` | `local goal, __sc_stateN = __sc_get(id)` |
//! | `for index, other in world.near(…) do`, or `world.find` | a numeric loop over a list of states, and no new table |
//! | `goal.x`, and `y`, `vx` and `vy` | a read of the state's cached fields |
//! | `goal.data` | `__sc_data(__sc_stateN)` |
//!
//! Results, errors and charges are those of the code as written.

use std::ops::Range;

use super::Rewriter;

/// A local that holds a found object.
pub(super) struct FoundObject {
    origin: Origin,
    /// How many functions enclose its declaration. Inner functions read it as it is written.
    pub function_depth: u32,
    /// The tokens that name the local in order to read a cached field, in ascending order.
    pub reads: Vec<usize>,
    /// Whether it is assigned after its declaration, and may then hold anything.
    pub is_assigned: bool,
}

enum Origin {
    /// The token is the `=` before `world.get`.
    Get(usize),
    Loop,
}

impl Rewriter<'_> {
    /// The member of the global `world`, if the tokens from `first` to the last one consumed are exactly a call of one.
    fn called_member(&self, first: usize) -> Option<&str> {
        let [world, dot, member, open, ..] = &self.tokens[first..self.position] else { return None };
        let is_call = [&*world.text, &*dot.text, &*open.text] == ["world", ".", "("]
            && self.resolve(first).is_none()
            && self.closing_parenthesis(first + 3) == Some(self.previous());
        (is_call && self.has_shortcuts).then_some(&member.text)
    }

    /// How to treat the one local whose value, which follows the token `equals`, has just been consumed.
    pub(super) fn found_by_id(&self, equals: usize) -> Option<FoundObject> {
        (self.called_member(equals + 1) == Some("get")).then(|| self.new_found_object(Origin::Get(equals)))
    }

    /// How to treat the second variable of a `for`, whose operands from `first` on have just been consumed.
    pub(super) fn found_in_loop(&self, first: usize) -> Option<FoundObject> {
        matches!(self.called_member(first), Some("near" | "find")).then(|| self.new_found_object(Origin::Loop))
    }

    fn new_found_object(&self, origin: Origin) -> FoundObject {
        FoundObject { origin, function_depth: self.function_depth, reads: Vec::new(), is_assigned: false }
    }

    /// Rewrites the header of the loop that has just been consumed, from its token `for` to its token `do`. The operands start
    /// at the token `operands`.
    pub(super) fn rewrite_found_loop(&mut self, header: [usize; 2], operands: usize, [index, object]: [usize; 2]) {
        let [index_name, member] = [index, operands + 2].map(|token| self.tokens[token].text.to_string());
        self.erase(header[0] + 1..operands + 2);
        self.tokens[header[0]].text = format!("do local __sc_list{object}, __sc_base{object}, __sc_count =").into();
        self.tokens[operands + 2].text = format!("__sc_states(__sc_{member}").into();
        self.tokens[header[1]].text = format!(
            ") for {index_name} = 1, __sc_count do local __sc_state{object} = __sc_list{object}[__sc_base{object} + {index_name}]"
        )
        .into();
        self.append(" end");
    }

    /// Redirects the recorded reads of the local that the token `declared` names. Returns the code that has to follow its
    /// declaration.
    pub(super) fn apply_found_object(&mut self, declared: usize, found: FoundObject) -> String {
        let (name, state) = (self.name_of(declared).to_owned(), format!("__sc_state{declared}"));
        let reads = if found.is_assigned { &[] } else { &found.reads[..] };
        for &read in reads {
            // Without a state the local is `nil`, and reading it raises the error of the code as written.
            let field = self.tokens[read + 2].text.to_string();
            let [open, close] = match &*field {
                "data" => ["__sc_data(".into(), ")".into()],
                _ => ["(".into(), format!(").__index.{field}")],
            };
            self.tokens[read].text = format!("{open}{state} or {name}").into();
            self.tokens[read + 2].text = (field + &close).into();
        }
        match found.origin {
            Origin::Loop => return format!(" local {name} = {state}.handle;"),
            Origin::Get(_) if reads.is_empty() => {}
            Origin::Get(equals) => {
                self.erase(equals + 1..equals + 3);
                self.tokens[equals].text = format!(", {state} =").into();
                self.tokens[equals + 3].text = "__sc_get".into();
            }
        }
        String::new()
    }

    /// Removes some tokens and the code around them, but not their line breaks.
    fn erase(&mut self, tokens: Range<usize>) {
        for token in &mut self.tokens[tokens] {
            let line_breaks = token.text.matches('\n').count();
            (token.before, token.text, token.after) = (String::new(), "\n".repeat(line_breaks).into(), String::new());
        }
    }
}

//! Which local a name means, and the guards that keep state out of locals.
//!
//! Only a variable that was made while the script loaded, and that a function refers to, can outlive a handler.

use super::{Rewriter, own::ShortCuts};

pub(super) struct Local {
    /// The token of its name.
    pub name: usize,
    /// The token after which it exists.
    anchor: usize,
    depth: u32,
    captured: bool,
    /// An inner function assigns it.
    shared: bool,
    /// Only a first parameter has them.
    pub short_cuts: Option<ShortCuts>,
}

impl Rewriter<'_> {
    /// Brings names into scope after the last token passed.
    pub(super) fn declare(&mut self, names: &[usize]) {
        let (anchor, depth) = (self.at - 1, self.depth);
        self.locals.extend(names.iter().map(|&name| Local {
            name,
            anchor,
            depth,
            captured: false,
            shared: false,
            short_cuts: None,
        }));
    }

    /// Says that the newest local exists only after the last token passed, although it was in scope before.
    pub(super) fn anchor_newest(&mut self) {
        if let Some(local) = self.locals.last_mut() {
            local.anchor = self.at - 1;
        }
    }

    /// The name that the token gives to a local: a method's `self` is declared by its colon.
    pub(super) fn name_of(&self, token: usize) -> &str {
        match &*self.tokens[token].text {
            ":" => "self",
            name => name,
        }
    }

    pub(super) fn resolve(&self, token: usize) -> Option<usize> {
        self.locals.iter().rposition(|local| self.name_of(local.name) == self.tokens[token].text)
    }

    pub(super) fn note_use(&mut self, token: usize) {
        if let Some(index) = self.resolve(token) {
            self.locals[index].captured |= self.locals[index].depth < self.depth;
        }
    }

    /// Guards the statement that starts at `first` and assigns the name at `token`.
    pub(super) fn note_assignment(&mut self, first: usize, token: usize) {
        self.renew_short_cuts(token);
        let (found, name) = (self.resolve(token), &self.tokens[token].text);
        let guard = match found.map(|index| &mut self.locals[index]) {
            None => format!("__sc_refuse(\"{name}\", true); "),
            Some(local) if local.depth == self.depth => return,
            Some(local) => {
                local.shared = true;
                let is_old = if local.depth == 0 { String::new() } else { format!("__sc_old{} and", local.name) };
                format!("if {is_old} not __sc_gauge[2] then __sc_refuse(\"{name}\") end; ")
            }
        };
        self.tokens[first].before.insert_str(0, &guard);
    }

    /// Ends the scope of all locals but the first `count`.
    pub(super) fn close_scope(&mut self, count: usize) {
        for Local { name, anchor, depth, captured, shared, short_cuts } in self.locals.split_off(count) {
            let mut added = self.open_short_cuts(name, short_cuts.unwrap_or_default());
            if captured {
                added +=
                    &format!(" if __sc_gauge[2] then __sc_keep(function() return {} end) end;", self.name_of(name));
            }
            if shared && depth > 0 {
                added += &format!(" local __sc_old{name} = __sc_gauge[2];");
            }
            self.tokens[anchor].after += &added;
        }
    }
}

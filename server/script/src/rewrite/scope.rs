//! Resolves names to locals, and inserts the guards that stop a script from keeping state in its variables.
//!
//! A variable outlives a handler only if it was made while the script loaded and a function captures it. The value of
//! such a variable is frozen after loading, and assigning the variable from then on is an error.

use super::{IS_LOADING, Rewriter, fast_path::FastPath, found_objects::FoundObject, near_loop::Use};

/// A local variable or a parameter that is in scope.
pub(super) struct Local {
    /// The token that declares the name.
    pub name: usize,
    /// The token after which inserted code can use the variable.
    declared_after: usize,
    /// How many functions enclose the declaration.
    function_depth: u32,
    /// Whether an inner function refers to the variable.
    is_captured: bool,
    /// Whether an inner function assigns the variable.
    is_assigned_by_closure: bool,
    /// Present for the first parameter of a function.
    pub fast_path: Option<FastPath>,
    /// Present for a local that is declared with an object that the world has found.
    pub found: Option<FoundObject>,
}

impl Rewriter<'_> {
    /// Brings the names at these tokens into scope, after the last token consumed.
    pub(super) fn declare(&mut self, names: &[usize]) {
        let (declared_after, function_depth) = (self.previous(), self.function_depth);
        self.locals.extend(names.iter().map(|&name| Local {
            name,
            declared_after,
            function_depth,
            is_captured: false,
            is_assigned_by_closure: false,
            fast_path: None,
            found: None,
        }));
    }

    /// Like [`Self::declare`], where the last of the names may hold a found object.
    pub(super) fn declare_with(&mut self, names: &[usize], found: Option<FoundObject>) {
        self.declare(names);
        if let Some(local) = self.locals.last_mut().filter(|_| found.is_some()) {
            local.found = found;
        }
    }

    /// The found object in the local that is named at `token`.
    pub(super) fn found_object(&mut self, token: usize) -> Option<&mut FoundObject> {
        let index = self.resolve(token)?;
        self.locals[index].found.as_mut()
    }

    /// Ends the newest local's declaration at the last token consumed. A local function is in scope in its own body,
    /// but code about it can only be inserted after that body.
    pub(super) fn finish_declaration(&mut self) {
        let previous = self.previous();
        if let Some(local) = self.locals.last_mut() {
            local.declared_after = previous;
        }
    }

    /// The name of the local that `token` declares. A method's colon declares `self`.
    pub(super) fn name_of(&self, token: usize) -> &str {
        match &*self.tokens[token].text {
            ":" => "self",
            name => name,
        }
    }

    /// The index in `locals` of the variable that the name at `token` refers to, or `None` for a global.
    pub(super) fn resolve(&self, token: usize) -> Option<usize> {
        self.locals.iter().rposition(|local| self.name_of(local.name) == self.tokens[token].text)
    }

    /// Marks the variable named at `token` as captured, if it belongs to an outer function. Records a use of the global `require`.
    pub(super) fn record_use(&mut self, token: usize) {
        if let Some(index) = self.resolve(token) {
            let local = &mut self.locals[index];
            local.is_captured |= local.function_depth < self.function_depth;
            if let Some(found) = &mut local.found {
                found.uses.insert(token, Use::Handle);
            }
        } else if self.tokens[token].text == "require" {
            self.requires.push(token);
        }
    }

    /// Guards the statement that starts at `first` and assigns the name at `token`. The guard raises an error for a
    /// global, and for a variable that is left over from the script's loading.
    pub(super) fn guard_assignment(&mut self, first: usize, token: usize) {
        self.refresh_fast_path(token);
        if let Some(found) = self.found_object(token) {
            found.is_assigned = true;
        }
        let (found, name) = (self.resolve(token), &self.tokens[token].text);
        let guard = match found.map(|index| &mut self.locals[index]) {
            None => format!("__sc_refuse(\"{name}\", true); "),
            Some(local) if local.function_depth == self.function_depth => return,
            Some(local) => {
                local.is_assigned_by_closure = true;
                // A local of the top level is always made during loading. For any other, `__sc_oldN` says so.
                let made_while_loading =
                    if local.function_depth == 0 { String::new() } else { format!("__sc_old{} and", local.name) };
                format!("if {made_while_loading} not {IS_LOADING} then __sc_refuse(\"{name}\") end; ")
            }
        };
        self.prepend(first, &guard);
    }

    /// Ends the scope of all locals but the first `count`, and inserts after each declaration the code that its uses
    /// have turned out to need.
    pub(super) fn close_scope(&mut self, count: usize) {
        for local in self.locals.split_off(count) {
            let mut code = self.apply_fast_path(local.name, local.fast_path.unwrap_or_default());
            code.extend(local.found.map(|found| self.apply_found_object(local.name, found, local.is_captured)));
            if local.is_captured {
                let name = self.name_of(local.name);
                code += &format!(" if {IS_LOADING} then __sc_keep(function() return {name} end) end;");
            }
            if local.is_assigned_by_closure && local.function_depth > 0 {
                code += &format!(" local __sc_old{} = {IS_LOADING};", local.name);
            }
            self.tokens[local.declared_after].after += &code;
        }
    }
}

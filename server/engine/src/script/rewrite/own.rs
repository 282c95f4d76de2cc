//! Short cuts to the object whose handler is running, past the metatable of its handle.
//!
//! Each tests at run time that it has that object, and otherwise does what was written.

use super::{Kind, Rewriter};
use crate::limits::COORDINATE;

/// The fields that `__sc_own` holds.
const KEPT: [&str; 5] = ["x", "y", "vx", "vy", "data"];

/// How a function uses its first parameter.
#[derive(Default)]
pub(super) struct ShortCuts {
    /// The tokens at which a kept field is read from it, in order.
    reads: Vec<usize>,
    /// Added text needs its two locals: whether it is that object, and the table to read from.
    is_needed: bool,
}

impl Rewriter<'_> {
    /// The token that declares the name at `token`, and its short cuts.
    fn short_cuts(&mut self, token: usize) -> Option<(usize, &mut ShortCuts)> {
        let index = self.resolve(token)?;
        let local = &mut self.locals[index];
        Some((local.name, local.short_cuts.as_mut()?))
    }

    /// Call it with a name that has just been passed.
    pub(super) fn note_read(&mut self, name: usize) {
        if self.text() == "."
            && KEPT.contains(&self.ahead(1))
            && let Some((_, short_cuts)) = self.short_cuts(name)
        {
            short_cuts.reads.push(name);
        }
    }

    /// The field after this token has turned out to be written.
    pub(super) fn unnote_read(&mut self, token: usize) {
        for ShortCuts { reads, .. } in self.locals.iter_mut().filter_map(|local| local.short_cuts.as_mut()) {
            if let Ok(at) = reads.binary_search(&token) {
                reads.remove(at);
            }
        }
    }

    /// Statements that set a parameter's two locals, each after `keyword`.
    fn set_locals(&self, parameter: usize, keyword: &str) -> String {
        let (name, is) = (self.name_of(parameter), format!("__sc_is{parameter}"));
        format!(" {keyword} {is} = {name} == __sc_me {keyword} __sc_of{parameter} = if {is} then __sc_own else {name}")
    }

    /// Points the reads of a parameter's fields at its local, and gives the statements that declare that.
    pub(super) fn open_short_cuts(&mut self, parameter: usize, ShortCuts { reads, is_needed }: ShortCuts) -> String {
        for &read in &reads {
            self.tokens[read].text = format!("__sc_of{parameter}").into();
        }
        if is_needed || !reads.is_empty() { self.set_locals(parameter, "local") + ";" } else { String::new() }
    }

    /// The statement that has just been passed assigns the name at `token`.
    pub(super) fn renew_short_cuts(&mut self, token: usize) {
        if let Some((parameter, short_cuts)) = self.short_cuts(token) {
            short_cuts.is_needed = true;
            let renewal = self.set_locals(parameter, ";");
            self.tokens[self.at - 1].after += &renewal;
        }
    }

    /// The statement that starts at `first` stores in a table, which may be some object's `data`.
    pub(super) fn note_store(&mut self, first: usize) {
        self.tokens[first].before.insert_str(0, "__sc_gauge[5] = true; ");
    }

    /// Rewrites an assignment that has just been passed, if all its targets are `vx` or `vy` of a first parameter.
    pub(super) fn steer_directly(&mut self, first: usize, operator: usize) -> bool {
        let (name, sign) = (self.tokens[first].text.to_string(), self.tokens[operator].text.to_string());
        let is_velocity = |target: &[super::Token]| match target {
            [base, dot, field, end] => {
                let is_base = base.kind == Kind::Word && base.text == name;
                is_base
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
        let Some((parameter, short_cuts)) = self.short_cuts(first) else { return false };
        short_cuts.is_needed = true;
        let each = |text: &dyn Fn(&str, String) -> String, joint: &str| {
            fields
                .iter()
                .enumerate()
                .map(|(at, field)| text(field, format!("__sc_new{at}")))
                .collect::<Vec<_>>()
                .join(joint)
        };
        let values = each(&|_, value| value, ", ");
        let valid =
            each(&|_, value| format!("__sc_type({value}) == 'number' and __sc_abs({value}) <= {COORDINATE}"), " and ");
        // Adding 0 turns a negative zero into the one that an export can hold.
        let direct = each(&|field, value| format!("__sc_own.{field} = {value} + 0"), " ");
        let written = each(&|field, _| format!("{name}.{field}"), ", ");

        self.tokens[first..operator].iter_mut().for_each(|token| token.text = "".into());
        let (start, end) = match sign.strip_suffix('=').filter(|operation| !operation.is_empty()) {
            Some(operation) => (format!("__sc_of{parameter}.{} {operation} (", fields[0]), ")"),
            None => (String::new(), ""),
        };
        self.tokens[operator].text = format!("do local {values} = {start}").into();
        self.tokens[self.at - 1].after += &format!(
            "{end}; if __sc_is{parameter} and {valid} then {direct} __sc_gauge[4] = true \
             else __sc_gauge[5] = true {written} = {values} end end"
        );
        true
    }
}

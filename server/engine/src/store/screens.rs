//! A world's screens, and their stacking order.

use spritecast_values::{Error, ErrorKind, Name};

use super::errors::{check_limit, unknown_name};
use crate::model::{
    MAIN_SCREEN, Screen, limits,
    memory::{name_bytes, tags_bytes},
};

/// A screen, and its place among the others.
#[derive(Debug)]
pub(crate) struct ScreenEntry {
    pub name: Name,
    pub fields: Screen,
    /// The screen's place in drawing order, counted from the back.
    pub rank: u16,
    /// Whether a visible modal screen without `viewers` is in front of this one.
    pub below_modal: bool,
}

impl ScreenEntry {
    fn new(name: Name, fields: Screen) -> Self {
        Self { name, fields, rank: 0, below_modal: false }
    }

    #[inline]
    pub fn is_paused(&self) -> bool {
        self.fields.paused || self.below_modal
    }
}

/// The screens in order of creation. An object refers to its screen by the index.
#[derive(Debug)]
pub(crate) struct Screens(Vec<ScreenEntry>);

impl Default for Screens {
    fn default() -> Self {
        Self(vec![ScreenEntry::new(MAIN_SCREEN.clone(), Screen::default())])
    }
}

impl Screens {
    /// The index of the screen `main`.
    pub const MAIN: u16 = 0;

    #[inline]
    pub fn get(&self, index: u16) -> &ScreenEntry {
        &self.0[usize::from(index)]
    }

    /// The index of a screen, or an error of the kind `missing`.
    pub fn find(&self, name: &str, missing: ErrorKind) -> Result<u16, Error> {
        match self.0.iter().position(|entry| *entry.name == *name) {
            Some(index) => Ok(index as u16),
            None => Err(unknown_name(missing, "screen", name, self.0.iter().map(|entry| &*entry.name))),
        }
    }

    /// The fields of the screen of this name.
    pub fn fields(&self, name: &str) -> Result<Screen, Error> {
        Ok(self.get(self.find(name, ErrorKind::NotFound)?).fields.clone())
    }

    /// The index of a screen that exists and may be deleted.
    pub fn find_deletable(&self, name: &str) -> Result<u16, Error> {
        match self.find(name, ErrorKind::NotFound)? {
            Self::MAIN => Err(Error::new(
                ErrorKind::Conflict,
                r#"the screen "main" always exists; hide it with "visible": false"#,
            )),
            index => Ok(index),
        }
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub(super) fn memory(&self) -> usize {
        let held = |entry: &ScreenEntry| name_bytes(&entry.name) + entry.fields.viewers.as_ref().map_or(0, tags_bytes);
        self.0.capacity() * size_of::<ScreenEntry>() + self.0.iter().map(held).sum::<usize>()
    }

    /// Whether a visible modal screen that this viewer is shown lies in front of the screen at `index`.
    pub fn is_below_modal_for(&self, index: u16, viewer: &Name) -> bool {
        let covers = |ScreenEntry { fields, rank, .. }: &ScreenEntry| {
            let is_shown = || fields.viewers.as_ref().is_none_or(|ids| ids.contains(viewer));
            fields.modal && fields.visible && *rank > self.get(index).rank && is_shown()
        };
        self.0.iter().any(covers)
    }

    pub fn list(&self) -> Vec<(Name, Screen)> {
        self.0.iter().map(|entry| (entry.name.clone(), entry.fields.clone())).collect()
    }

    /// The screens that a scene has to name: all, except `main` while it has its default fields.
    pub(super) fn snapshot(&self) -> Vec<(Name, Screen)> {
        let mut screens = self.list();
        screens.retain(|(name, fields)| *name != *MAIN_SCREEN || *fields != Screen::default());
        screens
    }

    /// For each screen, the values that its objects' flags are derived from.
    pub(super) fn flag_inputs(&self) -> Vec<[bool; 4]> {
        let effect = |entry: &ScreenEntry| {
            let Screen { visible, fixed, ref viewers, paused: _, modal: _, z: _ } = entry.fields;
            [entry.is_paused(), visible, fixed, viewers.is_some()]
        };
        self.0.iter().map(effect).collect()
    }

    /// Adds or replaces a screen, and returns whether it is new.
    pub(super) fn put(&mut self, name: Name, fields: Screen) -> Result<bool, Error> {
        let existing = self.0.iter().position(|entry| entry.name == name);
        match existing {
            Some(index) => self.0[index].fields = fields,
            None => {
                check_limit(self.0.len() + 1, limits::SCREENS, "screens")?;
                self.0.push(ScreenEntry::new(name, fields));
            }
        }
        self.update_ranks();
        Ok(existing.is_none())
    }

    /// Removes a screen. The indexes of the later ones fall by one.
    pub(super) fn remove(&mut self, index: u16) {
        self.0.remove(index.into());
        self.update_ranks();
    }

    fn update_ranks(&mut self) {
        let mut stack: Vec<_> = self.0.iter_mut().collect();
        stack.sort_by(|a, b| a.fields.z.0.total_cmp(&b.fields.z.0));
        let mut below_modal = false;
        for (rank, entry) in stack.into_iter().enumerate().rev() {
            (entry.rank, entry.below_modal) = (rank as u16, below_modal);
            below_modal |= entry.fields.modal && entry.fields.visible && entry.fields.viewers.is_none();
        }
    }
}

//! Turns every look, however it is scaled, turned and tinted, into a cached bitmap and mask.
//!
//! A look is made in two steps, and each is cached. The upright look is scaled, mirrored and tinted. A turned look is
//! made from the upright one. Either knows its rectangle at once, and is drawn only when somebody asks for its pixels.

mod bitmap;
mod cache;
mod coverage;
mod figure;
mod imprint;
mod key;
mod paint;
mod resize;
mod shape;
mod text;
mod turn;

use std::{collections::BTreeMap, sync::Arc};

pub(crate) use bitmap::Look;
use cache::Cache;
use key::Key;
pub(crate) use paint::Mark;
use spritecast_protocol::Pixmap;
use text::Typesetter;
use turn::Turn;

use crate::{
    Error, Font, Sprite,
    spec::{Name, Pose, Style},
};

/// What a look shows, before it is posed.
#[derive(Clone, Copy)]
pub(crate) enum Art<'a> {
    /// A frame of a sprite.
    Sprite(&'a Sprite, u32),
    /// The text or the shape of a style.
    Drawn(&'a Style),
}

/// The looks of one world.
#[derive(Default)]
pub(crate) struct Looks {
    cache: Cache,
    typesetter: Typesetter,
}

impl Looks {
    /// The fonts that text may name, and falls back on. Looks made before keep the old ones.
    pub fn set_fonts(&mut self, fonts: &BTreeMap<Name, Font>) {
        self.typesetter.set_fonts(fonts);
    }

    /// The look of `art` in this pose. Equal requests give the same one while it is cached or held.
    pub fn get(&mut self, art: Art<'_>, pose: &Pose) -> Result<Arc<Look>, Error> {
        let key = Key::upright(art, pose, self.typesetter.id());
        let upright = self.cache.get_or_make(key, || match art {
            Art::Sprite(sprite, frame) => Look::of_image(sprite.image(frame), pose),
            Art::Drawn(style) => match (&style.text, &style.shape) {
                (Some(text), _) => Look::of_figure(self.typesetter.set(text, style)?, pose, "text"),
                (None, Some(form)) => Look::of_figure(shape::figure(form, style), pose, "shape"),
                (None, None) => Look::of_figure(figure::Figure::default(), pose, "shape"),
            },
        })?;
        match Turn::new(pose.angle.0, upright.extent, pose.pivot.map(|fraction| fraction.0)) {
            None => Ok(upright),
            Some(turn) => self.cache.get_or_make(key.turned(&turn), || Look::turned(upright, turn)),
        }
    }

    /// The canvas with the marks stamped on it, in order.
    pub fn paint(&mut self, canvas: &Sprite, marks: &[Mark]) -> Result<Sprite, Error> {
        paint::stamp(canvas, marks)
    }

    /// The bytes that the looks hold once they are all drawn, whether objects or only the cache keep them.
    pub fn memory(&self) -> usize {
        self.cache.memory() + self.typesetter.memory()
    }

    /// Refuses new looks past so many bytes more than there are now.
    pub fn limit_new(&mut self, room: Option<usize>) {
        self.cache.limit_new(room);
    }

    /// Drops what nobody holds.
    pub fn shrink(&mut self) {
        self.cache.shrink();
        self.typesetter.shrink();
    }
}

/// A transparent picture for a look, whose size was checked when the look was made.
fn canvas([width, height]: [u32; 2]) -> Pixmap {
    Pixmap::new(width, height).expect("only looks that are within the limits and not empty are drawn")
}

//! What a running script can use beside objects: time, random numbers, keys, events, sounds, sprites and screens.

use spritecast_graphics::{PlacedBitmap, Sprite};
use spritecast_values::{Error, Name};

use super::ScriptHost;
use crate::{
    model::{Cue, Data, EventData, KeyCode, Screen, ScreenPatch, Stamp},
    store::Slot,
};

/// A stamp that has been validated and drawn, and is ready for [`ScriptHost::paint`].
pub struct PreparedStamp(PlacedBitmap);

impl PreparedStamp {
    /// The stamp's width and height in pixels.
    pub fn size(&self) -> [u32; 2] {
        self.0.bitmap.size
    }

    /// As [`WriteCost::points`].
    pub fn points(&self) -> usize {
        self.0.bitmap.generated_points()
    }
}

impl ScriptHost<'_> {
    /// The last tick that has begun.
    pub fn tick(&self) -> u64 {
        self.store.tick()
    }

    /// The seconds since the scene was loaded.
    pub fn time(&mut self) -> f64 {
        self.store.read_clock()
    }

    /// Takes so many numbers of the world's random sequence. Returns its seed, and the index of the first of them.
    pub fn draw_randoms(&mut self, count: u64) -> (i64, u64) {
        self.state.random_draws += count;
        (self.store.settings().seed, self.state.random_draws - count)
    }

    /// Gives the last so many back, to be drawn again.
    pub fn return_randoms(&mut self, count: u64) {
        self.state.random_draws -= count;
    }

    /// Whether the viewer of this id holds a key down. Without an id, whether any viewer does. In a handler of input,
    /// that is as of its event.
    pub fn is_key_down(&self, code: &KeyCode, viewer: Option<&Name>) -> bool {
        self.state.keys.is_down(self.viewers, code, viewer)
    }

    /// Logs a `script` event, which is private if the object whose handler runs is.
    pub fn emit(&mut self, caller: Slot, name: Name, data: Data) {
        let is_private = self.store.objects().is_private(caller);
        self.events.push_as(self.store.tick(), EventData::Script { name, data: (&data).into() }, is_private);
        self.events.trim(self.store.objects());
    }

    /// Plays a sound with the next frame.
    pub fn play(&mut self, cue: Cue) -> Result<(), Error> {
        self.store.sounds().check(&cue).map(|()| self.store.play(cue))
    }

    /// A sprite, which may be built in.
    pub fn sprite(&self, name: &str) -> Result<&Sprite, Error> {
        self.store.assets().sprite(name)
    }

    /// Validates a stamp, and draws its look.
    pub fn prepare_stamp(&mut self, stamp: Stamp) -> Result<PreparedStamp, Error> {
        let stamp = self.store.prepare_stamp(stamp)?;
        self.store.admit_script_growth(0, 0).map(|()| PreparedStamp(stamp))
    }

    /// The most bytes of a sprite that painting these stamps makes again.
    pub fn paint_cost(&self, sprite: &str, stamps: &[PreparedStamp]) -> Result<usize, Error> {
        let stamps: Vec<_> = stamps.iter().map(|stamp| stamp.0.clone()).collect();
        Ok(spritecast_graphics::paint_cost(self.sprite(sprite)?, &stamps))
    }

    /// Paints stamps onto a sprite, in order.
    pub fn paint(&mut self, sprite: Name, stamps: Vec<PreparedStamp>) -> Result<(), Error> {
        // Painting makes a copy, which then replaces the sprite.
        let copy_bytes = self.paint_cost(&sprite, &stamps)?;
        self.store.admit_script_growth(copy_bytes, 0)?;
        self.store.release_script_growth(copy_bytes);
        self.store.paint(sprite, &stamps.into_iter().map(|stamp| stamp.0).collect::<Vec<_>>())
    }

    /// The number of screens.
    pub fn screen_count(&self) -> usize {
        self.store.screens().count()
    }

    /// The fields of a screen.
    pub fn screen(&self, name: &str) -> Result<Screen, Error> {
        self.store.screens().fields(name)
    }

    /// Changes the fields of a screen.
    pub fn patch_screen(&mut self, name: Name, patch: ScreenPatch) -> Result<(), Error> {
        self.store.patch_screen(name, patch)
    }
}

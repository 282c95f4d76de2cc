//! The rasteriser, which turns a display list into a blit list at some zoom. It computes in integers, so every machine
//! gets the same pixels.
//!
//! | stage | modules |
//! |---|---|
//! | walk the items and their groups | `frame`, `surface` |
//! | place a figure in the picture, and cut it into windows | `placement`, `figure` |
//! | text and shapes: flatten, stroke, cover, paint | `arc`, `flatten`, `stroke`, `glyphs`, `coverage`, `gradient`, `drawing`, `canvas` |
//! | images: choose a level, and sample it | `texels`, `sampler` |
//! | tile maps: put a level together from cells | `grid` |
//! | blur either into a shadow | `shadow` |
//!
//! Most rasters of a frame are found in the `cache`, and most items then cost one blit.

mod affine;
mod arc;
mod cache;
mod canvas;
mod coverage;
mod drawing;
mod figure;
mod flatten;
mod frame;
mod glyphs;
mod gradient;
mod grid;
mod placement;
#[cfg(test)]
pub(crate) mod reference;
mod sampler;
mod shadow;
mod stroke;
mod surface;
mod texels;
mod work;

use self::cache::LiveRasters;
pub use self::cache::RasterCache;
use self::figure::Resources;
use self::frame::Frame;
pub use self::work::DrawError;
use self::work::Work;
use crate::blit_list::BlitList;
use crate::compositor;
use crate::display::DisplayList;
use crate::dock;
use crate::limits::RASTER_CACHE_BYTES;
use crate::pixmap::Pixmap;
use crate::zoom::Camera;

/// Draws the display lists of one view, and keeps what it has rasterised from each for the next.
pub struct Rasterizer {
    rasters: LiveRasters,
}

impl Default for Rasterizer {
    /// A rasteriser with a cache of its own.
    fn default() -> Self {
        Self::new(RasterCache::new(RASTER_CACHE_BYTES))
    }
}

impl Rasterizer {
    /// A rasteriser that shares `cache`.
    pub fn new(cache: RasterCache) -> Self {
        Self { rasters: LiveRasters::new(cache) }
    }

    /// Draws a whole list into a new picture.
    pub fn render(&mut self, list: &DisplayList, camera: Camera) -> Result<Pixmap, DrawError> {
        Ok(compositor::render(&self.rasterize(list, camera, u64::MAX)?)?)
    }

    /// Draws a whole list into an existing picture, which is resized if necessary.
    pub fn render_into(&mut self, list: &DisplayList, camera: Camera, picture: &mut Pixmap) -> Result<(), DrawError> {
        Ok(compositor::render_into(&self.rasterize(list, camera, u64::MAX)?, picture)?)
    }

    /// The bytes of the rasters of the last frame.
    pub fn memory(&self) -> usize {
        self.rasters.memory()
    }

    /// The blits that draw a list. If expanding its run-length encoded images would add more than `max_expanded` bytes,
    /// it is one picture instead.
    pub(crate) fn rasterize(
        &mut self,
        list: &DisplayList,
        camera: Camera,
        max_expanded: u64,
    ) -> Result<BlitList, DrawError> {
        let view = camera.zoomed(list.view);
        Pixmap::check_size(view.width(), view.height())?;
        let list = &*dock::resolve(list, camera);
        self.rasters.start_frame();
        let blits =
            Frame::new(list, camera, Resources { rasters: &mut self.rasters, work: Work::new() }).draw(max_expanded);
        self.rasters.end_frame();
        blits
    }
}

/// Draws a list with no cache, and blends it one pixel at a time. Tests and benchmarks check pictures against it.
pub fn render_plain(list: &DisplayList, camera: Camera) -> Result<Pixmap, DrawError> {
    Ok(compositor::render_plain(&Rasterizer::new(RasterCache::new(0)).rasterize(list, camera, u64::MAX)?)?)
}

//! A picture that is drawn a band of rows at a time, so that it is never in memory whole.

use crate::blit_list::BlitList;
use crate::compositor::Painter;
use crate::damage::Damage;
use crate::display::DisplayList;
use crate::pixel::Pixel;
use crate::raster::{DrawError, Rasterizer};
use crate::zoom::Camera;

/// It has the pixels that [`Rasterizer::render`] would give, and holds only their rasters.
pub struct BandedPicture(BlitList);

impl BandedPicture {
    /// Rasterises a list.
    pub fn new(rasterizer: &mut Rasterizer, list: &DisplayList, camera: Camera) -> Result<Self, DrawError> {
        rasterizer.rasterize(list, camera, u64::MAX).map(Self)
    }

    /// The width and the height.
    pub fn size(&self) -> [u32; 2] {
        self.0.view.size()
    }

    /// Draws the picture, and passes its rows to `visit` from the top, up to the first error.
    pub fn for_each_row<E>(&self, visit: &mut dyn FnMut(&[Pixel]) -> Result<(), E>) -> Result<(), E> {
        let ([width, height], mut outcome) = (self.size(), Ok(()));
        Painter::new(&self.0, &Damage::all(width, height)).for_each_band(|_, rows| {
            if outcome.is_ok() {
                outcome = rows.chunks_exact(width as usize).try_for_each(&mut *visit);
            }
        });
        outcome
    }
}

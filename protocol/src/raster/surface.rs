//! The blits of a picture or of a group as they are collected, and their merging into one image.

use std::sync::Arc;

use foldhash::HashMap;

use super::cache::{Admission, Key, Purpose};
use super::figure::Resources;
use super::work::DrawError;
use crate::blit_list::{Background, Blit, BlitList};
use crate::compositor;
use crate::geometry::WorldRect;
use crate::image::{Image, ImageId};
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

/// Blits from back to front, and their images.
#[derive(Default)]
pub(super) struct Surface {
    pub(super) images: Vec<Arc<Image>>,
    pub(super) blits: Vec<Blit>,
    indexes: HashMap<ImageId, u32>,
    /// The pixels that the blits from [`Self::push`] cover.
    pub(super) bounds: WorldRect,
}

impl Surface {
    /// The index of an image, which is added if it is new.
    pub(super) fn index_of(&mut self, image: Arc<Image>) -> u32 {
        *self.indexes.entry(image.id()).or_insert_with(|| {
            self.images.push(image);
            self.images.len() as u32 - 1
        })
    }

    pub(super) fn push(&mut self, blit: Blit) {
        let ([x, y], [width, height]) = (blit.position, self.images[blit.image as usize].size());
        let whole = WorldRect::new(x, y, width, height);
        self.bounds = self.bounds.union(blit.clip.map_or(whole, |clip| clip.intersection(whole)));
        self.blits.push(blit);
    }

    /// The list that draws `area` of the surface on transparency.
    fn into_list(self, area: WorldRect) -> BlitList {
        let moved = |blit: Blit| Blit {
            position: [blit.position[0].saturating_sub(area.x()), blit.position[1].saturating_sub(area.y())],
            clip: blit.clip.map(|clip| clip.intersection(area).offset(-area.x(), -area.y())),
            fixed: true,
            ..blit
        };
        let (background, items) = (Background::Color(Pixel::TRANSPARENT), self.blits.into_iter().map(moved).collect());
        let view = WorldRect::new(0, 0, area.width(), area.height());
        BlitList { tick: 0, view, world_size: [0; 2], background, images: self.images, items }
    }

    /// `area` of the surface as one image. With a `mask`, each pixel is faded by the mask's alpha.
    pub(super) fn merge(
        self,
        mask: Option<Self>,
        area: WorldRect,
        resources: &mut Resources<'_>,
    ) -> Result<Option<Arc<Image>>, DrawError> {
        if area.is_empty() {
            return Ok(None);
        }
        let (list, mask) = (self.into_list(area), mask.map(|mask| mask.into_list(area)));
        let key = [Some(&list), mask.as_ref()].into_iter().flatten().fold(Key::new(Purpose::Group, 0), hash_list);
        let raster = resources.rasters.get_or(key, Admission::OnRepeat, &mut |_| {
            resources.work.charge(4 * area.area())?;
            let mut picture = compositor::render(&list)?;
            if let Some(mask) = &mask {
                apply_mask(&mut picture, &compositor::render(mask)?);
            }
            Ok(Some((Arc::new(Image::new(picture)), [0; 2])))
        })?;
        Ok(raster.map(|(image, _)| image))
    }
}

/// Hashes all that a list's picture depends on into a key.
fn hash_list(key: Key, list: &BlitList) -> Key {
    let start = key.with(&[list.view.width().into(), list.view.height().into(), list.items.len() as i64]);
    list.items.iter().fold(start, |key, blit| {
        let (id, [x, y], clip) = (list.image(blit).id().0, blit.position, blit.clip.unwrap_or(list.view));
        let [left, top, right, bottom] = [clip.x(), clip.y(), clip.right(), clip.bottom()].map(i64::from);
        key.with(&[
            id as i64,
            (id >> 64) as i64,
            x.into(),
            y.into(),
            blit.opacity.into(),
            blit.blend as i64,
            left,
            top,
            right,
            bottom,
        ])
    })
}

fn apply_mask(picture: &mut Pixmap, mask: &Pixmap) {
    for (pixel, mask) in picture.pixels_mut().iter_mut().zip(mask.pixels()).filter(|(_, mask)| !mask.is_opaque()) {
        *pixel = pixel.faded(mask.alpha());
    }
}

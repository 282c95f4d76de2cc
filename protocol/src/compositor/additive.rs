//! Rewrites a list that has additive blits for the `pixels` and `sprites` codecs, which can only draw one image over
//! another. The picture stays exactly the same.
//!
//! Drawing a pixel whose alpha is 0 adds its colours and leaves the target's alpha, which is right wherever the target is
//! opaque. Elsewhere one more image, over all the others, makes up the alpha that is missing.

use std::sync::Arc;

use super::render;
use crate::blit_list::{Background, Blend, Blit, BlitList};
use crate::geometry::{ViewRect, WorldRect};
use crate::image::Image;
use crate::pixel::{Pixel, mul};
use crate::pixmap::{Pixmap, SizeError};

/// The key of the blit that corrects the alpha.
const CORRECTION_KEY: u64 = u64::MAX;

/// A list that draws the same with [`Blend::Normal`] alone.
pub(crate) fn without_additive(list: BlitList) -> Result<BlitList, SizeError> {
    if list.items.iter().all(|blit| blit.blend == Blend::Normal) {
        return Ok(list);
    }
    let is_opaque = match &list.background {
        Background::Color(color) => color.is_opaque(),
        Background::Tiled(image) => image.is_opaque(),
    };
    let opaque_area = if is_opaque { list.world_area() } else { ViewRect::EMPTY };
    let (mut plain, mut converted, mut wrong) = (list.clone(), vec![None; list.images.len()], ViewRect::EMPTY);
    for blit in plain.items.iter_mut().filter(|blit| blit.blend == Blend::Add) {
        let drawn = list.place(blit).1;
        if drawn.intersection(opaque_area).area() < drawn.area() {
            wrong = wrong.union(drawn);
        }
        let index = *converted[blit.image as usize].get_or_insert_with(|| {
            let mut pixmap = list.image(blit).pixmap().clone();
            pixmap.pixels_mut().iter_mut().for_each(|pixel| pixel.0[3] = 0);
            plain.images.push(Arc::new(Image::new(pixmap)));
            plain.images.len() as u32 - 1
        });
        (blit.image, blit.blend) = (index, Blend::Normal);
    }
    if !wrong.is_empty() {
        let mut correction = render_area(&list, wrong)?;
        for (pixel, &below) in correction.pixels_mut().iter_mut().zip(render_area(&plain, wrong)?.pixels()) {
            *pixel = if *pixel == below { Pixel::TRANSPARENT } else { difference(*pixel, below) };
        }
        plain
            .items
            .push(Blit { key: CORRECTION_KEY, ..Blit::fixed(plain.images.len() as u32, [wrong.x(), wrong.y()]) });
        plain.images.push(Arc::new(Image::new(correction)));
    }
    drop_unused_images(&mut plain);
    Ok(plain)
}

/// Draws a part of a list's picture.
fn render_area(list: &BlitList, area: ViewRect) -> Result<Pixmap, SizeError> {
    let (mut part, [x, y]) = (list.clone(), [area.x(), area.y()]);
    part.view = WorldRect::new(list.view.x() + x, list.view.y() + y, area.width(), area.height());
    for blit in part.items.iter_mut().filter(|blit| blit.fixed) {
        blit.position = [blit.position[0].saturating_sub(x), blit.position[1].saturating_sub(y)];
        blit.clip =
            blit.clip.map(|clip| clip.intersection(WorldRect::new(x, y, area.width(), area.height())).offset(-x, -y));
    }
    render(&part)
}

/// The pixel that gives `wanted` when it is drawn over `below`, none of whose channels is greater than that of `wanted`.
fn difference(wanted: Pixel, below: Pixel) -> Pixel {
    // The result's alpha rises with the source's in steps of at most 1, so the least that is enough is exact.
    let (mut least, mut most) = (0_u8, wanted.alpha());
    while least < most {
        let middle = least.midpoint(most);
        if middle + mul(below.alpha(), 255 - middle) < wanted.alpha() { least = middle + 1 } else { most = middle }
    }
    Pixel(std::array::from_fn(|channel| wanted.0[channel] - mul(below.0[channel], 255 - least)))
}

/// A codec sends every image of a list, whether a blit shows it or not.
fn drop_unused_images(list: &mut BlitList) {
    let all = std::mem::take(&mut list.images);
    let mut indexes = vec![None; all.len()];
    for blit in &mut list.items {
        blit.image = *indexes[blit.image as usize].get_or_insert_with(|| {
            list.images.push(all[blit.image as usize].clone());
            list.images.len() as u32 - 1
        });
    }
}

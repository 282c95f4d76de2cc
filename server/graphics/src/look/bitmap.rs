//! One look: where it lies, and the recipe for its pixels.

use std::sync::{Arc, OnceLock};

use spritecast_protocol::{Image, Pixel, Pixmap, mul};

use super::{
    cache::Charge,
    figure::{Affine, Figure},
    resize::{mirror, resize},
    turn::Turn,
};
use spritecast_values::{Color, Error, rounding::snapped};

use crate::{limits::COORDINATE, limits::LOOK_SIDE, mask::Mask, spec::Pose};

/// What a look costs besides its pixels, mask and outlines.
const OVERHEAD: usize = 512;
/// Viewers keep the turns of a look up to about this side.
const RECURRING_SIDE: u32 = 128;

/// A bitmap, and where it lies from its object's position.
#[derive(Debug)]
pub struct Bitmap {
    /// The top-left of `rect`, from the object's snapped position.
    pub offset: [i32; 2],
    /// The size of `rect`. It may be 0.
    pub size: [u32; 2],
    /// The size of the scaled box before it is turned.
    pub upright_size: [u32; 2],
    /// The unsnapped top-left of that box, from the object's position.
    pub upright_origin: [f64; 2],
    pub(super) charge: Option<Charge>,
    finish: Finish,
    recipe: Recipe,
    image: OnceLock<Arc<Image>>,
    mask: OnceLock<Mask>,
    /// See [`Bitmap::display_image`].
    trimmed: OnceLock<(Arc<Image>, [i32; 2])>,
}

/// The part of a pose that is left once the box is known.
#[derive(Clone, Copy, Debug)]
struct Finish {
    mirrored: [bool; 2],
    smooth: bool,
    tint: Color,
}

#[derive(Debug)]
enum Recipe {
    Image(Arc<Image>),
    /// With the scale that it is drawn at, which is never negative.
    Figure(Figure, [f64; 2]),
    Turned(Arc<Bitmap>, Turn),
}

/// What a look is drawn for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Purpose {
    Picture,
    /// Untinted, and with closed shapes filled.
    Solidity,
}

impl Bitmap {
    pub(super) fn of_image(image: &Arc<Image>, pose: &Pose) -> Result<Self, Error> {
        let natural = [image.pixmap().width(), image.pixmap().height()].map(f64::from);
        Self::upright(Recipe::Image(image.clone()), natural, None, pose, "sprite")
    }

    /// `field` is blamed if the figure is too large before it is scaled.
    pub(super) fn of_figure(figure: Figure, pose: &Pose, field: &str) -> Result<Self, Error> {
        let (natural, corner, scale) = (figure.size, figure.corner, pose.scale.0.map(f64::abs));
        let checked = figure.check_work(scale[0].max(scale[1]));
        let look = Self::upright(Recipe::Figure(figure, scale), natural, corner, pose, field)?;
        checked.map(|()| look).map_err(|error| error.at(field))
    }

    fn upright(
        recipe: Recipe,
        natural: [f64; 2],
        corner: Option<[f64; 2]>,
        pose: &Pose,
        field: &str,
    ) -> Result<Self, Error> {
        let scale = pose.scale.0;
        let blamed = if natural.iter().any(|&side| side > f64::from(LOOK_SIDE)) { field } else { "scale" };
        let upright_size = sides([0, 1].map(|axis| snapped(natural[axis] * scale[axis].abs() + 0.5)), blamed)?;
        let (upright_origin, offset) = match corner {
            Some(corner) => {
                let upright_origin = [0, 1].map(|axis| corner[axis] * scale[axis].abs());
                (upright_origin, reach(upright_origin.map(snapped), field)?)
            }
            None => {
                let anchor = [0, 1].map(|axis| pose.anchor[axis].0 * f64::from(upright_size[axis]));
                (anchor.map(|along| 0.0 - along), reach(anchor.map(|along| -snapped(along)), "anchor")?)
            }
        };
        let finish = Finish { mirrored: scale.map(|factor| factor < 0.0), smooth: pose.smooth, tint: pose.tint };
        let (charge, image, mask, trimmed) = Default::default();
        Ok(Self {
            offset,
            size: upright_size,
            upright_size,
            upright_origin,
            charge,
            finish,
            recipe,
            image,
            mask,
            trimmed,
        })
    }

    pub(super) fn turned(upright: Arc<Self>, turn: Turn) -> Result<Self, Error> {
        let Self { offset, upright_size, upright_origin, finish, .. } = *upright;
        let offset = reach([0, 1].map(|axis| f64::from(offset[axis]) + turn.corner[axis]), "pivot")?;
        let size = sides(turn.size, "angle")?;
        let (charge, image, mask, trimmed) = Default::default();
        Ok(Self {
            offset,
            size,
            upright_size,
            upright_origin,
            charge,
            finish,
            recipe: Recipe::Turned(upright, turn),
            image,
            mask,
            trimmed,
        })
    }

    /// Its pixels, of exactly `size`; none if that is empty.
    #[inline]
    pub fn image(&self) -> Option<&Arc<Image>> {
        let draw = || self.unchanged().cloned().unwrap_or_else(|| Arc::new(Image::new(self.draw(Purpose::Picture))));
        (!self.is_empty()).then(|| self.image.get_or_init(draw))
    }

    /// What a viewer draws, and where that starts in `rect`; none if it is empty.
    ///
    /// One drawn angle comes in rectangles that differ by a pixel. Without their empty rims they are one image, which
    /// then travels once.
    #[inline]
    pub fn display_image(&self) -> Option<(&Arc<Image>, [i32; 2])> {
        let Some(turn) = self.small_turn() else { return self.image().map(|image| (image, [0; 2])) };
        let (image, inset) = self.trimmed.get_or_init(|| {
            let (picture, inset) = turn.trim(self.draw(Purpose::Picture));
            (Arc::new(Image::new(picture)), inset)
        });
        Some((image, *inset))
    }

    fn small_turn(&self) -> Option<&Turn> {
        let Recipe::Turned(_, turn) = &self.recipe else { return None };
        (!self.is_empty() && self.size[0].max(self.size[1]) <= RECURRING_SIDE).then_some(turn)
    }

    /// Its solid pixels.
    #[inline]
    pub fn mask(&self) -> &Mask {
        self.mask.get_or_init(|| self.with_pixels(Purpose::Solidity, Mask::from_alpha).unwrap_or_default())
    }

    fn is_empty(&self) -> bool {
        self.size[0] == 0 || self.size[1] == 0
    }

    pub(super) fn is_turned(&self) -> bool {
        matches!(self.recipe, Recipe::Turned(..))
    }

    /// The sprite's image that it is made from.
    pub(super) fn source(&self) -> Option<&Arc<Image>> {
        match &self.recipe {
            Recipe::Image(image) => Some(image),
            Recipe::Figure(..) => None,
            Recipe::Turned(upright, _) => upright.source(),
        }
    }

    /// The bytes that it holds once it is drawn.
    pub(super) fn memory(&self) -> usize {
        let [width, height] = self.size.map(|side| side as usize);
        let pixels = if self.unchanged().is_some() { 0 } else { 4 * width * height };
        let outlines = if let Recipe::Figure(figure, _) = &self.recipe { figure.memory() } else { 0 };
        OVERHEAD + pixels + 8 * width.div_ceil(64) * height + outlines
    }

    /// The sprite's image, if the look is just that.
    fn unchanged(&self) -> Option<&Arc<Image>> {
        let Recipe::Image(image) = &self.recipe else { return None };
        let same_size = self.size == [image.pixmap().width(), image.pixmap().height()];
        (same_size && self.finish.mirrored == [false; 2] && self.finish.tint.is_white()).then_some(image)
    }

    /// Whether exactly the pixels that show are solid.
    fn shows_solidity(&self) -> bool {
        match &self.recipe {
            Recipe::Turned(upright, _) => upright.shows_solidity(),
            Recipe::Figure(figure, _) if !figure.shows_solidity() => false,
            _ => self.finish.tint.is_opaque(),
        }
    }

    fn with_pixels<T>(&self, purpose: Purpose, read: impl FnOnce(&Pixmap) -> T) -> Option<T> {
        match purpose {
            Purpose::Solidity if !self.is_empty() && !self.shows_solidity() => Some(read(&self.draw(purpose))),
            _ if self.small_turn().is_some() => Some(read(&self.draw(purpose))),
            _ => self.image().map(|image| read(image.pixmap())),
        }
    }

    fn draw(&self, purpose: Purpose) -> Pixmap {
        let Finish { mirrored, smooth, .. } = self.finish;
        let mut picture = match &self.recipe {
            Recipe::Turned(upright, turn) => return upright.draw_turned(turn, self.size, purpose),
            Recipe::Image(image) => resize(image.pixmap(), self.size, smooth),
            Recipe::Figure(figure, scale) => match figure.whole_size().filter(|_| !smooth) {
                Some(natural) => resize(&figure.draw(Affine::IDENTITY, natural, purpose), self.size, false),
                None => figure.draw(self.placing(figure, *scale), self.size, purpose),
            },
        };
        mirror(&mut picture, mirrored);
        self.tinted(picture, purpose)
    }

    /// This upright look, turned. Outlines are turned before they are drawn, and so stay sharp.
    fn draw_turned(&self, turn: &Turn, size: [u32; 2], purpose: Purpose) -> Pixmap {
        match &self.recipe {
            Recipe::Figure(figure, scale) if self.finish.smooth && !turn.is_quarter() => {
                let placing =
                    self.placing(figure, *scale).then(Affine::mirror(self.finish.mirrored, self.upright_size));
                self.tinted(figure.draw(placing.then(turn.forward()), size, purpose), purpose)
            }
            _ => self
                .with_pixels(purpose, |upright| turn.apply(upright, size, self.finish.smooth))
                .expect("an empty look is never turned"),
        }
    }

    /// From a figure's coordinates to this box. Points stay where the scale puts them; other figures fill the box.
    fn placing(&self, figure: &Figure, scale: [f64; 2]) -> Affine {
        match figure.corner {
            Some(_) => {
                Affine::scale(scale).moved([0, 1].map(|axis| self.upright_origin[axis] - f64::from(self.offset[axis])))
            }
            None => Affine::scale([0, 1].map(|axis| f64::from(self.upright_size[axis]) / figure.size[axis])),
        }
    }

    fn tinted(&self, mut picture: Pixmap, purpose: Purpose) -> Pixmap {
        if purpose == Purpose::Picture && !self.finish.tint.is_white() {
            let tint = self.finish.tint.pixel();
            for pixel in picture.pixels_mut() {
                *pixel = Pixel(std::array::from_fn(|channel| mul(pixel.0[channel], tint.0[channel])));
            }
        }
        picture
    }
}

fn sides([width, height]: [f64; 2], field: &str) -> Result<[u32; 2], Error> {
    if width.max(height) <= f64::from(LOOK_SIDE) {
        return Ok([width as u32, height as u32]);
    }
    let cure = if field == "text" { "set wrap_width, or use a smaller size or less text" } else { "make it smaller" };
    let fault =
        format!("the look would be {width}x{height}, past the limit of {LOOK_SIDE} pixels for a side of a look");
    Err(Error::limit(format!("{fault}; {cure}")).at(field))
}

fn reach([x, y]: [f64; 2], field: &str) -> Result<[i32; 2], Error> {
    if x.abs().max(y.abs()) <= COORDINATE {
        return Ok([x as i32, y as i32]);
    }
    let fault = format!("the look would lie {x},{y} from its object, past the limit of {COORDINATE} for a coordinate");
    Err(Error::limit(format!("{fault}; use smaller numbers")).at(field))
}

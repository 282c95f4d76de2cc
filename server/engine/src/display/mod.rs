//! What a view of the world shows, as a list for the compositor and the codecs.

mod scenery;
mod stacking;
mod sweep;

use spritecast_protocol::{Background, DisplayList, Item, Pixel, Stride, WorldRect};

pub(crate) use self::scenery::Scenery;
use self::sweep::sweep;
use crate::{
    World,
    spec::{self, Name},
    store::{Bodies, Flags, NONE, Slot},
    units::{SLACK, snapped},
};

/// With more views than this, one sweep is cheaper than a scan for each view.
const FEW_VIEWS: usize = 24;

/// What a viewer looks at.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct View {
    /// The part of the world; with `follow`, its size, and its place while that object is absent.
    pub rect: WorldRect,
    /// The object to keep in the middle, as far as the world's edges allow.
    pub follow: Option<Name>,
}

impl From<WorldRect> for View {
    fn from(rect: WorldRect) -> Self {
        Self { rect, follow: None }
    }
}

/// What a list needs of an object, which is the same in every view.
#[derive(Clone, Copy, Default)]
struct Entrant {
    key: u64,
    shape: u32,
    position: [i32; 2],
    stride: [Stride; 2],
}

impl Entrant {
    #[inline(always)]
    fn of(bodies: &Bodies, slot: Slot) -> Self {
        let index = slot as usize;
        Self {
            key: bodies.serial[index],
            shape: bodies.shape[index],
            position: [bodies.axes[0].start[index], bodies.axes[1].start[index]],
            stride: [stride(bodies, slot, 0), stride(bodies, slot, 1)],
        }
    }
}

pub(crate) fn opacity_byte(opacity: f64) -> u8 {
    snapped(opacity * 255.0 + 0.5) as u8
}

impl World {
    /// One list for each view. Asking for many at once is cheaper than asking for each.
    pub fn display(&mut self, views: &[View]) -> Vec<DisplayList> {
        self.survey();
        let rects: Vec<_> = views.iter().map(|view| self.aim(view)).collect();
        let mut image_of = vec![NONE; self.objects.shapes.capacity()];
        if views.len() <= FEW_VIEWS {
            self.scenery.entrants = Vec::new();
            return rects.into_iter().map(|view| self.list(view, None, &mut image_of)).collect();
        }
        let areas: Vec<_> = rects.iter().map(|&view| self.windows(view, [0, 0]).world).collect();
        let awake = sweep(&self.objects, &areas, &mut self.scenery.entrants);
        rects.into_iter().zip(awake).map(|(view, awake)| self.list(view, Some(awake), &mut image_of)).collect()
    }

    fn aim(&self, View { rect, follow }: &View) -> WorldRect {
        let followed = follow.as_ref().and_then(|id| self.objects.find(id));
        let Some(slot) = followed.filter(|&slot| !self.objects.bodies.flags(slot).contains(Flags::FIXED)) else {
            return *rect;
        };
        let (bodies, look) = (&self.objects.bodies, self.objects.record(slot).look.as_ref());
        let [x, y] = [(0, rect.width()), (1, rect.height())].map(|(along, side)| {
            // The middle of the unturned box, so that the view does not shake while the object spins.
            let inset = look.map_or(0.0, |look| look.origin[along] + f64::from(look.extent[along]) / 2.0);
            let middle = bodies.origin(slot)[along] + snapped(bodies.position(slot)[along]) + snapped(inset);
            (middle - f64::from(side / 2)).clamp(0.0, self.size()[along].saturating_sub(side).into()) as i32
        });
        WorldRect::new(x, y, rect.width(), rect.height())
    }

    /// `swept` is what a [`sweep`] found. `image_of` has [`NONE`] for every shape, before and after.
    fn list(&self, view: WorldRect, swept: Option<Vec<Slot>>, image_of: &mut [u32]) -> DisplayList {
        let (bodies, shapes) = (&self.objects.bodies, &self.objects.shapes);
        let windows = self.windows(view, [view.x(), view.y()]);
        let (is_swept, slots) = (swept.is_some(), self.stacked(windows, swept));
        let (mut images, mut items, mut used) = (Vec::new(), Vec::with_capacity(slots.len()), Vec::new());
        for slot in slots {
            let Some((opacity, clip)) = self.appearance(slot, windows) else { continue };
            let flags = bodies.flags(slot);
            let Entrant { key, shape, position, stride } =
                match is_swept && !flags.intersects(Flags::RESTING | Flags::FIXED) {
                    true => self.scenery.entrants[slot as usize],
                    false => Entrant::of(bodies, slot),
                };
            if image_of[shape as usize] == NONE {
                let Some(image) = shapes.get(shape).and_then(|shape| shape.look.image()) else { continue };
                image_of[shape as usize] = images.len() as u32;
                images.push(image.clone());
                used.push(shape);
            }
            items.push(Item {
                key,
                image: image_of[shape as usize],
                position,
                stride,
                clip,
                opacity,
                fixed: flags.contains(Flags::FIXED),
            });
        }
        used.into_iter().for_each(|shape| image_of[shape as usize] = NONE);
        DisplayList { tick: self.tick, view, world_size: self.size(), background: self.background(), images, items }
    }

    fn background(&self) -> Background {
        match &self.settings.background {
            spec::Background::Color(color) => Background::Color(color.pixel()),
            spec::Background::Tiled { sprite } => {
                self.assets.sprite(sprite).map_or(Background::Color(Pixel::TRANSPARENT), |sprite| {
                    let seconds = self.tick as f64 / f64::from(self.settings.tick_rate.get());
                    Background::Tiled(sprite.image(sprite.frame_at(seconds)).clone())
                })
            }
        }
    }
}

/// How an object goes on if it and its ancestors keep their pace.
#[inline(always)]
fn stride(bodies: &Bodies, slot: Slot, along: usize) -> Stride {
    const ONE: f64 = 65_536.0;
    let (axis, mut stride) = (&bodies.axes[along], Stride::default());
    for member in bodies.lineage(slot) {
        let (index, busy) = (member as usize, bodies.flags(member).contains(Flags::BUSY));
        let step = if busy { axis.at[index] - axis.previous[index] } else { axis.step[index] };
        if step != 0.0 {
            // Both casts round toward zero without a call, which `floor` and `round` cannot promise.
            let fraction = ((axis.at[index] + SLACK + crate::limits::COORDINATE) * ONE) as i64 as u16;
            stride = Stride { fraction, step: stride.step.saturating_add((step * ONE + 0.5f64.copysign(step)) as i32) };
        }
    }
    stride
}

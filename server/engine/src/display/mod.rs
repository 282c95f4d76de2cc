//! What a view of the world shows, as a list for the compositor and the codecs.

mod scenery;
mod stacking;

use spritecast_protocol::{Background, DisplayList, Item, Pixel, Stride, WorldRect};

pub(crate) use self::scenery::Scenery;
use crate::{
    World,
    spec::{self, Name},
    store::{Bodies, Flags, NONE, Slot},
    units::{SLACK, snapped},
};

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

pub(crate) fn opacity_byte(opacity: f64) -> u8 {
    snapped(opacity * 255.0 + 0.5) as u8
}

impl World {
    /// One list for each view. Asking for many at once is cheaper than asking for each.
    pub fn display(&mut self, views: &[View]) -> Vec<DisplayList> {
        self.survey(views.len());
        let mut image_of = vec![NONE; self.objects.shapes.capacity()];
        views.iter().map(|view| self.list(self.aim(view), &mut image_of)).collect()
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

    /// `image_of` has [`NONE`] for every shape, before and after.
    fn list(&self, view: WorldRect, image_of: &mut [u32]) -> DisplayList {
        let (bodies, shapes) = (&self.objects.bodies, &self.objects.shapes);
        let windows = self.windows(view, [view.x(), view.y()]);
        let slots = self.stacked(windows);
        let (mut images, mut items, mut used) = (Vec::new(), Vec::with_capacity(slots.len()), Vec::new());
        for slot in slots {
            let Some((opacity, clip)) = self.appearance(slot, windows) else { continue };
            let (index, flags) = (slot as usize, bodies.flags(slot));
            let shape = bodies.shape[index];
            if image_of[shape as usize] == NONE {
                let Some(image) = shapes.get(shape).and_then(|shape| shape.look.image()) else { continue };
                image_of[shape as usize] = images.len() as u32;
                images.push(image.clone());
                used.push(shape);
            }
            items.push(Item {
                key: bodies.serial[index],
                image: image_of[shape as usize],
                position: [bodies.axes[0].start[index], bodies.axes[1].start[index]],
                stride: [stride(bodies, slot, 0), stride(bodies, slot, 1)],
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

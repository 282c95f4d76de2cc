//! What a view of the world shows, as a list for the compositor and the codecs.

mod scenery;
mod stacking;
mod sweep;

use spritecast_protocol::{Background, DisplayList, Item, MotionHint, Pixel, WorldRect};

pub(crate) use self::scenery::Scenery;
use self::sweep::{Catch, sweep};
use crate::{
    World,
    spec::{self, Name},
    store::{Bodies, Flags, Slot},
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

pub(crate) fn opacity_byte(opacity: f64) -> u8 {
    snapped(opacity * 255.0 + 0.5) as u8
}

impl World {
    /// One list for each view. Asking for many at once is cheaper than asking for each.
    pub fn display(&mut self, views: &[View]) -> Vec<DisplayList> {
        self.survey();
        let rects: Vec<_> = views.iter().map(|view| self.aim(view)).collect();
        let mut image_of = vec![None; self.objects.shapes.capacity()];
        if views.len() <= FEW_VIEWS {
            return rects.into_iter().map(|view| self.list(view, self.items(view, None), &mut image_of)).collect();
        }
        let areas: Vec<_> = rects.iter().map(|&view| self.windows(view, [0, 0]).world).collect();
        let catches = sweep(&self.objects, &areas, self.scenery.usual_catch);
        let mean = catches.iter().map(|catch| catch.slots.len()).sum::<usize>() / views.len();
        self.scenery.usual_catch = mean + mean / 4;
        let list = |(view, catch)| self.list(view, self.items(view, Some(catch)), &mut image_of);
        rects.into_iter().zip(catches).map(list).collect()
    }

    fn aim(&self, View { rect, follow }: &View) -> WorldRect {
        let followed = follow.as_ref().and_then(|id| self.objects.find(id));
        let Some(slot) = followed.filter(|&slot| !self.objects.bodies.flags(slot).contains(Flags::FIXED)) else {
            return *rect;
        };
        let (bodies, bitmap) = (&self.objects.bodies, self.objects.record(slot).bitmap.as_ref());
        let [x, y] = [(0, rect.width()), (1, rect.height())].map(|(along, side)| {
            // The middle of the unturned box, so that the view does not shake while the object spins.
            let inset =
                bitmap.map_or(0.0, |bitmap| bitmap.upright_origin[along] + f64::from(bitmap.upright_size[along]) / 2.0);
            let middle = bodies.origin(slot)[along] + snapped(bodies.position(slot)[along]) + snapped(inset);
            (middle - f64::from(side / 2)).clamp(0.0, self.size()[along].saturating_sub(side).into()) as i32
        });
        WorldRect::new(x, y, rect.width(), rect.height())
    }

    /// From back to front. `swept` is what a [`sweep`] found, which in a plain world is all.
    fn items(&self, view: WorldRect, swept: Option<Catch>) -> Vec<Item> {
        let windows = self.windows(view, [view.x(), view.y()]);
        let (awake, ready) = swept.map(|catch| (catch.slots, (!catch.is_layered).then_some(catch.items))).unzip();
        let slots = self.in_view(windows, awake);
        if let Some(items) = ready.flatten().filter(|items| items.len() == slots.len()) {
            return items;
        }
        let mut items = Vec::with_capacity(slots.len());
        for slot in self.stack(slots) {
            if let Some((opacity, clip)) = self.appearance(slot, windows) {
                items.push(item(&self.objects.bodies, slot, opacity, clip));
            }
        }
        items
    }

    /// Gives the items their images. `image_of` has none for any shape, before and after.
    fn list(&self, view: WorldRect, mut items: Vec<Item>, image_of: &mut [Option<(u32, [i32; 2])>]) -> DisplayList {
        let (mut images, mut used) = (Vec::new(), Vec::new());
        items.retain_mut(|item| {
            let known = &mut image_of[item.image as usize];
            if known.is_none()
                && let Some((image, inset)) =
                    self.objects.shapes.get(item.image).and_then(|shape| shape.bitmap.display_image())
            {
                *known = Some((images.len() as u32, inset));
                images.push(image.clone());
                used.push(item.image);
            }
            let Some((image, [right, down])) = *known else { return false };
            (item.image, item.position) = (image, [item.position[0] + right, item.position[1] + down]);
            true
        });
        used.into_iter().for_each(|shape| image_of[shape as usize] = None);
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

/// It names its shape in place of an image, until it is in a list.
#[inline(always)]
fn item(bodies: &Bodies, slot: Slot, opacity: u8, clip: Option<WorldRect>) -> Item {
    let index = slot as usize;
    Item {
        key: bodies.serial[index],
        image: bodies.shape[index],
        position: [bodies.axes[0].start[index], bodies.axes[1].start[index]],
        motion: [motion_hint(bodies, slot, 0), motion_hint(bodies, slot, 1)],
        clip,
        opacity,
        fixed: bodies.flags(slot).contains(Flags::FIXED),
    }
}

/// How an object goes on if it and its ancestors keep their pace.
#[inline(always)]
fn motion_hint(bodies: &Bodies, slot: Slot, along: usize) -> MotionHint {
    const ONE: f64 = 65_536.0;
    let (axis, mut hint) = (&bodies.axes[along], MotionHint::default());
    for member in bodies.lineage(slot) {
        let (index, busy) = (member as usize, bodies.flags(member).contains(Flags::BUSY));
        let step = if busy { axis.at[index] - axis.previous[index] } else { axis.step[index] };
        if step != 0.0 {
            // Both casts round toward zero without a call, which `floor` and `round` cannot promise.
            let fraction = ((axis.at[index] + SLACK + crate::limits::COORDINATE) * ONE) as i64 as u16;
            hint = MotionHint {
                fraction,
                velocity: hint.velocity.saturating_add((step * ONE + 0.5f64.copysign(step)) as i32),
            };
        }
    }
    hint
}

//! Seeded scenes that stand in for a world, and make lists of plain images for the tests.

use std::sync::Arc;

use fastrand::Rng;

use crate::blit_list::{Background, Blit, BlitList, MotionHint};
use crate::display::DisplayList;
use crate::geometry::WorldRect;
use crate::image::Image;
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;

pub(super) fn image(width: u32, height: u32, mut pixel: impl FnMut(u32, u32) -> Pixel) -> Arc<Image> {
    let mut pixmap = Pixmap::new(width, height).unwrap();
    (0..height).for_each(|y| pixmap.row_mut(y).iter_mut().zip(0..).for_each(|(target, x)| *target = pixel(x, y)));
    Arc::new(Image::new(pixmap))
}

fn color(rng: &mut Rng, alpha: u8) -> Pixel {
    Pixel::from_straight([rng.u8(..), rng.u8(..), rng.u8(..), alpha])
}

/// An opaque image of random colours, which cannot be compressed.
pub(super) fn noise(rng: &mut Rng, width: u32, height: u32) -> Arc<Image> {
    image(width, height, |_, _| color(rng, 255))
}

/// An ellipse of noise with a soft edge.
pub(super) fn blob(rng: &mut Rng, width: u32, height: u32) -> Arc<Image> {
    image(width, height, |x, y| {
        let square = |at: u32, side: u32| (200 * at as i32 / side as i32 - 100).pow(2);
        color(rng, ((10_000 - square(x, width) - square(y, height)) / 8).clamp(0, 255) as u8)
    })
}

/// A copy of `old` with a line drawn across it.
pub(super) fn stroked(rng: &mut Rng, old: &Image) -> Arc<Image> {
    let (old, alpha) = (old.pixmap(), [0, 128, 255][rng.usize(..3)]);
    let (ink, start) = (color(rng, alpha), rng.u32(..old.height()));
    let is_inked = |x: u32, y: u32| y == (start + x / 2) % old.height();
    image(old.width(), old.height(), |x, y| if is_inked(x, y) { ink } else { old.row(y)[x as usize] })
}

#[derive(Clone)]
pub(super) struct Object {
    pub(super) key: u64,
    pub(super) image: Arc<Image>,
    pub(super) position: [f64; 2],
    /// In pixels a tick.
    pub(super) velocity: [f64; 2],
    pub(super) clip: Option<WorldRect>,
    pub(super) opacity: u8,
    pub(super) fixed: bool,
}

pub(super) struct Scene {
    pub(super) rng: Rng,
    pub(super) tick: u64,
    pub(super) view: WorldRect,
    pub(super) world_size: [u32; 2],
    pub(super) background: Background,
    pub(super) objects: Vec<Object>,
    /// Images that objects share.
    pub(super) shared_images: Vec<Arc<Image>>,
    last_key: u64,
}

impl Scene {
    /// An empty scene whose view covers the whole world.
    pub(super) fn new(seed: u64, width: u32, height: u32) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            tick: 0,
            view: WorldRect::new(0, 0, width, height),
            world_size: [width, height],
            background: Background::Tiled(noise(&mut rng, 24, 20)),
            objects: Vec::new(),
            shared_images: (0..4).map(|index| blob(&mut rng, 12 + 7 * index, 20)).collect(),
            last_key: 0,
            rng,
        }
    }

    /// Adds an object in straight flight.
    pub(super) fn spawn(&mut self) -> &mut Object {
        self.last_key += 1;
        self.objects.push(Object {
            key: self.last_key,
            image: self.shared_images[self.rng.usize(..self.shared_images.len())].clone(),
            position: self.world_size.map(|side| self.rng.f64() * f64::from(side) - 8.0),
            velocity: [(); 2].map(|()| self.rng.f64() * 6.0 - 3.0),
            clip: None,
            opacity: 255,
            fixed: false,
        });
        self.objects.last_mut().unwrap()
    }

    /// Moves the objects by one tick. They bounce a little outside the world's edges.
    pub(super) fn advance(&mut self) {
        self.tick += 1;
        for object in &mut self.objects {
            for axis in 0..2 {
                let (position, velocity) = (&mut object.position[axis], &mut object.velocity[axis]);
                *position += *velocity;
                if if *velocity < 0.0 { *position < -10.0 } else { *position > f64::from(self.world_size[axis]) - 5.0 }
                {
                    *velocity = -*velocity;
                }
            }
        }
    }

    pub(super) fn list(&self) -> Arc<DisplayList> {
        Arc::new(DisplayList::from_blits(&self.blits()))
    }

    pub(super) fn blits(&self) -> BlitList {
        let Self { tick, view, world_size, .. } = *self;
        let background = self.background.clone();
        let mut list = BlitList { tick, view, world_size, background, images: Vec::new(), items: Vec::new() };
        for &Object { key, ref image, position, velocity, clip, opacity, fixed } in &self.objects {
            let index = list.images.iter().position(|known| Arc::ptr_eq(known, image)).unwrap_or(list.images.len());
            if index == list.images.len() {
                list.images.push(image.clone());
            }
            let motion = [0, 1].map(|axis| MotionHint {
                fraction: ((position[axis] - position[axis].floor()) * 65536.0) as u16,
                velocity: (velocity[axis] * 65536.0).round() as i32,
            });
            let position = position.map(|axis| axis.floor() as i32);
            let item =
                Blit { key, image: index as u32, position, motion, clip, opacity, fixed, blend: Default::default() };
            if !list.place(&item).1.is_empty() {
                list.items.push(item);
            }
        }
        list
    }

    /// A small scene with objects and settings of every kind.
    pub(super) fn random(seed: u64) -> Self {
        let mut scene = Self::new(seed, 170, 140);
        (0..12).for_each(|_| _ = scene.spawn());
        (0..20).for_each(|_| scene.change_randomly());
        scene
    }

    /// Advances by a random number of ticks, usually one, and makes a few random changes.
    pub(super) fn random_step(&mut self) {
        (0..[1, 1, 1, 1, 1, 1, 0, 3][self.rng.usize(..8)]).for_each(|_| self.advance());
        (0..self.rng.u32(..3)).for_each(|_| self.change_randomly());
    }

    fn random_image(&mut self) -> Arc<Image> {
        let rng = &mut self.rng;
        let (width, height) =
            if rng.u8(..8) == 0 { (rng.u32(130..200), 135) } else { (rng.u32(1..70), rng.u32(1..60)) };
        match rng.u8(..6) {
            0 => noise(rng, width, height),
            // These pixels are not validly premultiplied, so blending has to saturate.
            1 => image(width, height, |_, _| Pixel(rng.u32(..).to_le_bytes())),
            2 | 3 => blob(rng, width, height),
            _ => self.shared_images[rng.usize(..self.shared_images.len())].clone(),
        }
    }

    fn change_randomly(&mut self) {
        match self.rng.u8(..12) {
            0 => self.change_view_or_background(),
            1 | 2 if self.objects.len() < 30 => _ = self.spawn(),
            _ if self.objects.is_empty() => {}
            3 => _ = self.objects.remove(self.rng.usize(..self.objects.len())),
            4 => {
                let object = self.objects.remove(self.rng.usize(..self.objects.len()));
                self.objects.insert(self.rng.usize(..=self.objects.len()), object);
            }
            5 | 6 => {
                // The same few objects are painted repeatedly, and all that share their image change with them.
                let index = self.rng.usize(..self.objects.len().min(2));
                let old = self.objects[index].image.clone();
                let new = stroked(&mut self.rng, &old);
                self.objects[index].velocity = [0.0; 2];
                let sharers = self.objects.iter_mut().filter(|object| Arc::ptr_eq(&object.image, &old));
                sharers.for_each(|object| object.image = new.clone());
            }
            _ => self.change_object(),
        }
    }

    fn change_object(&mut self) {
        let image = self.random_image();
        let (rng, count) = (&mut self.rng, self.objects.len());
        let object = &mut self.objects[rng.usize(..count)];
        match rng.u8(..9) {
            0 | 1 => object.image = image,
            2 => object.opacity = [255, rng.u8(1..)][rng.usize(..2)],
            3 => object.fixed = !object.fixed,
            4 => object.clip = rng.bool().then(|| WorldRect::new(rng.i32(-9..80), rng.i32(-9..80), 90, rng.u32(..90))),
            5 => object.velocity = [0.0; 2],
            6 => object.velocity = [(); 2].map(|()| rng.f64() * 20.0 - 10.0),
            7 => object.position = [(); 2].map(|()| rng.f64() * 200.0 - 40.0),
            _ => self.shared_images[rng.usize(..4)] = image,
        }
    }

    fn change_view_or_background(&mut self) {
        let image = self.random_image();
        let rng = &mut self.rng;
        match (rng.u8(..9), &self.background) {
            (0, _) => self.view = WorldRect::new(rng.i32(-40..60), rng.i32(-40..60), rng.u32(1..260), rng.u32(1..200)),
            (1, _) => self.world_size = [rng.u32(60..300), rng.u32(60..300)],
            (2, _) => self.background = Background::Color(Pixel::from_straight(rng.u32(..).to_le_bytes())),
            (3, _) => self.background = Background::Tiled(image),
            (4, Background::Tiled(old)) => self.background = Background::Tiled(stroked(rng, old)),
            (5, _) => {
                // As when a world is replaced, time jumps and keys stand for other objects.
                self.tick = [0, 100_000, u64::MAX / 2][rng.usize(..3)];
                let mut keys: Vec<_> = self.objects.iter().map(|object| object.key).collect();
                rng.shuffle(&mut keys);
                self.objects.iter_mut().zip(keys).for_each(|(object, key)| object.key = key);
            }
            _ => self.view = self.view.offset(rng.i32(-6..=6), rng.i32(-6..=6)),
        }
    }
}

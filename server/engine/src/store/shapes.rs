//! The distinct looks that a world's objects have, by number, in the form that collision tests fastest.

use std::sync::Arc;

use foldhash::HashMap;
use spritecast_graphics::Bitmap;

use super::NONE;
use crate::{collision::Tile, spec::Collide};

/// A look, and what of it is solid.
pub(crate) struct Shape {
    pub bitmap: Arc<Bitmap>,
    pub solidity: Collide,
    users: u32,
}

#[derive(Default)]
pub(crate) struct Shapes {
    shapes: Vec<Option<Shape>>,
    /// For each small solid shape, its mask.
    pub tiles: Vec<Tile>,
    numbers: HashMap<(usize, Collide), u32>,
    free: Vec<u32>,
}

impl Shapes {
    /// One more than the highest number in use.
    pub fn capacity(&self) -> usize {
        self.shapes.len()
    }

    pub fn get(&self, number: u32) -> Option<&Shape> {
        self.shapes.get(number as usize)?.as_ref()
    }

    /// The sizes of those that collide.
    pub fn solid_sizes(&self) -> impl Iterator<Item = [u32; 2]> {
        self.shapes.iter().flatten().filter(|shape| shape.solidity != Collide::None).map(|shape| shape.bitmap.size)
    }

    /// Gives up the shape `old`, and takes the one for `look`.
    pub fn exchange(&mut self, old: u32, bitmap: Option<&Arc<Bitmap>>, solidity: Collide) -> u32 {
        if self
            .get(old)
            .zip(bitmap)
            .is_some_and(|(shape, bitmap)| Arc::ptr_eq(&shape.bitmap, bitmap) && shape.solidity == solidity)
        {
            return old;
        }
        self.release(old);
        bitmap.map_or(NONE, |bitmap| self.acquire(bitmap, solidity))
    }

    fn acquire(&mut self, bitmap: &Arc<Bitmap>, solidity: Collide) -> u32 {
        let number = *self.numbers.entry(key(bitmap, solidity)).or_insert_with(|| {
            self.free.pop().unwrap_or_else(|| {
                self.shapes.push(None);
                self.tiles.push(Tile::EMPTY);
                (self.shapes.len() - 1) as u32
            })
        });
        let shape = self.shapes[number as usize].get_or_insert_with(|| {
            self.tiles[number as usize] = match solidity {
                Collide::Box if Tile::fits(bitmap.size) => Tile::solid(bitmap.size),
                Collide::Pixel if Tile::fits(bitmap.size) => Tile::new(bitmap.mask()),
                _ => Tile::EMPTY,
            };
            Shape { bitmap: bitmap.clone(), solidity, users: 0 }
        });
        shape.users += 1;
        number
    }

    pub fn release(&mut self, number: u32) {
        let Some(place) = self.shapes.get_mut(number as usize) else { return };
        let last = place.take_if(|shape| {
            shape.users -= 1;
            shape.users == 0
        });
        if let Some(shape) = last {
            self.numbers.remove(&key(&shape.bitmap, shape.solidity));
            self.free.push(number);
        }
    }
}

fn key(bitmap: &Arc<Bitmap>, solidity: Collide) -> (usize, Collide) {
    (Arc::as_ptr(bitmap).addr(), solidity)
}

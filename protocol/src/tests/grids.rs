//! Grids equal their naive twin, arrive whole through every codec, leave no seam, and cost bytes only for what is new.

use std::sync::Arc;

use fastrand::Rng;

use super::CODECS;
use super::art::random_scale;
use super::scene::{blob, image, noise};
use super::viewer::{Viewer, encoder};
use crate::display::{
    Arrangement, Chunk, DisplayList, Figure, Grid, GridLayout, Item, Lattice, Palette, PaletteEntry, Pose,
};
use crate::geometry::{ViewRect, WorldRect};
use crate::pixel::Pixel;
use crate::raster::{Rasterizer, reference};
use crate::stream::decoder::Decoder;
use crate::wire::hello::Codec;
use crate::zoom::{Camera, Scale, Zoom};

/// A map of 64 by 64 cells, of which a window is listed.
pub(super) struct Map {
    pub(super) rng: Rng,
    layout: GridLayout,
    cells: Vec<u32>,
    entries: Vec<PaletteEntry>,
    window: ViewRect,
    pose: Pose,
    view: WorldRect,
    tick: u64,
}

impl Map {
    pub(super) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let (arrangement, step) = (Arrangement::from_code(seed as u32 % 9).unwrap(), [rng.u32(2..9), rng.u32(2..9)]);
        let (level, is_flush) = (rng.u32(..4) / 3, seed % 9 < 4 && rng.bool());
        let lattice = Lattice { arrangement, step, origin: [rng.i32(-5..60), rng.i32(-5..9)] };
        let layout =
            GridLayout { size: [rng.u32(200..300) << level, rng.u32(60..140) << level], level, lattice, is_flush };
        let kinds = [2, 6, 300][rng.usize(..3)];
        let cells = (0..64 * 64).map(|_| if rng.bool() { 1 } else { rng.u32(..kinds) }).collect();
        let (window, view) = (ViewRect::new(0, 0, 3, 2), WorldRect::new(0, 0, 90, 70));
        let mut map = Self { rng, layout, cells, entries: Vec::new(), window, pose: Pose::DEFAULT, view, tick: 0 };
        map.entries = (1..6).map(|value| map.entry(value)).collect();
        map
    }

    fn entry(&mut self, value: u32) -> PaletteEntry {
        let ([width, height], rng) = (self.layout.lattice.step, &mut self.rng);
        if self.layout.is_flush {
            return PaletteEntry { value, image: noise(rng, width, height), offset: [0; 2] };
        }
        let [width, height] = [rng.u32(2..20), rng.u32(2..20)];
        PaletteEntry { value, image: blob(rng, width, height), offset: [rng.i32(-9..4), rng.i32(-9..4)] }
    }

    pub(super) fn random_step(&mut self) {
        self.tick += 1;
        let rng = &mut self.rng;
        match rng.u8(..6) {
            0 => self.window = ViewRect::new(rng.i32(0..2), rng.i32(0..2), rng.u32(..4), rng.u32(1..4)),
            1 => self.view = WorldRect::new(rng.i32(-10..220), rng.i32(-10..40), 90, 70),
            2 => (0..[3, 900][rng.usize(..2)]).for_each(|_| self.cells[rng.usize(..64 * 30)] = rng.u32(..8)),
            3 => {
                let [size, angle] = [rng.i32(-300..400), [0, rng.i32(..)][rng.usize(..2)]];
                self.pose = Pose { size: [size, 100], angle: angle as u16, smooth: rng.bool(), ..Pose::DEFAULT };
            }
            _ => {
                let (value, is_kept) = (rng.u32(1..8), rng.u8(..4) > 0);
                self.entries.retain(|entry| entry.value != value);
                let entry = self.entry(value);
                self.entries.extend(is_kept.then_some(entry));
                self.entries.sort_by_key(|entry| entry.value);
            }
        }
    }

    pub(super) fn list(&self) -> Arc<DisplayList> {
        let Self { window, layout, .. } = *self;
        let chunk = |x: usize, y: usize| {
            Chunk::new(&std::array::from_fn(|index| self.cells[(16 * y + index / 16) * 64 + 16 * x + index % 16]))
        };
        let row = |y: i32| (window.x()..window.right()).map(move |x| chunk(x as usize, y as usize));
        let palette = Arc::new(Palette::new(self.entries.clone()).unwrap());
        let grid = Grid::new(layout, window, (window.y()..window.bottom()).flat_map(row).collect(), palette).unwrap();
        let mut list = DisplayList::new(self.tick, self.view, [600; 2], Pixel::TRANSPARENT);
        let (figure, pose) = (list.add_figure(Figure::Grid(Arc::new(grid))), list.add_pose(self.pose));
        list.items.push(Item { pose, ..Item::new(1, figure, [0; 2]) });
        Arc::new(list)
    }
}

#[test]
fn grids_equal_the_naive_twin_and_arrive_through_every_codec() {
    let mut painted = 0;
    for seed in 0..27 {
        let (mut map, mut rasterizer, codec) = (Map::new(seed), Rasterizer::default(), CODECS[seed as usize / 9]);
        let scale = random_scale(&mut map.rng);
        let mut streams = [codec, Codec::Vector].map(|codec| (encoder(codec), Viewer::new(codec)));
        for round in 0..12 {
            map.random_step();
            let (list, camera) = (map.list(), scale.camera(map.view));
            let expected = rasterizer.render(&list, camera).unwrap();
            assert!(round % 2 == 1 || expected == reference::render(&list, camera), "seed {seed}, round {round}");
            painted += expected.pixels().iter().filter(|pixel| pixel.alpha() > 0).count();
            for (encoder, viewer) in &mut streams {
                encoder.encode(&list.clone().into(), camera).unwrap();
                encoder.heartbeat(list.tick, false);
                // The viewer misses some frames, and gets their steps together.
                if round % 5 < 3 {
                    viewer.decoder.set_scale(scale).unwrap();
                    viewer.catch_up(encoder);
                    assert!(viewer.decoder.picture() == Some(&expected), "{codec:?}, seed {seed}, round {round}");
                }
            }
        }
    }
    assert!(painted > 200_000, "{painted} pixels");
}

#[test]
fn diamonds_that_interlock_leave_no_seam_at_any_zoom_or_angle() {
    let is_inside = |x: u32, y: u32| (2 * x).abs_diff(29) + 2 * (2 * y).abs_diff(13) <= 31;
    let diamond = image(30, 14, |x, y| if is_inside(x, y) { Pixel([90, 200, 40, 255]) } else { Pixel::TRANSPARENT });
    let lattice = Lattice { arrangement: Arrangement::Isometric, step: [30, 14], origin: [945, 0] };
    let layout = GridLayout { size: [1_920, 896], level: 0, lattice, is_flush: false };
    let entries = vec![PaletteEntry { value: 1, image: diamond, offset: [0; 2] }];
    let mut map = Map { layout, entries, cells: vec![1; 64 * 64], window: ViewRect::new(0, 0, 4, 4), ..Map::new(0) };
    map.view = WorldRect::new(250, 250, 200, 200);
    for (zoom, angle) in [0.03, 0.1, 0.24, 0.33, 0.5, 0.77, 1.0, 1.3].into_iter().zip([0, 9_000].into_iter().cycle()) {
        map.pose = Pose { angle, pivot: [960 * 256, 448 * 256], ..Pose::DEFAULT };
        let mut list = DisplayList::clone(&map.list());
        list.items[0].position = [350 - 960, 350 - 448];
        let picture = Rasterizer::default().render(&list, Scale::Zoom(Zoom::clamped(zoom)).camera(list.view)).unwrap();
        assert!(picture.pixels().iter().all(|pixel| pixel.alpha() == 255), "a seam at {zoom}");
        assert!(picture.pixels().iter().all(|pixel| pixel.0[1].abs_diff(200) <= 4), "a dark seam at {zoom}");
    }
}

#[test]
fn only_new_chunks_and_changed_cells_and_images_travel() {
    let (mut map, mut encoder) = (Map::new(0), encoder(Codec::Vector));
    let mut viewer = Viewer::with(Codec::Vector, Decoder::for_relay());
    map.cells = (0..64 * 64).map(|_| map.rng.u32(..4)).collect();
    let mut bytes_after = |change: &dyn Fn(&mut Map)| {
        change(&mut map);
        map.tick += 1;
        encoder.encode(&map.list().into(), Camera::default()).unwrap();
        viewer.catch_up(&mut encoder)
    };
    assert!(bytes_after(&|_| ()) > 6 * 64);
    assert!(bytes_after(&|map| map.cells[70] = 5) < 16);
    assert!(bytes_after(&|map| map.entries[0].image = map.entries[1].image.clone()) < 16);
    assert!((2 * 64..2 * 64 + 24).contains(&bytes_after(&|map| map.window = map.window.offset(1, 0))));
}

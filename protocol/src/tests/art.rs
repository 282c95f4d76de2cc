//! Seeded display lists with figures, poses and groups of every kind, which move and change from tick to tick.

use std::sync::Arc;

use fastrand::Rng;

use super::scene::{blob, noise};
use crate::blit_list::MotionHint;
use crate::display::{
    Blend, Cap, CircularArc, DisplayList, Drawing, Figure, Geometry, Glyph, GlyphRun, Gradient, GradientKind, Item,
    ItemKind, Join, Layer, Mosaic, NO_INDEX, Paint, Path, PathPoint, PlacedGlyph, PointKind, Pose, RoundedBox,
    SCALE_UNITS, STOP_UNITS, Shadow, Stop, Stroke, TILE_SIDE, Tile, level_size,
};
use crate::geometry::WorldRect;
use crate::image::PackedImage;
use crate::pixel::Pixel;
use crate::zoom::{Fit, Scale, Zoom};

/// A figure or a group, and how it moves.
struct Node {
    key: u64,
    figure: Option<Figure>,
    pose: Pose,
    /// Its x, y, opacity and angle; and what each gains in a tick.
    values: [f64; 4],
    speeds: [f64; 4],
    gravity: f64,
    clip: Option<WorldRect>,
    fixed: bool,
    members: Vec<Node>,
}

pub(super) struct Art {
    pub(super) rng: Rng,
    tick: u64,
    view: WorldRect,
    background: Option<Figure>,
    glyphs: Vec<Arc<Glyph>>,
    /// Figures that nodes share.
    figures: Vec<Figure>,
    nodes: Vec<Node>,
    last_key: u64,
}

/// Some contours of lines and curves within a square of this side.
pub(super) fn random_path(rng: &mut Rng, side: i32, start: PointKind) -> Path {
    let mut kinds = Vec::new();
    for _ in 0..rng.usize(1..3) {
        kinds.push(start);
        for _ in 0..rng.usize(..5) {
            kinds.extend(std::iter::repeat_n(PointKind::Control, rng.usize(..3)).chain([PointKind::On]));
        }
    }
    Path::new(kinds.into_iter().map(|kind| PathPoint { kind, at: [rng.i32(0..side), rng.i32(0..side)] }).collect())
        .unwrap()
}

pub(super) fn random_scale(rng: &mut Rng) -> Scale {
    match rng.u8(..4) {
        0 => Scale::default(),
        1 => Scale::Fit(Fit::new(rng.u32(20..150), rng.u32(20..120)).unwrap()),
        _ => Scale::Zoom(Zoom::clamped([0.1, 0.5, 2.0, 0.3 + 1.5 * rng.f64()][rng.usize(..4)])),
    }
}

impl Art {
    pub(super) fn new(seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        let view = WorldRect::new(rng.i32(-10..20), rng.i32(-10..20), rng.u32(40..80), rng.u32(30..70));
        let mut art = Self {
            rng,
            tick: 0,
            view,
            background: None,
            glyphs: Vec::new(),
            figures: Vec::new(),
            nodes: Vec::new(),
            last_key: 0,
        };
        art.glyphs = (0..6).map(|index| Arc::new(art.glyph(index))).collect();
        art.figures = (0..4).map(|_| art.new_figure()).collect();
        art.background = art.rng.bool().then(|| if art.rng.u8(..4) == 0 { art.mosaic() } else { art.image() });
        art.nodes = (0..6).map(|_| art.new_node(0)).collect();
        art
    }

    fn color(&mut self) -> Pixel {
        let rng = &mut self.rng;
        Pixel::from_straight([rng.u8(..), rng.u8(..), rng.u8(..), [255, rng.u8(1..)][rng.usize(..2)]])
    }

    /// A colour, or a gradient within a square of this side.
    fn paint(&mut self, side: i32) -> Paint {
        if self.rng.u8(..3) > 0 {
            return self.color().into();
        }
        let offsets = [0, STOP_UNITS / 2, STOP_UNITS, self.rng.u32(..STOP_UNITS)];
        let stop = |_| Stop { offset: offsets[self.rng.usize(..4)], color: self.color() };
        let mut stops: Vec<_> = (0..1 + side % 5).map(stop).collect();
        stops.sort_by_key(|stop| stop.offset);
        let kind = [GradientKind::Linear, GradientKind::Radial][self.rng.usize(..2)];
        let mut point = |least: i32| [(); 2].map(|()| self.rng.i32(least..side) * self.rng.i32(0..6).min(1));
        Gradient::new(kind, point(0), [point(-side), point(-side)], stops).unwrap().into()
    }

    /// Most are letters.
    fn glyph(&mut self, index: usize) -> Glyph {
        let advance = self.rng.i32(0..2_000);
        let mut layer = |side| (random_path(&mut self.rng, 2_000, PointKind::Closed), self.paint(side));
        match index {
            0 => Glyph::layered(vec![layer(2_002), layer(2_003), layer(2_004)], advance),
            1 => Glyph::image(blob(&mut self.rng, 20, 9), [-100, 200, self.rng.i32(-900..3_000), 1_900], advance),
            _ => Glyph::new(layer(1).0, advance),
        }
    }

    fn image(&mut self) -> Figure {
        let (width, height) = (self.rng.u32(1..40), self.rng.u32(1..40));
        Figure::Image(if self.rng.bool() {
            blob(&mut self.rng, width, height)
        } else {
            noise(&mut self.rng, width, height)
        })
    }

    fn mosaic(&mut self) -> Figure {
        let rng = &mut self.rng;
        let level = rng.u32(..2);
        let size = [rng.u32(257..300) << level, rng.u32(5..40)];
        let [width, height] = level_size(size, level);
        let mut tiles = Vec::new();
        for (number, width) in [(0, TILE_SIDE), (1, width - TILE_SIDE)] {
            let image = blob(rng, width, height);
            match rng.u8(..5) {
                0 => {}
                1 => tiles.push((number, Tile::Plain(image))),
                _ => tiles.push((number, Tile::Packed(Arc::new(PackedImage::pack(image.pixmap()))))),
            }
        }
        Figure::Mosaic(Arc::new(Mosaic::new(size, level, tiles).unwrap()))
    }

    fn layer(&mut self, side: i32) -> Layer {
        let (paint, rng) = (self.paint(side), &mut self.rng);
        let geometry = match rng.u8(..4) {
            3 => Geometry::Arc(CircularArc {
                centre: [side / 2; 2],
                radius: rng.i32(0..side),
                start: rng.i32(..),
                sweep: rng.i32(-80_000..80_000),
            }),
            0 => Geometry::Box(RoundedBox {
                edges: [0, rng.i32(0..200), side, rng.i32(0..side)],
                radii: [(); 2].map(|()| rng.i32(-2_000..4_000).max(0)),
                border: rng.i32(-900..900).max(0),
            }),
            1 => {
                let start = [PointKind::Open, PointKind::Closed][rng.usize(..2)];
                Geometry::Path(Arc::new(random_path(rng, side, start)))
            }
            _ => {
                let run = |rng: &mut Rng| GlyphRun {
                    origin: [rng.i32(0..side / 4), rng.i32(0..side / 2)],
                    scale: rng.u32(1 << 23..1 << 25),
                    glyphs: (0..rng.usize(..5))
                        .map(|_| PlacedGlyph {
                            glyph: self.glyphs[rng.usize(..6)].clone(),
                            offset: [rng.i32(-1..2) * 90, 0],
                        })
                        .collect(),
                };
                Geometry::Glyphs((0..rng.usize(1..3)).map(|_| run(rng)).collect())
            }
        };
        let (join, cap) = ([Join::Round, Join::Miter][rng.usize(..2)], [Cap::Round, Cap::Butt][rng.usize(..2)]);
        let stroke = Stroke { width: rng.u32(60..1_200), join, cap };
        Layer { geometry, paint, stroke: rng.bool().then_some(stroke) }
    }

    fn new_figure(&mut self) -> Figure {
        match self.rng.u8(..8) {
            0..3 => self.image(),
            3 => self.mosaic(),
            _ => {
                let largest = [9_000, 18_000, 200_000][self.rng.usize(..3)];
                let side = self.rng.i32(900..largest);
                let layers = (0..self.rng.usize(1..3)).map(|_| self.layer(side)).collect();
                Figure::Drawing(Arc::new(Drawing::new([side as u32; 2], layers)))
            }
        }
    }

    /// A drawing that differs a little from `old`, or else any figure.
    fn edited(&mut self, old: &Figure) -> Figure {
        let Figure::Drawing(old) = old else { return self.figure() };
        let mut layers = old.layers().to_vec();
        match &mut layers[0].geometry {
            Geometry::Glyphs(runs) => {
                let glyphs = &mut Arc::make_mut(runs)[0].glyphs;
                let placed =
                    PlacedGlyph { glyph: self.glyphs[self.rng.usize(..6)].clone(), offset: [0, self.rng.i32(0..2)] };
                glyphs.insert(self.rng.usize(..=glyphs.len()), placed);
                glyphs.drain(..glyphs.len().saturating_sub(5));
            }
            // The path becomes a line, which from then on moves as a trail does.
            Geometry::Path(path) if self.rng.u8(..4) > 0 => {
                let (skipped, shift) = (self.rng.usize(..2).min(path.points().len() - 1), 256 * self.rng.i32(-1..2));
                let moved = |point: &PathPoint| PathPoint { kind: PointKind::On, at: point.at.map(|at| at + shift) };
                let mut points: Vec<_> = path.points()[skipped..].iter().map(moved).collect();
                points[0] =
                    PathPoint { kind: PointKind::Open, at: points[0].at.map(|at| at + 64 * self.rng.i32(-3..4)) };
                points.extend(
                    (0..self.rng.u8(..3)).map(|_| PathPoint { kind: PointKind::On, at: [self.rng.i32(0..9_000), 640] }),
                );
                *path = Arc::new(Path::new(points).unwrap());
            }
            Geometry::Path(path) => {
                let point = PathPoint { kind: PointKind::On, at: [self.rng.i32(0..9_000), self.rng.i32(0..9_000)] };
                *path = Arc::new(Path::new(path.points().iter().copied().chain([point]).collect()).unwrap());
            }
            Geometry::Arc(arc) => arc.sweep += self.rng.i32(-9_000..9_000),
            Geometry::Box(_) => layers.push(Layer { paint: self.paint(9_002), ..layers[0].clone() }),
        }
        layers.truncate(3);
        Figure::Drawing(Arc::new(Drawing::new(old.size(), layers)))
    }

    fn figure(&mut self) -> Figure {
        if self.rng.bool() { self.new_figure() } else { self.figures[self.rng.usize(..4)].clone() }
    }

    fn new_pose(&mut self, kind: ItemKind) -> Pose {
        let (mut pose, tint, rng) = (Pose { kind, ..Pose::DEFAULT }, self.color(), &mut self.rng);
        if kind == ItemKind::Draw && rng.u8(..3) == 0 {
            return pose;
        }
        (pose.smooth, pose.subpixel, pose.keep_size) = (rng.u8(..5) > 0, rng.u8(..4) == 0, rng.u8(..4) == 0);
        pose.pivot = [rng.i32(-2_000..6_000), rng.i32(-2_000..6_000)];
        let side = |rng: &mut Rng| match kind {
            ItemKind::Group => [SCALE_UNITS, rng.i32(SCALE_UNITS / 3..2 * SCALE_UNITS)][rng.usize(..2)],
            _ => [rng.i32(1..60), rng.i32(1..700)][rng.usize(..3) / 2] * if pose.subpixel { 61 } else { 1 },
        };
        if kind == ItemKind::Group || rng.bool() {
            pose.size = [(); 2].map(|()| side(rng) * if rng.u8(..6) == 0 { -1 } else { 1 });
        }
        match rng.u8(..8) {
            0 | 1 => pose.tint = tint,
            2 => pose.zooms[rng.usize(..2)] = Zoom::clamped(0.8),
            _ => {}
        }
        pose.blend = if rng.u8(..6) == 0 { Blend::Add } else { Blend::Normal };
        let (blur, offset) = ([0, 300, rng.u32(..9_000)][rng.usize(..3)], [(); 2].map(|()| rng.i32(-3_000..3_000)));
        pose.shadow = (kind == ItemKind::Draw && rng.u8(..4) == 0).then_some(Shadow { color: tint, blur, offset });
        pose
    }

    fn new_node(&mut self, depth: u32) -> Node {
        let kind = if depth < 3 && self.rng.u8(..4) == 0 {
            [ItemKind::Group, ItemKind::Clip][self.rng.usize(..2)]
        } else {
            ItemKind::Draw
        };
        let (figure, pose) = ((kind != ItemKind::Group).then(|| self.figure()), self.new_pose(kind));
        let members = if kind == ItemKind::Draw {
            Vec::new()
        } else {
            (0..self.rng.u8(..4)).map(|_| self.new_node(depth + 1)).collect()
        };
        let rng = &mut self.rng;
        let (is_posed, is_faded) = (pose != Pose::DEFAULT, rng.u8(..3) == 0);
        let angle = if is_posed { [0.0, 16_384.0, 65_536.0 * rng.f64()][rng.usize(..3)] } else { 0.0 };
        let mut speed = |is_changing: bool, limit: f64| {
            if is_changing && rng.bool() { (2.0 * rng.f64() - 1.0) * limit } else { 0.0 }
        };
        let (speeds, gravity) =
            ([speed(true, 2.0), speed(true, 2.0), speed(is_faded, 5.0), speed(is_posed, 3_000.0)], speed(true, 0.05));
        let values =
            [70.0 * rng.f64() - 15.0, 60.0 * rng.f64() - 15.0, if is_faded { 255.0 * rng.f64() } else { 255.0 }, angle];
        let clip = (rng.u8(..6) == 0).then(|| WorldRect::new(rng.i32(0..30), rng.i32(0..30), 37, 29));
        self.last_key += 2;
        Node { key: self.last_key, figure, pose, values, speeds, gravity, clip, fixed: rng.u8(..5) == 0, members }
    }

    /// Advances by a random number of ticks, usually one, and makes a few random changes.
    pub(super) fn random_step(&mut self) {
        let ticks = [1, 1, 1, 1, 1, 1, 0, 3][self.rng.usize(..8)];
        let mut nodes = std::mem::take(&mut self.nodes);
        self.change(&mut nodes, ticks, 0);
        (self.nodes, self.tick) = (nodes, self.tick + ticks);
        if self.rng.u8(..8) == 0 {
            self.view = WorldRect::new(self.rng.i32(-10..20), self.view.y(), self.view.width(), self.view.height());
        }
    }

    fn change(&mut self, nodes: &mut Vec<Node>, ticks: u64, depth: u32) {
        for node in nodes.iter_mut() {
            for _ in 0..ticks {
                node.speeds[1] += node.gravity;
                node.values = std::array::from_fn(|index| node.values[index] + node.speeds[index]);
            }
            match (self.rng.u8(..40), &node.figure) {
                _ if node.values[0].abs().max(node.values[1].abs()) > 90.0 => *node = self.new_node(depth),
                (0, _) => node.pose = self.new_pose(node.pose.kind),
                (1..5, Some(old)) => node.figure = Some(self.edited(old)),
                (5, _) => node.speeds = node.speeds.map(|speed| -speed),
                _ => {}
            }
            if node.pose.kind != ItemKind::Draw {
                self.change(&mut node.members, ticks, depth + 1);
            }
        }
        match self.rng.u8(..30) {
            0 if nodes.len() < 8 => nodes.insert(self.rng.usize(..=nodes.len()), self.new_node(depth)),
            1 if nodes.len() > 2 => _ = nodes.remove(self.rng.usize(..nodes.len())),
            2 => nodes.reverse(),
            _ => {}
        }
    }

    pub(super) fn list(&self) -> Arc<DisplayList> {
        let mut list = DisplayList::new(self.tick, self.view, [85, 70], Pixel([20, 0, 40, 200]));
        self.background.iter().for_each(|figure| list.set_background(figure.clone()));
        self.nodes.iter().for_each(|node| node.add_to(&mut list));
        Arc::new(list)
    }
}

impl Node {
    fn add_to(&self, list: &mut DisplayList) {
        let units = if self.pose.subpixel { 64.0 } else { 1.0 };
        let split = |value: f64| (value.floor() as i32, ((value - value.floor()) * 65_536.0) as u16);
        let [x, y, opacity, angle] = self.values;
        let [x, y, opacity, angle] = [x * units, y * units, opacity.clamp(0.0, 255.0), angle].map(split);
        let hint =
            |fraction: u16, speed: f64| MotionHint { fraction, velocity: (speed * units * 65_536.0).round() as i32 };
        let known =
            |figure: &Figure| list.figures.iter().position(|known| known.id() == figure.id()).map(|index| index as u32);
        let figure = match &self.figure {
            Some(figure) => known(figure).unwrap_or_else(|| list.add_figure(figure.clone())),
            None => NO_INDEX,
        };
        let pose = list.add_pose(Pose { angle: angle.0 as u16, fractions: [angle.1, 0, 0], ..self.pose });
        let motion = [hint(x.1, self.speeds[0]), hint(y.1, self.speeds[1])];
        let item = Item { pose, motion, clip: self.clip, fixed: self.fixed, ..Item::new(self.key, figure, [x.0, y.0]) };
        list.items.push(Item { opacity: opacity.0 as u8, opacity_fraction: opacity.1, ..item });
        if self.pose.kind != ItemKind::Draw {
            self.members.iter().for_each(|member| member.add_to(list));
            let pose = list.add_pose(Pose { kind: ItemKind::End, ..Pose::DEFAULT });
            list.items.push(Item { pose, ..Item::new(self.key + 1, NO_INDEX, [0; 2]) });
        }
    }
}

//! The naive twin of the rasteriser. It works out each pixel by itself, from every edge or texel, with no cache, window,
//! run or blit. It shares only the geometry: where a figure is placed, its edges, and the map from pixels to texels.

use std::sync::Arc;

use super::affine::{Affine, ONE, PIXEL};
use super::coverage::alpha;
use super::drawing::{layer_edges, place_glyphs};
use super::figure::{is_filtered, is_pixelated};
use super::flatten::{Edge, edges};
use super::frame::{repeated_pose, zoomed_rect};
use super::placement::Space;
use super::sampler::{Filter, Sampler, edge_alpha};
use super::texels::Texture;
use crate::display::{DisplayList, Drawing, Figure, Geometry, Item, ItemKind, Pose, TILE_SIDE, Tile, level_size};
use crate::geometry::WorldRect;
use crate::image::Image;
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;
use crate::zoom::{Camera, Zoom};

/// A picture, and the coordinates of its top-left pixel.
struct Canvas {
    area: WorldRect,
    pixels: Pixmap,
}

fn points(rect: WorldRect) -> impl Iterator<Item = [i32; 2]> {
    (rect.y()..rect.bottom()).flat_map(move |y| (rect.x()..rect.right()).map(move |x| [x, y]))
}

impl Canvas {
    fn new(area: WorldRect) -> Self {
        Self { area, pixels: Pixmap::new(area.width(), area.height()).unwrap() }
    }

    fn at(&mut self, [x, y]: [i32; 2]) -> &mut Pixel {
        &mut self.pixels.row_mut((y - self.area.y()) as u32)[(x - self.area.x()) as usize]
    }

    /// Draws `above` over this canvas, inside `clip`.
    fn blend(&mut self, mut above: Self, opacity: u8, clip: WorldRect) {
        for point in points(clip.intersection(self.area)) {
            *self.at(point) = above.at(point).faded(opacity).over(*self.at(point));
        }
    }
}

/// Draws a whole list.
pub(crate) fn render(list: &DisplayList, camera: Camera) -> Pixmap {
    let (view, [width, height]) = (camera.zoomed(list.view), camera.zoom.picture_size(list.world_size));
    let (mut canvas, world) = (Canvas::new(view), WorldRect::new(0, 0, width, height).intersection(view));
    let mut items = &list.items[..];
    match items.first().filter(|item| list.pose(item).kind == ItemKind::Background) {
        Some(item) => {
            draw_background(&mut canvas, list.figure(item).unwrap(), camera.zoom, world);
            items = &items[1..];
        }
        None => points(world).for_each(|point| *canvas.at(point) = list.background),
    }
    while let Some(item) = items.first() {
        let on_screen = WorldRect::new(0, 0, view.width(), view.height());
        let (zoom, area, limit) =
            if item.fixed { (camera.screen_zoom, on_screen, on_screen) } else { (camera.zoom, view, world) };
        canvas.area = area;
        let clip = item.clip.map_or(limit, |clip| zoomed_rect(zoom, clip).intersection(limit));
        draw_next(list, camera, &mut items, &Space::new(zoom), clip, &mut canvas);
    }
    canvas.pixels
}

/// Draws the first of `items`, and for a group all that it holds, and takes those off the list.
fn draw_next(
    list: &DisplayList,
    camera: Camera,
    items: &mut &[Item],
    space: &Space,
    clip: WorldRect,
    canvas: &mut Canvas,
) {
    let item = items.split_off_first().unwrap();
    let (pose, area) = (list.pose(item), canvas.area);
    let own = || draw_figure(list.figure(item).unwrap(), item.position, pose, space, area);
    if pose.kind == ItemKind::Draw {
        if (pose.zooms[0]..=pose.zooms[1]).contains(&camera.zoom) {
            canvas.blend(own(), item.opacity, clip);
        }
        return;
    }
    let inner = if pose.kind == ItemKind::Group { space.group(item.position, pose) } else { *space };
    let mut layer = (pose.kind == ItemKind::Clip || item.opacity < 255).then(|| Canvas::new(area));
    while list.pose(&items[0]).kind != ItemKind::End {
        draw_next(list, camera, items, &inner, clip, layer.as_mut().unwrap_or(canvas));
    }
    *items = &items[1..];
    let Some(mut layer) = layer else { return };
    if pose.kind == ItemKind::Clip {
        let mut mask = own();
        points(area).for_each(|point| *layer.at(point) = layer.at(point).faded(mask.at(point).alpha()));
    }
    canvas.blend(layer, item.opacity, clip);
}

fn draw_background(canvas: &mut Canvas, figure: &Figure, zoom: Zoom, world: WorldRect) {
    if let Some(pose) = repeated_pose(figure, zoom) {
        let [width, height] = pose.size;
        let mut tile =
            draw_figure(figure, [0; 2], &pose, &Space::new(Zoom::ONE), WorldRect::from_edges(0, 0, width, height));
        return points(world).for_each(|[x, y]| *canvas.at([x, y]) = *tile.at([x % width, y % height]));
    }
    let [width, height] = figure.pixel_size().map(|side| side as i32);
    let count = |end: i32, side: i32| (f64::from(end) / zoom.get()) as i32 / side + 1;
    for [column, row] in points(WorldRect::from_edges(0, 0, count(world.right(), width), count(world.bottom(), height)))
    {
        let place = WorldRect::new(column * width, row * height, width as u32, height as u32);
        let area = zoomed_rect(zoom, place).intersection(world);
        if !area.is_empty() {
            let mut one = draw_figure(figure, [place.x(), place.y()], &Pose::DEFAULT, &Space::new(zoom), area);
            points(area).for_each(|point| *canvas.at(point) = *one.at(point));
        }
    }
}

/// `area` of a picture of one figure on transparency.
fn draw_figure(figure: &Figure, position: [i32; 2], pose: &Pose, space: &Space, area: WorldRect) -> Canvas {
    if let (Figure::Drawing(drawing), true) = (figure, is_pixelated(figure, pose)) {
        let [width, height] = figure.pixel_size();
        let (mut natural, paint) =
            (Canvas::new(WorldRect::new(0, 0, width, height)), drawing_painter(drawing, Affine::IDENTITY));
        points(natural.area).for_each(|point| *natural.at(point) = paint(point));
        if natural.pixels.pixels().iter().any(|pixel| pixel.alpha() > 0) {
            return draw_figure(&Figure::Image(Arc::new(Image::new(natural.pixels))), position, pose, space, area);
        }
    }
    let mut canvas = Canvas::new(area);
    let Some(placement) = space.place(figure, position, pose) else { return canvas };
    let sampler =
        |texture| texture_painter(texture, placement.transform, is_filtered(pose, space, placement.transform));
    let paint = match figure {
        Figure::Image(image) => sampler(Texture::Image(image)),
        Figure::Mosaic(mosaic) => sampler(Texture::Mosaic(mosaic)),
        Figure::Drawing(drawing) => drawing_painter(drawing, placement.transform),
    };
    let [x, y] = placement.origin.map(|value| value as i32);
    let rect =
        |[[left, top], [right, bottom]]: [[i32; 2]; 2]| WorldRect::from_edges(left, top, right, bottom).offset(x, y);
    let bounds = rect(placement.bounds).intersection(rect(placement.exact_bounds.unwrap_or(placement.bounds)));
    for point in points(bounds.intersection(area)) {
        *canvas.at(point) = paint([point[0] - x, point[1] - y]).tinted(pose.tint);
    }
    canvas
}

type Painter<'a> = Box<dyn Fn([i32; 2]) -> Pixel + 'a>;

fn drawing_painter<'a>(drawing: &Drawing, transform: Affine) -> Painter<'a> {
    let mut layers = Vec::new();
    for layer in drawing.layers() {
        let mut outlines = vec![([0; 2], layer_edges(layer, transform).unwrap())];
        if let Geometry::Glyphs(runs) = &layer.geometry {
            let glyphs = runs.iter().flat_map(|run| place_glyphs(layer, run, transform));
            outlines.extend(glyphs.map(|it| (it.origin, edges(it.glyph.path(), it.transform, it.stroke).unwrap())));
        }
        layers.push((layer.color, outlines));
    }
    Box::new(move |[x, y]| {
        layers.iter().fold(Pixel::TRANSPARENT, |below, (color, outlines)| {
            let covered = |(origin, edges): &([i64; 2], Vec<Edge>)| {
                let pixel = [i64::from(x) - origin[0], i64::from(y) - origin[1]];
                alpha(edges.iter().map(|edge| area_right_of(*edge, pixel)).sum::<i64>() as i32)
            };
            color.faded(outlines.iter().map(covered).fold(0, u8::saturating_add)).over(below)
        })
    })
}

/// Twice the signed area of a pixel that lies to the right of an edge, as `docs/rasteriser.md` defines it.
fn area_right_of(edge: Edge, [column, row]: [i64; 2]) -> i64 {
    let [from, to] = edge.map(|end| end.map(i64::from));
    let (top, bottom, sign) = if from[1] < to[1] { (from, to, 1) } else { (to, from, -1) };
    let (start, end) = (top[1].max(row * PIXEL), bottom[1].min((row + 1) * PIXEL));
    if start >= end {
        return 0;
    }
    let x_at = |y: i64| top[0] + ((bottom[0] - top[0]) * (y - top[1])).div_euclid(bottom[1] - top[1]) - column * PIXEL;
    let (left, right, rise) = (x_at(start).min(x_at(end)), x_at(start).max(x_at(end)), end - start);
    if left == right {
        return sign * rise * 2 * (PIXEL - left.clamp(0, PIXEL));
    }
    let risen = |x: i64| rise * (x.clamp(left, right) - left) / (right - left);
    sign * (2 * PIXEL * risen(0)
        + (risen(PIXEL) - risen(0)) * (2 * PIXEL - left.clamp(0, PIXEL) - right.clamp(0, PIXEL)))
}

/// Every texel of a level, each the mean of four of the level before.
fn level_of(texture: Texture<'_>, level: u32) -> Pixmap {
    let [width, height] = level_size(texture.size(), level);
    let mut canvas = Canvas::new(WorldRect::new(0, 0, width, height));
    match texture {
        Texture::Image(image) if level == 0 => return image.pixmap().clone(),
        Texture::Mosaic(mosaic) if level == mosaic.level() => {
            for (number, tile) in mosaic.tiles() {
                let pixels = match tile {
                    Tile::Plain(image) => image.pixmap().clone(),
                    Tile::Packed(packed) => packed.unpack().unwrap(),
                };
                let [x, y] = [number % width.div_ceil(TILE_SIDE), number / width.div_ceil(TILE_SIDE)];
                let area =
                    WorldRect::new((x * TILE_SIDE) as i32, (y * TILE_SIDE) as i32, pixels.width(), pixels.height());
                let mut tile = Canvas { area, pixels };
                points(area).for_each(|point| *canvas.at(point) = *tile.at(point));
            }
        }
        _ => {
            let finer = level_of(texture, level - 1);
            let texel = |x: i32, y: i32| {
                finer.row((y as u32).min(finer.height() - 1))[(x as u32).min(finer.width() - 1) as usize]
            };
            for [x, y] in points(canvas.area) {
                let four = [[0, 0], [1, 0], [0, 1], [1, 1]].map(|[dx, dy]| (texel(2 * x + dx, 2 * y + dy), 64));
                *canvas.at([x, y]) = mean(four);
            }
        }
    }
    canvas.pixels
}

/// The mean of some pixels, whose weights add up to 256.
fn mean(weighted: impl IntoIterator<Item = (Pixel, u16)>) -> Pixel {
    let add = |sums: [u32; 4], (pixel, weight): (Pixel, u16)| {
        std::array::from_fn(|channel| sums[channel] + u32::from(pixel.0[channel]) * u32::from(weight))
    };
    Pixel(weighted.into_iter().fold([128; 4], add).map(|sum| (sum / 256) as u8))
}

fn texture_painter(texture: Texture<'_>, transform: Affine, is_smooth: bool) -> Painter<'_> {
    let Some(sampler) = Sampler::new(texture, transform, is_smooth, Pose::DEFAULT.tint) else {
        return Box::new(|_| Pixel::TRANSPARENT);
    };
    let texels = level_of(texture, sampler.level);
    Box::new(move |[x, y]| {
        let ([across, down], [u, v]) = (&sampler.axes, sampler.axes.map(|axis| axis.at(x, y)));
        let texel =
            |x: i64, y: i64| texels.row(y.clamp(0, down.texels - 1) as u32)[x.clamp(0, across.texels - 1) as usize];
        let pixel = match sampler.filter {
            Filter::Nearest if (0..across.end).contains(&u) && (0..down.end).contains(&v) => {
                return texel(u / ONE, v / ONE);
            }
            Filter::Nearest => return Pixel::TRANSPARENT,
            Filter::Area => {
                let (mut columns, mut rows) = (Vec::new(), Vec::new());
                let (left, top) = (across.area_weights(u, &mut columns), down.area_weights(v, &mut rows));
                let column = |x: i64| mean((top..).zip(&rows).map(|(y, &weight)| (texel(x, y), weight)));
                mean((left..).zip(&columns).map(|(x, &weight)| (column(x), weight)))
            }
            Filter::Bilinear => {
                let [(left, right_weight), (top, lower_weight)] = [u, v].map(|position| {
                    let position = ((position - ONE / 2 + ONE / 512) >> 24).max(0);
                    (position / 256, (position % 256) as u16)
                });
                let row = |y: i64| mean([(texel(left, y), 256 - right_weight), (texel(left + 1, y), right_weight)]);
                mean([(row(top), 256 - lower_weight), (row(top + 1), lower_weight)])
            }
        };
        pixel.faded(edge_alpha(across.coverage(u), down.coverage(v)))
    })
}

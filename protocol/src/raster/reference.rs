//! The naive twin of the rasteriser. It works out each pixel by itself, from every edge or texel, with no cache, window,
//! run or blit. It shares only the geometry: where a figure is placed, its edges, the maps from pixels to texels and
//! to gradients, and the weights of a blur.

use std::sync::Arc;

use super::affine::{Affine, ONE, PIXEL};
use super::coverage::alpha;
use super::drawing::{color_glyph_opacity, layer_edges};
use super::figure::{is_filtered, is_pixelated, rect};
use super::flatten::{Edge, edges};
use super::frame::{repeated_pose, zoomed_rect};
use super::glyphs::{GlyphInPicture, place_glyphs};
use super::gradient::Shader;
use super::grid::with_alpha;
use super::placement::{Placement, Space};
use super::sampler::{Filter, Sampler, edge_alpha};
use super::shadow::Blur;
use super::texels::Texture;
use crate::display::{
    Blend, DisplayList, Drawing, Figure, Geometry, GlyphContent, GradientKind, Grid, GridLayout, Item, ItemKind, Paint,
    Pose, Shadow, TILE_SIDE, Tile, level_size,
};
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

    /// Puts `above` on this canvas, inside `clip`.
    fn blend(&mut self, mut above: Self, opacity: u8, blend: Blend, clip: WorldRect) {
        for point in points(clip.intersection(self.area)) {
            *self.at(point) = blend.apply(above.at(point).faded(opacity), *self.at(point));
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
        if !(pose.zooms[0]..=pose.zooms[1]).contains(&camera.zoom) {
            return;
        }
        let [mut shadow, mut figure] = own();
        if item.opacity < 255 || pose.blend == Blend::Add {
            shadow.blend(figure, 255, Blend::Normal, area);
            figure = Canvas::new(area);
        }
        [shadow, figure].into_iter().for_each(|picture| canvas.blend(picture, item.opacity, pose.blend, clip));
        return;
    }
    let inner = if pose.kind == ItemKind::Group { space.group(item.position, pose) } else { *space };
    let mut layer =
        (pose.kind == ItemKind::Clip || item.opacity < 255 || pose.blend == Blend::Add).then(|| Canvas::new(area));
    while list.pose(&items[0]).kind != ItemKind::End {
        draw_next(list, camera, items, &inner, clip, layer.as_mut().unwrap_or(canvas));
    }
    *items = &items[1..];
    let Some(mut layer) = layer else { return };
    if pose.kind == ItemKind::Clip {
        let [_, mut mask] = own();
        points(area).for_each(|point| *layer.at(point) = layer.at(point).faded(mask.at(point).alpha()));
    }
    canvas.blend(layer, item.opacity, pose.blend, clip);
}

fn draw_background(canvas: &mut Canvas, figure: &Figure, zoom: Zoom, world: WorldRect) {
    if let Some(pose) = repeated_pose(figure, zoom) {
        let [width, height] = pose.size;
        let [_, mut tile] =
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
            let [_, mut one] = draw_figure(figure, [place.x(), place.y()], &Pose::DEFAULT, &Space::new(zoom), area);
            points(area).for_each(|point| *canvas.at(point) = *one.at(point));
        }
    }
}

/// `area` of a picture of a figure's shadow, and of one of the figure.
fn draw_figure(figure: &Figure, position: [i32; 2], pose: &Pose, space: &Space, area: WorldRect) -> [Canvas; 2] {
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
    let Some(placement) = space.place(figure, position, pose) else { return [Canvas::new(area), canvas] };
    let is_filtered = is_filtered(pose, space, placement.transform);
    let ([x, y], paint) =
        (placement.origin.map(|value| value as i32), figure_painter(figure, placement.transform, is_filtered));
    let bounds = rect(placement.bounds).intersection(rect(placement.exact_bounds.unwrap_or(placement.bounds)));
    for point in
        points(WorldRect::new(x + bounds.x(), y + bounds.y(), bounds.width(), bounds.height()).intersection(area))
    {
        *canvas.at(point) = paint([point[0] - x, point[1] - y]).tinted(pose.tint);
    }
    let shadow = pose.shadow.filter(|_| !rect(placement.bounds).is_empty());
    let shadow = shadow.map(|shadow| draw_shadow(figure, &placement, (pose.tint, is_filtered), &shadow, space, area));
    [shadow.unwrap_or_else(|| Canvas::new(area)), canvas]
}

/// `area` of a picture of a figure's shadow.
fn draw_shadow(
    figure: &Figure,
    placement: &Placement,
    (tint, is_filtered): (Pixel, bool),
    shadow: &Shadow,
    space: &Space,
    area: WorldRect,
) -> Canvas {
    let (deviation, offset) = space.shadow(shadow);
    let (blur, [x, y]) = (Blur::new(deviation), [0, 1].map(|axis| (placement.origin[axis] + offset[axis]) as i32));
    let paint = figure_painter(figure, blur.reduced(placement.transform), is_filtered || blur.level > 0);
    let bounds = blur.reduced_area(rect(placement.bounds));
    let [[left, top], [right, bottom]] = [[area.x(), area.y()], [area.right(), area.bottom()]]
        .map(|corner| [corner[0] - x, corner[1] - y].map(|edge| blur.neighbours(edge).0));
    let needed = WorldRect::from_edges(left, top, right + 2, bottom + 2);
    let filled = |area: WorldRect, pixel: &mut dyn FnMut([i32; 2]) -> Pixel| {
        let mut canvas = Canvas::new(area);
        points(area).for_each(|point| *canvas.at(point) = pixel(point));
        canvas
    };
    let mut reduced = filled(needed.inflated(blur.reach()), &mut |[x, y]| match bounds.contains(x, y) {
        true => paint([x, y]).tinted(tint),
        false => Pixel::TRANSPARENT,
    });
    let taps = || (-blur.reach()..).zip(blur.weights.iter().copied());
    let mut blurred = filled(needed, &mut |[x, y]| {
        if !bounds.inflated(blur.reach()).contains(x, y) {
            return Pixel::TRANSPARENT;
        }
        mean(
            taps()
                .map(|(dx, weight)| (mean(taps().map(|(dy, weight)| (*reduced.at([x + dx, y + dy]), weight))), weight)),
        )
    });
    filled(area, &mut |point| {
        let [(left, right_weight), (top, lower_weight)] = [point[0] - x, point[1] - y].map(|at| blur.neighbours(at));
        let mut column =
            |x| mean([(*blurred.at([x, top]), 256 - lower_weight), (*blurred.at([x, top + 1]), lower_weight)]);
        shadow.color.faded(mean([(column(left), 256 - right_weight), (column(left + 1), right_weight)]).alpha())
    })
}

type Painter<'a> = Box<dyn Fn([i32; 2]) -> Pixel + 'a>;

fn figure_painter(figure: &Figure, transform: Affine, is_filtered: bool) -> Painter<'_> {
    match figure {
        Figure::Image(image) => texture_painter(Texture::Image(image), transform, is_filtered),
        Figure::Mosaic(mosaic) => texture_painter(Texture::Mosaic(mosaic), transform, is_filtered),
        Figure::Grid(grid) => texture_painter(Texture::Grid(grid), transform, is_filtered),
        Figure::Drawing(drawing) => drawing_painter(drawing, transform),
    }
}

/// Draws each painter's pixel over that of the one before it.
fn stacked(painters: Vec<Painter<'_>>) -> Painter<'_> {
    Box::new(move |point| painters.iter().fold(Pixel::TRANSPARENT, |below, paint| paint(point).over(below)))
}

fn drawing_painter(drawing: &Drawing, transform: Affine) -> Painter<'_> {
    let mut painters = Vec::new();
    for layer in drawing.layers() {
        let (mut outlines, mut color_glyphs) = (vec![([0; 2], layer_edges(layer, transform).unwrap())], Vec::new());
        let runs = if let Geometry::Glyphs(runs) = &layer.geometry { &runs[..] } else { &[] };
        for placed in runs.iter().flat_map(|run| place_glyphs(layer, run, transform)) {
            match placed.glyph.outline() {
                Some(path) => outlines.push((placed.origin, edges(path, placed.transform, placed.pen).unwrap())),
                None => color_glyphs.push(color_glyph_painter(&placed, color_glyph_opacity(layer))),
            }
        }
        painters.push(outline_painter(outlines, &layer.paint, transform));
        painters.extend(color_glyphs);
    }
    stacked(painters)
}

fn color_glyph_painter<'a>(placed: &GlyphInPicture<'a>, opacity: u8) -> Painter<'a> {
    let (transform, bounds, [left, top]) = (placed.transform, placed.bounds(), placed.origin.map(|value| value as i32));
    let layer =
        |(path, paint): &'a _| outline_painter(vec![([0; 2], edges(path, transform, None).unwrap())], paint, transform);
    let paint = match placed.glyph.content() {
        GlyphContent::Layers(layers) => stacked(layers.iter().map(layer).collect()),
        GlyphContent::Image(image, _) => {
            texture_painter(Texture::Image(image), placed.image_transform(image.size()), true)
        }
        GlyphContent::Outline(_) => unreachable!("a letter is no colour glyph"),
    };
    Box::new(move |[x, y]| match bounds.contains(x - left, y - top) {
        true => paint([x - left, y - top]).faded(opacity),
        false => Pixel::TRANSPARENT,
    })
}

/// Paints some sets of edges as one area. Each comes with the pixel that it is relative to.
fn outline_painter(outlines: Vec<([i64; 2], Vec<Edge>)>, paint: &Paint, transform: Affine) -> Painter<'_> {
    let shader = Shader::new(paint, transform);
    Box::new(move |[x, y]| {
        let covered = |(origin, edges): &([i64; 2], Vec<Edge>)| {
            let pixel = [i64::from(x) - origin[0], i64::from(y) - origin[1]];
            alpha(edges.iter().map(|edge| area_right_of(*edge, pixel)).sum::<i64>() as i32)
        };
        color_at(&shader, [x, y]).faded(outlines.iter().map(covered).fold(0, u8::saturating_add))
    })
}

fn color_at(shader: &Shader<'_>, [x, y]: [i32; 2]) -> Pixel {
    let gradient = match shader {
        Shader::Color(color) => return *color,
        Shader::Gradient(gradient) => gradient,
    };
    let [u, v] = gradient.axes.map(|[start, across, down]| {
        ((start + i64::from(x) * across + i64::from(y) * down) >> 16).clamp(-65_536, 65_536)
    });
    let offset = if gradient.kind == GradientKind::Linear { u } else { (u * u + v * v).isqrt() };
    let before = gradient.stops.iter().rfind(|stop| i64::from(stop.offset) <= offset);
    match (before, gradient.stops.iter().find(|stop| i64::from(stop.offset) > offset)) {
        (Some(before), Some(after)) => {
            let length = i64::from(after.offset - before.offset);
            let weight = (((offset - i64::from(before.offset)) * 256 + length / 2) / length) as u16;
            mean([(before.color, 256 - weight), (after.color, weight)])
        }
        (before, after) => before.or(after).unwrap().color,
    }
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
        Texture::Grid(grid) => {
            let halvings = level - grid.layout().level;
            if halvings == 0 || grid.layout().is_flush {
                return sampled_grid(grid, halvings);
            }
            return level_of(Texture::Image(&Arc::new(Image::new(sampled_grid(grid, halvings - 1)))), 1);
        }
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

/// Every cell of a grid, drawn in order at one point in two to the power of `halvings` along each axis.
fn sampled_grid(grid: &Grid, halvings: u32) -> Pixmap {
    let GridLayout { size, level, lattice, is_flush } = grid.layout();
    let ([width, height], present) = (level_size(size, level + halvings), grid.cells());
    let mut canvas = Canvas::new(WorldRect::new(0, 0, width, height));
    let mut cells: Vec<_> =
        points(WorldRect::new(present.x(), present.y(), present.width(), present.height())).collect();
    cells.sort_by_key(|&cell| lattice.order(cell));
    for cell in cells {
        let value = grid.chunk(cell.map(|index| index / 16)).get(cell.map(i32::cast_unsigned));
        let Some(entry) = grid.palette().get(value) else { continue };
        let (rect, means) = (entry.rect(lattice.corner(cell)), level_of(Texture::Image(&entry.image), halvings));
        for [x, y] in points(WorldRect::new(0, 0, rect.width(), rect.height())) {
            let point = [rect.x() + x, rect.y() + y];
            let [u, v] = point.map(|at| at >> halvings);
            if [u, v].map(|at| at << halvings) == point && canvas.area.contains(u, v) {
                let mean = means.row(y as u32 >> halvings)[x as usize >> halvings];
                let alpha = if is_flush { mean } else { entry.image.pixmap().row(y as u32)[x as usize] }.alpha();
                *canvas.at([u, v]) = with_alpha(mean, alpha).over(*canvas.at([u, v]));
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

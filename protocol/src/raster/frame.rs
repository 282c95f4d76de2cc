//! Walks the items of one display list, and collects the blits that draw them.

use std::sync::Arc;

use super::affine::{ONE, PIXEL, times};
use super::figure::{Piece, Resources};
use super::placement::{Space, round_to};
use super::surface::Surface;
use super::work::DrawError;
use crate::blit_list::{Background, Blend, Blit, BlitList};
use crate::compositor;
use crate::display::{DisplayList, Figure, Item, ItemKind, NO_INDEX, Pose};
use crate::geometry::WorldRect;
use crate::image::Image;
use crate::limits::{MAX_GROUP_BYTES, MAX_GROUP_DEPTH, MAX_RASTER_PICTURES};
use crate::pixel::Pixel;
use crate::zoom::{Camera, Zoom};

/// A background that is drawn with a shorter side, in pixels, is resized to whole pixels and repeated as an image. A
/// larger one is placed once for each repetition, so that it stays in line with the world.
const MIN_PLACED_BACKGROUND: i64 = 6;

/// What the items of the world, of the fixed screens or of one group have in common.
#[derive(Clone, Copy)]
struct Scope {
    space: Space,
    zoom: Zoom,
    /// The part of the picture that they can show in, in the coordinates of their blits.
    visible: WorldRect,
    clip: Option<WorldRect>,
    fixed: bool,
}

/// A group or a clip that has not ended yet.
struct OpenGroup<'a> {
    item: &'a Item,
    scope: Scope,
    /// Its own picture, if it is faded, added or clipped.
    surface: Option<Surface>,
    mask: Option<Surface>,
}

/// The blit of a figure in the default pose, at one of the sizes that rounding its edges can give.
#[derive(Clone, Copy)]
struct PlainBlit {
    size: [i32; 2],
    fixed: bool,
    image: u32,
    /// From the figure's rounded corner to the image.
    offset: [i32; 2],
    area: u32,
}

pub(super) struct Frame<'a> {
    list: &'a DisplayList,
    camera: Camera,
    resources: Resources<'a>,
    view: WorldRect,
    world_size: [u32; 2],
    background: Background,
    /// The scope of the world, and that of the fixed screens.
    roots: [Scope; 2],
    picture: Surface,
    groups: Vec<OpenGroup<'a>>,
    /// For each figure, its blits in `picture` by the parity of their width and height. Most items need only this.
    plain_blits: Vec<[Option<PlainBlit>; 4]>,
    /// For each figure, its image in `picture` and the area of that, if the world is not zoomed and it is known.
    unzoomed_blits: Vec<Option<(u32, u32)>>,
    pieces: Vec<Piece>,
}

/// A whole coordinate in pixels of the picture, rounded as [`Space`] rounds the edges of a figure.
#[inline(always)]
fn zoomed_edge(zoom: Zoom, coordinate: i64) -> i64 {
    if zoom == Zoom::ONE { coordinate } else { round_to(times(coordinate * PIXEL, zoom.bits() as i64), PIXEL) / PIXEL }
}

pub(crate) fn zoomed_rect(zoom: Zoom, rect: WorldRect) -> WorldRect {
    let [left, top, right, bottom] = [rect.x(), rect.y(), rect.right(), rect.bottom()]
        .map(|edge| zoomed_edge(zoom, edge.into()).clamp(i32::MIN.into(), i32::MAX.into()) as i32);
    WorldRect::from_edges(left, top, right, bottom)
}

/// The pose in which a background is resized and then repeated as an image, if it is drawn that way at this zoom.
pub(crate) fn repeated_pose(figure: &Figure, zoom: Zoom) -> Option<Pose> {
    let exact = figure.pixel_size().map(|side| i64::from(side) * zoom.bits() as i64);
    let is_small = exact.iter().any(|&side| side < MIN_PLACED_BACKGROUND * ONE);
    let size = zoom.picture_size(figure.pixel_size()).map(|side| side.min(16_384) as i32);
    let is_unchanged = zoom == Zoom::ONE && matches!(figure, Figure::Image(_));
    (is_small || is_unchanged).then_some(Pose { size, ..Pose::DEFAULT })
}

impl<'a> Frame<'a> {
    pub(super) fn new(list: &'a DisplayList, camera: Camera, resources: Resources<'a>) -> Self {
        let view = camera.zoomed(list.view);
        let world_size =
            if camera.zoom == Zoom::ONE { list.world_size } else { camera.zoom.picture_size(list.world_size) };
        let in_world = WorldRect::new(0, 0, world_size[0], world_size[1]).intersection(view);
        let root = |zoom, visible, fixed| Scope { space: Space::new(zoom), zoom, visible, clip: None, fixed };
        let on_screen = WorldRect::new(0, 0, view.width(), view.height());
        let mut picture = Surface::default();
        picture.blits.reserve(list.items.len());
        Self {
            list,
            camera,
            resources,
            view,
            world_size,
            background: Background::Color(list.background),
            roots: [root(camera.zoom, in_world, false), root(camera.screen_zoom, on_screen, true)],
            picture,
            groups: Vec::new(),
            plain_blits: vec![[None; 4]; list.figures.len()],
            unzoomed_blits: vec![None; list.figures.len()],
            pieces: Vec::new(),
        }
    }

    /// Returns the blit list. If its images would take more than `max_expanded` bytes as plain pixels, it is one picture.
    pub(super) fn draw(mut self, max_expanded: u64) -> Result<BlitList, DrawError> {
        let (list, mut next) = (self.list, 0);
        loop {
            let index = next + if self.groups.is_empty() { self.draw_unzoomed(&list.items[next..])? } else { 0 };
            let Some(item) = list.items.get(index) else { break };
            next = index + 1;
            if item.pose == NO_INDEX && self.groups.is_empty() && self.draw_plain(item)? {
                continue;
            }
            let pose = list.pose(item);
            match pose.kind {
                ItemKind::Draw if (pose.zooms[0]..=pose.zooms[1]).contains(&self.camera.zoom) => {
                    self.draw_item(item, pose)?
                }
                ItemKind::Draw => {}
                ItemKind::Group | ItemKind::Clip => self.open_group(item, pose)?,
                ItemKind::End => self.close_group()?,
                ItemKind::Background if index == 0 => self.draw_background(item)?,
                ItemKind::Background => return Err(DrawError::Malformed),
            }
            self.limit_memory()?;
        }
        if !self.groups.is_empty() {
            return Err(DrawError::Malformed);
        }
        let expanded = self.picture.images.iter().map(|image| image.bytes() - 4 * image.drawn_area()).sum::<u64>();
        if expanded > max_expanded {
            self.merge_picture()?;
        }
        Ok(self.take_list())
    }

    fn take_list(&mut self) -> BlitList {
        let Surface { images, blits: items, .. } = std::mem::take(&mut self.picture);
        let background = std::mem::replace(&mut self.background, Background::Color(Pixel::TRANSPARENT));
        BlitList { tick: self.list.tick, view: self.view, world_size: self.world_size, background, images, items }
    }

    /// Draws the first items, as long as each is a known image at its own place, and returns how many that were.
    #[inline(always)]
    fn draw_unzoomed(&mut self, items: &[Item]) -> Result<usize, DrawError> {
        let (blits, known, mut work) = (&mut self.picture.blits, &self.unzoomed_blits[..], 0);
        let first = blits.len();
        for &Item { key, figure, pose, position, motion, clip, opacity, fixed, .. } in items {
            let (Some(&Some((image, area))), NO_INDEX, false) = (known.get(figure as usize), pose, fixed) else {
                break;
            };
            work += u64::from(area);
            blits.push(Blit { key, image, position, motion, clip, opacity, fixed, blend: Blend::Normal });
        }
        self.resources.work.charge(work)?;
        Ok(blits.len() - first)
    }

    /// Draws an item that has the default pose and is in no group. Returns `false` if it has to take the general way.
    #[inline(always)]
    fn draw_plain(&mut self, item: &Item) -> Result<bool, DrawError> {
        let (Some(figure), scope) = (self.list.figure(item), &self.roots[usize::from(item.fixed)]) else {
            return Ok(true);
        };
        let (zoom, [width, height], [x, y]) =
            (scope.zoom, figure.pixel_size().map(i64::from), item.position.map(i64::from));
        let corner = [zoomed_edge(zoom, x), zoomed_edge(zoom, y)];
        let size = [zoomed_edge(zoom, x + width) - corner[0], zoomed_edge(zoom, y + height) - corner[1]];
        if corner[0].abs().max(corner[1].abs()).max(size[0]).max(size[1]) > 1 << 30 {
            return Ok(false);
        }
        let (corner, size) = (corner.map(|edge| edge as i32), size.map(|side| side as i32));
        let variant = (size[0] & 1 | (size[1] & 1) << 1) as usize;
        let known = self.plain_blits[item.figure as usize][variant];
        let Some(plain) = known.filter(|known| (known.size, known.fixed) == (size, item.fixed)) else {
            self.draw_and_remember(item, variant, corner, size)?;
            return Ok(true);
        };
        self.resources.work.charge(plain.area.into())?;
        self.picture.blits.push(Blit {
            key: item.key,
            image: plain.image,
            position: [corner[0] + plain.offset[0], corner[1] + plain.offset[1]],
            motion: if zoom == Zoom::ONE { item.motion } else { Default::default() },
            clip: item.clip.map(|clip| zoomed_rect(zoom, clip)),
            opacity: item.opacity,
            fixed: item.fixed,
            blend: Blend::Normal,
        });
        Ok(true)
    }

    #[inline(never)]
    fn draw_and_remember(
        &mut self,
        item: &Item,
        variant: usize,
        corner: [i32; 2],
        size: [i32; 2],
    ) -> Result<(), DrawError> {
        let first = self.picture.blits.len();
        self.draw_item(item, &Pose::DEFAULT)?;
        if let [blit] = self.picture.blits[first..]
            && blit.key == item.key
        {
            let offset = [0, 1].map(|axis| blit.position[axis] - corner[axis]);
            let area = self.picture.images[blit.image as usize].drawn_area().min(self.view.area()) as u32;
            self.plain_blits[item.figure as usize][variant] =
                Some(PlainBlit { size, fixed: item.fixed, image: blit.image, offset, area });
            if self.camera.zoom == Zoom::ONE && !item.fixed && offset == [0; 2] {
                self.unzoomed_blits[item.figure as usize] = Some((blit.image, area));
            }
        }
        self.limit_memory()
    }

    /// The scope that an item lies in. Outside any group it takes in the item's own clip.
    fn scope_of(&self, item: &Item) -> Scope {
        if let Some(group) = self.groups.last() {
            return group.scope;
        }
        let root = self.roots[usize::from(item.fixed)];
        let clip = item.clip.map(|clip| zoomed_rect(root.zoom, clip));
        Scope { clip, visible: clip.map_or(root.visible, |clip| clip.intersection(root.visible)), ..root }
    }

    fn draw_item(&mut self, item: &Item, pose: &Pose) -> Result<(), DrawError> {
        let scope = self.scope_of(item);
        if let Some(figure) = self.list.figure(item).filter(|_| item.opacity > 0) {
            self.resources.rasterize(figure, (item.position, pose), &scope.space, scope.visible, &mut self.pieces)?;
        }
        if self.pieces.len() > 1 && pose.shadow.is_some() && (item.opacity < 255 || pose.blend != Blend::Normal) {
            // A figure and its shadow are faded and blended as one picture.
            let mut surface = Surface::default();
            self.add_pieces(&Item { opacity: 255, ..*item }, Blend::Normal, &scope, Some(&mut surface))?;
            self.merge_into_piece(surface, None, &scope)?;
        }
        self.add_pieces(item, pose.blend, &scope, None)
    }

    /// Moves the pieces of an item to `target`, or else to the innermost surface.
    fn add_pieces(
        &mut self,
        item: &Item,
        blend: Blend,
        scope: &Scope,
        target: Option<&mut Surface>,
    ) -> Result<(), DrawError> {
        // The hints are in pixels of the world, and a member of a group moves as the outermost group does.
        let outermost = self.groups.first().map_or(item, |group| group.item);
        let is_predictable = scope.zoom == Zoom::ONE && !self.list.pose(outermost).subpixel;
        let motion = if is_predictable { outermost.motion } else { Default::default() };
        let innermost = self.groups.iter_mut().rev().find_map(|group| group.surface.as_mut());
        let surface = target.or(innermost).unwrap_or(&mut self.picture);
        for Piece { image, position, clip, number } in self.pieces.drain(..) {
            self.resources.work.charge(image.drawn_area().min(scope.visible.area()))?;
            let clip = clip.zip(scope.clip).map(|(own, outer)| own.intersection(outer)).or(clip).or(scope.clip);
            let (key, image) = (item.key ^ number << 34, surface.index_of(image));
            surface.push(Blit { key, image, position, motion, clip, opacity: item.opacity, fixed: scope.fixed, blend });
        }
        Ok(())
    }

    fn open_group(&mut self, item: &'a Item, pose: &Pose) -> Result<(), DrawError> {
        if self.groups.len() == MAX_GROUP_DEPTH {
            return Err(DrawError::Work);
        }
        let (mut scope, mut mask) = (self.scope_of(item), None);
        if pose.kind == ItemKind::Group {
            scope.space = scope.space.group(item.position, pose);
        } else {
            let mask = mask.insert(Surface::default());
            if let Some(figure) = self.list.figure(item) {
                self.resources.rasterize(
                    figure,
                    (item.position, pose),
                    &scope.space,
                    scope.visible,
                    &mut self.pieces,
                )?;
            }
            self.add_pieces(&Item { opacity: 255, ..*item }, Blend::Normal, &scope, Some(mask))?;
            scope.visible = scope.visible.intersection(mask.bounds);
        }
        let surface = (mask.is_some() || item.opacity < 255 || pose.blend != Blend::Normal).then(Surface::default);
        self.groups.push(OpenGroup { item, scope, surface, mask });
        Ok(())
    }

    fn close_group(&mut self) -> Result<(), DrawError> {
        let OpenGroup { item, scope, surface, mask } = self.groups.pop().ok_or(DrawError::Malformed)?;
        let Some(surface) = surface else { return Ok(()) };
        if let ([Blit { image, position, clip, opacity: 255, .. }], None) = (&surface.blits[..], &mask) {
            // One opaque member is already the group's picture.
            let image = Arc::clone(&surface.images[*image as usize]);
            self.pieces.push(Piece { image, position: *position, clip: *clip, number: 0 });
        } else {
            self.merge_into_piece(surface, mask, &scope)?;
        }
        self.add_pieces(item, self.list.pose(item).blend, &scope, None)
    }

    /// Appends the visible part of a surface to the pieces, as one image.
    fn merge_into_piece(&mut self, surface: Surface, mask: Option<Surface>, scope: &Scope) -> Result<(), DrawError> {
        let area = surface.bounds.intersection(scope.visible);
        if let Some(image) = surface.merge(mask, area, &mut self.resources)? {
            self.pieces.push(Piece { image, position: [area.x(), area.y()], clip: None, number: 0 });
        }
        Ok(())
    }

    fn draw_background(&mut self, item: &Item) -> Result<(), DrawError> {
        let (scope, figure) = (self.roots[0], self.list.figure(item).ok_or(DrawError::Malformed)?);
        self.background = Background::Color(Pixel::TRANSPARENT);
        if scope.visible.is_empty() || figure.pixel_size().contains(&0) {
            return Ok(());
        }
        if let Some(pose) = repeated_pose(figure, scope.zoom) {
            let (whole, mut tile) =
                (WorldRect::new(0, 0, pose.size[0] as u32, pose.size[1] as u32), Surface::default());
            self.resources.rasterize(figure, ([0; 2], &pose), &Space::new(Zoom::ONE), whole, &mut self.pieces)?;
            self.add_pieces(&Item::new(0, 0, [0; 2]), Blend::Normal, &scope, Some(&mut tile))?;
            let image = match &tile.images[..] {
                [image] if image.size() == whole.size() => Some(image.clone()),
                _ => tile.merge(None, whole, &mut self.resources)?,
            };
            self.background = image.map_or(Background::Color(Pixel::TRANSPARENT), Background::Tiled);
            return Ok(());
        }
        let [width, height] = figure.pixel_size().map(i64::from);
        let repetitions = |start: i32, end: i32, side: i64| {
            let index = |edge: i32| (i64::from(edge) << 32) / scope.zoom.bits() as i64 / side;
            index((start - 1).max(0))..=index(end).min(i64::from(i32::MAX) / side)
        };
        for row in repetitions(scope.visible.y(), scope.visible.bottom(), height) {
            for column in repetitions(scope.visible.x(), scope.visible.right(), width) {
                let key = 1 << 63 | (row as u64 & 0x1_ffff) << 17 | column as u64 & 0x1_ffff;
                let repetition = Item::new(key, item.figure, [column * width, row * height].map(|edge| edge as i32));
                if !self.draw_plain(&repetition)? {
                    self.draw_item(&repetition, &Pose::DEFAULT)?;
                }
            }
        }
        Ok(())
    }

    /// Refuses open groups whose pictures are too large. If the frame's rasters take too much memory, merges each surface
    /// into one image. The pixels stay the same.
    fn limit_memory(&mut self) -> Result<(), DrawError> {
        let mut area = 0;
        for OpenGroup { scope, surface, mask, .. } in &self.groups {
            area += surface.as_ref().map_or(0, |surface| surface.bounds.intersection(scope.visible).area());
            area += mask.as_ref().map_or(0, |_| scope.visible.area());
        }
        if size_of::<Pixel>() as u64 * area > MAX_GROUP_BYTES {
            return Err(DrawError::Work);
        }
        if !self.resources.rasters.are_too_large(MAX_RASTER_PICTURES * size_of::<Pixel>() * self.view.area() as usize) {
            return Ok(());
        }
        self.merge_picture()?;
        for group in &mut self.groups {
            let Some(surface) = &mut group.surface else { continue };
            let area = surface.bounds.intersection(group.scope.visible);
            if let Some(image) = std::mem::take(surface).merge(None, area, &mut self.resources)? {
                let image = surface.index_of(image);
                surface.push(Blit::fixed(image, [area.x(), area.y()]));
            }
        }
        self.resources.rasters.release();
        Ok(())
    }

    /// Replaces the background and all blits so far with their picture.
    fn merge_picture(&mut self) -> Result<(), DrawError> {
        self.resources.work.charge(4 * self.view.area())?;
        let picture = compositor::render(&self.take_list())?;
        let image = self.picture.index_of(Arc::new(Image::new(picture)));
        self.picture.blits.push(Blit::fixed(image, [0; 2]));
        self.plain_blits.fill([None; 4]);
        self.unzoomed_blits.fill(None);
        Ok(())
    }
}

//! Turns tilesets into sprites, and numbers their frames as a tile map does.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};
use spritecast_graphics::{Cell, PictureFormat, Sprite, encode_picture};
use spritecast_protocol::{Pixmap, ViewRect};
use spritecast_values::{CollectByInsertion, Error, Name, limits::LOOK_SIDE};

use crate::{
    context::{Context, resolve, stem, unsupported, within},
    document::{self, Tile},
    outline::{Points, polygons},
    projection::Projection,
    properties::{Properties, css_color, parse_color},
};

/// The greatest gid, which bounds the table that cells are looked up in.
const MAX_GID: u32 = 1 << 22;

/// A frame of a sprite of the scene.
#[derive(Clone)]
pub(crate) struct Picture {
    pub sprite: Name,
    /// `None` if the sprite is not a sheet.
    pub frame: Option<u32>,
    pub size: [u32; 2],
}

pub(crate) struct Tileset {
    pub name: String,
    pub offset: [f64; 2],
    pub alignment: Option<String>,
    pub keeps_aspect: bool,
    pub properties: Properties,
    /// Whether a layer scales the tiles to its cells.
    is_scaled_to_grid: bool,
    /// What collision shapes are drawn in, and its height if it is isometric.
    grid: (Projection, Option<f64>),
    tiles: BTreeMap<u32, Tile>,
    /// By the id of their first tile. A sheet is one, and a collection has one for each tile.
    sprites: BTreeMap<u32, Source>,
}

/// A sprite that has some of a tileset's tiles.
struct Source {
    name: Name,
    sprite: Sprite,
    is_sheet: bool,
}

/// The options of a sprite whose file has a colour that stands for transparency.
pub(crate) fn keyed(color: Option<&String>) -> Result<Value, Error> {
    Ok(json!({ "color_key": color.map(|color| parse_color(color)).transpose()?.map(css_color) }))
}

fn from_pixels(context: &Context<'_>, pixels: &Pixmap, options: Value) -> Result<Sprite, Error> {
    context.decode(&encode_picture(pixels, PictureFormat::Png)?, options)
}

impl Tileset {
    /// Loads a tileset that the file at `path` holds.
    fn load(context: &mut Context<'_>, given: document::Tileset, path: &str) -> Result<Self, Error> {
        context.warn_of_others("a tileset", &given.others);
        let mut sprites = BTreeMap::new();
        if let Some(image) = given.image.as_ref().filter(|image| !image.is_empty()) {
            let (image, mut options) = (resolve(path, image), keyed(given.transparentcolor.as_ref())?);
            options["frame_size"] = json!([given.tilewidth, given.tileheight]);
            options["margin"] = (given.margin > 0).then_some(given.margin).into();
            options["spacing"] = (given.spacing > 0).then_some(given.spacing).into();
            let sprite =
                context.decode(&context.read_bytes(&image)?, options).map_err(within(format_args!("{image:.200}")))?;
            let name =
                context.add_sprite(if given.name.is_empty() { stem(&image) } else { &given.name }, sprite.clone());
            sprites.insert(0, Source { name, sprite, is_sheet: true });
        }
        let (is_collection, mut decoded) = (sprites.is_empty(), BTreeMap::new());
        for tile in &given.tiles {
            context.warn_of_others("a tile", &tile.others);
            let Some(image) = tile.image.as_ref().filter(|_| is_collection) else { continue };
            let image = resolve(path, image);
            if !decoded.contains_key(&image) {
                let sprite = context.decode(&context.read_bytes(&image)?, keyed(tile.transparentcolor.as_ref())?);
                decoded.insert(image.clone(), sprite.map_err(within(format_args!("{image:.200}")))?);
            }
            let (sprite, name) = match cut(context, &decoded[&image], tile)? {
                Some(part) => (part, format!("{}-{}", given.name, tile.id)),
                None => (decoded[&image].clone(), stem(&image).into()),
            };
            sprites
                .insert(tile.id, Source { name: context.add_sprite(&name, sprite.clone()), sprite, is_sheet: false });
        }
        let isometric = given.grid.filter(|grid| grid.orientation == "isometric");
        let size = isometric.map(|grid| [grid.width, grid.height].map(|side| u32::from(side.max(1))));
        Ok(Self {
            name: given.name,
            offset: given.tileoffset.get(),
            alignment: given.objectalignment,
            keeps_aspect: given.fillmode.as_deref() == Some("preserve-aspect-fit"),
            properties: given.properties,
            is_scaled_to_grid: given.tilerendersize.as_deref() == Some("grid"),
            grid: (
                size.map_or(Projection::ORTHOGONAL, |size| Projection::isometric(size, 1)),
                size.map(|size| size[1].into()),
            ),
            tiles: given.tiles.into_iter().map(|tile| (tile.id, tile)).collect_by_insertion(),
            sprites,
        })
    }

    /// The sprite that has a tile, and the tile's frame in it.
    fn source(&self, id: u32) -> Result<(&Source, u32), Error> {
        let found = self.sprites.range(..=id).next_back().map(|(first, source)| (source, id - first));
        found.filter(|(source, frame)| *frame < source.tile_count()).ok_or_else(|| {
            Error::invalid(format!("the tileset {:?} has no tile {id}; mend the map in Tiled", self.name))
        })
    }

    /// What Tiled has saved of a tile beside its image.
    pub fn tile(&self, id: u32) -> Option<&Tile> {
        self.tiles.get(&id)
    }

    pub fn picture(&self, id: u32) -> Result<Picture, Error> {
        let (source, frame) = self.source(id)?;
        Ok(Picture { sprite: source.name.clone(), frame: source.is_sheet.then_some(frame), size: source.sprite.size() })
    }

    /// A new sprite for an object with this tile, which plays its animation and may have its x and y swapped.
    pub fn generate(&self, context: &mut Context<'_>, id: u32, swaps_axes: bool) -> Result<Picture, Error> {
        let animation = self.tile(id).map_or(&[][..], |tile| &tile.animation);
        let ids: Vec<_> =
            if animation.is_empty() { vec![id] } else { animation.iter().map(|frame| frame.tileid).collect() };
        let sources: Vec<_> = ids.iter().map(|&id| self.source(id)).collect::<Result<_, _>>()?;
        let largest = |axis: usize| sources.iter().map(|(source, _)| source.sprite.size()[axis]).max().unwrap_or(1);
        let size @ [width, height] = [0, 1].map(|axis| largest(axis ^ usize::from(swaps_axes)));
        let columns = ids.len().isqrt() as u32;
        let sheet_size = [width.saturating_mul(columns), height.saturating_mul((ids.len() as u32).div_ceil(columns))];
        context.reserve(12 * sheet_size[0].min(LOOK_SIDE) as usize * sheet_size[1].min(LOOK_SIDE) as usize)?;
        let mut sheet = Pixmap::new(sheet_size[0], sheet_size[1]).map_err(|error| Error::limit(error.to_string()))?;
        for (index, (source, frame)) in (0..).zip(sources) {
            let [own_width, own_height] = source.sprite.size();
            let pixels = source.sprite.image(frame).read(0, ViewRect::new(0, 0, own_width, own_height));
            let top = (index / columns + 1) * height - if swaps_axes { own_width } else { own_height };
            for (at, &pixel) in (0..).zip(pixels.pixels()) {
                let [x, y] =
                    if swaps_axes { [at / own_width, at % own_width] } else { [at % own_width, at / own_width] };
                sheet.row_mut(top + y)[(index % columns * width + x) as usize] = pixel;
            }
        }
        let durations: Vec<_> = animation.iter().map(|frame| frame.seconds()).collect();
        let options = match ids.len() {
            1 => json!({}),
            count => json!({ "frame_size": size, "frame_count": count, "durations": durations }),
        };
        let sprite = from_pixels(context, &sheet, options)?;
        Ok(Picture { sprite: context.add_sprite(&format!("{}-{id}", self.name), sprite), frame: None, size })
    }

    /// The polygons of a tile's collision shapes, in its pixels.
    pub fn shapes(&self, id: u32) -> Vec<Points> {
        let objects = self.tile(id).and_then(|tile| tile.objectgroup.as_ref()).map_or(&[][..], |group| &group.objects);
        let (projection, grid_height) = self.grid;
        let top = grid_height.zip(self.picture(id).ok()).map_or(0.0, |(grid, tile)| f64::from(tile.size[1]) - grid);
        objects.iter().flat_map(|object| polygons(object, projection, [0.0, top])).collect()
    }

    /// Whether a tile blocks: as its properties say, or else if it has collision shapes.
    pub fn is_solid(&self, id: u32) -> bool {
        let said = self.tile(id).and_then(|tile| tile.properties.solid()).or(self.properties.solid());
        said.unwrap_or_else(|| !self.shapes(id).is_empty())
    }
}

impl Source {
    fn tile_count(&self) -> u32 {
        if self.is_sheet { self.sprite.frame_count() } else { 1 }
    }
}

/// The part of an image that a tile of a collection has, unless it has all of it.
fn cut(context: &Context<'_>, image: &Sprite, tile: &Tile) -> Result<Option<Sprite>, Error> {
    let whole = ViewRect::new(0, 0, image.size()[0], image.size()[1]);
    let Some((width, height)) = tile.width.zip(tile.height) else { return Ok(None) };
    let part = ViewRect::new(tile.x.into(), tile.y.into(), width.get(), height.get()).intersection(whole);
    if part.is_empty() {
        return Err(Error::invalid(format!("the tile {} lies outside its image; mend the tileset in Tiled", tile.id)));
    }
    context.reserve(12 * part.area() as usize)?;
    (part != whole).then(|| from_pixels(context, &image.image(0).read(0, part), json!({}))).transpose()
}

/// The tilesets of a map and of its templates.
#[derive(Default)]
pub(crate) struct Tilesets {
    pub all: Vec<Tileset>,
    by_path: BTreeMap<String, usize>,
    /// The index of each of the map's own, by its first gid.
    by_gid: BTreeMap<u32, usize>,
}

/// How all tile layers of a map number its tiles.
pub(crate) struct Numbering {
    /// By gid, the number of the frame, or `u32::MAX` if there is no such tile.
    frames: Vec<u32>,
    /// The index of the tileset and the id of the tile, by the number of the frame.
    pub tiles: BTreeMap<u32, (usize, u32)>,
    /// The fields `sprite`, `shapes` and `animations` of a tile map.
    pub fields: Map<String, Value>,
    pub solid: Vec<u32>,
}

impl Tilesets {
    /// Loads a tileset that the file at `path` holds or refers to, and returns its index.
    pub fn load(&mut self, context: &mut Context<'_>, given: document::Tileset, path: &str) -> Result<usize, Error> {
        let Some(source) = given.source.as_ref().map(|source| resolve(path, source)) else {
            let place = format!("the tileset {:?}", given.name);
            self.all.push(Tileset::load(context, given, path).map_err(within(place))?);
            return Ok(self.all.len() - 1);
        };
        if !self.by_path.contains_key(&source) {
            let given = context.read_text(&source).and_then(|text| context.parse(&text, "tileset"));
            self.all.push(given.and_then(|given| Tileset::load(context, given, &source)).map_err(within(&source))?);
            self.by_path.insert(source.clone(), self.all.len() - 1);
        }
        Ok(self.by_path[&source])
    }

    /// The tilesets of the map at `path`.
    pub fn of_map(context: &mut Context<'_>, given: Vec<document::Tileset>, path: &str) -> Result<Self, Error> {
        let mut tilesets = Self::default();
        for tileset in given {
            let (first, index) = (tileset.firstgid, tilesets.load(context, tileset, path)?);
            tilesets.by_gid.insert(first.max(1), index);
        }
        Ok(tilesets)
    }

    /// The index of the tileset that has the tile with a gid, and that tile's id.
    pub fn find(&self, gid: u32) -> Result<(usize, u32), Error> {
        let number = gid & !Cell::FLIPS;
        let found = self.by_gid.range(..=number).next_back().map(|(first, &index)| (index, number - first));
        found.ok_or_else(|| no_such_tile(number))
    }

    /// `cell` is the size of the map's cells.
    pub fn numbering(&self, context: &Context<'_>, cell: [u32; 2]) -> Result<Numbering, Error> {
        let mut numbering =
            Numbering { frames: Vec::new(), tiles: BTreeMap::new(), fields: Map::new(), solid: Vec::new() };
        let (mut sprites, mut shapes, mut animations, mut next) = (Vec::new(), Map::new(), Map::new(), 0);
        for (&first_gid, &index) in &self.by_gid {
            let (tileset, mut frames) = (&self.all[index], BTreeMap::new());
            for (&first_id, source) in &tileset.sprites {
                if tileset.is_scaled_to_grid && source.sprite.size() != cell {
                    let feature = format_args!("the tile render size \"grid\" of the tileset {:?}", tileset.name);
                    return Err(unsupported(feature, "use \"tile\", and scale its image"));
                }
                context.take(256 * source.tile_count() as usize)?;
                let (name, offset) = (&source.name, tileset.offset);
                sprites.push(if offset == [0.0; 2] {
                    json!(name)
                } else {
                    json!({ "sprite": name, "offset": offset })
                });
                frames.extend((0..source.tile_count()).map(|frame| (first_id + frame, next + frame)));
                next += source.sprite.frame_count();
            }
            // A tileset whose image has grown ends where the next one starts.
            numbering.frames.truncate(first_gid as usize);
            for (&id, &frame) in &frames {
                numbering.add(first_gid.saturating_add(id), frame, (index, id), context)?;
                numbering.solid.extend(tileset.is_solid(id).then_some(frame));
                let (outlines, steps) = (tileset.shapes(id), tileset.tile(id).map_or(&[][..], |tile| &tile.animation));
                shapes.extend((!outlines.is_empty()).then(|| (frame.to_string(), json!(outlines))));
                let step = |step: &document::Frame| {
                    tileset.source(step.tileid).map(|_| json!([frames[&step.tileid], step.seconds()]))
                };
                if !steps.is_empty() {
                    animations.insert(frame.to_string(), steps.iter().map(step).collect::<Result<_, _>>()?);
                }
            }
        }
        let sprite = if let [only] = &sprites[..] { only.clone() } else { sprites.into() };
        numbering.fields.extend(
            [("sprite", sprite), ("shapes", shapes.into()), ("animations", animations.into())]
                .map(|(name, value)| (name.into(), value)),
        );
        Ok(numbering)
    }
}

fn no_such_tile(number: u32) -> Error {
    Error::invalid(format!("no tileset has the tile {number}; mend the map in Tiled"))
}

impl Numbering {
    fn add(&mut self, gid: u32, frame: u32, tile: (usize, u32), context: &Context<'_>) -> Result<(), Error> {
        if gid > MAX_GID {
            return Err(Error::limit(format!("the gid {gid} is past the limit of {MAX_GID}; number the tiles anew")));
        }
        let growth = (gid as usize + 1).saturating_sub(self.frames.len());
        if growth > 1 {
            context.take(8 * growth)?;
        }
        self.frames.extend(std::iter::repeat_n(u32::MAX, growth));
        self.frames[gid as usize] = frame;
        self.tiles.insert(frame, tile);
        Ok(())
    }

    #[inline]
    pub fn cell(&self, gid: u32) -> Result<Cell, Error> {
        match (gid & !Cell::FLIPS, self.frames.get((gid & !Cell::FLIPS) as usize)) {
            (0, _) => Ok(Cell::EMPTY),
            (number, None | Some(&u32::MAX)) => Err(no_such_tile(number)),
            (_, Some(frame)) => Ok(Cell::from_bits(frame | gid & Cell::FLIPS)),
        }
    }
}

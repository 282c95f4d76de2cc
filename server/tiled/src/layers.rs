//! The fields for a tile layer, and for an image layer.

use serde_json::{Map, Value, json};
use spritecast_engine::limits::DATA_BYTES;
use spritecast_error_path::from_value;
use spritecast_graphics::{Cell, Cells, FrameImage, Sprite, Tiles};
use spritecast_values::{Error, Name};

use crate::{
    context::{Context, resolve, stem, within},
    document::Layer,
    placement::{Placement, extend},
    projection::Edges,
    properties::Reference,
    tileset::{Numbering, Tilesets, keyed},
};

/// How often an image that is too large to be a tile may repeat.
const MAX_COPIES: f64 = 1_024.0;

/// A tile map with these cells. `tiles` has the fields that say where they lie.
pub(crate) fn tile_map(
    mut tiles: Value,
    cells: Cells,
    numbering: &Numbering,
    solid: Option<bool>,
) -> Result<Tiles, Error> {
    extend(&mut tiles, numbering.fields.clone().into());
    tiles["solid"] = match solid {
        Some(true) => numbering.tiles.keys().copied().collect(),
        Some(false) => json!([]),
        None => json!(numbering.solid),
    };
    Ok(from_value::<Tiles>(tiles)?.with_cells(cells))
}

/// The share of a layer's `data` that the properties of its tiles may take.
pub(crate) const TILE_PROPERTY_BYTES: usize = DATA_BYTES * 3 / 4;

/// By frame, the class and the properties of the tiles that some cells have. `None` if they are too many for `data`.
pub(crate) fn tile_properties(
    cells: &Cells,
    (numbering, tilesets): (&Numbering, &Tilesets),
    reference: Reference<'_>,
) -> Option<Map<String, Value>> {
    let (mut by_frame, mut bytes) = (Map::new(), 0);
    for frame in cells.distinct().map(|cell| cell.number() as u32 & !Cell::FLIPS) {
        let (tileset, id) = numbering.tiles[&frame];
        let Some(tile) = tilesets.all[tileset].tile(id) else { continue };
        let mut properties = tile.properties.to_json(reference);
        if !tile.class().is_empty() {
            properties.entry("class").or_insert(tile.class().into());
        }
        if !properties.is_empty() && !by_frame.contains_key(&frame.to_string()) {
            let properties = Value::from(properties);
            bytes += properties.to_string().len() + 12;
            by_frame.insert(frame.to_string(), (bytes <= TILE_PROPERTY_BYTES).then_some(properties)?);
        }
    }
    Some(by_frame)
}

/// The picture of an image layer.
pub(crate) struct LayerImage {
    name: Name,
    sprite: Sprite,
    repeats: [bool; 2],
    /// From the layer's offset.
    corner: [f64; 2],
}

impl LayerImage {
    /// `None` for a layer without an image. The map is at `path`.
    pub fn load(context: &mut Context<'_>, layer: &Layer, path: &str) -> Result<Option<Self>, Error> {
        let Some(image) = layer.image.as_ref().filter(|image| !image.is_empty()) else { return Ok(None) };
        let image = resolve(path, image);
        let sprite = context.decode(&context.read_bytes(&image)?, keyed(layer.transparentcolor.as_ref())?);
        let sprite = sprite.map_err(within(format_args!("{image:.200}")))?;
        let (name, corner) = (context.add_sprite(stem(&image), sprite.clone()), [layer.x.0, layer.y.0]);
        Ok(Some(Self { name, sprite, repeats: [layer.repeatx, layer.repeaty], corner }))
    }

    /// The objects that show the image, repeated over all that a view of `world` can show. `origin` is that of parallax.
    pub fn objects(
        &self,
        placement: &Placement,
        world: Edges,
        origin: [f64; 2],
    ) -> Result<Vec<(Value, Option<Tiles>)>, Error> {
        let size = self.sprite.size().map(f64::from);
        let [(left, columns), (top, rows)] = [0, 1].map(|axis| {
            let start = (self.corner[axis] + placement.offset[axis]).round();
            if !self.repeats[axis] {
                return (start, 1.0);
            }
            let [a, b] =
                [world[axis], world[axis + 2]].map(|centre| (1.0 - placement.parallax[axis]) * (centre - origin[axis]));
            let first = ((world[axis] - a.max(b).max(0.0) - start) / size[axis]).floor();
            let end = ((world[axis + 2] - a.min(b).min(0.0) - start) / size[axis]).ceil();
            (start + first * size[axis], (end - first).max(1.0))
        });
        let at = |column: f64, row: f64| {
            let point = [left + column * size[0] - placement.offset[0], top + row * size[1] - placement.offset[1]];
            let mut fields = placement.fields(point, origin);
            extend(
                &mut fields,
                json!({ "smooth": false, "collide": (placement.solid == Some(true)).then_some("pixel") }),
            );
            fields
        };
        if columns * rows > 1.0 && matches!(self.sprite.image(0), FrameImage::Plain(_)) {
            let solid: &[u32] = if placement.solid == Some(true) { &[0] } else { &[] };
            let tiles: Tiles =
                from_value(json!({ "sprite": self.name, "columns": columns, "rows": rows, "solid": solid }))?;
            let mut fill = |row: &mut [Cell]| {
                row.fill(Cell::from_bits(0));
                Ok(())
            };
            let too_many = || Error::limit("the image repeats too often; use a larger one");
            let reserve = |bytes| if bytes < 32 << 20 { Ok(()) } else { Err(too_many()) };
            return Ok(vec![(
                at(0.0, 0.0),
                Some(tiles.with_cells(Cells::from_rows(tiles.cells().size(), &mut fill, &reserve)?)),
            )]);
        }
        if columns * rows > MAX_COPIES {
            return Err(Error::limit(format!(
                "a large image is past the limit of {MAX_COPIES} repeats; use a smaller one"
            )));
        }
        let copy = |index: u32| {
            let mut fields = at(f64::from(index % columns as u32), f64::from(index / columns as u32));
            fields["sprite"] = json!(self.name);
            (fields, None)
        };
        Ok((0..(columns * rows) as u32).map(copy).collect())
    }
}

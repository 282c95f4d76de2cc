//! The fields for one of Tiled's objects: a tile, a text, a shape or a point.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use spritecast_graphics::{Affine, Cell};
use spritecast_values::{Error, limits::LOOK_SIDE};

use crate::{
    context::{Context, resolve, within},
    document::{Object, Template, Text},
    outline::outline,
    placement::{Placement, extend},
    projection::Projection,
    properties::{css_color, parse_color},
    tileset::{Picture, Tilesets},
};

/// The tile that an object shows.
#[derive(Clone, Copy)]
struct TileRef {
    tileset: usize,
    id: u32,
    flips: u32,
}

/// An object with all that it has from its template and its tile.
pub(crate) struct Resolved {
    pub object: Object,
    tile: Option<TileRef>,
}

/// What the objects of a map share.
pub(crate) struct Objects {
    pub tilesets: Tilesets,
    pub projection: Projection,
    /// By path, with the length of the file.
    templates: BTreeMap<String, (Resolved, usize)>,
    /// The sprites that were made for a tileset's tile, with or without its axes swapped.
    generated: BTreeMap<(usize, u32, bool), Picture>,
}

impl Objects {
    pub fn new(tilesets: Tilesets, projection: Projection) -> Self {
        Self { tilesets, projection, templates: BTreeMap::new(), generated: BTreeMap::new() }
    }

    /// Completes an object of the map at `path`.
    pub fn resolve(&mut self, context: &mut Context<'_>, mut object: Object, path: &str) -> Result<Resolved, Error> {
        context.warn_of_others("an object", &object.others);
        let found = object
            .gid
            .filter(|&gid| gid != 0)
            .map(|gid| self.tilesets.find(gid).map(|(tileset, id)| TileRef { tileset, id, flips: gid & Cell::FLIPS }));
        let mut tile = found.transpose()?;
        if let Some(path) = object.template.as_ref().map(|template| resolve(path, template)) {
            if !self.templates.contains_key(&path) {
                let template = self.load_template(context, &path).map_err(within(&path))?;
                self.templates.insert(path.clone(), template);
            }
            let (template, length) = &self.templates[&path];
            context.take(32 * length)?;
            (object, tile) = (object.over(&template.object), tile.or(template.tile));
        }
        object.class = object.class.take().or(object.r#type.take()).filter(|class| !class.is_empty());
        Ok(Resolved { object, tile })
    }

    fn load_template(&mut self, context: &mut Context<'_>, path: &str) -> Result<(Resolved, usize), Error> {
        let text = context.read_text(path)?;
        let Template { tileset, object } = context.parse(&text, "template")?;
        context.warn_of_others("an object", &object.others);
        let tile = match tileset.zip(object.gid) {
            Some((tileset, gid)) => {
                let id = (gid & !Cell::FLIPS).wrapping_sub(tileset.firstgid);
                Some(TileRef { tileset: self.tilesets.load(context, tileset, path)?, id, flips: gid & Cell::FLIPS })
            }
            None => None,
        };
        Ok((Resolved { object, tile }, text.len()))
    }

    /// The fields of an object but its id and its data, and the object with the class and the properties of its tile.
    pub fn fields(
        &mut self,
        context: &mut Context<'_>,
        Resolved { mut object, tile }: Resolved,
        (mut placement, origin): (Placement, [f64; 2]),
    ) -> Result<(Value, Object), Error> {
        placement.opacity *= object.opacity.map_or(1.0, |opacity| opacity.0);
        placement.visible &= object.visible != Some(false);
        let (mut position, mut is_solid) = (self.projection.point([object.x.0, object.y.0]), false);
        let look = match (tile, &object.text) {
            (Some(tile), _) => {
                let look = self.tile_look(context, &object, tile)?;
                let tileset = &self.tilesets.all[tile.tileset];
                if let Some(defaults) = tileset.tile(tile.id) {
                    object.properties = object.properties.over(&defaults.properties);
                    object.class = object.class.or(Some(defaults.class().into())).filter(|class| !class.is_empty());
                }
                is_solid = tileset.is_solid(tile.id);
                look
            }
            (None, Some(text)) => text_look(context, &object, text, &mut position)?,
            (None, None) => self.shape_look(&object),
        };
        let mut fields = placement.fields(position, origin);
        extend(&mut fields, look);
        if object.properties.solid().or(placement.solid).unwrap_or(is_solid) {
            fields["collide"] = "pixel".into();
        } else {
            fields["hitbox"] = Value::Null;
        }
        Ok((fields, object))
    }

    /// A shape marks a place for a game, which does not show it.
    fn shape_look(&self, object: &Object) -> Value {
        let Some(points) = outline(object, self.projection) else { return json!({}) };
        let size @ [width, height] = object.size();
        let shape = if object.polyline.is_some() {
            json!({ "line": points })
        } else if object.polygon.is_some() || self.projection.is_isometric() || width.max(height) > LOOK_SIDE.into() {
            json!({ "polygon": points })
        } else {
            let radius = if object.capsule { width.min(height) / 2.0 } else { 0.0 };
            let shape =
                if object.ellipse { json!({ "ellipse": size }) } else { json!({ "rect": size, "radius": radius }) };
            return turned(json!({ "shape": shape, "visible": false }), object, [0.0; 2]);
        };
        json!({ "shape": shape, "visible": false })
    }

    fn tile_look(&mut self, context: &mut Context<'_>, object: &Object, tile: TileRef) -> Result<Value, Error> {
        let (tileset, has) = (&self.tilesets.all[tile.tileset], |flip: u32| tile.flips & flip != 0);
        let (key, mut picture) = ((tile.tileset, tile.id, has(Cell::FLIP_DIAGONAL)), tileset.picture(tile.id)?);
        let natural = picture.size.map(f64::from);
        if key.2 || tileset.tile(tile.id).is_some_and(|tile| !tile.animation.is_empty()) {
            picture = self.generated.remove(&key).map_or_else(|| tileset.generate(context, tile.id, key.2), Ok)?;
            self.generated.insert(key, picture.clone());
        }
        // The object's box, and the box of the tile as it is drawn in the middle of that.
        let size = [0, 1].map(|axis| Some(object.size()[axis]).filter(|&side| side > 0.0).unwrap_or(natural[axis]));
        let mut scale = [0, 1].map(|axis| size[axis] / natural[axis]);
        if tileset.keeps_aspect {
            scale = [scale[0].min(scale[1]); 2];
        }
        let drawn = [0, 1].map(|axis| natural[axis] * scale[axis]);
        let default = if self.projection.is_isometric() { "bottom" } else { "bottomleft" };
        let word = tileset.alignment.as_deref().filter(|&word| word != "unspecified").unwrap_or(default);
        let share = |first: &str, last: &str| {
            if word.contains(first) {
                0.0
            } else if word.contains(last) {
                1.0
            } else {
                0.5
            }
        };
        let alignment = [share("left", "right"), share("top", "bottom")];
        // From the bottom-left of the drawn tile to the object's position.
        let from_corner = [0, 1].map(|axis| {
            let start = (size[axis] - drawn[axis]) / 2.0 + tileset.offset[axis] * scale[axis];
            alignment[axis] * size[axis] - start - [0.0, drawn[1]][axis]
        });
        let scale = if key.2 { [scale[1], scale[0]] } else { scale };
        let anchor = [0, 1].map(|axis| from_corner[axis] / (f64::from(picture.size[axis]) * scale[axis]) + axis as f64);
        let is_pixel_exact = scale.iter().all(|factor| factor.fract() == 0.0) && object.degrees() % 90.0 == 0.0;
        let flips = [has(Cell::FLIP_X), has(Cell::FLIP_Y)];
        let mut fields = json!({
            "sprite": picture.sprite, "frame": picture.frame, "anchor": anchor, "smooth": !is_pixel_exact,
            "scale": ([0, 1].map(|axis| if flips[axis] { -scale[axis] } else { scale[axis] })),
        });
        let shapes = tileset.shapes(tile.id);
        if !shapes.is_empty() {
            let turn = Affine::rotation(object.degrees(), [0.0; 2]);
            let placed = |&[x, y]: &[f64; 2]| {
                let point = if key.2 { [y, x] } else { [x, y] };
                turn.map([0, 1].map(|axis| {
                    let side = f64::from(picture.size[axis]);
                    (if flips[axis] { side - point[axis] } else { point[axis] } - anchor[axis] * side) * scale[axis]
                }))
            };
            let shapes: Vec<Vec<_>> = shapes.iter().map(|shape| shape.iter().map(placed).collect()).collect();
            let (edges, is_box) = bounds(&shapes);
            let [left, top, right, bottom] = edges.map(f64::round);
            fields["hitbox"] = json!([left, top, (right - left).max(1.0), (bottom - top).max(1.0)]);
            if !is_box {
                let name = &tileset.name;
                context.warn(format!(
                    "an object with the tile {} of {name:?} collides by the box round its shapes; for the shapes \
                     themselves, put the tile in a tile layer, or draw a solid polygon",
                    tile.id
                ));
            }
        }
        Ok(turned(fields, object, anchor))
    }
}

/// The edges of the box round some polygons, and whether they are just that box.
fn bounds(shapes: &[Vec<[f64; 2]>]) -> ([f64; 4], bool) {
    let grow = |[left, top, right, bottom]: [f64; 4], &[x, y]: &[f64; 2]| {
        [left.min(x), top.min(y), right.max(x), bottom.max(y)]
    };
    let edges = shapes.iter().flatten().fold([f64::MAX, f64::MAX, f64::MIN, f64::MIN], grow);
    let is_corner = |&[x, y]: &[f64; 2]| [edges[0], edges[2]].contains(&x) && [edges[1], edges[3]].contains(&y);
    (edges, matches!(shapes, [only] if only.len() == 4 && only.iter().all(is_corner)))
}

/// Adds an object's rotation, which in Tiled is about its position.
fn turned(mut fields: Value, object: &Object, anchor: [f64; 2]) -> Value {
    if object.degrees() != 0.0 {
        extend(&mut fields, json!({ "angle": object.degrees(), "pivot": anchor }));
    }
    fields
}

/// Moves `position` to the point of the object's box that the text is aligned to.
fn text_look(context: &mut Context<'_>, object: &Object, text: &Text, position: &mut [f64; 2]) -> Result<Value, Error> {
    context.warn_of_others("a text", &text.others);
    let font = text.fontfamily.as_deref().and_then(|family| context.fonts.get(family));
    let halign = text.halign.as_deref().unwrap_or("left");
    let lacking = [
        (text.underline, "underline".into()),
        (text.strikeout, "strikeout".into()),
        (text.kerning == Some(false), "turning kerning off".into()),
        (halign == "justify", "justify".into()),
    ];
    for (_, feature) in lacking.into_iter().filter(|(is_used, _): &(bool, String)| *is_used) {
        context.warn(format!("{feature} in a text is not supported, and has no effect"));
    }
    if let (Some(family), None) = (&text.fontfamily, font) {
        context
            .warn(format!("the scene has no font \"{family:.60}\", so the built-in one is used; add it under fonts"));
    }
    let share = |word: &str| match word {
        "center" => 0.5,
        "right" | "bottom" => 1.0,
        _ => 0.0,
    };
    let (size, anchor) = (object.size(), [share(halign), share(text.valign.as_deref().unwrap_or("top"))]);
    let shift = Affine::rotation(object.degrees(), [0.0; 2]).map([0, 1].map(|axis| anchor[axis] * size[axis]));
    *position = [0, 1].map(|axis| position[axis] + shift[axis]);
    let fields = json!({
        "text": text.text, "size": text.pixelsize, "font": font, "anchor": anchor,
        "color": css_color(parse_color(text.color.as_deref().unwrap_or("000000"))?),
        "align": (halign != "justify").then_some(halign), "wrap_width": (text.wrap && size[0] > 0.0).then_some(size[0]),
        "weight": text.bold.then_some(700), "italic": text.italic,
    });
    Ok(turned(fields, object, anchor))
}

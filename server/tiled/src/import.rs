//! Puts whole maps into a scene: their layers and objects before the scene's own, and their tilesets as sprites.

use std::{
    collections::{BTreeMap, BTreeSet},
    mem,
    sync::Arc,
};

use serde_json::{Value, json};
use spritecast_engine::{
    limits::WORLD_SIDE,
    spec::{Field, LoadedScene, MapSpec, Patch},
};
use spritecast_error_path::from_value;
use spritecast_graphics::{Sprite, Tiles};
use spritecast_protocol::WorldRect;
use spritecast_values::{CollectByInsertion, Error, Name, Whole, parse};

use crate::{
    cells::{read_chunks, read_whole, used_chunks},
    context::{Context, Names, Reader, Usage, unsupported, within},
    document::{Layer, Map},
    layers::{LayerImage, TILE_PROPERTY_BYTES, tile_map, tile_properties},
    objects::{Objects, Resolved},
    placement::{Placement, extend},
    projection::{Edges, Projection},
    properties::{css_color, parse_color},
    tileset::{Numbering, Tilesets},
};

/// The fields of a look that Tiled gives an object, and that go if the scene gives it another.
const LOOK_FIELDS: [&str; 6] = ["sprite", "text", "shape", "frame", "scale", "hitbox"];
/// About the bytes of an object until the world is built, and of each character of its fields as JSON.
const OBJECT_BYTES: usize = 900;
const CHARACTER_BYTES: usize = 8;

/// What [`include_maps`] has added to a scene.
#[derive(Default)]
pub struct Included {
    /// What the maps have that has no effect.
    pub warnings: Vec<String>,
    /// The map and the id of each added object.
    objects: Vec<(Name, Name)>,
}

impl Included {
    /// Corrects the place of an error of the completed scene, so that it is one of the scene as it was written.
    pub fn locate(&self, error: Error) -> Error {
        let parts = error.place().strip_prefix("objects[").and_then(|rest| rest.split_once(']'));
        let Some((Ok(index), rest)) = parts.map(|(index, rest)| (index.parse::<usize>(), rest)) else { return error };
        match self.objects.get(index) {
            _ if self.objects.is_empty() => error,
            Some((map, id)) => {
                let place = format!("the object {id:?}{}", rest.replacen('.', ": ", 1));
                Error::new(error.kind(), format!("{place}: {}", error.message())).at(map).at("maps")
            }
            None => Error::new(error.kind(), error.message())
                .at(format_args!("objects[{}]{rest}", index - self.objects.len())),
        }
    }
}

/// Replaces a scene's `maps` by sprites and objects. A size or a background that the scene leaves out comes from them.
pub fn include_maps(scene: &mut LoadedScene, reader: Reader<'_>) -> Result<Included, Error> {
    let (mut maps, mut included) = (mem::take(&mut scene.maps), Included::default());
    if maps.is_empty() {
        return Ok(included);
    }
    let mut ids = Names::new(scene.objects.iter().filter_map(|object| object.id.clone()));
    let mut sprite_names = Names::new(scene.sprites.keys().cloned().chain(Sprite::BUILT_IN_NAMES.map(Name::trusted)));
    let (usage, fonts) = (Usage::default(), scene.fonts.keys().cloned().collect_by_insertion());
    let (mut objects, mut size) = (Vec::new(), [1.0_f64; 2]);
    for (name, spec) in &mut maps {
        let (name, source) = (&*name, spec.source.take());
        let (sprites, sprite_names, ids, warnings) = (&mut scene.sprites, &mut sprite_names, &mut ids, BTreeSet::new());
        let mut context =
            Context { reader, files: &spec.files, usage: &usage, sprites, sprite_names, ids, fonts: &fonts, warnings };
        let import = import(&mut context, name, spec, source).map_err(|error| error.at(name).at("maps"))?;
        let label = spec.file.as_deref().unwrap_or(name);
        included.warnings.extend(context.warnings.iter().map(|warning| format!("{label}: {warning}")));
        included.objects.extend(import.patches.iter().flat_map(|patch| Some((name.clone(), patch.id.clone()?))));
        objects.extend(import.patches);
        size = [size[0].max(import.world[2]), size[1].max(import.world[3])];
        if scene.background.is_none() {
            scene.background = Some(parse(import.background)?);
        }
    }
    for (side, wanted) in [&mut scene.width, &mut scene.height].into_iter().zip(size).filter(|(side, _)| side.is_none())
    {
        let fault =
            format!("{wanted} pixels are past the limit of {WORLD_SIDE} for a side of a world; use a smaller map");
        *side = Some(Whole::new(wanted.ceil() as u32).ok_or_else(|| Error::limit(fault).at("maps"))?);
    }
    objects.append(&mut scene.objects);
    scene.objects = objects;
    Ok(included)
}

/// What one map adds to a scene.
struct Import {
    patches: Vec<Patch>,
    /// Where Tiled's picture of the map lies in the world.
    world: Edges,
    background: Value,
}

/// `source` has been taken out of `spec`, so that a large text is freed as soon as it is parsed.
fn import(context: &mut Context<'_>, name: &Name, spec: &MapSpec, source: Option<String>) -> Result<Import, Error> {
    match (&spec.file, source) {
        (Some(path), None) => {
            let text = context.read_text(path).map_err(|error| error.at("file"))?;
            let map = context.parse(&text, "map");
            drop(text);
            map.and_then(|map| convert(context, map, path, name, spec)).map_err(within(path))
        }
        (None, Some(text)) => {
            let map = context.parse(&text, "map");
            drop(text);
            map.and_then(|map| convert(context, map, "", name, spec))
                .map_err(|error| Error::new(error.kind(), error.to_string()))
        }
        _ => Err(Error::invalid("a map has one source; give file or source")),
    }
}

/// A layer, with what its groups pass on to it, and with what is in it ready to be placed.
struct Flat {
    layer: Layer,
    placement: Placement,
    objects: Vec<Resolved>,
    image: Option<LayerImage>,
}

fn describe(layer: &Layer) -> String {
    format!("the layer \"{:.60}\"", layer.name)
}

/// Lists layers from back to front, each group before its members.
fn flatten(
    context: &mut Context<'_>,
    objects: &mut Objects,
    (layers, outer): (Vec<Layer>, Placement),
    path: &str,
    flat: &mut Vec<Flat>,
) -> Result<(), Error> {
    for mut layer in layers {
        let (place, members) = (within(describe(&layer)), mem::take(&mut layer.layers));
        if !["tilelayer", "objectgroup", "imagelayer", "group"].contains(&&*layer.r#type) {
            return Err(place(unsupported(format_args!("the type \"{:.40}\"", layer.r#type), "remove the layer")));
        }
        context.warn_of_others("a layer", &layer.others);
        let (placement, image) =
            (outer.of(&layer).map_err(&place)?, LayerImage::load(context, &layer, path).map_err(&place)?);
        let mut resolved = Vec::with_capacity(layer.objects.len());
        for object in mem::take(&mut layer.objects) {
            let number = object.id;
            resolved.push(
                objects
                    .resolve(context, object, path)
                    .map_err(within(format_args!("the object {number}")))
                    .map_err(&place)?,
            );
        }
        flat.push(Flat { layer, placement, objects: resolved, image });
        flatten(context, objects, (members, placement), path, flat)?;
    }
    Ok(())
}

/// The columns and rows of a map, and Tiled's picture of it, which also has room for layers that are moved.
fn measure(
    context: &Context<'_>,
    map: &Map,
    projection: Projection,
    layers: &[Flat],
) -> Result<(WorldRect, Edges), Error> {
    let mut cells = if map.infinite { WorldRect::EMPTY } else { WorldRect::new(0, 0, map.width, map.height) };
    for Flat { layer, .. } in layers.iter().filter(|_| map.infinite) {
        cells = cells.union(used_chunks(context, layer).map_err(within(describe(layer)))?);
    }
    let cells = if cells.is_empty() { WorldRect::new(0, 0, 1, 1) } else { cells };
    let (plain, mut edges) = (projection.edges(cells), projection.edges(cells));
    for Flat { placement, .. } in layers.iter().filter(|flat| flat.layer.r#type != "group") {
        for (axis, shift) in placement.offset.into_iter().enumerate() {
            edges[axis] = edges[axis].min(plain[axis] + shift.floor());
            edges[axis + 2] = edges[axis + 2].max(plain[axis + 2] + shift.ceil());
        }
    }
    Ok((cells, edges))
}

/// The ids of all objects, in their order: the name if that is free, and otherwise the number that Tiled has for it.
fn assign_ids(names: &mut Names, layers: &[Flat]) -> Vec<Name> {
    let objects = || layers.iter().flat_map(|flat| &flat.objects).map(|resolved| &resolved.object);
    let named: Vec<_> = objects().map(|object| names.take(object.name.as_deref()?)).collect();
    objects().zip(named).map(|(object, id)| id.unwrap_or_else(|| names.take_like(&object.id.to_string(), ""))).collect()
}

fn convert(context: &mut Context<'_>, mut map: Map, path: &str, name: &Name, spec: &MapSpec) -> Result<Import, Error> {
    let projection = Projection::of(&map)?;
    context.warn_of_others("the map", &map.others);
    let (mut objects, mut layers) =
        (Objects::new(Tilesets::of_map(context, mem::take(&mut map.tilesets), path)?, projection), Vec::new());
    flatten(context, &mut objects, (mem::take(&mut map.layers), Placement::ROOT), path, &mut layers)?;
    let (cells, edges) = measure(context, &map, projection, &layers)?;
    let shift = [spec.x.0 - edges[0], spec.y.0 - edges[1]];
    let world = std::array::from_fn(|index| edges[index] + shift[index % 2]);
    let origin = [map.parallaxoriginx.0 + shift[0], map.parallaxoriginy.0 + shift[1]];

    let ids = assign_ids(context.ids, &layers);
    let numbers = layers.iter().flat_map(|flat| &flat.objects).map(|resolved| resolved.object.id);
    let by_number: BTreeMap<_, _> =
        numbers.zip(ids.iter().cloned()).filter(|&(number, _)| number != 0).collect_by_insertion();
    let reference = |number: u32| match by_number.get(&number) {
        Some(id) if **id != number.to_string() => json!(id),
        _ => number.into(),
    };
    let mut output = Output { spec, patches: Vec::new(), used: BTreeSet::new() };
    let mut data = map.properties.to_json(&reference);
    let of_tilesets =
        objects.tilesets.all.iter().map(|tileset| (&tileset.name, tileset.properties.to_json(&reference)));
    let of_tilesets: BTreeMap<_, _> =
        of_tilesets.filter(|(_, properties)| !properties.is_empty()).collect_by_insertion();
    if !of_tilesets.is_empty() {
        data.entry("tilesets").or_insert(json!(of_tilesets));
    }
    if !data.is_empty() || !map.class.is_empty() || spec.objects.contains_key(name) {
        let id = context.ids.take_like(name, "");
        output.add(context, (id, &map.class), json!({ "x": world[0], "y": world[1], "data": data }), None)?;
    }

    let (mut ids, mut numbering) = (ids.into_iter(), None);
    for Flat { layer, mut placement, objects: members, image } in layers {
        placement.offset = [0, 1].map(|axis| placement.offset[axis] + shift[axis]);
        let (place, mut data) = (within(describe(&layer)), layer.properties.to_json(&reference));
        let mut parts =
            image.map_or(Ok(Vec::new()), |image| image.objects(&placement, world, origin)).map_err(&place)?;
        if layer.r#type == "tilelayer" {
            let numbering = match &numbering {
                Some(numbering) => numbering,
                None => &*numbering
                    .insert(objects.tilesets.numbering(context, [map.tilewidth.get(), map.tileheight.get()])?),
            };
            let (fields, tiles) =
                tile_layer(context, (&map, projection, cells), &layer, (&placement, origin), numbering)
                    .map_err(&place)?;
            match tiles.as_ref().map(|tiles| tile_properties(tiles.cells(), (numbering, &objects.tilesets), &reference))
            {
                Some(Some(properties)) if !properties.is_empty() => {
                    _ = data.entry("tiles").or_insert(properties.into())
                }
                Some(None) => context.warn(format!(
                    "the properties of the tiles in {} are left out, since they take more than {} KiB; keep fewer",
                    describe(&layer),
                    TILE_PROPERTY_BYTES / 1024
                )),
                _ => {}
            }
            parts.push((fields, tiles));
        }
        if parts.is_empty() && !(data.is_empty() && layer.class.is_empty()) {
            parts.push((json!({ "x": placement.offset[0], "y": placement.offset[1] }), None));
        }
        for (mut fields, tiles) in parts {
            fields["data"] = data.clone().into();
            let id = context.ids.take_like(&layer.name, "layer");
            output.add(context, (id, &layer.class), fields, tiles).map_err(&place)?;
        }

        let mut members: Vec<_> = members.into_iter().zip(&mut ids).collect();
        if layer.draworder.as_deref() != Some("index") {
            members.sort_by(|a, b| a.0.object.y.0.total_cmp(&b.0.object.y.0));
        }
        for (member, id) in members {
            let within_object = within(format!("the object {id:?}"));
            let added = objects.fields(context, member, (placement, origin)).and_then(|(mut fields, object)| {
                let mut data = object.properties.to_json(&reference);
                if let Some(name) = object.name.filter(|name| !name.is_empty() && **name != *id) {
                    data.entry("name").or_insert(name.into());
                }
                fields["data"] = data.into();
                output.add(context, (id, object.class.as_deref().unwrap_or_default()), fields, None)
            });
            added.map_err(within_object).map_err(&place)?;
        }
    }
    output.warn_of_unused(context);
    let color = map.backgroundcolor.as_deref().map(parse_color).transpose()?;
    Ok(Import { patches: output.patches, world, background: color.map_or("transparent".into(), css_color) })
}

/// The fields of a tile layer, and its tile map, unless the map has no tiles at all. `cells` are the map's columns and rows.
fn tile_layer(
    context: &Context<'_>,
    (map, projection, cells): (&Map, Projection, WorldRect),
    layer: &Layer,
    (placement, origin): (&Placement, [f64; 2]),
    numbering: &Numbering,
) -> Result<(Value, Option<Tiles>), Error> {
    let own = WorldRect::new(layer.x.0 as i32, layer.y.0 as i32, layer.width, layer.height);
    let area = if map.infinite || own.is_empty() { cells } else { own };
    let cells = match map.infinite {
        true => read_chunks(context, layer, area, numbering)?,
        false => read_whole(context, layer, area.size(), numbering)?,
    };
    let [left, top, ..] = projection.edges(area);
    // Tiled draws a layer at the nearest whole pixel.
    let nearest = placement.offset.map(|shift| (shift + 0.5).floor() - shift);
    let mut fields = placement.fields([left + nearest[0], top + nearest[1]], origin);
    fields["smooth"] = false.into();
    let make = || tile_map(projection.tiles(map, area), cells, numbering, placement.solid);
    Ok((fields, (!numbering.tiles.is_empty()).then(make).transpose()?))
}

/// Collects a map's objects, and gives them the fields that the scene has for them.
struct Output<'a> {
    spec: &'a MapSpec,
    patches: Vec<Patch>,
    /// The tables and the keys of `classes` and `objects` that some object has matched.
    used: BTreeSet<(&'static str, &'a Name)>,
}

impl<'a> Output<'a> {
    fn tables(&self) -> [(&'static str, &'a BTreeMap<Name, Patch>); 2] {
        [("classes", &self.spec.classes), ("objects", &self.spec.objects)]
    }

    fn add(
        &mut self,
        context: &Context<'_>,
        (id, class): (Name, &str),
        mut fields: Value,
        mut tiles: Option<Tiles>,
    ) -> Result<(), Error> {
        let tag = (!class.is_empty()).then(|| Names::default().take_like(class, ""));
        extend(&mut fields, json!({ "z": self.spec.z, "screen": self.spec.screen, "tags": tag.as_slice() }));
        for ((table, entries), key) in self.tables().into_iter().zip([class, &id]) {
            let Some((key, patch)) = entries.get_key_value(key) else { continue };
            self.used.insert((table, key));
            let mut given = json!(patch);
            if ["sprite", "text", "shape", "tiles"].iter().any(|&look| !given[look].is_null()) {
                let was_hidden_shape = !fields["shape"].is_null();
                LOOK_FIELDS.iter().for_each(|&name| fields[name] = Value::Null);
                (fields["visible"], tiles) = ((was_hidden_shape || fields["visible"] != false).into(), None);
            }
            // What was typed into Tiled for one object says more than what the scene has for many.
            if given["data"].is_object() {
                extend(&mut given["data"], fields["data"].take());
            }
            if let (Some(Value::Array(tags)), Some(tag)) = (given.get_mut("tags"), &tag)
                && !tags.contains(&json!(tag))
            {
                tags.insert(0, json!(tag));
            }
            let data = fields["data"].take();
            extend(&mut fields, given);
            if fields["data"].is_null() {
                fields["data"] = data;
            }
        }
        fields["id"] = json!(id);
        if let Value::Object(entries) = &mut fields {
            entries.retain(|_, value| !value.is_null());
        }
        context.take(
            OBJECT_BYTES + CHARACTER_BYTES * fields.to_string().len() + tiles.as_ref().map_or(0, Tiles::memory),
        )?;
        let mut patch: Patch = from_value(fields)?;
        if let Some(tiles) = tiles {
            patch.set(Field::Tiles(Some(Arc::new(tiles))));
        }
        self.patches.push(patch);
        Ok(())
    }

    fn warn_of_unused(&self, context: &mut Context<'_>) {
        for (table, entries) in self.tables() {
            for key in entries.keys().filter(|&key| !self.used.contains(&(table, key))) {
                context.warn(format!("nothing in the map matches {table}.{key}; check its spelling"));
            }
        }
    }
}

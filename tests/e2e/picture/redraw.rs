//! A full redraw, one pixel at a time, from what the API says of a world.
//!
//! It shares nothing with the server's culling, stacking, clipping and blending. Only the pixels of each look come from
//! the rasteriser, which draws it alone: from a copy of the world that is loaded afresh each time, and so has no cache that could be stale.

use std::{collections::HashMap, sync::Arc};

use image::{Rgba, RgbaImage};
use serde_json::{Value, from_value, json};
use spritecast_engine::{Font, Sprite, World, spec::Scene};
use spritecast_protocol::{
    Camera, DisplayList, Image, Pixel, Rasterizer, WorldRect,
    display::{Figure, ItemKind},
};
use spritecast_tests::Http;

/// How far round its `rect` a look is searched for stray pixels.
const MARGIN: i32 = 2;

/// Left, top, right and bottom.
type Edges = [i32; 4];

/// One object that is drawn.
struct Layer {
    look: Arc<Image>,
    rect: Edges,
    clip: Edges,
    opacity: u8,
    fixed: bool,
}

/// Draws any view of a world as it was at one moment.
pub struct ReferenceRenderer {
    size: [u32; 2],
    color: Pixel,
    tile: Option<Arc<Image>>,
    /// Back to front.
    layers: Vec<Layer>,
    drawn: HashMap<WorldRect, RgbaImage>,
}

impl ReferenceRenderer {
    pub fn of(server: &Http) -> Self {
        let (listed, screens) = (server.read("objects"), server.read("screens"));
        let objects = listed["objects"].as_array().unwrap();
        let scene: Scene = serde_json::from_slice(&server.get("scene").expect(200).body).unwrap();
        let size = [scene.width, scene.height].map(|side| side.expect("an export has its size").get());
        let (mut list, rects) = isolated_looks(scene, objects);
        let has_tile = list.items.first().is_some_and(|item| list.pose(item).kind == ItemKind::Background);
        let tile = has_tile.then(|| list.items.remove(0)).map(|item| match list.figure(&item) {
            Some(Figure::Image(image)) => Arc::clone(image),
            other => panic!("the background is {other:?}"),
        });
        let shown: Vec<_> = objects.iter().filter(|object| has_pixels(object)).collect();
        assert_eq!(list.items.len(), shown.len(), "an exported world has other looks");
        let mut rasterizer = Rasterizer::default();
        let looks = list.items.iter().zip(rects).map(|(&item, [left, top, right, bottom])| {
            let view = WorldRect::from_edges(left, top, right, bottom).inflated(MARGIN);
            let alone = DisplayList { view, background: Pixel::TRANSPARENT, items: vec![item], ..list.clone() };
            Arc::new(Image::new(rasterizer.render(&alone, Camera::default()).unwrap()))
        });
        let mut builder = LayerBuilder {
            objects,
            looks: shown.iter().map(|object| &object["id"]).zip(looks).collect(),
            layers: Vec::new(),
        };

        for screen in
            by_z(screens["screens"].as_array().unwrap().iter()).into_iter().filter(|screen| screen["visible"] == true)
        {
            let is_root_on_screen = |object: &&Value| {
                object["parent"].is_null() && screen["name"] == object["screen"].as_str().unwrap_or("main")
            };
            for object in by_z(objects.iter().filter(is_root_on_screen)) {
                builder.add(object, &[], [i32::MIN, i32::MIN, i32::MAX, i32::MAX], screen["fixed"] == true);
            }
        }
        Self { size, color: list.background, tile, layers: builder.layers, drawn: HashMap::new() }
    }

    pub fn world_size(&self) -> [u32; 2] {
        self.size
    }

    /// The picture of a view, with straight alpha.
    pub fn picture(&mut self, view: WorldRect) -> &RgbaImage {
        if !self.drawn.contains_key(&view) {
            self.drawn.insert(view, self.draw(view));
        }
        &self.drawn[&view]
    }

    fn draw(&self, view: WorldRect) -> RgbaImage {
        let (width, height) = (view.width() as i32, view.height() as i32);
        let mut pixels = vec![[0; 4]; (width * height) as usize];
        let world = overlap(
            [0, 0, self.size[0] as i32, self.size[1] as i32],
            [view.x(), view.y(), view.right(), view.bottom()],
        );
        for (x, y) in points(world) {
            pixels[((y - view.y()) * width + x - view.x()) as usize] = match &self.tile {
                None => self.color.0,
                Some(tile) => {
                    let tile = tile.pixmap();
                    tile.row(y as u32 % tile.height())[(x as u32 % tile.width()) as usize].0
                }
            };
        }
        for layer in &self.layers {
            let (bounds, left, top) =
                if layer.fixed { ([0, 0, width, height], 0, 0) } else { (world, view.x(), view.y()) };
            for (x, y) in points(overlap(overlap(layer.rect, layer.clip), bounds)) {
                let source = layer.look.pixmap().row((y - layer.rect[1]) as u32)[(x - layer.rect[0]) as usize].0;
                let (target, rest) =
                    (&mut pixels[((y - top) * width + x - left) as usize], 255 - mul(source[3], layer.opacity));
                for channel in 0..4 {
                    target[channel] = mul(source[channel], layer.opacity) + mul(target[channel], rest);
                }
            }
        }
        RgbaImage::from_fn(view.width(), view.height(), |x, y| {
            Rgba(Pixel(pixels[(y * view.width() + x) as usize]).to_straight())
        })
    }
}

struct LayerBuilder<'a> {
    objects: &'a [Value],
    /// The pixels of each object's `rect` and of [`MARGIN`] round it.
    looks: HashMap<&'a Value, Arc<Image>>,
    layers: Vec<Layer>,
}

impl LayerBuilder<'_> {
    /// Adds an object and its descendants. `opacities` are those of its ancestors, the nearest first.
    fn add(&mut self, object: &Value, opacities: &[f64], clip: Edges, fixed: bool) {
        if object["visible"] == false {
            return;
        }
        let (opacities, rect) = ([&[object["opacity"].as_f64().unwrap_or(1.0)], opacities].concat(), rect_of(object));
        if let Some(look) = self.looks.get(&object["id"]) {
            let drawn = [rect[0] - MARGIN, rect[1] - MARGIN, rect[2] + MARGIN, rect[3] + MARGIN];
            let has_points = !object["shape"]["line"].is_null() || !object["shape"]["polygon"].is_null();
            let slack = i32::from(has_points && !object["scale"].is_null());
            let reach = [rect[0] - slack, rect[1] - slack, rect[2] + slack, rect[3] + slack];
            let is_outside =
                |&((x, y), _): &((i32, i32), &Pixel)| overlap([x, y, x + 1, y + 1], reach) != [x, y, x + 1, y + 1];
            let stray =
                points(drawn).zip(look.pixmap().pixels()).filter(is_outside).find(|(_, pixel)| pixel.alpha() > 0);
            assert_eq!(stray, None, "a look reaches out of its rect: {object}");
            let opacity = (opacities.iter().product::<f64>() * 255.0 + 0.5 + 1e-6) as u8;
            self.layers.push(Layer { look: Arc::clone(look), rect: drawn, clip, opacity, fixed });
        }
        let clip = if object["clip"] == true { overlap(clip, rect) } else { clip };
        for child in by_z(self.objects.iter().filter(|other| other["parent"] == object["id"])) {
            self.add(child, &opacities, clip, fixed);
        }
    }
}

/// A list of the look of every object that has one, in spawn order, with nothing hidden or faded, and the `rect`
/// of each.
fn isolated_looks(scene: Scene, objects: &[Value]) -> (DisplayList, Vec<Edges>) {
    let scene = scene.convert(
        |sprite| Sprite::decode(&sprite, sprite.base64.as_ref().map(|bytes| &*bytes.0)),
        |font| Font::decode(&font.base64.unwrap().0),
    );
    let mut world = World::new(scene.unwrap()).unwrap();
    // Writing `opacity` ends a tween, and a look that is tweened is not cut to its `rect`.
    let isolate = |object: &Value| json!({"op": "patch", "id": object["id"], "parent": "holder", "screen": "holder", "z": 0, "opacity": 1, "visible": true, "tween": object["tween"]});
    let commands = [
        json!({"configure": {"width": 16_000, "height": 16_000}}),
        json!({"put_screen": ["holder", {}]}),
        json!({"object": {"op": "spawn", "id": "holder", "screen": "holder", "x": 8_000, "y": 8_000}}),
        json!({"objects": objects.iter().map(isolate).collect::<Vec<_>>()}),
    ];
    for command in commands {
        world.apply(serde_json::from_str(&command.to_string()).unwrap()).unwrap();
    }
    let placed = objects.iter().map(|object| json!(world.object(object["id"].as_str().unwrap()).unwrap()));
    let rects = placed.filter(has_pixels).map(|object| rect_of(&object)).collect();
    (world.display(&[WorldRect::new(0, 0, 16_000, 16_000).into()]).remove(0), rects)
}

/// Sorts by `z`, and keeps the order of equal ones.
fn by_z<'a>(things: impl Iterator<Item = &'a Value>) -> Vec<&'a Value> {
    let (mut things, z) = (things.collect::<Vec<_>>(), |thing: &Value| thing["z"].as_f64().unwrap_or(0.0));
    things.sort_by(|a, b| z(a).partial_cmp(&z(b)).unwrap());
    things
}

fn rect_of(object: &Value) -> Edges {
    let [x, y, width, height]: [i32; 4] = from_value(object["state"]["rect"].clone()).unwrap();
    [x, y, x + width, y + height]
}

fn has_pixels(object: &Value) -> bool {
    points(rect_of(object)).next().is_some()
}

fn overlap(a: Edges, b: Edges) -> Edges {
    [a[0].max(b[0]), a[1].max(b[1]), a[2].min(b[2]), a[3].min(b[3])]
}

fn points([left, top, right, bottom]: Edges) -> impl Iterator<Item = (i32, i32)> {
    (top..bottom).flat_map(move |y| (left..right).map(move |x| (x, y)))
}

fn mul(a: u8, b: u8) -> u8 {
    ((a as u32 * b as u32 + 127) / 255) as u8
}

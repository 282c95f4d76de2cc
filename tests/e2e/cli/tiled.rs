//! Maps of the Tiled editor: as scenes, in scenes, over HTTP and through `convert`.

use std::{fs, io::Write, path::Path, process::Command};

use base64::{Engine, prelude::BASE64_STANDARD};
use image::{Rgba, RgbaImage};
use serde_json::{Value, json};
use spritecast_tests::{Server, difference, encode_png, run, server_command};
use tempfile::TempDir;

const TILESET: &str = r#"<tileset name="ground" tilewidth="8" tileheight="8" margin="1" spacing="2">
 <image source="ground.png"/>
 <tile id="1" type="wall">
  <properties><property name="hardness" type="int" value="2"/></properties>
  <objectgroup><object x="0" y="4" width="8" height="4"/></objectgroup>
 </tile>
 <tile id="2"><animation><frame tileid="2" duration="100"/><frame tileid="0" duration="100"/></animation></tile>
</tileset>"#;
const TEMPLATE: &str = r#"<template><tileset firstgid="5" source="ground.tsx"/>
 <object type="crate" gid="6" width="16" height="8"><properties><property name="weight" type="float" value="1.5"/></properties></object>
</template>"#;
const GIDS: [u32; 6] = [1, 2, 0, 3, 0x8000_0001, 0x2000_0002];

/// A sheet of three tiles in which no two pixels are alike.
fn sheet() -> RgbaImage {
    RgbaImage::from_fn(30, 10, |x, y| Rgba([8 * x as u8, 25 * y as u8, 200, 255]))
}

/// A folder with the tileset and the template in `art`, and these files in `maps`.
fn folder(files: &[(&str, &str)]) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    ["art", "maps"].iter().for_each(|name| fs::create_dir(folder.path().join(name)).unwrap());
    fs::write(folder.path().join("art/ground.png"), encode_png(&sheet())).unwrap();
    fs::write(folder.path().join("art/ground.tsx"), TILESET).unwrap();
    fs::write(folder.path().join("art/crate.tx"), TEMPLATE).unwrap();
    files.iter().for_each(|(name, text)| fs::write(folder.path().join("maps").join(name), text).unwrap());
    folder
}

fn tmx(attributes: &str, layers: &str) -> String {
    let map = r#"<map width="3" height="2" tilewidth="8" tileheight="8""#;
    format!(r#"{map} {attributes}><tileset firstgid="1" source="../art/ground.tsx"/>{layers}</map>"#)
}

fn layer(attributes: &str, data: &str) -> String {
    format!(r#"<layer name="floor" width="3" height="2"><data {attributes}>{data}</data></layer>"#)
}

fn csv_layer() -> String {
    layer(r#"encoding="csv""#, &GIDS.map(|gid| gid.to_string()).join(",\r\n"))
}

fn orthogonal(layers: &str) -> String {
    tmx(r#"orientation="orthogonal""#, layers)
}

fn command(folder: &Path, task: &str, file: &str) -> Command {
    let mut command = server_command();
    command.current_dir(folder).arg(task).arg(format!("maps/{file}"));
    command
}

fn convert(folder: &TempDir, file: &str) -> Value {
    run(&mut command(folder.path(), "convert", file)).expect(0).json()
}

fn render(folder: &Path, file: &str) -> RgbaImage {
    run(command(folder, "render", file).args(["--out", "ours.png"])).expect(0);
    image::open(folder.join("ours.png")).unwrap().to_rgba8()
}

#[test]
fn every_encoding_and_both_forms_give_the_same_flipped_tiles() {
    let bytes = GIDS.map(u32::to_le_bytes).concat();
    let (mut zlib, mut gzip) = (
        flate2::write::ZlibEncoder::new(Vec::new(), Default::default()),
        flate2::write::GzEncoder::new(Vec::new(), Default::default()),
    );
    zlib.write_all(&bytes).and_then(|()| gzip.write_all(&bytes)).unwrap();
    let packed = |compression: &str, bytes: Vec<u8>| {
        layer(
            &format!(r#"encoding="base64" compression="{compression}""#),
            &format!("\n {}\n", BASE64_STANDARD.encode(bytes)),
        )
    };
    let json = json!({
        "type": "map", "orientation": "orthogonal", "width": 3, "height": 2, "tilewidth": 8, "tileheight": 8,
        "tilesets": [{ "firstgid": 1, "source": "..\\art\\ground.tsx" }],
        "layers": [{ "type": "tilelayer", "name": "floor", "width": 3, "height": 2, "data": GIDS }],
    });
    let maps = [
        orthogonal(&layer("", &GIDS.map(|gid| format!(r#"<tile gid="{gid}"/>"#)).concat())),
        orthogonal(&packed("zlib", zlib.finish().unwrap())),
        orthogonal(&packed("gzip", gzip.finish().unwrap())),
        orthogonal(&packed("zstd", zstd::encode_all(&bytes[..], 0).unwrap())),
        orthogonal(&packed("", bytes)),
        json.to_string(),
    ];
    let plain = folder(&[("a.tmx", &orthogonal(&csv_layer()))]);
    let scene = convert(&plain, "a.tmx");
    for map in maps {
        assert_eq!(convert(&folder(&[("a.json", &map)]), "a.json"), scene, "{map}");
    }
    assert_eq!((&scene["width"], &scene["height"], scene.get("resume")), (&json!(24), &json!(16), None));
    let floor = &scene["objects"][0];
    assert_eq!(
        (&floor["tiles"]["solid"], &floor["data"]),
        (&json!([1]), &json!({ "tiles": { "1": { "class": "wall", "hardness": 2 } } }))
    );
    let (sheet, picture) = (sheet(), render(plain.path(), "a.tmx"));
    let expected = RgbaImage::from_fn(24, 16, |x, y| match (GIDS[(y / 8 * 3 + x / 8) as usize], x % 8, y % 8) {
        (0, ..) => Rgba([0; 4]),
        (0x8000_0001, x, y) => sheet[(8 - x, 1 + y)],
        (0x2000_0002, x, y) => sheet[(11 + y, 1 + x)],
        (gid, x, y) => sheet[(10 * gid - 9 + x, 1 + y)],
    });
    assert_eq!(difference(&picture, &expected), None);
}

#[test]
fn objects_keep_their_names_classes_and_properties_and_take_the_fields_of_the_scene() {
    let objects = r##"<group offsetx="-2" opacity="0.5" parallaxx="0.5"><objectgroup offsety="3" draworder="index">
     <object id="1" name="door" type="exit" x="4" y="5" width="6" height="7"><properties>
      <property name="key" type="object" value="3"/><property name="glow" type="color" value="#80ff0000"/>
      <property name="note">two
lines</property>
     </properties></object>
     <object id="2" name="door" x="1" y="1"><point/></object>
     <object id="3" name="key" template="../art/crate.tx" x="8" y="16"/>
     <object id="4" gid="3" x="0" y="8"/>
    </objectgroup></group>"##;
    let scene = "paused = true\n[maps.level]\nfile = 'a.tmx'\nx = 100\nclasses.crate = { vx = 5, data = { weight = 9, lives = 3 } }\n\
                 objects.4.z = 2\n[[objects]]\nid = 'floor'\nparent = 'key'";
    let folder = folder(&[("a.tmx", &orthogonal(&(csv_layer() + objects))), ("a.toml", scene)]);
    let scene = convert(&folder, "a.toml");
    let server = Server::with_scene(scene.clone());
    let ids: Vec<_> = scene["objects"].as_array().unwrap().iter().map(|object| object["id"].clone()).collect();
    assert_eq!(
        (json!(ids), &scene["width"], &scene["height"]),
        (json!(["floor-2", "door", "2", "key", "4", "floor"]), &json!(126), &json!(19))
    );
    let [door, point, key] = ["door", "2", "key"].map(|id| server.read(&format!("objects/{id}")));
    assert_eq!(door["data"], json!({ "key": "key", "glow": "#ff000080", "note": "two\nlines" }));
    assert_eq!(json!([door["tags"], door["visible"], door["state"]["rect"]]), json!([["exit"], false, [104, 8, 6, 7]]));
    assert_eq!(json!([point["data"], point["parallax"], point["opacity"]]), json!([{ "name": "door" }, [0.5, 1], 0.5]));
    assert_eq!(
        json!([key["tags"], key["vx"], key["data"]]),
        json!([["crate"], 5, { "weight": 1.5, "lives": 3, "hardness": 2 }])
    );
    assert_eq!(
        json!([key["frame"], key["state"]["rect"], key["hitbox"]]),
        json!([1, [108, 11, 16, 8], [0, -4, 16, 4]])
    );
    let animated = |ticks| {
        server.step(ticks);
        server.frame()[(100, 3)].0
    };
    assert!(animated(1) != animated(6));
}

#[test]
fn what_is_not_supported_or_is_damaged_is_named() {
    let text = r#"<objectgroup sparkle="1"><object id="1"><text underline="1">a</text></object></objectgroup>"#;
    for (map, code, words) in [
        (tmx(r#"orientation="oblique""#, ""), 1, r#"a.tmx: the orientation "oblique" is not supported"#),
        (orthogonal(r#"<group name="g" mode="multiply"/>"#), 1, r#"the layer "g": the blend mode "multiply""#),
        (orthogonal(&layer(r#"encoding="csv""#, "1,2")), 1, "fewer cells"),
        (orthogonal(&layer(r#"encoding="csv""#, "1,2,3,4,5,6")), 1, "no tileset has the tile 4"),
        (orthogonal(&layer(r#"encoding="base64" compression="lzma""#, "")), 1, r#"the compression "lzma""#),
        (orthogonal("").replace("ground", "grund"), 1, r#"did you mean "ground.tsx"?"#),
        (orthogonal(&("<group>".repeat(999) + &"</group>".repeat(999))), 1, "past the limit of 64 levels"),
        (orthogonal("<layer>"), 1, "not valid XML"),
        (TILESET.into(), 1, "this is a tileset"),
        (r#"{"type": "world", "maps": []}"#.into(), 1, "a Tiled world is not supported"),
        (orthogonal(text), 0, "underline in a text is not supported"),
        (orthogonal(text), 0, r#""sparkle" of a layer is not supported"#),
    ] {
        let output = run(&mut command(folder(&[("a.tmx", &map)]).path(), "check", "a.tmx")).expect(code);
        assert!(output.stderr.contains(words), "{}", output.stderr);
    }
}

#[test]
fn a_map_that_comes_over_http_reads_no_file() {
    let (map, server) = (orthogonal(&csv_layer()), Server::empty());
    let folder = folder(&[("a.tmx", &map)]);
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let put = |map: Value| server.put("", json!({ "paused": true, "maps": { "level": map } }));
    let tileset = BASE64_STANDARD.encode(TILESET);
    for map in [
        json!({ "file": path("maps/a.tmx") }),
        json!({ "source": map.replace("../art/ground.tsx", &path("art/ground.tsx")) }),
        json!({ "source": map.replace("../art/ground.tsx", &path("art/ground.tsx")), "files": { path("art/ground.tsx"): tileset } }),
    ] {
        put(map).expect_problem(422, "cannot read the server's disk");
    }
    let files =
        json!({ "../art/ground.tsx": tileset, "../art/ground.png": BASE64_STANDARD.encode(encode_png(&sheet())) });
    put(json!({ "source": map, "files": files })).expect(200);
    assert_eq!(difference(&server.frame(), &render(folder.path(), "a.tmx")), None);
}

#[test]
#[ignore = "needs tmxrasterizer"]
fn every_orientation_equals_the_picture_of_tiled() {
    let mut rng = fastrand::Rng::with_seed(1);
    let staggers = [r#"staggeraxis="x" staggerindex="even""#, r#"staggeraxis="y" staggerindex="odd""#];
    for (round, orientation) in ["orthogonal", "isometric", "staggered", "hexagonal"].repeat(4).into_iter().enumerate()
    {
        // Tiled turns a hexagon's pixels with less precision.
        let flips = if round % 4 < 2 { 0xe000_0000 } else { 0xc000_0000 };
        let mut gids =
            |count| (0..count).map(|_| (rng.u32(1..3) | rng.u32(..) & flips).to_string()).collect::<Vec<_>>().join(",");
        // Tiled 1.8 cuts off a part of an infinite isometric map.
        let is_infinite = round >= 8 && orientation != "isometric";
        let data = match is_infinite {
            true => [-16, 16]
                .map(|x| format!(r#"<chunk x="{x}" y="-16" width="16" height="16">{}</chunk>"#, gids(256)))
                .concat(),
            false => gids(6),
        };
        let attributes = format!(
            r#"orientation="{orientation}" infinite="{}" hexsidelength="2" renderorder="{}" {}"#,
            u8::from(is_infinite),
            ["right-down", "left-up", "right-up", "left-down"][round / 4],
            staggers[round / 4 % 2],
        );
        let layers = format!(r#"<group offsetx="3" offsety="-2">{}</group>"#, layer(r#"encoding="csv""#, &data));
        let folder = folder(&[("a.tmx", &tmx(&attributes, &layers).replace(r#"tileheight="8""#, r#"tileheight="6""#))]);
        let mut tiled = Command::new("tmxrasterizer");
        run(tiled.current_dir(folder.path()).env("QT_QPA_PLATFORM", "offscreen").args([
            "--no-smoothing",
            "maps/a.tmx",
            "theirs.png",
        ]))
        .expect(0);
        let theirs = image::open(folder.path().join("theirs.png")).unwrap().to_rgba8();
        assert_eq!(difference(&render(folder.path(), "a.tmx"), &theirs), None, "{attributes}");
    }
}

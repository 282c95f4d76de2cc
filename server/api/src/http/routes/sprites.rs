//! The routes of sprites.

use serde::{Deserialize, Serialize};
use spritecast_engine::{
    PictureFormat, Sprite,
    limits::SPRITE_SIDE,
    spec::{Color, ColorKey, FrameCount, Looping, Name, Positive, SpriteSpec, Stamp, Whole},
};

use crate::http::{
    answer::{Json, NoContent, Picture, PutAnswer, Tagged, Written},
    call::Call,
    payload::OneOrMany,
    problem::Problem,
    query::NoQuery,
};
use spritecast_runtime::{AssetSource, Write, memory::Priority};

type Side = Whole<1, SPRITE_SIDE>;

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    /// This colour becomes transparent; `corner` takes that of the top-left pixel.
    color_key: Option<ColorKey>,
    /// Cuts a sheet into frames of `width,height`, row by row.
    frame_size: Option<[Side; 2]>,
    /// Pixels to the left of a sheet's first frame, and above it.
    margin: Option<Whole<0, SPRITE_SIDE>>,
    /// Pixels between a sheet's frames.
    spacing: Option<Whole<0, SPRITE_SIDE>>,
    /// How many of a sheet's cells are frames. Default all.
    frame_count: Option<FrameCount>,
    /// Frames a second.
    fps: Option<Positive>,
    /// How often it plays. Default true.
    #[serde(rename = "loop")]
    looping: Option<Looping>,
    /// The width to scale the image to; with no body, that of a blank canvas.
    width: Option<Side>,
    /// The height to scale the image to; with no body, that of a blank canvas.
    height: Option<Side>,
    /// The colour of a blank canvas.
    fill: Option<Color>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct GetQuery {
    /// Default `png`.
    format: Option<Format>,
}

/// A file format.
#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
enum Format {
    Png,
    Bmp,
}

/// What a sprite is like.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct SpriteInfo {
    /// What objects call it.
    name: Name,
    /// Of the first frame.
    width: u32,
    /// Of the first frame.
    height: u32,
    /// At least one.
    frames: u32,
    /// It exists in every world, unless a sprite of its name hides it.
    built_in: bool,
    /// The name of each frame, if it has an atlas.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    frame_names: Vec<String>,
    /// What an object's `animation` can name.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    animations: Vec<String>,
    /// Only in the answer to an upload: where the sprite may not be what was meant, and what to do about it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
}

impl SpriteInfo {
    fn new(name: Name, sprite: &Sprite, built_in: bool) -> Self {
        let [width, height] = sprite.size();
        let frame_names = sprite.frame_names().map(String::from).collect();
        let animations = sprite.animation_names().map(String::from).collect();
        Self {
            name,
            width,
            height,
            frames: sprite.frame_count(),
            built_in,
            frame_names,
            animations,
            warnings: Vec::new(),
        }
    }
}

/// The sprites that a world's objects can show.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct SpriteList {
    /// The world's own in order of name, then the built-in ones.
    sprites: Vec<SpriteInfo>,
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<SpriteList>, Problem> {
    let all = call.service().sprites(&call.request()?).await?;
    let names = all.iter().flat_map(|(_, sprite, _)| sprite.frame_names().chain(sprite.animation_names()));
    // Each name is copied, and then written as JSON.
    call.memory
        .reserve(Priority::Growth, call.memory.bytes() + names.map(|name| 4 * (name.len() + 16)).sum::<usize>())
        .await?;
    let sprites: Vec<_> =
        all.into_iter().map(|(name, sprite, built_in)| SpriteInfo::new(name, &sprite, built_in)).collect();
    Json::of_list(&call.memory, sprites.len(), SpriteList { sprites }).await
}

pub(super) async fn get(call: Call, query: GetQuery, (): ()) -> Result<Tagged<Picture>, Problem> {
    let name = call.name("name")?;
    let format = match query.format {
        None | Some(Format::Png) => PictureFormat::Png,
        Some(Format::Bmp) => PictureFormat::Bmp,
    };
    let (bytes, version) = call.service().sprite_image(&call.request()?, name, format).await?;
    Ok(Tagged(version, Picture(format, bytes)))
}

pub(super) async fn put(
    call: Call,
    options: Options,
    source: AssetSource<SpriteSpec>,
) -> Result<Written<PutAnswer<SpriteInfo>>, Problem> {
    let name = call.name_in_world()?;
    let Options { color_key, frame_size, margin, spacing, frame_count, fps, looping, width, height, fill } = options;
    let sheet = SpriteSpec { frame_size, margin, spacing, frame_count, fps, looping, ..SpriteSpec::default() };
    let write = Write::put_sprite(name.clone(), source, SpriteSpec { color_key, width, height, fill, ..sheet });
    call.write(write, |put| {
        let info = SpriteInfo { warnings: put.value.warnings().to_vec(), ..SpriteInfo::new(name, &put.value, false) };
        PutAnswer::new(put.created, &info)
    })
    .await
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<Written<NoContent>, Problem> {
    let write = Write::delete_sprite(call.name_in_world()?);
    call.write(write, |()| NoContent).await
}

pub(super) async fn draw(call: Call, _: NoQuery, body: OneOrMany<Stamp>) -> Result<Written<Json<SpriteInfo>>, Problem> {
    let name = call.name("name")?;
    let stamps = match body {
        OneOrMany::One(stamp) => vec![stamp],
        OneOrMany::Many(stamps) => stamps,
    };
    call.write(Write::draw(name.clone(), stamps), |sprite| Json::new(&SpriteInfo::new(name, &sprite, false))).await
}

//! The routes of sprites.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spritecast_engine::{
    PictureFormat, Sprite,
    limits::SPRITE_SIDE,
    spec::{Color, ColorKey, Name, Positive, SpriteSpec, Stamp, Whole},
};

use crate::http::{
    answer::{Json, NoContent, Picture, PutAnswer, Tagged, Written},
    call::Call,
    payload::OneOrMany,
    problem::Problem,
    query::NoQuery,
};
use spritecast_runtime::{AssetSource, Write};

type Side = Whole<1, SPRITE_SIDE>;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Options {
    /// This colour becomes transparent; `corner` takes that of the top-left pixel.
    color_key: Option<ColorKey>,
    /// Cuts a sheet into frames of `width,height`, row by row.
    frame_size: Option<[Side; 2]>,
    /// Frames a second.
    fps: Option<Positive>,
    /// The width to draw an SVG at; with no body, that of a blank canvas.
    width: Option<Side>,
    /// The height to draw an SVG at; with no body, that of a blank canvas.
    height: Option<Side>,
    /// The colour of a blank canvas.
    fill: Option<Color>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GetQuery {
    /// Default `png`.
    format: Option<Format>,
}

/// A file format.
#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Format {
    Png,
    Bmp,
}

/// What a sprite is like.
#[derive(Serialize, JsonSchema)]
pub(super) struct SpriteInfo {
    /// What objects call it.
    name: Name,
    /// Of a frame.
    width: u32,
    /// Of a frame.
    height: u32,
    /// At least one.
    frames: u32,
    /// It exists in every world, unless a sprite of its name hides it.
    built_in: bool,
}

impl SpriteInfo {
    fn new(name: Name, sprite: &Sprite, built_in: bool) -> Self {
        let [width, height] = sprite.size();
        Self { name, width, height, frames: sprite.frame_count(), built_in }
    }
}

/// The sprites that a world's objects can show.
#[derive(Serialize, JsonSchema)]
pub(super) struct SpriteList {
    /// The world's own in order of name, then the built-in ones.
    sprites: Vec<SpriteInfo>,
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<SpriteList>, Problem> {
    let all = call.service().sprites(&call.request()?).await?;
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
    let (name, Options { color_key, frame_size, fps, width, height, fill }) = (call.name_in_world()?, options);
    let options = SpriteSpec { color_key, frame_size, fps, width, height, fill, ..SpriteSpec::default() };
    let write = Write::put_sprite(name.clone(), source, options);
    call.write(write, |put| PutAnswer::new(put.created, &SpriteInfo::new(name, &put.value, false))).await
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

//! The routes of sprites.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use spritecast_engine::{
    Command, Error, PictureFormat, Sprite,
    limits::LOOK_SIDE,
    spec::{Color, ColorKey, Name, Positive, SpriteSpec, Stamp, Whole},
};

use crate::{
    http::{
        Call, Problem,
        answer::{Json, Picture, Stored},
        payload::{FileOr, OneOrMany},
        query::NoQuery,
        tab::Tab,
    },
    memory::Need,
    scene,
};

type Side = Whole<1, LOOK_SIDE>;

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
    let all = call.world()?.read(|world| world.sprites()).await?;
    let sprites: Vec<_> =
        all.into_iter().map(|(name, sprite, built_in)| SpriteInfo::new(name, &sprite, built_in)).collect();
    Json::of_list(&call, sprites.len(), SpriteList { sprites }).await
}

pub(super) async fn get(call: Call, query: GetQuery, (): ()) -> Result<Picture, Problem> {
    let name = call.name("name")?;
    let sprite = call.world()?.read(move |world| world.sprite(&name)).await??;
    let format = match query.format {
        None | Some(Format::Png) => PictureFormat::Png,
        Some(Format::Bmp) => PictureFormat::Bmp,
    };
    let encode = move |tab: &Tab| {
        tab.add_now(Need::Upkeep, Picture::memory(sprite.pixmap().bounds().area()))?;
        Picture::encode(sprite.pixmap(), format)
    };
    call.tab.off_thread(encode).await
}

pub(super) async fn put(call: Call, options: Options, body: FileOr<SpriteSpec>) -> Result<Stored<SpriteInfo>, Problem> {
    let (world, name) = (call.world()?, call.name("name")?);
    let sprite = call.tab.off_thread(move |tab| Ok(decode(options, body, tab)?)).await?;
    call.tab.hold(Need::Growth, sprite.memory()).await?;
    let info = SpriteInfo::new(name.clone(), &sprite, false);
    Ok(Stored::new(&world.write(Command::PutSprite(name, sprite)).await?, &info))
}

fn decode(options: Options, body: FileOr<SpriteSpec>, tab: &Tab) -> Result<Sprite, Error> {
    let Options { color_key, frame_size, fps, width, height, fill } = options;
    let in_query = SpriteSpec { color_key, frame_size, fps, width, height, fill, ..SpriteSpec::default() };
    let decode = |spec: &SpriteSpec, bytes: Option<&[u8]>| {
        tab.add_now(Need::Growth, Sprite::decode_cost(spec, bytes)?)?;
        Sprite::decode(spec, bytes)
    };
    match body {
        FileOr::File(bytes) if bytes.is_empty() && width.and(height).is_some() => decode(&in_query, None),
        FileOr::File(bytes) => decode(&in_query, Some(&bytes)),
        FileOr::Fields(_) if in_query != SpriteSpec::default() => {
            Err(Error::invalid("a JSON sprite takes no options in the query; move them into the body"))
        }
        FileOr::Fields(spec) => decode(&spec, scene::bytes_of(&spec.file, &spec.base64, &scene::no_files)?.as_deref()),
    }
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<(), Problem> {
    call.world()?.write(Command::DeleteSprite(call.name("name")?)).await?;
    Ok(())
}

pub(super) async fn draw(call: Call, _: NoQuery, body: OneOrMany<Stamp>) -> Result<Json<SpriteInfo>, Problem> {
    let name = call.name("name")?;
    let stamps = match body {
        OneOrMany::One(stamp) => vec![stamp],
        OneOrMany::Many(stamps) => stamps,
    };
    let command = Command::Draw(name.clone(), stamps);
    let info = call
        .world()?
        .write_then(command, |live, _| live.world().sprite(&name).map(|sprite| SpriteInfo::new(name, &sprite, false)))
        .await??;
    Ok(Json::new(&info))
}

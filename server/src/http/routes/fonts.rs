//! The routes of fonts.

use schemars::JsonSchema;
use serde::Serialize;
use spritecast_engine::{
    Command, Font,
    spec::{FontSpec, Name},
};

use crate::{
    http::{
        Call, Problem,
        answer::{Json, Stored},
        payload::FileOr,
        query::NoQuery,
        tab::Tab,
    },
    memory::Need,
    scene,
};

/// A font of a world.
#[derive(Serialize, JsonSchema)]
pub(super) struct FontInfo {
    /// What objects call it.
    name: Name,
}

/// The fonts that were added to a world.
#[derive(Serialize, JsonSchema)]
pub(super) struct FontList {
    /// In order of name.
    fonts: Vec<FontInfo>,
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<FontList>, Problem> {
    let fonts = call.world()?.read(|world| world.fonts()).await?;
    Ok(Json::new(&FontList { fonts: fonts.into_iter().map(|(name, _)| FontInfo { name }).collect() }))
}

pub(super) async fn put(call: Call, _: NoQuery, body: FileOr<FontSpec>) -> Result<Stored<FontInfo>, Problem> {
    let (world, name) = (call.world()?, call.name("name")?);
    let decode = move |tab: &Tab| {
        // A font keeps a copy of its file.
        tab.add_now(Need::Growth, tab.bytes())?;
        Ok(match body {
            FileOr::File(bytes) => Font::decode(&bytes),
            FileOr::Fields(spec) => scene::font(&spec, &scene::no_files),
        }?)
    };
    let font = call.tab.off_thread(decode).await?;
    Ok(Stored::new(&world.write(Command::PutFont(name.clone(), font)).await?, &FontInfo { name }))
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<(), Problem> {
    call.world()?.write(Command::DeleteFont(call.name("name")?)).await?;
    Ok(())
}

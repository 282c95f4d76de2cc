//! The routes of fonts.

use serde::Serialize;
use spritecast_engine::spec::{FontSpec, Name};

use crate::http::{
    answer::{Json, NoContent, PutAnswer, Written},
    call::Call,
    problem::Problem,
    query::NoQuery,
};
use spritecast_runtime::{AssetSource, Write};

/// A font of a world.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct FontInfo {
    /// What objects call it.
    name: Name,
}

/// The fonts that were added to a world.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct FontList {
    /// In order of name.
    fonts: Vec<FontInfo>,
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<FontList>, Problem> {
    let fonts = call.service().fonts(&call.request()?).await?;
    let fonts: Vec<_> = fonts.into_iter().map(|(name, _)| FontInfo { name }).collect();
    Json::of_list(&call.memory, fonts.len(), FontList { fonts }).await
}

pub(super) async fn put(
    call: Call,
    _: NoQuery,
    source: AssetSource<FontSpec>,
) -> Result<Written<PutAnswer<FontInfo>>, Problem> {
    let name = call.name_in_world()?;
    call.write(Write::put_font(name.clone(), source), |put| PutAnswer::new(put.created, &FontInfo { name })).await
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<Written<NoContent>, Problem> {
    let write = Write::delete_font(call.name_in_world()?);
    call.write(write, |()| NoContent).await
}

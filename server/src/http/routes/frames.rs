//! The picture as a file.

use schemars::JsonSchema;
use serde::Deserialize;
use spritecast_engine::{PictureFormat, spec::Name};

use crate::{
    area::ViewArea,
    http::{answer::Picture, call::Call, problem::Problem},
};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct FrameQuery {
    /// `x,y,width,height`. Default the world's top-left corner, at most 1920 by 1080.
    view: Option<ViewArea>,
    /// Centres the view on this object.
    follow: Option<Name>,
}

pub(super) async fn png(call: Call, query: FrameQuery, (): ()) -> Result<Picture, Problem> {
    draw(&call, query, PictureFormat::Png).await
}

pub(super) async fn bmp(call: Call, query: FrameQuery, (): ()) -> Result<Picture, Problem> {
    draw(&call, query, PictureFormat::Bmp).await
}

async fn draw(call: &Call, FrameQuery { view, follow }: FrameQuery, format: PictureFormat) -> Result<Picture, Problem> {
    Ok(Picture(format, call.service().render_image(&call.request()?, view.map(|area| area.0), follow, format).await?))
}

//! The picture as a file.

use schemars::JsonSchema;
use serde::Deserialize;
use spritecast_engine::{PictureFormat, View, spec::Name};

use crate::{
    area::ViewArea,
    http::{Call, Problem, answer::Picture, tab::Tab},
    memory::Need,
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
    let display = move |world: &mut spritecast_engine::World| {
        let rect = view.map_or(world.default_view(), |area| area.0);
        world.display(&[View { rect, follow }]).remove(0)
    };
    let list = call.world()?.read(display).await?;
    call.tab.hold(Need::Upkeep, size_of_val(&list.items[..])).await?;
    let draw = move |tab: &Tab| {
        tab.add_now(Need::Upkeep, Picture::memory(list.view.area()) + 4 * list.view.area() as usize)?;
        let picture =
            spritecast_protocol::render(&list).map_err(|error| Problem::invalid(format!("?view: {error}")))?;
        Picture::encode(&picture, format)
    };
    call.tab.off_thread(draw).await
}

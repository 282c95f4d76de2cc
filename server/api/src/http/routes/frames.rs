//! The picture as a file.

use serde::Deserialize;
use spritecast_engine::{PictureFormat, ViewerCamera, spec::Name};
use spritecast_runtime::ViewRequest;

use crate::{
    area::{FitSize, ViewArea, ZoomFactor},
    http::{answer::Picture, call::Call, problem::Problem, query::view_request},
};

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct FrameQuery {
    /// `x,y,width,height`. Default the world's top-left corner, at most 1920 by 1080, or with `fit` the whole world.
    view: Option<ViewArea>,
    /// Centres the view on this object.
    follow: Option<Name>,
    /// Pixels of the picture for each pixel of the world. Fixed screens are not zoomed. Default 1.
    zoom: Option<ZoomFactor>,
    /// Takes the largest zoom at which the view fits this size, and scales fixed screens with it.
    fit: Option<FitSize>,
    /// Draws the private objects of the viewer with this id, through the camera that has been set on it. The other
    /// values come before that camera. Needs the role `control`.
    viewer: Option<Name>,
}

pub(super) async fn png(call: Call, query: FrameQuery, (): ()) -> Result<Picture, Problem> {
    draw(&call, query, PictureFormat::Png).await
}

pub(super) async fn bmp(call: Call, query: FrameQuery, (): ()) -> Result<Picture, Problem> {
    draw(&call, query, PictureFormat::Bmp).await
}

async fn draw(
    call: &Call,
    FrameQuery { view, follow, zoom, fit, viewer }: FrameQuery,
    format: PictureFormat,
) -> Result<Picture, Problem> {
    let (has_view, followed, has_scale) = (view.is_some(), follow.clone(), zoom.is_some() || fit.is_some());
    let adapt = move |camera: ViewerCamera| ViewerCamera {
        view: camera.view.filter(|_| !has_view),
        follow: followed.or(camera.follow),
        zoom: camera.zoom.filter(|_| !has_scale),
        ..camera
    };
    let view = ViewRequest { viewer, ..view_request(view, follow, zoom, fit)? };
    Ok(Picture(format, call.service().render_image(&call.request()?, view, adapt, format).await?))
}

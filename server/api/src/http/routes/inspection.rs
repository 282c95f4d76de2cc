//! What an inspector needs to know, beyond a world's status and objects.

use serde::{Deserialize, Serialize};
use spritecast_engine::{
    PickQuery, TreePage, TreeQuery,
    spec::{Coord, Name, Whole},
};

use crate::{
    area::ZoomFactor,
    http::{answer::Json, call::Call, problem::Problem, query::NoQuery},
};
use spritecast_runtime::Role;

const DEFAULT_TREE_PAGE: u32 = 100;

/// What a world's ticks cost, and what the caller may do in it.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Vitals {
    /// The role of this request.
    role: Role,
    /// How many ticks it has run here. Those in which nothing can change are passed over, and count as one at most.
    ticks_run: u64,
    /// How long they took together.
    tick_seconds: f64,
    /// The screens whose coordinates are the view's. Empty below the role `play`.
    fixed_screens: Vec<Name>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct PointQuery {
    /// Where, in the world.
    x: Coord,
    /// Where, in the world.
    y: Coord,
    /// The point less its place on the `fixed` screens: the view's top-left corner, if the zooms are equal. Default `0,0`.
    origin: Option<[Coord; 2]>,
    /// The view's zoom, which decides where objects with `keep_size` are, and which objects show. Default 1.
    zoom: Option<ZoomFactor>,
    /// The zoom of the view's `fixed` screens. Default 1.
    screen_zoom: Option<ZoomFactor>,
    /// The picture's width and height on the `fixed` screens, which places docks. Default those of the default view.
    screen_size: Option<[Whole<1, 1_000_000_000>; 2]>,
    /// Also finds the private objects that the viewer with this id is shown. Needs the role `control`.
    viewer: Option<Name>,
    /// A text counts anywhere in its rectangle, and not only on its letters.
    #[serde(default)]
    text_box: bool,
}

/// What shows at a point.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct Picked {
    /// The frontmost object with a visible pixel there, if any.
    id: Option<Name>,
}

#[derive(Deserialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(super) struct BranchQuery {
    /// The children of this object. Default the objects that have no parent.
    parent: Option<Name>,
    /// Only those whose id, tags, sprite, text or script holds this, in any case. Without `parent`, at any depth.
    search: Option<String>,
    /// How many to pass over. Past the end, it gives the last page.
    #[serde(default)]
    offset: u32,
    /// The page that holds this object, if any does, instead of the one at `offset`.
    around: Option<Name>,
    /// At most this many. Default 100.
    limit: Option<Whole<1, 1000>>,
}

pub(super) async fn tree(call: Call, query: BranchQuery, (): ()) -> Result<Json<TreePage>, Problem> {
    let BranchQuery { parent, search, offset, around, limit } = query;
    let limit = limit.map_or(DEFAULT_TREE_PAGE, Whole::get) as usize;
    let query = TreeQuery { parent, search, offset: offset as usize, around, limit };
    Ok(Json::new(&call.service().tree(&call.request()?, query).await?))
}

pub(super) async fn vitals(call: Call, _: NoQuery, (): ()) -> Result<Json<Vitals>, Problem> {
    let request = call.request()?;
    let (stats, fixed_screens) =
        (call.service().tick_stats(&request).await?, call.service().fixed_screens(&request).await?);
    let role = request.caller.role;
    Ok(Json::new(&Vitals { role, ticks_run: stats.ticks, tick_seconds: stats.time.as_secs_f64(), fixed_screens }))
}

pub(super) async fn pick(call: Call, query: PointQuery, (): ()) -> Result<Json<Picked>, Problem> {
    let zooms = [query.zoom, query.screen_zoom].map(|zoom| zoom.map_or(1.0, |zoom| zoom.0.get()));
    let (point, origin) = ([query.x, query.y], query.origin.unwrap_or_default());
    let screen_size = query.screen_size.map(|size| size.map(Whole::get));
    let query = PickQuery { point, origin, zooms, screen_size, viewer: query.viewer, text_box: query.text_box };
    let id = call.service().pick(&call.request()?, query).await?;
    Ok(Json::new(&Picked { id }))
}

//! The routes of screens.

use serde::Serialize;
use spritecast_engine::spec::{Name, Screen, ScreenPatch};

use crate::http::{
    answer::{Json, NoContent, PutAnswer, Tagged, Written},
    call::Call,
    payload::{Fields, OrDefault},
    problem::Problem,
    query::NoQuery,
};
use spritecast_runtime::{Version, Write};

/// A screen and its name.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct NamedScreen {
    /// What objects call it.
    name: Name,
    #[serde(flatten)]
    screen: Screen,
}

/// The layers of a world.
#[derive(Serialize)]
#[cfg_attr(test, derive(schemars::JsonSchema))]
pub(super) struct ScreenList {
    /// In order of creation.
    screens: Vec<NamedScreen>,
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<ScreenList>, Problem> {
    let screens = call.service().screens(&call.request()?).await?;
    Ok(Json::new(&ScreenList {
        screens: screens.into_iter().map(|(name, screen)| NamedScreen { name, screen }).collect(),
    }))
}

pub(super) async fn get(call: Call, _: NoQuery, (): ()) -> Result<Tagged<Json<NamedScreen>>, Problem> {
    let name = call.name("name")?;
    let screen = call.service().screen(&call.request()?, name.clone()).await?;
    Ok(tagged(name, screen))
}

fn tagged(name: Name, screen: Screen) -> Tagged<Json<NamedScreen>> {
    Tagged(Version::of_screen(&screen), Json::new(&NamedScreen { name, screen }))
}

pub(super) async fn put(
    call: Call,
    _: NoQuery,
    OrDefault(screen): OrDefault<Screen>,
) -> Result<Written<PutAnswer<NamedScreen>>, Problem> {
    let name = call.name("name")?;
    let write = Write::put_screen(name.clone(), screen.clone());
    call.write(write, move |put| PutAnswer::new(put.created, &NamedScreen { name, screen })).await
}

pub(super) async fn patch(
    call: Call,
    _: NoQuery,
    Fields(patch): Fields<ScreenPatch>,
) -> Result<Written<Tagged<Json<NamedScreen>>>, Problem> {
    let name = call.name("name")?;
    call.write(Write::patch_screen(name.clone(), patch), |screen| tagged(name, screen)).await
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<Written<NoContent>, Problem> {
    let write = Write::delete_screen(call.name_in_world()?);
    call.write(write, |()| NoContent).await
}

//! The routes of screens.

use schemars::JsonSchema;
use serde::Serialize;
use spritecast_engine::{
    Command, Error, World,
    spec::{Name, Screen, ScreenPatch},
};

use crate::http::{
    Call, Problem,
    answer::{Json, Stored},
    payload::{Fields, OrDefault},
    query::NoQuery,
};

/// A screen and its name.
#[derive(Serialize, JsonSchema)]
pub(super) struct NamedScreen {
    /// What objects call it.
    name: Name,
    #[serde(flatten)]
    screen: Screen,
}

/// The layers of a world.
#[derive(Serialize, JsonSchema)]
pub(super) struct ScreenList {
    /// In order of creation.
    screens: Vec<NamedScreen>,
}

fn find(world: &World, name: Name) -> Result<NamedScreen, Error> {
    Ok(NamedScreen { screen: world.screen(&name)?, name })
}

pub(super) async fn list(call: Call, _: NoQuery, (): ()) -> Result<Json<ScreenList>, Problem> {
    let screens = call.world()?.read(|world| world.screens()).await?;
    Ok(Json::new(&ScreenList {
        screens: screens.into_iter().map(|(name, screen)| NamedScreen { name, screen }).collect(),
    }))
}

pub(super) async fn get(call: Call, _: NoQuery, (): ()) -> Result<Json<NamedScreen>, Problem> {
    let name = call.name("name")?;
    Ok(Json::new(&call.world()?.read(|world| find(world, name)).await??))
}

pub(super) async fn put(
    call: Call,
    _: NoQuery,
    OrDefault(screen): OrDefault<Screen>,
) -> Result<Stored<NamedScreen>, Problem> {
    let name = call.name("name")?;
    let outcome = call.world()?.write(Command::PutScreen(name.clone(), screen)).await?;
    Ok(Stored::new(&outcome, &NamedScreen { name, screen }))
}

pub(super) async fn patch(
    call: Call,
    _: NoQuery,
    Fields(patch): Fields<ScreenPatch>,
) -> Result<Json<NamedScreen>, Problem> {
    let name = call.name("name")?;
    let command = Command::PatchScreen(name.clone(), patch);
    Ok(Json::new(&call.world()?.write_then(command, |live, _| find(live.world(), name)).await??))
}

pub(super) async fn delete(call: Call, _: NoQuery, (): ()) -> Result<(), Problem> {
    call.world()?.write(Command::DeleteScreen(call.name("name")?)).await?;
    Ok(())
}

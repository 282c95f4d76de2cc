//! Every read that the service answers, with the role and the memory that it needs.

use std::collections::BTreeMap;

use serde_json::value::{RawValue, to_raw_value};
use spritecast_engine::{
    Clearance, Error, Font, ObjectPage, ObjectQuery, ObjectView, PickQuery, PictureFormat, Script, Snapshot, Sound,
    Sprite, TreePage, TreeQuery, ViewerCamera, ViewerDetails, World, encode_banded,
    spec::{Name, Scene, Screen},
};
use spritecast_protocol::{BandedPicture, Rasterizer, picture_size};

use super::{
    WorldService,
    request::{Request, RequestMemory},
};
use crate::{
    actor::WorldHandle,
    caller::{Caller, Role},
    error::ServiceError,
    limits::{DEFAULT_PAGE, OBJECT_COPY_BYTES},
    memory::Priority,
    precondition::Version,
    remote::NodeStatus,
    status::{Status, TickStats, WorldMetrics},
    view::ViewRequest,
};

/// The bytes of rasters for a pixel of a picture, if they cover it once.
const RASTER_BYTES: usize = 4;
/// The bytes that encoding takes for a pixel: a copy with straight alpha, and a file that may be as large.
const ENCODING_BYTES: usize = 8;
/// An export takes about this many times a world's memory: for a copy of the world, and for that copy as text.
const EXPORT_FACTOR: usize = 3;

/// Reads of the whole server.
impl WorldService {
    /// The status of each `visible` world as JSON, in order of name. In a cluster it covers all nodes.
    pub async fn list_worlds(
        &self,
        caller: &Caller,
        visible: &(dyn Fn(&Name) -> bool + Sync),
    ) -> Result<Vec<Box<RawValue>>, ServiceError> {
        caller.require(Role::View)?;
        let statuses = match &self.remote {
            Some(remote) => remote.statuses(visible).await?,
            None => {
                let statuses = self.inner.registry.statuses(visible).await?;
                statuses.iter().map(|status| to_raw_value(status).expect("a status is plain JSON")).collect()
            }
        };
        Ok(match caller.clearance() {
            Clearance::All => statuses,
            Clearance::Public => statuses.into_iter().map(Status::hide_private_in).collect(),
        })
    }

    /// The nodes of the cluster, or `None` if this server is in none.
    pub fn nodes(&self, caller: &Caller) -> Result<Option<Vec<NodeStatus>>, ServiceError> {
        caller.require(Role::View)?;
        self.remote.as_ref().map(|remote| remote.nodes()).transpose()
    }

    /// The figures of this server's worlds. It also brings the budget's own figures up to date.
    pub async fn world_metrics(&self, caller: &Caller) -> Result<Vec<WorldMetrics>, ServiceError> {
        caller.require(Role::Control)?;
        self.inner.keys.update_reservation();
        Ok(self.inner.registry.metrics().await)
    }

    pub fn has_world(&self, name: &Name) -> bool {
        self.inner.registry.contains(name)
    }
}

/// Reads for the role `view`.
impl WorldService {
    pub async fn status(&self, request: &Request, with_hash: bool) -> Result<Status, ServiceError> {
        let world = self.open(request, Role::View)?;
        reserve_for_hash(request, &world, with_hash).await?;
        self.inner.complete_status(request, world.status(with_hash).await?).await
    }

    pub async fn tick_stats(&self, request: &Request) -> Result<TickStats, ServiceError> {
        self.open(request, Role::View)?.tick_stats().await
    }

    /// The screens whose coordinates are those of the view. Below the role `play` the list is empty.
    pub async fn fixed_screens(&self, request: &Request) -> Result<Vec<Name>, ServiceError> {
        let screens = self.open(request, Role::View)?.read(|world| world.screens()).await?;
        let role_for = |screen: &Screen| if screen.viewers.is_some() { Role::Control } else { Role::Play };
        let visible = screens.into_iter().filter(|(_, screen)| screen.fixed && request.caller.role >= role_for(screen));
        Ok(visible.map(|(name, _)| name).collect())
    }

    /// A sound, which viewers fetch to play it.
    pub async fn sound(&self, request: &Request, name: Name) -> Result<Sound, ServiceError> {
        let sound = self.open(request, Role::View)?.read(move |world| world.sound(&name)).await??;
        // An answer keeps the file, even if the world lets go of it.
        request.memory.reserve(Priority::Essential, sound.memory()).await?;
        Ok(sound)
    }

    /// A full redraw as an image file. That of one viewer needs the role `control`, and is drawn through that viewer's
    /// camera, as `adapt` leaves it.
    pub async fn render_image(
        &self,
        request: &Request,
        view: ViewRequest,
        adapt: impl FnOnce(ViewerCamera) -> ViewerCamera + Send + 'static,
        format: PictureFormat,
    ) -> Result<Vec<u8>, ServiceError> {
        let role = if view.viewer.is_some() { Role::Control } else { Role::View };
        let display = move |world: &mut World| {
            let camera = view.viewer.as_ref().map(|id| adapt(world.viewer_camera(id)));
            let view = view.overridden_by(&camera.unwrap_or_default());
            let (scale, view) = (view.scale, view.resolve(world.settings().size()));
            let size = picture_size(view.rect, scale).map_err(|error| Error::invalid(error.to_string()).at("?zoom"))?;
            Ok::<_, Error>((world.display(&[view]).remove(0), scale, size))
        };
        let (list, scale, [width, height]) = self.open(request, role)?.read(display).await??;
        request.memory.reserve(Priority::Essential, 2 * list.memory()).await?;
        let mut rasterizer = Rasterizer::new(self.inner.rasters.clone());
        let draw = move |memory: &RequestMemory| {
            let pixels = width as usize * height as usize;
            memory.blocking_reserve_more(Priority::Essential, (RASTER_BYTES + ENCODING_BYTES) * pixels)?;
            let picture = BandedPicture::new(&mut rasterizer, &list, scale.camera(list.view));
            let picture = picture.map_err(|error| Error::limit(error.to_string()).at("?view"))?;
            // Rasters that overlap can take more.
            memory.blocking_reserve_more(
                Priority::Essential,
                rasterizer.memory().saturating_sub(RASTER_BYTES * pixels),
            )?;
            Ok(encode_banded(&picture, format)?)
        };
        request.memory.run_blocking(draw).await
    }
}

/// Reads for the role `play`.
impl WorldService {
    pub async fn object(&self, request: &Request, id: Name) -> Result<ObjectView, ServiceError> {
        let clearance = request.caller.clearance();
        Ok(self.open(request, Role::Play)?.read(move |world| world.object_for(&id, clearance)).await??)
    }

    /// A page of objects, and the tick at which they were read.
    pub async fn objects(&self, request: &Request, query: ObjectQuery) -> Result<(u64, ObjectPage), ServiceError> {
        let world = self.open(request, Role::Play)?;
        let query = ObjectQuery { clearance: request.caller.clearance(), ..query };
        if query.limit > DEFAULT_PAGE as usize {
            let count = query.limit.min(world.read(|world| world.object_count()).await?);
            request.memory.reserve(Priority::Essential, OBJECT_COPY_BYTES * count).await?;
        }
        let (tick, page) = world.read(move |world| (world.current_tick(), world.objects(&query))).await?;
        request.memory.reserve(Priority::Essential, OBJECT_COPY_BYTES * page.objects.len()).await?;
        Ok((tick, page))
    }

    /// The pairs of objects that touch, and the tick at which they were read.
    pub async fn contacts(&self, request: &Request) -> Result<(u64, Vec<[Name; 2]>), ServiceError> {
        let world = self.open(request, Role::Play)?;
        let count = world.read(|world| world.contact_count()).await?;
        request.memory.reserve(Priority::Essential, 2 * size_of::<[Name; 2]>() * count).await?;
        let clearance = request.caller.clearance();
        world.read(move |world| (world.current_tick(), world.contacts(clearance))).await
    }

    /// The frontmost object with a visible pixel at a point. The picture of one viewer needs the role `control`.
    pub async fn pick(&self, request: &Request, query: PickQuery) -> Result<Option<Name>, ServiceError> {
        let role = if query.viewer.is_some() { Role::Control } else { Role::Play };
        self.open(request, role)?.read(move |world| world.pick(&query)).await
    }
}

/// Reads for the role `control`.
impl WorldService {
    /// The world as a scene that needs no other file, as `encode` gives it. `encode` runs on a thread for blocking work.
    pub async fn export<T: Send + 'static>(
        &self,
        request: &Request,
        encode: fn(&Scene) -> T,
    ) -> Result<T, ServiceError> {
        let world = self.open(request, Role::Control)?;
        // The sprites are shared with the world, and the size of their files shows only as those are made.
        let without_sprites = |world: &mut World| {
            let own = world.sprites().into_iter().filter(|(.., is_built_in)| !is_built_in);
            world.memory().saturating_sub(own.map(|(_, sprite, _)| sprite.memory()).sum())
        };
        let bytes = EXPORT_FACTOR * world.read(without_sprites).await?;
        request.memory.reserve(Priority::Essential, bytes).await?;
        let snapshot = world.read(|world| world.snapshot()).await?;
        let export = move |memory: &RequestMemory| {
            Ok(encode(
                &memory.blocking_reserve_for(Priority::Essential, |reserve| snapshot.into_scene_within(reserve))?,
            ))
        };
        request.memory.run_blocking(export).await
    }

    /// A copy of the world between two ticks. It shares the world's images, so it should not be kept for long.
    pub async fn snapshot(&self, request: &Request) -> Result<Snapshot, ServiceError> {
        let world = self.open(request, Role::Control)?;
        reserve_for_hash(request, &world, true).await?;
        world.read(|world| world.snapshot()).await
    }

    /// The world's own sprites, then the built-in ones. Each comes with whether it is built in.
    pub async fn sprites(&self, request: &Request) -> Result<Vec<(Name, Sprite, bool)>, ServiceError> {
        self.open(request, Role::Control)?.read(|world| world.sprites()).await
    }

    /// A sprite as an image file, and the version of that.
    pub async fn sprite_image(
        &self,
        request: &Request,
        name: Name,
        format: PictureFormat,
    ) -> Result<(Vec<u8>, Version), ServiceError> {
        let sprite = self.open(request, Role::Control)?.read(move |world| world.sprite(&name)).await??;
        let encode = move |memory: &RequestMemory| {
            let file = memory.blocking_reserve_for(Priority::Essential, |reserve| sprite.to_file(format, reserve))?;
            Ok((file, Version::of_sprite(&sprite, format)))
        };
        request.memory.run_blocking(encode).await
    }

    /// One page of the tree of objects.
    pub async fn tree(&self, request: &Request, query: TreeQuery) -> Result<TreePage, ServiceError> {
        Ok(self.open(request, Role::Control)?.read(move |world| world.tree(&query)).await??)
    }

    pub async fn fonts(&self, request: &Request) -> Result<Vec<(Name, Font)>, ServiceError> {
        self.open(request, Role::Control)?.read(|world| world.fonts()).await
    }

    pub async fn sounds(&self, request: &Request) -> Result<BTreeMap<Name, Sound>, ServiceError> {
        self.open(request, Role::Control)?.read(|world| world.sounds().clone()).await
    }

    pub async fn screens(&self, request: &Request) -> Result<Vec<(Name, Screen)>, ServiceError> {
        self.open(request, Role::Control)?.read(|world| world.screens()).await
    }

    pub async fn screen(&self, request: &Request, name: Name) -> Result<Screen, ServiceError> {
        Ok(self.open(request, Role::Control)?.read(move |world| world.screen(&name)).await??)
    }

    pub async fn scripts(&self, request: &Request) -> Result<Vec<(Name, Script)>, ServiceError> {
        self.open(request, Role::Control)?.read(|world| world.scripts()).await
    }

    pub async fn script(&self, request: &Request, name: Name) -> Result<Script, ServiceError> {
        Ok(self.open(request, Role::Control)?.read(move |world| world.script(&name)).await??)
    }

    /// Streams in order of arrival, then bots.
    pub async fn viewers(&self, request: &Request) -> Result<Vec<ViewerDetails>, ServiceError> {
        self.open(request, Role::Control)?.viewers().await
    }

    pub async fn viewer(&self, request: &Request, id: Name) -> Result<ViewerDetails, ServiceError> {
        Ok(self.open(request, Role::Control)?.read(move |world| world.viewer(&id)).await??)
    }
}

/// Reserves the memory for the snapshot that a hash is worked out from, if one is wanted.
pub(super) async fn reserve_for_hash(
    request: &Request,
    world: &WorldHandle,
    with_hash: bool,
) -> Result<(), ServiceError> {
    if with_hash {
        let count = world.read(|world| world.object_count()).await?;
        request.memory.reserve(Priority::Essential, OBJECT_COPY_BYTES * count).await?;
    }
    Ok(())
}

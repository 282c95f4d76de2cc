//! The writes to a world as a whole.

use spritecast_engine::{
    Command, World,
    spec::{Scene, SettingsPatch},
};

use super::{Put, Write, WriteContext};
use crate::{
    actor::{Change, HostedWorld, Prelude, Replacement, StepSummary, Uncommitted},
    error::ServiceError,
    limits::EVENT_JUMP,
    memory::Priority,
    scene::{NoFiles, build_world},
    service::{
        Inner,
        reads::reserve_for_hash,
        request::{Request, RequestMemory},
    },
    status::{Status, UnhashedStatus},
};

async fn with_status(
    service: &Inner,
    request: &Request,
    applied: Uncommitted<UnhashedStatus>,
) -> Result<Uncommitted<Status>, ServiceError> {
    Ok(Uncommitted { outcome: service.complete_status(request, applied.outcome).await?, commit: applied.commit })
}

async fn put_world(
    WriteContext { service, request, precondition, receipt }: WriteContext,
    world: Box<World>,
    with_hash: bool,
) -> Result<Uncommitted<Put<Status>>, ServiceError> {
    let memory = Some(request.memory.reservation());
    let replacement = Replacement { world, with_hash, precondition, receipt, memory };
    let Uncommitted { outcome: (created, status), commit } =
        service.registry.apply_put(request.world.clone(), replacement).await?;
    Ok(Uncommitted { outcome: Put { created, value: service.complete_status(&request, status).await? }, commit })
}

impl Write<Put<Status>> {
    /// Creates or replaces the world. The scene may name no file.
    pub fn put_scene(scene: Scene, with_hash: bool) -> Self {
        Self::new(async move |context| {
            let (registry, tuning) = (&context.service.registry, context.service.tuning);
            registry.check_room(&context.request.world)?;
            let factor = registry.memory_factor();
            let build = move |memory: &RequestMemory| {
                let parsed = memory.bytes();
                let reserve = |sprites| memory.blocking_reserve(Priority::Growth, parsed + sprites);
                let world = build_world(scene, &NoFiles, tuning, &reserve)?;
                // The world's bitmaps are drawn only when they are first needed, but count from now on.
                memory.blocking_reserve(Priority::Growth, factor * world.memory())?;
                Ok::<_, ServiceError>(world)
            };
            let world = context.request.memory.run_blocking(build).await?;
            put_world(context, world, with_hash).await
        })
    }

    /// Creates or replaces the world with one from a backup. Its event numbers jump, as they do after a crash, because
    /// the original may have gone on.
    pub fn restore_world(mut world: Box<World>, with_hash: bool) -> Self {
        Self::new(async move |context| {
            let bytes = context.service.registry.memory_factor() * world.memory();
            context.request.memory.reserve(Priority::Growth, bytes).await?;
            world.skip_events_to(world.seq() + EVENT_JUMP);
            put_world(context, world, with_hash).await
        })
    }

    /// Creates or replaces the world with one that is built already.
    pub fn put_world(world: Box<World>, with_hash: bool) -> Self {
        Self::new(move |context| put_world(context, world, with_hash))
    }
}

impl Write<Status> {
    /// Changes the world's own fields.
    pub fn configure(patch: SettingsPatch, with_hash: bool) -> Self {
        Self::new(async move |context| {
            let world = context.world()?;
            reserve_for_hash(&context.request, &world, with_hash).await?;
            let change = Change::Command(Command::Configure(patch));
            let applied = world
                .apply(change, context.precondition, context.receipt, move |hosted, _| hosted.status(with_hash))
                .await?;
            with_status(&context.service, &context.request, applied).await
        })
    }

    /// Runs a paused world for some ticks.
    pub fn step(ticks: u64, with_hash: bool) -> Self {
        Self::new(async move |context| {
            let world = context.world()?;
            reserve_for_hash(&context.request, &world, with_hash).await?;
            let inspect = move |hosted: &mut HostedWorld, summary: StepSummary| {
                let mut unhashed = hosted.status(with_hash);
                unhashed.status.new_script_errors = summary.script_failures;
                unhashed
            };
            let stepped = world.step(Prelude::default(), ticks, context.receipt, inspect).await?;
            with_status(&context.service, &context.request, stepped).await
        })
    }

    /// Puts the world back to its scene as last loaded, with this seed or else the scene's.
    pub fn reset(seed: Option<i64>, with_hash: bool) -> Self {
        Self::new(async move |context| {
            let world = context.world()?;
            reserve_for_hash(&context.request, &world, with_hash).await?;
            let status = move |hosted: &HostedWorld, _| hosted.status(with_hash);
            let applied = world.apply(Change::Reset(seed), context.precondition, context.receipt, status).await?;
            with_status(&context.service, &context.request, applied).await
        })
    }
}

impl Write<()> {
    pub fn delete_world() -> Self {
        let write = Self::new(async |WriteContext { service, request, precondition, receipt }| {
            service.registry.apply_delete(&request.world, precondition, receipt).await
        });
        write.deletion()
    }
}

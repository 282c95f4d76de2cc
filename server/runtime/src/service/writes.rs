//! Every write that the service takes, with the role and the memory that it needs and the outcome that it gives.

use std::sync::Arc;

use futures_util::{FutureExt, TryFutureExt, future::BoxFuture};
use spritecast_engine::{
    Command, Error, Font, LoadContext, ObjectView, Outcome, Script, Sound, Sprite, Viewer, ViewerDetails, World,
    spec::{
        BatchOp, CellBlock, FontSpec, Input, Name, Op, OpKind, Patch, Scene, Screen, ScreenPatch, SettingsPatch,
        SoundSpec, SpriteSpec, Stamp, ViewerPatch,
    },
};

use super::{
    Inner, Reply,
    reads::reserve_for_hash,
    request::{Request, RequestMemory},
};
use crate::{
    actor::{Change, HostedWorld, Prelude, Replacement, StepSummary, Uncommitted, WorldHandle},
    caller::Role,
    erased::{Erased, erase, restore},
    error::ServiceError,
    limits::EVENT_JUMP,
    memory::Priority,
    precondition::Precondition,
    receipts::PendingReceipt,
    scene::{NoFiles, build_world, decode_font, inline_sound, source_bytes},
    status::{Status, UnhashedStatus},
};

type Applying<T> = BoxFuture<'static, Result<Uncommitted<T>, ServiceError>>;
type Inspector = Box<dyn FnOnce(&HostedWorld, Outcome) -> Result<Erased, ServiceError> + Send>;

/// One change to one world, whose outcome is a `T`. [`super::WorldService::write`] applies it.
pub struct Write<T> {
    pub(super) role: Role,
    pub(super) is_deletion: bool,
    /// The length of the list in the outcome, if it has one.
    pub(super) outcome_items: usize,
    pub(super) precondition: Option<Precondition>,
    pub(super) apply: Box<dyn FnOnce(WriteContext) -> Applying<T> + Send>,
}

/// The outcome of a write, with the transport's way to encode it.
pub type Encoder = Box<dyn FnOnce() -> Reply + Send>;

/// What a write is applied with.
pub(super) struct WriteContext {
    pub service: Arc<Inner>,
    pub request: Request,
    pub precondition: Option<Precondition>,
    pub receipt: Option<PendingReceipt>,
}

/// The outcome of a write that creates or replaces something.
pub struct Put<T> {
    pub created: bool,
    pub value: T,
}

/// The outcome of a list of operations.
pub struct BatchOutcome {
    /// The tick after which they took effect.
    pub tick: u64,
    /// The object of each operation, and `None` for each cue.
    pub ids: Vec<Option<Name>>,
}

/// A sprite, a font or a sound that is still to be decoded.
pub enum AssetSource<Spec> {
    /// The bytes of a file.
    File(Vec<u8>),
    /// A description, which holds any file as base64.
    Spec(Spec),
}

impl WriteContext {
    pub fn world(&self) -> Result<WorldHandle, ServiceError> {
        self.service.registry.get(&self.request.world)
    }

    /// Refuses a write whose precondition is false already, before any work or side effect.
    pub async fn check_precondition(&self) -> Result<(), ServiceError> {
        let Some(precondition) = &self.precondition else { return Ok(()) };
        let Ok(world) = self.world() else { return Ok(precondition.check(None)?) };
        match world.check_precondition(precondition.clone()).await {
            // The write itself finds out whether it can do without the world.
            Err(ServiceError::Deleted) => Ok(()),
            checked => checked,
        }
    }

    /// Applies a command, and works out the write's outcome on the world's thread, before anything else changes.
    /// `world` is given if the write has looked it up already.
    fn apply<T: Send + 'static>(
        self,
        world: Option<WorldHandle>,
        command: Command,
        inspect: impl FnOnce(&HostedWorld, Outcome) -> Result<T, ServiceError> + Send + 'static,
    ) -> impl Future<Output = Result<Uncommitted<T>, ServiceError>> {
        let inspect = Box::new(|hosted: &HostedWorld, outcome| inspect(hosted, outcome).map(erase));
        self.apply_erased(world, command, inspect).map_ok(|applied| applied.map(restore))
    }

    #[inline(never)]
    fn apply_erased(self, world: Option<WorldHandle>, mut command: Command, inspect: Inspector) -> Applying<Erased> {
        Box::pin(async move {
            let world = world.map_or_else(|| self.world(), Ok)?;
            if command.has_packed_cells() {
                let unpack = move |memory: &RequestMemory| {
                    let unpacked =
                        memory.blocking_reserve_for(Priority::Growth, |reserve| command.unpack_cells(reserve));
                    unpacked.map(|()| command)
                };
                command = self.request.memory.run_blocking(unpack).await?;
            }
            // A command stays in the mailbox if its caller hangs up, and so has to hold the reservation itself.
            let reservation = self.request.memory.reservation();
            let inspect = move |hosted: &HostedWorld, outcome| {
                // The world counts what it has kept of the command.
                reservation.force_resize(0);
                inspect(hosted, outcome)
            };
            let Uncommitted { outcome, commit } =
                world.apply(Change::Command(command), self.precondition, self.receipt, inspect).await?;
            Ok(Uncommitted { outcome: outcome?, commit })
        })
    }
}

impl<T: Send + 'static> Write<T> {
    pub(super) fn new<F>(apply: impl FnOnce(WriteContext) -> F + Send + 'static) -> Self
    where
        F: Future<Output = Result<Uncommitted<T>, ServiceError>> + Send + 'static,
    {
        let apply = Box::new(|context| apply(context).boxed());
        Self { role: Role::Control, is_deletion: false, outcome_items: 0, precondition: None, apply }
    }

    /// A write that is one command.
    fn command(
        command: Command,
        inspect: impl FnOnce(&HostedWorld, Outcome) -> Result<T, ServiceError> + Send + 'static,
    ) -> Self {
        Self::new(|context| context.apply(None, command, inspect))
    }

    /// The same write, whose outcome `encode` turns into a reply.
    #[inline(never)]
    pub fn encoded(self, encode: Box<dyn FnOnce(T) -> Reply + Send>) -> Write<Encoder> {
        let Self { role, is_deletion, outcome_items, precondition, apply } = self;
        let encoder = |outcome| Box::new(|| encode(outcome)) as Encoder;
        let apply = Box::new(|context| apply(context).map_ok(|applied| applied.map(encoder)).boxed());
        Write { role, is_deletion, outcome_items, precondition, apply }
    }

    /// The same write, but refused unless the precondition holds.
    #[must_use]
    pub fn only_if(self, precondition: Option<Precondition>) -> Self {
        Self { precondition, ..self }
    }

    fn deletion(self) -> Self {
        Self { is_deletion: true, ..self }
    }
}

fn put<T>(outcome: &Outcome, value: T) -> Result<Put<T>, ServiceError> {
    Ok(Put { created: matches!(outcome, Outcome::Stored { created: true }), value })
}

async fn with_status(
    service: &Inner,
    request: &Request,
    applied: Uncommitted<UnhashedStatus>,
) -> Result<Uncommitted<Status>, ServiceError> {
    Ok(Uncommitted { outcome: service.complete_status(request, applied.outcome).await?, commit: applied.commit })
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
            (Self::put_world(world, with_hash).apply)(context).await
        })
    }

    /// Creates or replaces the world with one from a backup. Its event numbers jump, as they do after a crash, because
    /// the original may have gone on.
    pub fn restore_world(mut world: Box<World>, with_hash: bool) -> Self {
        Self::new(async move |context| {
            let bytes = context.service.registry.memory_factor() * world.memory();
            context.request.memory.reserve(Priority::Growth, bytes).await?;
            world.skip_events_to(world.seq() + EVENT_JUMP);
            (Self::put_world(world, with_hash).apply)(context).await
        })
    }

    /// Creates or replaces the world with one that is built already.
    pub fn put_world(world: Box<World>, with_hash: bool) -> Self {
        Self::new(async move |WriteContext { service, request, precondition, receipt }| {
            let memory = Some(request.memory.reservation());
            let Uncommitted { outcome: (created, status), commit } = service
                .registry
                .apply_put(request.world.clone(), Replacement { world, with_hash, precondition, receipt, memory })
                .await?;
            Ok(Uncommitted {
                outcome: Put { created, value: service.complete_status(&request, status).await? },
                commit,
            })
        })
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

impl Write<Put<Box<ObjectView>>> {
    /// Spawns, puts, patches or upserts one object.
    pub fn object(op: Op) -> Self {
        Self::command(Command::Object(op), |_, outcome| match outcome {
            Outcome::Object { object, created } => Ok(Put { created, value: object }),
            _ => Err(ServiceError::Internal),
        })
    }
}

impl Write<BatchOutcome> {
    /// Applies all the operations, or none.
    pub fn batch(ops: Vec<BatchOp>) -> Self {
        let outcome_items = ops.len();
        let has_id: Vec<_> = ops.iter().map(|op| matches!(op, BatchOp::Object(_))).collect();
        let write = Self::command(Command::of_batch(ops), |hosted, outcome| {
            let Outcome::Ids(ids) = outcome else { return Err(ServiceError::Internal) };
            let mut ids = ids.into_iter();
            let ids = has_id.into_iter().map(|has_id| if has_id { ids.next() } else { None }).collect();
            Ok(BatchOutcome { tick: hosted.world().current_tick(), ids })
        });
        Self { outcome_items, ..write }
    }
}

impl Write<u64> {
    /// Changes cells of a tile map. The outcome is the tick after which that took effect.
    pub fn edit_tiles(id: Name, blocks: Vec<CellBlock>) -> Self {
        Self::command(Command::EditTiles(id, blocks), |hosted, _| Ok(hosted.world().current_tick()))
    }
}

impl Write<usize> {
    /// Terminates the objects with a tag, or all. The outcome is how many have left.
    pub fn clear(tag: Option<Name>) -> Self {
        let write = Self::command(Command::Clear(tag), |_, outcome| match outcome {
            Outcome::Terminated(count) => Ok(count),
            _ => Err(ServiceError::Internal),
        });
        write.deletion()
    }
}

impl Write<Put<Sprite>> {
    /// Adds or replaces a sprite. The `options` are for a file, since a description has its own.
    pub fn put_sprite(name: Name, source: AssetSource<SpriteSpec>, options: SpriteSpec) -> Self {
        Self::new(async move |context| {
            let (world, memory) = (context.world()?, &context.request.memory);
            let fonts = world.read(|world| world.fonts()).await?;
            let sprite = memory.run_blocking(move |memory| decode_sprite(source, &options, &fonts, memory)).await?;
            memory.reserve(Priority::Growth, sprite.memory()).await?;
            context
                .apply(Some(world), Command::PutSprite(name, sprite.clone()), |_, outcome| put(&outcome, sprite))
                .await
        })
    }
}

fn decode_sprite(
    source: AssetSource<SpriteSpec>,
    options: &SpriteSpec,
    fonts: &[(Name, Font)],
    memory: &RequestMemory,
) -> Result<Sprite, ServiceError> {
    let decode = |spec: &SpriteSpec, bytes: Option<&[u8]>| {
        memory.blocking_reserve_for(Priority::Growth, |reserve| {
            Sprite::load(spec, bytes, &LoadContext { fonts, ..LoadContext::new(reserve) })
        })
    };
    match source {
        // An empty file with a size asks for a blank canvas.
        AssetSource::File(bytes) if bytes.is_empty() && options.width.and(options.height).is_some() => {
            decode(options, None)
        }
        AssetSource::File(bytes) => decode(options, Some(&bytes)),
        AssetSource::Spec(_) if *options != SpriteSpec::default() => {
            Err(Error::invalid("a JSON sprite takes no options in the query; move them into the body").into())
        }
        AssetSource::Spec(spec) => decode(&spec, source_bytes(&spec.file, &spec.base64, &NoFiles)?.as_deref()),
    }
}

impl Write<Sprite> {
    /// Paints onto a sprite. The outcome is the painted sprite.
    pub fn draw(name: Name, stamps: Vec<Stamp>) -> Self {
        Self::command(Command::Draw(name.clone(), stamps), move |hosted, _| Ok(hosted.world().sprite(&name)?))
    }
}

impl Write<Put<()>> {
    pub fn put_font(name: Name, source: AssetSource<FontSpec>) -> Self {
        Self::new(async move |context| {
            let world = context.world()?;
            let decode = move |memory: &RequestMemory| {
                // A font keeps a copy of its file, which is about what the request has reserved so far.
                memory.blocking_reserve_more(Priority::Growth, memory.bytes())?;
                memory.blocking_reserve_for(Priority::Growth, |reserve| {
                    let font = match source {
                        AssetSource::File(bytes) => Font::decode_within(&bytes, reserve),
                        AssetSource::Spec(spec) => decode_font(&spec, &NoFiles, reserve),
                    }?;
                    font.check_drawable().map(|()| font)
                })
            };
            let font = context.request.memory.run_blocking(decode).await?;
            context.apply(Some(world), Command::PutFont(name, font), |_, outcome| put(&outcome, ())).await
        })
    }

    pub fn put_script(name: Name, script: Script) -> Self {
        Self::command(Command::PutScript(name, script), |_, outcome| put(&outcome, ()))
    }

    pub fn put_screen(name: Name, screen: Screen) -> Self {
        Self::command(Command::PutScreen(name, screen), |_, outcome| put(&outcome, ()))
    }
}

impl Write<Put<Sound>> {
    pub fn put_sound(name: Name, source: AssetSource<SoundSpec>) -> Self {
        Self::new(async move |context| {
            let world = context.world()?;
            let check = move |memory: &RequestMemory| {
                // A sound keeps a copy of its file, which is about what the request has reserved so far.
                memory.blocking_reserve_more(Priority::Growth, memory.bytes())?;
                let sound = match source {
                    AssetSource::File(bytes) => Sound::new(bytes.into()),
                    AssetSource::Spec(mut spec) => inline_sound(&mut spec, &NoFiles).and_then(|()| spec.try_into()),
                };
                sound.map_err(ServiceError::from)
            };
            let sound = context.request.memory.run_blocking(check).await?;
            context.apply(Some(world), Command::PutSound(name, sound.clone()), |_, outcome| put(&outcome, sound)).await
        })
    }
}

impl Write<Screen> {
    /// Changes a screen. The outcome is the screen with all its fields.
    pub fn patch_screen(name: Name, patch: ScreenPatch) -> Self {
        Self::command(Command::PatchScreen(name.clone(), patch), move |hosted, _| Ok(hosted.world().screen(&name)?))
    }
}

impl Write<ViewerDetails> {
    /// Changes a viewer. The outcome is the viewer with all its fields.
    pub fn patch_viewer(id: Name, patch: ViewerPatch) -> Self {
        Self::command(Command::PatchViewer(id.clone(), patch), move |hosted, _| Ok(hosted.world().viewer(&id)?))
    }
}

impl Write<Viewer> {
    /// Sends input as a bot, which has the caller's name, or else this one. The outcome is the bot's viewer.
    pub fn bot_input(name: Option<Name>, input: Input) -> Self {
        let write = Self::new(async move |context| {
            let world = context.world()?;
            let caller = &context.request.caller;
            let viewer = world.admit_bot_input(caller.name.clone().or(name), Some(caller.role.of_viewer()))?;
            let (command, outcome) = (Command::Input(viewer.clone(), input), viewer.clone());
            let applied = context.apply(Some(world.clone()), command, |_, _| Ok(outcome)).await;
            applied.inspect_err(|error| world.withdraw_bot_inputs(&[viewer], error))
        });
        Self { role: Role::Play, ..write }
    }
}

impl Write<()> {
    pub fn delete_world() -> Self {
        let write = Self::new(async |WriteContext { service, request, precondition, receipt }| {
            service.registry.apply_delete(&request.world, precondition, receipt).await
        });
        write.deletion()
    }

    pub fn delete_object(id: Name) -> Self {
        let mut patch = Patch::default();
        patch.id = Some(id);
        Self::delete(Command::Object(Op { kind: OpKind::Delete, patch }))
    }

    pub fn delete_sprite(name: Name) -> Self {
        Self::delete(Command::DeleteSprite(name))
    }

    pub fn delete_font(name: Name) -> Self {
        Self::delete(Command::DeleteFont(name))
    }

    pub fn delete_sound(name: Name) -> Self {
        Self::delete(Command::DeleteSound(name))
    }

    pub fn delete_script(name: Name) -> Self {
        Self::delete(Command::DeleteScript(name))
    }

    pub fn delete_screen(name: Name) -> Self {
        Self::delete(Command::DeleteScreen(name))
    }

    fn delete(command: Command) -> Self {
        Self::command(command, |_, _| Ok(())).deletion()
    }
}

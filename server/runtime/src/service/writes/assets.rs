//! The writes to sprites, fonts, sounds, scripts and screens.

use spritecast_engine::{
    Command, Error, Font, LoadContext, Script, Sound, Sprite,
    spec::{FontSpec, Name, Screen, ScreenPatch, SoundSpec, SpriteSpec, Stamp},
};

use super::{Put, Write, put};
use crate::{
    error::ServiceError,
    memory::Priority,
    scene::{NoFiles, decode_font, inline_sound, source_bytes},
    service::request::RequestMemory,
};

/// A sprite, a font or a sound that is still to be decoded.
pub enum AssetSource<Spec> {
    /// The bytes of a file.
    File(Vec<u8>),
    /// A description, which holds any file as base64.
    Spec(Spec),
}

impl Write<Put<Sprite>> {
    /// Adds or replaces a sprite. The `options` are for a file, since a description has its own.
    pub fn put_sprite(name: Name, source: AssetSource<SpriteSpec>, options: SpriteSpec) -> Self {
        Self::new(async move |context| {
            let (world, memory) = (context.world()?, &context.request.memory);
            let fonts = world.read(|world| world.fonts()).await?;
            let sprite = memory.run_blocking(move |memory| decode_sprite(source, &options, &fonts, memory)).await?;
            memory.reserve(Priority::Growth, sprite.memory()).await?;
            context.apply(world, Command::PutSprite(name, sprite.clone()), |_, outcome| put(&outcome, sprite)).await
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
            context.apply(world, Command::PutFont(name, font), |_, outcome| put(&outcome, ())).await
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
            context.apply(world, Command::PutSound(name, sound.clone()), |_, outcome| put(&outcome, sound)).await
        })
    }
}

impl Write<Screen> {
    /// Changes a screen. The outcome is the screen with all its fields.
    pub fn patch_screen(name: Name, patch: ScreenPatch) -> Self {
        Self::command(Command::PatchScreen(name.clone(), patch), move |hosted, _| Ok(hosted.world().screen(&name)?))
    }
}

impl Write<()> {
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
}

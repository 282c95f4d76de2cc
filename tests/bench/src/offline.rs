//! CPU time of the engine, the compositor and the encoder, on one thread of this process.

use std::{fs, path::Path, sync::Arc};

use spritecast_engine::{
    Error, Font, Sprite, Tuning, World,
    spec::{FontSpec, Scene, SpriteSpec},
};
use spritecast_protocol::{
    Camera, Codec, Cursor, Decoder, DisplayList, Encoder, Hello, Pixmap, RASTER_CACHE_BYTES, RasterCache, Rasterizer,
    Role, Update, ViewerMessage, WorldRect, render_plain,
};

use crate::{error::Result, scene::TICK_RATE, stopwatch::Stopwatch};

/// A world that ticks on one thread.
pub fn load(path: &Path) -> Result<World> {
    load_on(path, 1)
}

/// A world that ticks on up to so many threads.
pub fn load_on(path: &Path, threads: usize) -> Result<World> {
    let scene: Scene = serde_json::from_slice(&fs::read(path)?)?;
    let read = |file: &Option<String>| {
        let file = file.as_deref().unwrap_or_default();
        fs::read(path.with_file_name(file)).map_err(|error| Error::invalid(format!("cannot read {file}: {error}")))
    };
    let sprite = |spec: SpriteSpec| Sprite::decode(&spec, Some(&read(&spec.file)?));
    let scene = scene.convert(sprite, |spec: FontSpec| Font::decode(&read(&spec.file)?))?;
    Ok(World::with_tuning(scene, Tuning { scripts: &spritecast_script::Luau, threads, ..Tuning::default() })?)
}

/// Milliseconds for a tick. The first, which builds lasting state, is left out, as the peers' is.
pub fn tick_ms(world: &mut World, ticks: u32) -> f64 {
    let mut watch = Stopwatch::default();
    world.tick();
    watch.time(|| (0..ticks).for_each(|_| world.tick()));
    watch.ms / f64::from(ticks)
}

/// The least [`tick_ms`] of several rounds, after half a second of ticks in which still objects fall asleep.
pub fn settled_tick_ms(scene: &Path, ticks: u32, rounds: u32) -> Result<f64> {
    let mut world = load(scene)?;
    world.skip((TICK_RATE / 2).into());
    Ok((0..rounds).map(|_| tick_ms(&mut world, ticks)).fold(f64::INFINITY, f64::min))
}

fn list_of(world: &mut World, view: WorldRect) -> DisplayList {
    world.display(&[view.into()]).remove(0)
}

/// Milliseconds that the world's thread spends on a tick with one watched view: the tick, and the view's list.
pub fn world_thread_ms(world: &mut World, view: WorldRect, ticks: u32) -> f64 {
    let mut watch = Stopwatch::default();
    list_of(world, view);
    for _ in 0..ticks {
        watch.time(|| {
            world.tick();
            list_of(world, view);
        });
    }
    watch.ms / f64::from(ticks)
}

fn check(picture: Option<&Pixmap>, world: &mut World, view: WorldRect) -> Result<()> {
    let is_right = picture == Some(&render_plain(&list_of(world, view), Camera::default())?);
    if is_right { Ok(()) } else { Err("the picture differs from one drawn pixel by pixel".into()) }
}

/// Milliseconds to list what a view shows and draw all of it, after each of so many ticks.
pub fn redraw_ms(world: &mut World, view: WorldRect, ticks: u32) -> Result<f64> {
    let (mut watch, mut rasterizer, camera) = (Stopwatch::default(), Rasterizer::default(), Camera::default());
    let mut picture = rasterizer.render(&list_of(world, view), camera)?;
    for _ in 0..ticks {
        world.tick();
        watch.time(|| rasterizer.render_into(&list_of(world, view), camera, &mut picture))?;
    }
    check(Some(&picture), world, view)?;
    Ok(watch.ms / f64::from(ticks))
}

/// Milliseconds a tick at the two ends of a stream.
pub struct CodecTimes {
    /// To list the view, draw it, encode it and take its checksums.
    pub encode_ms: f64,
    /// To decode, composite and check it.
    pub decode_ms: f64,
}

pub fn codec_times(scene: &Path, view: WorldRect, codec: Codec, ticks: u32) -> Result<CodecTimes> {
    let (mut world, mut encoder, mut cursor) =
        (load(scene)?, Encoder::new(codec, RasterCache::new(RASTER_CACHE_BYTES)), Cursor::new());
    let (mut decoder, mut encoding, mut decoding) = (Decoder::new(), Stopwatch::default(), Stopwatch::default());
    decoder.feed(&Hello { codec, role: Role::View, viewer: "bench".into() }.encode())?;
    for tick in 0..=ticks {
        let messages = encoding.time(|| -> Result<_> {
            encoder.encode(&Arc::new(list_of(&mut world, view)).into(), Camera::default())?;
            if tick % TICK_RATE == 0 {
                encoder.heartbeat(tick.into(), false);
            }
            Ok(encoder.poll(&mut cursor))
        })?;
        for message in messages {
            if decoding.time(|| decoder.feed(&message))? == Update::ChecksumFailure {
                return Err(format!("the decoded picture of tick {tick} is wrong").into());
            }
        }
        if let Some(ViewerMessage::Ack(frames)) = decoder.reply() {
            cursor.acknowledge(frames)?;
        }
        if tick == 0 {
            // The first frame is left out.
            encoding = Stopwatch::default();
            decoding = Stopwatch::default();
        }
        if tick < ticks {
            world.tick();
        }
    }
    check(decoder.picture(), &mut world, view)?;
    Ok(CodecTimes { encode_ms: encoding.ms / f64::from(ticks), decode_ms: decoding.ms / f64::from(ticks) })
}

//! A decoder that is sent malformed messages refuses them or draws some picture, and never panics or exceeds its
//! limits.

use bytes::Bytes;
use fastrand::Rng;

use super::CODECS;
use super::art::Art;
use super::scene::Scene;
use super::viewer::Viewer;
use crate::geometry::WorldRect;
use crate::limits::{MAX_BODY_BYTES, MAX_SLOT_BYTES};
use crate::raster::RasterCache;
use crate::stream::decoder::Decoder;
use crate::stream::encoder::Encoder;
use crate::wire::bits::BitWriter;
use crate::wire::error::DecodeError;
use crate::wire::hello::Codec;
use crate::wire::message::{MAX_MESSAGE_BYTES, tag};
use crate::wire::packed;
use crate::wire::reader::Reader;
use crate::wire::viewer::{Modifiers, Pointer, PointerAction, PointerDetails, ViewerMessage};
use crate::wire::writer::Writer;
use crate::zoom::{Camera, Fit, Scale, Zoom};

fn record(codec: Codec, seed: u64) -> Vec<Bytes> {
    let (mut scene, mut art) = (Scene::random(seed), Art::new(seed));
    let (mut encoder, mut viewer) =
        (Encoder::with_unused_limit(codec, RasterCache::new(0), 10_000), Viewer::new(codec));
    for _ in 0..10 {
        scene.random_step();
        art.random_step();
        encoder
            .encode(&(if codec == Codec::Vector { art.list() } else { scene.list() }).into(), Camera::default())
            .unwrap();
        viewer.catch_up(&mut encoder);
    }
    viewer.log
}

fn mutate(rng: &mut Rng, bytes: &mut Vec<u8>) {
    // Mutations favour the start of a message, where the fields are. The rest is pixels, for which any value is valid.
    let reach = [24, 200, usize::MAX][rng.usize(..3)];
    let at = rng.usize(..=bytes.len().min(reach));
    match rng.u8(..8) {
        0 => bytes.truncate(at),
        1 => bytes.insert(at, rng.u8(..)),
        2 => _ = bytes.splice(at..at, [[0xff, 0xff, 0xff, 0xff, 0x0f], [0, 0, 0, 1, 0xff]][rng.usize(..2)]),
        _ if at == bytes.len() => bytes.push(rng.u8(..)),
        3 => _ = bytes.remove(at),
        4 => bytes[at] = rng.u8(..),
        _ => bytes[at] ^= 1 << rng.u8(..8),
    }
}

/// Mutates a message. A packed one is usually unpacked first, since Zstandard would reject most changes to compressed
/// bytes.
fn mutate_message(rng: &mut Rng, message: &[u8]) -> Bytes {
    let mut reader = Reader(message);
    let kind = reader.byte().unwrap_or(0);
    let is_packed = (kind == tag::IMAGES || (kind == tag::PIXELS && reader.uint::<u64>().is_ok())) && rng.u8(..5) > 0;
    let content = is_packed.then(|| packed::unpack(reader.0).ok()).flatten();
    let mut out = message.to_vec();
    match content.map(Vec::from) {
        Some(mut content) => {
            mutate(rng, &mut content);
            out.truncate(message.len() - reader.0.len());
            out.uint(content.len() as u64);
            out.extend(content);
        }
        None => mutate(rng, &mut out),
    }
    out.into()
}

#[test]
fn mutated_streams_never_panic() {
    let mut rng = Rng::with_seed(1);
    for codec in CODECS {
        let (mut refused, mut survived) = (0, 0);
        for seed in 0..8 {
            let original = record(codec, seed);
            for _ in 0..250 {
                let mut stream = original.clone();
                for _ in 0..rng.u8(1..3) {
                    let (at, other) = (rng.usize(1..stream.len()), rng.usize(..stream.len()));
                    match rng.u8(..10) {
                        0 => _ = stream.remove(at),
                        1 => stream.swap(at, other),
                        _ => stream[at] = mutate_message(&mut rng, &stream[at]),
                    }
                }
                let mut decoder = Decoder::new();
                match stream.iter().try_for_each(|message| decoder.feed(message).map(drop)) {
                    Ok(()) => survived += 1,
                    Err(_) => refused += 1,
                }
            }
        }
        assert!(refused > 200 && survived > 200, "{codec:?}: {refused} refused, {survived} survived");
    }
}

#[test]
fn mutated_viewer_messages_never_panic() {
    let mut rng = Rng::with_seed(2);
    let modifiers = Modifiers::new([true, false, true, false]);
    let pointer = Pointer { action: PointerAction::Up, position: [3, -4], button: 0, buttons: 0, delta: [0.0; 2] };
    let inputs = [
        ViewerMessage::key("KeyA", true),
        ViewerMessage::Key { down: false, code: "KeyA".into(), modifiers },
        ViewerMessage::Pointer(pointer, PointerDetails { id: 9, modifiers, cancelled: true }),
        ViewerMessage::Text("ça".into()),
    ];
    let view = WorldRect::new(-5, 9, 640, 480);
    let [zoom, fit] = [Scale::Zoom(Zoom::MAX), Scale::Fit(Fit::new(1_280, 720).unwrap())];
    let scales = [
        ViewerMessage::Scale { scale: zoom, view: None, is_gesture: true },
        ViewerMessage::Scale { scale: fit, view: Some(view), is_gesture: false },
    ];
    for message in [ViewerMessage::Ack(300), ViewerMessage::View(view)].into_iter().chain(scales).chain(inputs) {
        assert_eq!(ViewerMessage::decode(&message.encode()).as_ref(), Ok(&message));
        for _ in 0..2000 {
            let mut bytes = message.encode().to_vec();
            mutate(&mut rng, &mut bytes);
            if let Ok(decoded) = ViewerMessage::decode(&bytes) {
                assert_eq!(ViewerMessage::decode(&decoded.encode()), Ok(decoded));
            }
        }
    }
}

fn images(content: &[u8]) -> Vec<u8> {
    [vec![tag::IMAGES], packed::pack(content)].concat()
}

#[test]
fn claims_of_great_size_are_refused_before_any_memory_is_taken() {
    let feed = |codec, message: &[u8]| Viewer::new(codec).decoder.feed(message);
    let mut bomb = vec![tag::IMAGES];
    bomb.uint(1u64 << 40);
    assert_eq!(feed(Codec::Sprites, &bomb), Err(DecodeError::Limit("a message's content")));

    let mut giant = vec![0];
    [60_000u32; 2].into_iter().for_each(|side| giant.uint(side));
    assert_eq!(feed(Codec::Sprites, &images(&giant)), Err(DecodeError::Limit("an image's size")));

    let mut view = Vec::new();
    view.rect(WorldRect::new(0, 0, 16_384, 16_384));
    let frame = [vec![tag::PIXELS, 0], packed::pack(&view)].concat();
    assert_eq!(feed(Codec::Pixels, &frame), Err(DecodeError::Limit("a view's size")));

    let mut step = BitWriter::default();
    step.bits(0b0101u8, 4);
    let frame = [vec![tag::SPRITES, 0], step.finish().repeat(1000)].concat();
    assert_eq!(feed(Codec::Sprites, &frame), Err(DecodeError::Limit("the steps of a frame")));
}

#[test]
fn endless_parts_and_endless_images_meet_a_limit() {
    let mut decoder = Viewer::new(Codec::Sprites).decoder;
    let part = vec![tag::PART; MAX_MESSAGE_BYTES];
    let taken = (0..10_000).take_while(|_| decoder.feed(&part).is_ok()).count();
    assert_eq!(taken as u64, MAX_BODY_BYTES / MAX_MESSAGE_BYTES as u64);

    decoder = Viewer::new(Codec::Sprites).decoder;
    let mut content = vec![0];
    [2048u32; 2].into_iter().for_each(|side| content.uint(side));
    content.resize(content.len() + (16 << 20), 0);
    let taken = (0..100).take_while(|&slot| {
        content[0] = slot;
        decoder.feed(&images(&content)).is_ok()
    });
    assert_eq!(taken.count() as u64, MAX_SLOT_BYTES / (16 << 20));
}

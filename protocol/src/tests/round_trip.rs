//! Through every codec, and however viewers stall or rejoin, a viewer's picture equals that of the reference renderer.

use std::sync::Arc;

use fastrand::Rng;

use super::CODECS;
use super::scene::{Scene, image};
use super::viewer::{Viewer, encoder};
use crate::blit_list::Blit;
use crate::compositor::render_plain;
use crate::display::DisplayList;
use crate::limits::{MAX_LIVE_SLOTS, MAX_UNUSED_BYTES};
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;
use crate::raster::RasterCache;
use crate::stream::decoder::Decoder;
use crate::stream::encoder::Encoder;
use crate::wire::hello::Codec;
use crate::zoom::Camera;

/// Receives what is due. If that is a frame, its picture must equal `expected`, and differ from the previous picture
/// only inside the dirty rectangles.
fn check(viewer: &mut Viewer, encoder: &mut Encoder, expected: &Pixmap, context: &str) {
    let (frames, mut before) = (viewer.decoder.frames(), viewer.decoder.picture().cloned());
    viewer.receive(encoder);
    if viewer.decoder.frames() == frames {
        return;
    }
    assert!(viewer.decoder.picture() == Some(expected), "wrong picture: {context}");
    let Some(before) = before.as_mut().filter(|before| before.bounds() == expected.bounds()) else { return };
    let dirty = viewer.decoder.dirty();
    for (index, rect) in dirty.iter().enumerate() {
        assert!(!dirty[..index].iter().any(|other| other.overlaps(*rect)), "{context}");
        let columns = rect.x() as usize..rect.right() as usize;
        for y in rect.y() as u32..rect.bottom() as u32 {
            before.row_mut(y)[columns.clone()].copy_from_slice(&expected.row(y)[columns.clone()]);
        }
    }
    assert!(before == expected, "a change outside the dirty rectangles: {context}");
}

fn run(codec: Codec, seed: u64) {
    let (mut scene, mut rng) = (Scene::random(seed), Rng::with_seed(!seed));
    let unused_limit = [MAX_UNUSED_BYTES, 20_000, 0][seed as usize % 3];
    let mut encoder = Encoder::with_unused_limit(codec, RasterCache::new(0), unused_limit);
    // Each viewer is paired with the round until which it is stalled. The first viewer never stalls.
    let mut viewers: Vec<_> = (0..4).map(|_| (Viewer::new(codec), 0)).collect();
    let mut live = 0;
    for round in 0..200 {
        let context = format!("{codec:?}, seed {seed}, round {round}");
        scene.random_step();
        let list = scene.list();
        let expected = render_plain(&scene.blits()).unwrap();
        if rng.u8(..150) == 0 {
            encoder = Encoder::with_unused_limit(codec, RasterCache::new(0), unused_limit);
        }
        encoder.encode(&list.clone().into(), Camera::default()).unwrap();
        if rng.u8(..5) == 0 {
            encoder.heartbeat(list.tick, false);
        }
        let frames = viewers[0].0.decoder.frames();
        for (index, (viewer, stalled_until)) in viewers.iter_mut().enumerate() {
            match rng.u8(..60) {
                _ if index == 0 => {}
                0 => *viewer = Viewer::new(codec),
                1 => viewer.cursor.refresh(),
                2..5 => *stalled_until = round + rng.u32(..40),
                5..12 => continue,
                _ => {}
            }
            let is_stalled = round < *stalled_until;
            if !is_stalled {
                viewer.send_replies();
            }
            check(viewer, &mut encoder, &expected, &context);
            assert!(is_stalled || viewer.decoder.picture() == Some(&expected), "not up to date: {context}");
        }
        if viewers[0].0.decoder.frames() > frames {
            live = list.image_bytes();
        }
        assert!(codec == Codec::Pixels || viewers[0].0.decoder.image_bytes() <= live + unused_limit, "{context}");
    }
}

#[test]
fn pixels_viewers_see_the_right_picture() {
    (0..24).for_each(|seed| run(Codec::Pixels, seed));
}

#[test]
fn sprites_viewers_see_the_right_picture() {
    (0..24).for_each(|seed| run(Codec::Sprites, seed));
}

#[test]
fn vector_viewers_see_the_right_picture() {
    (0..24).for_each(|seed| run(Codec::Vector, seed));
}

#[test]
fn a_relay_passes_the_picture_on_in_any_codec() {
    for (upstream, downstream) in CODECS.into_iter().flat_map(|upstream| CODECS.map(|other| (upstream, other))) {
        let mut scene = Scene::random(7);
        let (mut owner, mut relay) = (encoder(upstream), encoder(downstream));
        let (mut subscriber, mut viewer) = (Viewer::with(upstream, Decoder::for_relay()), Viewer::new(downstream));
        for _ in 0..150 {
            scene.random_step();
            let list = scene.list();
            owner.encode(&list.clone().into(), Camera::default()).unwrap();
            owner.heartbeat(list.tick, false);
            subscriber.catch_up(&mut owner);
            relay.encode(&subscriber.decoder.display_list().unwrap().into(), Camera::default()).unwrap();
            relay.heartbeat(subscriber.decoder.tick(), false);
            viewer.catch_up(&mut relay);
            assert!(viewer.decoder.picture() == Some(&render_plain(&scene.blits()).unwrap()));
            assert_eq!((viewer.decoder.tick(), viewer.decoder.view()), (list.tick, list.view));
        }
        assert_eq!(subscriber.decoder.picture().is_some(), upstream == Codec::Pixels);
    }
}

#[test]
fn a_scene_with_more_images_than_slots_still_arrives() {
    let mut list = Scene::new(0, 300, 300).blits();
    for index in 0..MAX_LIVE_SLOTS as u32 + 20_000 {
        list.images.push(image(1, 1, |_, _| Pixel((index | 0xff << 24).to_le_bytes())));
        list.items.push(Blit { key: index.into(), ..Blit::fixed(index, [index as i32 % 300, index as i32 / 300]) });
    }
    for codec in CODECS {
        let (mut encoder, mut viewer, mut list) = (encoder(codec), Viewer::new(codec), list.clone());
        for kept in [list.items.len(), list.items.len() - 1, MAX_LIVE_SLOTS as usize - 1, 10] {
            list.items.truncate(kept);
            list.images.truncate(kept);
            encoder.encode(&Arc::new(DisplayList::from_blits(&list)).into(), Camera::default()).unwrap();
            viewer.catch_up(&mut encoder);
            assert!(viewer.decoder.picture() == Some(&render_plain(&list).unwrap()));
        }
    }
}

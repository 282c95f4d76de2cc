//! Viewers who share a `vector` stream, each with a private layer.

use std::sync::Arc;

use super::scene::{Scene, noise};
use super::viewer::{Viewer, encoder};
use crate::display::{DisplayList, Figure, Item};
use crate::layer::{PrivateLayer, Splice};
use crate::raster::render_plain;
use crate::stream::decoder::{Decoder, Update};
use crate::stream::encoder::Encoder;
use crate::stream::layer::LayerRefused;
use crate::wire::hello::Codec;
use crate::wire::message::tag;
use crate::zoom::Camera;

/// Two items that move, one in front of all shared items and one behind `depth` of them.
fn layer(figure: &Figure, tick: u64, depth: u32) -> PrivateLayer {
    let mut list = PrivateLayer::empty_list(tick);
    let figure = list.add_figure(figure.clone());
    list.items.extend([1, 2].map(|key| Item::new(key, figure, [(tick / key) as i32, 20 * key as i32])));
    PrivateLayer { list: Arc::new(list), splices: [0, depth].map(|shared| Splice { shared, private: 1 }).into() }
}

fn receive(viewer: &mut Viewer, encoder: &mut Encoder, layer: Option<&PrivateLayer>) {
    for message in encoder.poll_with(&mut viewer.cursor, layer).unwrap() {
        assert_ne!(viewer.decoder.feed(&message).unwrap(), Update::ChecksumFailure);
        viewer.log.push(message);
    }
}

fn busy_scene() -> Scene {
    let mut scene = Scene::new(5, 96, 64);
    (0..12).for_each(|_| _ = scene.spawn());
    scene
}

#[test]
fn each_viewer_shows_its_own_layer_whatever_it_skips() {
    let (mut scene, mut encoder) = (busy_scene(), encoder(Codec::Vector));
    let mut viewers = [(); 3].map(|()| Viewer::new(Codec::Vector));
    // The largest takes a message in parts.
    let figures = [9, 30, 400].map(|side| Figure::Image(noise(&mut scene.rng, side, side)));
    for round in 0..150 {
        if round % 10 < 7 {
            scene.advance();
        }
        let list = scene.list();
        encoder.encode(&list.clone().into(), Camera::default()).unwrap();
        encoder.heartbeat(scene.tick, false);
        for (viewer, figure) in viewers.iter_mut().zip(&figures) {
            let depth = scene.rng.u32(..=list.items.len() as u32 / 2);
            let layer = (scene.rng.u8(..5) > 0).then(|| layer(figure, round, depth));
            match scene.rng.u8(..40) {
                0 if round > 100 => viewer.cursor.refresh(),
                _ if round % 50 < 30 => viewer.send_replies(),
                _ => {}
            }
            receive(viewer, &mut encoder, layer.as_ref());
            if viewer.cursor.is_current() {
                let whole = layer.map_or(DisplayList::clone(&list), |layer| layer.spliced_into(&list).unwrap());
                assert!(viewer.decoder.picture() == Some(&render_plain(&whole, Camera::default()).unwrap()), "{round}");
            }
        }
    }
    let counts = viewers.map(|viewer| (viewer.cursor.skipped_frames(), viewer.decoder.frames()));
    assert!(counts.iter().all(|&(skipped, frames)| skipped > 0 && frames > 50), "{counts:?}");
}

#[test]
fn the_shared_frames_are_the_same_bytes_and_a_still_layer_costs_none() {
    let (mut scene, mut encoder) = (busy_scene(), encoder(Codec::Vector));
    let [mut plain, mut private] = [(); 2].map(|()| Viewer::new(Codec::Vector));
    let layer = layer(&Figure::Image(noise(&mut scene.rng, 9, 9)), 0, 0);
    for _ in 0..20 {
        scene.advance();
        encoder.encode(&scene.list().into(), Camera::default()).unwrap();
        plain.catch_up(&mut encoder);
        private.send_replies();
        receive(&mut private, &mut encoder, Some(&layer));
        assert_eq!(private.log.len(), plain.log.len() + 1);
    }
    assert_eq!(plain.log.last().unwrap().as_ptr(), private.log.last().unwrap().as_ptr());

    let message = private.log.iter().find(|message| message[0] == tag::LAYER).unwrap();
    for index in 1..message.len().min(80) {
        let (mut decoder, mut damaged) = (Decoder::new(), message.to_vec());
        damaged[index] ^= 1 << (index % 8);
        let rest = private.log[2..].iter().map(|message| &message[..]);
        // It may be refused or not, but must not panic.
        _ = [&private.log[0][..], &damaged].into_iter().chain(rest).try_for_each(|it| decoder.feed(it).map(drop));
    }

    let mut sprites = super::viewer::encoder(Codec::Sprites);
    sprites.encode(&scene.list().into(), Camera::default()).unwrap();
    assert_eq!(sprites.poll_with(&mut Default::default(), Some(&layer)), Err(LayerRefused));
}

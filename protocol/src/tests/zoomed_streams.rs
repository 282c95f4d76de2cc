//! Lists with figures, poses and groups arrive whole through every codec and at every scale, and cost few bytes.

use std::sync::Arc;

use fastrand::Rng;

use super::CODECS;
use super::art::{Art, random_scale};
use super::scene::{Scene, image};
use super::viewer::{Viewer, encoder};
use crate::blit_list::MotionHint;
use crate::display::{DisplayList, Figure, Item, Pose};
use crate::geometry::WorldRect;
use crate::limits::MAX_LIVE_SLOTS;
use crate::pixel::Pixel;
use crate::raster::Rasterizer;
use crate::stream::decoder::Decoder;
use crate::wire::hello::Codec;
use crate::zoom::{Camera, Scale};

#[test]
fn every_viewer_sees_the_picture_at_its_own_scale() {
    for (seed, codec) in (0..36).zip(CODECS.into_iter().cycle()) {
        let (mut art, mut rng, mut rasterizer) = (Art::new(seed), Rng::with_seed(!seed), Rasterizer::default());
        let (mut encoder, server_scale) = (encoder(codec), random_scale(&mut rng));
        // Each viewer has its scale, and the round until which it is stalled. Only `vector` viewers choose a scale.
        let mut viewers: Vec<_> = (0..3).map(|_| (Viewer::new(codec), Default::default(), 0)).collect();
        for round in 0..60 {
            art.random_step();
            let list = art.list();
            encoder.encode(&list.clone().into(), server_scale.camera(list.view)).unwrap();
            encoder.heartbeat(list.tick, false);
            for (viewer, scale, stalled_until) in &mut viewers {
                match rng.u8(..30) {
                    0 => (*viewer, *scale) = (Viewer::new(codec), Default::default()),
                    1 => *stalled_until = round + rng.u32(..20),
                    2..5 => *scale = random_scale(&mut rng),
                    _ => {}
                }
                *scale = if codec == Codec::Vector { *scale } else { server_scale };
                viewer.decoder.set_scale(*scale).unwrap();
                if round < *stalled_until {
                    viewer.receive(&mut encoder);
                    continue;
                }
                viewer.catch_up(&mut encoder);
                let camera = scale.camera(list.view);
                let expected = rasterizer.render(&list, camera).unwrap();
                assert!(viewer.decoder.picture() == Some(&expected), "{codec:?}, seed {seed}, round {round}");
                assert_eq!((viewer.decoder.view(), viewer.decoder.camera()), (list.view, camera));
            }
        }
    }
}

#[test]
fn a_relay_passes_a_list_on_for_about_the_same_bytes() {
    let (mut art, mut owner, mut relay) = (Art::new(5), encoder(Codec::Vector), encoder(Codec::Vector));
    let (mut subscriber, mut viewer) = (Viewer::with(Codec::Vector, Decoder::for_relay()), Viewer::new(Codec::Vector));
    let (mut upstream, mut downstream) = (0, 0);
    for _ in 0..200 {
        art.random_step();
        let list = art.list();
        owner.encode(&list.clone().into(), Camera::default()).unwrap();
        upstream += subscriber.catch_up(&mut owner);
        relay.encode(&subscriber.decoder.display_list().unwrap().into(), Camera::default()).unwrap();
        downstream += viewer.catch_up(&mut relay);
        assert_eq!(viewer.decoder.display_list().unwrap().checksum(), list.checksum());
    }
    assert!(downstream < upstream + upstream / 20, "{upstream} bytes became {downstream}");
}

/// The mean bytes of a tick, after the first second, for 200 items that `item` places by their number and the tick.
fn bytes_a_tick(item: impl Fn(f64, f64, &mut Pose) -> Item) -> usize {
    let (mut encoder, mut viewer) = (encoder(Codec::Vector), Viewer::with(Codec::Vector, Decoder::for_relay()));
    let figure = Figure::Image(image(8, 8, |_, _| Pixel([255; 4])));
    let mut total = 0;
    for tick in 0..240 {
        let mut list = DisplayList::new(tick, WorldRect::new(0, 0, 900, 900), [900; 2], Pixel::TRANSPARENT);
        list.add_figure(figure.clone());
        for number in 0..200_u32 {
            let mut pose = Pose::DEFAULT;
            let item = item(f64::from(number), tick as f64, &mut pose);
            let pose = list.add_pose(pose);
            list.items.push(Item { key: number.into(), pose, ..item });
        }
        encoder.encode(&Arc::new(list).into(), Camera::default()).unwrap();
        total += viewer.catch_up(&mut encoder) * usize::from(tick >= 60);
    }
    total / 180
}

#[test]
fn steady_spinning_fading_growing_and_falling_are_predicted() {
    let split = |value: f64| (value.floor() as i32, (value.rem_euclid(1.0) * 65_536.0) as u16);
    let still = Item::new(0, 0, [0; 2]);
    let spinning = bytes_a_tick(|number, tick, pose| {
        let (angle, fraction) = split((300.0 + 3.71 * number) * tick);
        (pose.angle, pose.fractions[0]) = (angle as u16, fraction);
        still
    });
    let fading = bytes_a_tick(|number, tick, _| {
        let (opacity, opacity_fraction) = split(254.0 - (0.3 + number / 301.0) * tick);
        Item { opacity: opacity as u8, opacity_fraction, ..still }
    });
    let growing = bytes_a_tick(|number, tick, pose| {
        let (side, fraction) = split(10.0 + (0.2 + number / 77.0) * tick);
        (pose.size, pose.fractions) = ([side; 2], [0, fraction, fraction]);
        still
    });
    let falling = bytes_a_tick(|number, tick, _| {
        let height = |tick: f64| 0.0531 * tick * tick - number / 13.0 * tick;
        let ((y, fraction), velocity) =
            (split(height(tick)), ((height(tick) - height(tick - 1.0)) * 65_536.0).round() as i32);
        Item { position: [0, y], motion: [MotionHint::default(), MotionHint { fraction, velocity }], ..still }
    });
    assert!(spinning < 15 && fading < 15 && growing < 20 && falling < 50, "{spinning} {fading} {growing} {falling}");
}

#[test]
fn plain_sprites_take_no_more_bytes_than_with_the_sprites_codec() {
    for (seed, view) in [(1, 1_280), (2, 300)] {
        let [sprites, vector] = [Codec::Sprites, Codec::Vector].map(|codec| {
            let (mut scene, mut encoder) = (Scene::new(seed, 1_280, 720), encoder(codec));
            let mut viewer = Viewer::with(codec, Decoder::for_relay());
            scene.view = WorldRect::new(0, 0, view, 720);
            (0..500).for_each(|_| _ = scene.spawn());
            let mut tick = || {
                scene.advance();
                encoder.encode(&scene.list().into(), Camera::default()).unwrap();
                viewer.catch_up(&mut encoder)
            };
            (0..300).map(|_| tick()).skip(1).sum::<usize>()
        });
        assert!(vector <= sprites, "{vector} bytes against {sprites}");
    }
}

#[test]
fn a_list_that_is_sent_as_one_picture_stays_in_its_place_at_each_zoom_of_its_class() {
    let (red, view) = (Pixel([255, 0, 0, 255]), WorldRect::new(-20, 0, 40, 20));
    let mut list = DisplayList::new(0, view, [20, 20], red);
    for key in 0..=MAX_LIVE_SLOTS {
        let figure = list.add_figure(Figure::Image(image(1, 1, |_, _| Pixel([key as u8, (key >> 8) as u8, 0, 255]))));
        list.items.push(Item::new(key, figure, [19, 0]));
    }
    let mut encoder = encoder(Codec::Vector);
    encoder.encode(&Arc::new(list).into(), Camera::default()).unwrap();
    assert!(!encoder.takes_layers());
    for (zoom, edge) in [("1", 20), ("0.6", 12)] {
        let mut viewer = Viewer::new(Codec::Vector);
        viewer.decoder.set_scale(Scale::Zoom(zoom.parse().unwrap())).unwrap();
        viewer.receive(&mut encoder);
        let row = viewer.decoder.picture().unwrap().row(8);
        assert_eq!([row[edge - 2], row[edge + 2]], [Pixel::TRANSPARENT, red], "at {zoom}");
    }
}

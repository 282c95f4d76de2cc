//! The bytes that typical scenes take on the wire, including headers and heartbeats. The images are noise, which cannot
//! be compressed.

use super::CODECS;
use super::scene::{Scene, blob, image, noise, stroked};
use super::viewer::{Viewer, encoder};
use crate::blit_list::Background;
use crate::compositor::render;
use crate::geometry::WorldRect;
use crate::pixel::Pixel;
use crate::wire::hello::Codec;
use crate::zoom::Camera;

fn swarm(count: usize) -> Scene {
    let mut scene = Scene::new(11, 1280, 720);
    (0..count).for_each(|_| _ = scene.spawn());
    scene
}

/// Runs `ticks` ticks to warm up, and returns the mean bytes per tick over as many again.
fn bytes_per_tick(codec: Codec, scene: &mut Scene, ticks: usize, mut change: impl FnMut(&mut Scene)) -> usize {
    let (mut encoder, mut viewer) = (encoder(codec), Viewer::new(codec));
    let mut total = 0;
    for tick in 0..2 * ticks {
        scene.advance();
        change(scene);
        encoder.encode(&scene.list().into(), Camera::default()).unwrap();
        if tick % 60 == 0 {
            encoder.heartbeat(scene.tick, false);
        }
        total += viewer.catch_up(&mut encoder) * usize::from(tick >= ticks);
    }
    assert!(viewer.decoder.picture() == Some(&render(&scene.blits()).unwrap()));
    total / ticks
}

#[track_caller]
fn assert_under(bytes: usize, limit: usize) {
    assert!(bytes < limit, "{bytes} bytes, where the limit is {limit}");
}

#[test]
fn straight_flight_costs_the_sprites_codec_a_tenth_of_a_byte_per_object() {
    assert_under(bytes_per_tick(Codec::Sprites, &mut swarm(1000), 100, |_| {}), 70);
}

#[test]
fn random_motion_costs_the_sprites_codec_under_three_bytes_per_object() {
    let shake = |scene: &mut Scene| {
        let Scene { objects, rng, .. } = scene;
        objects.iter_mut().for_each(|object| object.velocity = [(); 2].map(|()| rng.f64() * 6.0 - 3.0));
    };
    assert_under(bytes_per_tick(Codec::Sprites, &mut swarm(1000), 10, shake), 3000);
}

#[test]
fn orbits_fades_and_spins_are_cheap_with_sprites() {
    let orbit = |scene: &mut Scene| {
        for object in &mut scene.objects {
            let (sin, cos) = (object.key as f64 + scene.tick as f64 * 0.08).sin_cos();
            (object.position, object.velocity) = ([640.0 + 300.0 * cos, 340.0 + 300.0 * sin], [0.0; 2]);
        }
    };
    assert_under(bytes_per_tick(Codec::Sprites, &mut swarm(100), 30, orbit), 250);

    let fade = |scene: &mut Scene| scene.objects.iter_mut().for_each(|object| object.opacity -= 1);
    assert_under(bytes_per_tick(Codec::Sprites, &mut swarm(100), 30, fade), 250);

    let mut scene = swarm(100);
    let rotations: Vec<_> = (0..360).map(|_| blob(&mut scene.rng, 32, 32)).collect();
    let spin = |scene: &mut Scene| {
        let tick = scene.tick;
        scene
            .objects
            .iter_mut()
            .for_each(|object| object.image = rotations[(object.key * 7 + tick) as usize % 360].clone());
    };
    assert_under(bytes_per_tick(Codec::Sprites, &mut scene, 30, spin), 350);
}

#[test]
fn recurring_images_cost_the_pixels_codec_only_their_positions() {
    let mut scene = swarm(100);
    let rotations: Vec<_> = (0..360).map(|_| blob(&mut scene.rng, 32, 32)).collect();
    let spin_and_fade = |scene: &mut Scene| {
        for object in &mut scene.objects {
            object.image = rotations[(object.key * 7 + scene.tick * 11) as usize % 360].clone();
            object.opacity -= u8::from(object.key % 2 == 0);
        }
    };
    assert_under(bytes_per_tick(Codec::Pixels, &mut scene, 40, spin_and_fade), 2000);
}

#[test]
fn a_spinning_square_is_sent_only_during_its_first_revolution() {
    // So few pixels differ from one angle to the next that each could pass for an edit of the last.
    let square = |degrees: u32| {
        let (sin, cos) = f64::from(degrees).to_radians().sin_cos();
        image(60, 60, |x, y| {
            let [x, y] = [x, y].map(|at| f64::from(at) - 29.5);
            let inside = 20.0 - (x * cos + y * sin).abs().max((y * cos - x * sin).abs());
            Pixel::from_straight([200, 40, 40, (255.0 * inside) as u8])
        })
    };
    let rotations: Vec<_> = (0..90).map(square).collect();
    let mut scene = swarm(1);
    (scene.objects[0].position, scene.objects[0].velocity) = ([100.0; 2], [0.0; 2]);
    let spin = |scene: &mut Scene| scene.objects[0].image = rotations[scene.tick as usize % 90].clone();
    assert_under(bytes_per_tick(Codec::Sprites, &mut scene, 90, spin), 15);
}

#[test]
fn stacked_objects_cost_the_pixels_codec_no_more_than_their_tiles() {
    let mut scene = swarm(10_000);
    scene.objects.iter_mut().for_each(|object| (object.position, object.velocity) = ([50.0; 2], [1.0, 0.5]));
    assert_under(bytes_per_tick(Codec::Pixels, &mut scene, 3, |_| {}), 4 * 33 * 20 + 200);
}

#[test]
fn a_noisy_background_and_a_panning_view_cost_only_the_sprites() {
    for (codec, limit) in [(Codec::Pixels, 4000), (Codec::Sprites, 80)] {
        let mut scene = swarm(400);
        scene.background = Background::Tiled(noise(&mut scene.rng, 1280, 720));
        scene.view = WorldRect::new(0, 0, 640, 360);
        assert_under(bytes_per_tick(codec, &mut scene, 30, |scene| scene.view = scene.view.offset(3, 2)), limit);
    }
}

#[test]
fn a_stroke_of_paint_costs_the_stroke() {
    let canvases = |scene: &mut Scene| {
        let translucent = image(300, 300, |_, _| Pixel([scene.rng.u8(..99), scene.rng.u8(..99), 0, 99]));
        [noise(&mut scene.rng, 300, 300), noise(&mut scene.rng, 64, 64), translucent]
    };
    for codec in CODECS {
        for canvas in canvases(&mut swarm(0)) {
            let width = canvas.pixmap().width() as usize;
            let mut scene = swarm(0);
            let object = scene.spawn();
            (object.image, object.position, object.velocity) = (canvas, [100.0; 2], [0.0; 2]);
            let paint = |scene: &mut Scene| scene.objects[0].image = stroked(&mut scene.rng, &scene.objects[0].image);
            assert_under(bytes_per_tick(codec, &mut scene, 1, paint), 100 + 6 * width);
            assert_under(bytes_per_tick(codec, &mut scene, 10, paint), 100 + 6 * width);
        }
    }
}

#[test]
fn a_viewer_that_skipped_pays_for_what_it_missed_and_no_more() {
    for (codec, limit) in [(Codec::Pixels, 25_000), (Codec::Sprites, 2500)] {
        let mut scene = swarm(1000);
        let canvas = noise(&mut scene.rng, 200, 200);
        scene.objects[0].image = canvas;
        scene.objects[..999].iter_mut().for_each(|object| object.velocity = [0.0; 2]);
        let (mut encoder, mut viewer) = (encoder(codec), Viewer::new(codec));
        for tick in 0..30 {
            scene.advance();
            if tick == 20 && codec == Codec::Sprites {
                scene.objects[0].image = stroked(&mut scene.rng, &scene.objects[0].image);
            }
            encoder.encode(&scene.list().into(), Camera::default()).unwrap();
            viewer.receive(&mut encoder);
        }
        assert_under(viewer.catch_up(&mut encoder), limit);
        assert!(viewer.decoder.picture() == Some(&render(&scene.blits()).unwrap()));
    }
}

#[test]
fn a_pixels_viewer_far_behind_a_crowd_still_copies_from_its_own_picture() {
    let mut scene = swarm(1000);
    let (mut encoder, mut viewer) = (encoder(Codec::Pixels), Viewer::new(Codec::Pixels));
    for _ in 0..60 {
        scene.advance();
        encoder.encode(&scene.list().into(), Camera::default()).unwrap();
        viewer.receive(&mut encoder);
    }
    assert_under(viewer.catch_up(&mut encoder), 6000);
    assert!(viewer.cursor.skipped_frames() > 40);
    assert!(viewer.decoder.picture() == Some(&render(&scene.blits()).unwrap()));
}

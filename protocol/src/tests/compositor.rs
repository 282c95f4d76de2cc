//! The vectorised compositor draws the same pixels as the reference renderer.

use fearless_simd::Level;

use super::scene::{Scene, image};
use crate::blit_list::{Background, Blend, Blit, BlitList};
use crate::compositor::{Painter, checksum, render, render_plain, without_additive};
use crate::damage::Damage;
use crate::geometry::WorldRect;
use crate::pixel::Pixel;

/// Every instruction set that this processor has.
fn levels() -> Vec<Level> {
    let best = Level::new();
    #[cfg(target_arch = "x86_64")]
    let older = [best.as_avx2().map(fearless_simd::Simd::level), best.as_sse4_2().map(fearless_simd::Simd::level)];
    #[cfg(not(target_arch = "x86_64"))]
    let older = [];
    [Some(best), Some(Level::baseline())].into_iter().chain(older).flatten().collect()
}

fn assert_matches_reference(list: &BlitList) {
    let reference = render_plain(list).unwrap();
    let damage = Damage::all(reference.width(), reference.height());
    for level in levels() {
        let mut pixels = Vec::new();
        Painter::new(list, &damage).at_level(level).for_each_band(|_, rows| pixels.extend_from_slice(rows));
        assert!(pixels == reference.pixels(), "{level:?} at tick {}", list.tick);
    }
    assert!(render(list).unwrap() == reference);
    assert_eq!(checksum(list), reference.checksum());
}

#[test]
fn random_scenes_are_the_same_with_every_instruction_set() {
    for seed in 0..20 {
        let mut scene = Scene::random(seed);
        for _ in 0..20 {
            scene.random_step();
            assert_matches_reference(&scene.blits());
        }
    }
}

#[test]
fn every_alpha_over_every_value_rounds_as_the_formula_does() {
    let mut scene = Scene::new(0, 256, 256);
    scene.background = Background::Tiled(image(256, 1, |x, _| Pixel([x as u8, 255 - x as u8, 255, x as u8])));
    let object = scene.spawn();
    (object.position, object.image) = ([0.0; 2], image(256, 256, |x, y| Pixel([0, y as u8, x as u8, y as u8])));
    for opacity in [255, 254, 128, 127, 3] {
        scene.objects[0].opacity = opacity;
        let mut list = scene.blits();
        assert_matches_reference(&list);
        list.items[0].blend = Blend::Add;
        assert_matches_reference(&list);
    }
}

#[test]
fn additive_blits_are_rewritten_as_plain_ones_with_the_same_picture() {
    let mut corrected = 0;
    for seed in 0..60 {
        let mut list = Scene::random(seed).blits();
        list.items.iter_mut().step_by(2).for_each(|blit| blit.blend = Blend::Add);
        assert_matches_reference(&list);
        let plain = without_additive(list.clone()).unwrap();
        assert!(plain.items.iter().all(|blit| blit.blend == Blend::Normal));
        assert!(render(&plain).unwrap() == render(&list).unwrap(), "seed {seed}");
        corrected += plain.items.len() - list.items.len();
    }
    assert!((5..55).contains(&corrected), "{corrected} of the lists needed their alpha corrected");
}

#[test]
fn the_ends_of_the_coordinates_do_not_overflow() {
    for corner in [i32::MIN, i32::MAX - 40] {
        let mut scene = Scene::random(1);
        (scene.view, scene.world_size) = (WorldRect::new(corner, corner, 40, 40), [u32::MAX; 2]);
        let mut list = scene.blits();
        let image = list.images.len() as u32;
        list.images.push(scene.shared_images[0].clone());
        for at in [i32::MIN, i32::MAX - 5, i32::MAX, corner] {
            list.items.push(Blit { fixed: false, ..Blit::fixed(image, [at, at]) });
        }
        assert_matches_reference(&list);
    }
}

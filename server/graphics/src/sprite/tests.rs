//! A pyramid equals the same picture kept whole, however it was made.

use spritecast_protocol::{
    Image, Pixel, Pixmap, ViewRect,
    display::{Tile, halve},
};

use super::{
    builder::{FrameBuilder, filled},
    editor::{FrameEditor, Write},
    frame::FrameImage,
    sheet,
};
use crate::transform::{canvas, crop, paste};

fn noise(size: [u32; 2], rng: &mut fastrand::Rng) -> Pixmap {
    let mut picture = canvas(size);
    picture.pixels_mut().fill_with(|| Pixel::from_straight(rng.u32(..).to_le_bytes()));
    picture
}

fn build(picture: &Pixmap) -> FrameImage {
    let mut builder = FrameBuilder::new([picture.width(), picture.height()]);
    (0..picture.height()).for_each(|y| builder.push(picture.row(y)));
    builder.finish()
}

#[track_caller]
fn expect(frame: &FrameImage, picture: &Pixmap) {
    let FrameImage::Tiled(pyramid) = frame else { panic!("the frame is not large") };
    assert_eq!(frame.image_hash(), Image::new(picture.clone()).id());
    let mut expected = picture.clone();
    for level in 0..=pyramid.last_level() {
        assert!(frame.read(level, expected.bounds()) == expected, "level {level}");
        expected = halve(&expected);
    }
    assert_eq!(pyramid.levels[pyramid.last_level() as usize].len(), 1);
}

#[test]
fn every_level_is_the_one_before_it_halved() {
    for size in [[1_025, 1_025], [1_024, 1_024], [257, 4_095], [4_099, 255]] {
        let picture = noise(size, &mut fastrand::Rng::with_seed(1));
        expect(&build(&picture), &picture);
    }
}

#[test]
fn edits_give_the_same_pixels_however_many_tiles_stay_plain() {
    for max_plain in [0, 5, 100] {
        let (mut rng, fill) = (fastrand::Rng::with_seed(2), Pixel([1, 2, 3, 9]));
        let (mut frame, mut picture) = (filled([1_301, 777], fill), canvas([1_301, 777]));
        picture.pixels_mut().fill(fill);
        expect(&frame, &picture);
        for _ in 0..6 {
            let patch = noise([rng.u32(1..400), rng.u32(1..400)], &mut rng);
            let corner = [rng.u32(..=1_301 - patch.width()), rng.u32(..=777 - patch.height())];
            let mut editor = FrameEditor::new(&frame, max_plain);
            editor.write(&patch, corner.map(u32::cast_signed), Write::Replace);
            paste(&mut picture, corner, &patch);
            frame = editor.finish();
        }
        expect(&frame, &picture);
        assert_eq!(frame.id(), build(&picture).id());
        let FrameImage::Tiled(pyramid) = &frame else { unreachable!() };
        let plain = pyramid.levels.iter().flatten().filter(|tile| matches!(tile.tile, Tile::Plain(_))).count();
        assert!((max_plain.min(5)..=max_plain).contains(&plain), "{plain} plain tiles");
    }
}

#[test]
fn the_frames_of_a_sheet_follow_its_edits() {
    let mut rng = fastrand::Rng::with_seed(3);
    let (picture, patch) = (noise([2_100, 1_030], &mut rng), noise([1_200, 300], &mut rng));
    let (old, mut edited) = (build(&picture), picture);
    let mut editor = FrameEditor::new(&old, 10);
    editor.write(&patch, [900, 730], Write::Replace);
    paste(&mut edited, [900, 730], &patch);
    let new = editor.finish();
    for size @ [width, height] in [[1_001, 1_002], [100, 333]] {
        let frames = sheet::split_again(&old, &new, &sheet::split(&old, size, &|_| Ok(())).unwrap());
        assert_eq!(frames.len() as u32, (2_100 / width) * (1_030 / height));
        for (index, frame) in (0..).zip(&frames) {
            let [left, top] = [index % (2_100 / width) * width, index / (2_100 / width) * height];
            let cell = crop(&edited, ViewRect::new(left as i32, top as i32, width, height));
            assert!(frame.read(0, cell.bounds()) == cell, "frame {index}");
        }
    }
}

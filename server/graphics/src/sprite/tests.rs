//! A pyramid equals the same picture kept whole, however it was made.

use spritecast_protocol::{
    Image, Pixel, Pixmap, ViewRect,
    display::{Tile, halve},
};

use super::{
    builder::{FrameBuilder, filled},
    editor::{FrameEditor, Write},
    frame::FrameImage,
    grid::Grid,
    sheet,
};
use crate::{
    formats::atlas::Region,
    transform::{canvas, crop, paste},
};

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
        let regions = Grid { frame_size: size, margin: 0, spacing: 0, frame_count: None }.regions(old.size()).unwrap();
        let frames = sheet::split_again(&old, &new, &regions, &sheet::split(&old, &regions, &|_| Ok(())).unwrap());
        assert_eq!(frames.len() as u32, (2_100 / width) * (1_030 / height));
        for (index, frame) in (0..).zip(&frames) {
            let [left, top] = [index % (2_100 / width) * width, index / (2_100 / width) * height];
            let cell = crop(&edited, ViewRect::new(left as i32, top as i32, width, height));
            assert!(frame.read(0, cell.bounds()) == cell, "frame {index}");
        }
    }
}

#[test]
fn trimmed_and_turned_frames_equal_their_pixels_looked_up_one_by_one() {
    let mut rng = fastrand::Rng::with_seed(4);
    for sheet_size @ [width, height] in [[60, 40], [1_100, 1_000]] {
        let (picture, patch) = (noise(sheet_size, &mut rng), noise([width / 2, height / 2], &mut rng));
        let mut region = |_| {
            let stored = [rng.u32(0..width / 3), rng.u32(0..height / 3)];
            let (is_turned, offset) = (rng.bool(), [rng.u32(0..5), rng.u32(0..5)]);
            let trimmed_size = if is_turned { [stored[1], stored[0]] } else { stored };
            let size = [0, 1].map(|axis| (offset[axis] + trimmed_size[axis] + rng.u32(0..3)).max(1));
            let corner = [rng.u32(0..width - stored[0]), rng.u32(0..height - stored[1])];
            Region { name: String::new(), corner, trimmed_size, is_turned, offset, size }
        };
        let regions: Vec<_> = (0..12).map(&mut region).collect();
        let (old, mut edited) = (build(&picture), picture.clone());
        let mut editor = FrameEditor::new(&old, 10);
        editor.write(&patch, [20, 10], Write::Replace);
        paste(&mut edited, [20, 10], &patch);
        let frames = sheet::split(&old, &regions, &|_| Ok(())).unwrap();
        let repainted = sheet::split_again(&old, &editor.finish(), &regions, &frames);
        for (page, frames) in [(picture, frames), (edited, repainted)] {
            for (region, frame) in regions.iter().zip(frames) {
                let ([width, height], mut expected) = (region.trimmed_size, canvas(region.size));
                for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
                    let [u, v] = if region.is_turned { [height - 1 - y, x] } else { [x, y] };
                    expected.row_mut(region.offset[1] + y)[(region.offset[0] + x) as usize] =
                        page.row(region.corner[1] + v)[(region.corner[0] + u) as usize];
                }
                assert!(frame.read(0, expected.bounds()) == expected, "{region:?}");
            }
        }
    }
}

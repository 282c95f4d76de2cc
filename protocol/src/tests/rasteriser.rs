//! The rasteriser equals its naive twin whatever its caches hold, stays close to tiny-skia, and bounds its work.

use std::collections::BTreeSet;
use std::sync::Arc;

use fastrand::Rng;

use super::art::{Art, random_path, random_scale};
use super::scene::{blob, image};
use crate::display::{
    Cap, DisplayList, Drawing, Figure, Geometry, Gradient, GradientKind, Item, ItemKind, Join, Layer, NO_INDEX, Path,
    PathPoint, PointKind, Pose, SCALE_UNITS, Shadow, Stop, Stroke,
};
use crate::geometry::WorldRect;
use crate::pixel::Pixel;
use crate::pixmap::Pixmap;
use crate::raster::{DrawError, RasterCache, Rasterizer, reference, render_plain};
use crate::zoom::{Camera, Scale, Zoom};

const WHITE: Pixel = Pixel([255; 4]);

fn first_difference(a: &Pixmap, b: &Pixmap) -> Option<(usize, usize, Pixel, Pixel)> {
    assert_eq!(a.bounds(), b.bounds());
    let index = a.pixels().iter().zip(b.pixels()).position(|(a, b)| a != b)?;
    Some((index % a.width() as usize, index / a.width() as usize, a.pixels()[index], b.pixels()[index]))
}

#[test]
fn random_lists_equal_the_naive_twin_with_any_cache() {
    for seed in 0..60 {
        let mut art = Art::new(seed);
        let mut rasterizers = [64 << 20, 30_000].map(|limit| Rasterizer::new(RasterCache::new(limit)));
        let scale = random_scale(&mut art.rng);
        for round in 0..4 {
            art.random_step();
            let list = art.list();
            let camera = if round == 2 { random_scale(&mut art.rng) } else { scale }.camera(list.view);
            let expected = reference::render(&list, camera);
            let cached = rasterizers.iter_mut().map(|rasterizer| rasterizer.render(&list, camera));
            for picture in cached.chain([render_plain(&list, camera)]) {
                assert_eq!(first_difference(&picture.unwrap(), &expected), None, "seed {seed}, round {round}");
            }
        }
    }
}

fn list_of(side: u32, figure: Figure) -> DisplayList {
    let mut list = DisplayList::new(0, WorldRect::new(0, 0, side, side), [side; 2], Pixel::TRANSPARENT);
    let figure = list.add_figure(figure);
    list.items.push(Item::new(1, figure, [0; 2]));
    list
}

fn drawing(side: u32, path: Path, stroke: Option<Stroke>) -> Figure {
    let layer = Layer { geometry: Geometry::Path(Arc::new(path)), paint: WHITE.into(), stroke };
    Figure::Drawing(Arc::new(Drawing::new([256 * side; 2], vec![layer])))
}

/// The alphas that tiny-skia gives a path at eight times the size, averaged down.
fn by_tiny_skia(side: u32, path: &Path, stroke: Option<Stroke>) -> Vec<f64> {
    let mut builder = tiny_skia::PathBuilder::new();
    for contour in path.contours() {
        let at = |point: &PathPoint| point.at.map(|value| value as f32 / 32.0);
        for segment in contour.split_inclusive(|point| point.kind != PointKind::Control) {
            match segment.iter().map(at).collect::<Vec<_>>()[..] {
                [[x, y]] if segment[0].kind == PointKind::On => builder.line_to(x, y),
                [[x, y]] => builder.move_to(x, y),
                [[a, b], [x, y]] => builder.quad_to(a, b, x, y),
                [[a, b], [c, d], [x, y]] => builder.cubic_to(a, b, c, d, x, y),
                _ => unreachable!(),
            }
        }
        if contour[0].kind == PointKind::Closed {
            builder.close();
        }
    }
    let outline = builder.finish().and_then(|path| match stroke {
        None => Some(path),
        Some(Stroke { width, join, cap }) => {
            let line_join = if join == Join::Round { tiny_skia::LineJoin::Round } else { tiny_skia::LineJoin::Miter };
            let style = tiny_skia::Stroke {
                width: width as f32 / 32.0,
                line_join,
                line_cap: if cap == Cap::Round { tiny_skia::LineCap::Round } else { tiny_skia::LineCap::Butt },
                ..Default::default()
            };
            path.stroke(&style, 1.0)
        }
    });
    let mut mask = tiny_skia::Mask::new(8 * side, 8 * side).unwrap();
    outline.iter().for_each(|outline| mask.fill_path(outline, tiny_skia::FillRule::Winding, true, Default::default()));
    let mut alphas = vec![0.0; (side * side) as usize];
    for (index, &alpha) in (0..).zip(mask.data()) {
        alphas[(index / (8 * side) / 8 * side + index % (8 * side) / 8) as usize] += f64::from(alpha) / 64.0;
    }
    alphas
}

/// Where a path crosses itself within a pixel, summed areas differ from the true one, so a few pixels may be far off.
#[test]
fn fills_and_strokes_stay_close_to_tiny_skia() {
    const SIDE: u32 = 64;
    let mut rng = Rng::with_seed(1);
    let (mut painted, mut far_off) = (0, 0);
    for round in 0..150 {
        let mut path = random_path(&mut rng, 256 * SIDE as i32, [PointKind::Closed, PointKind::Open][round % 2]);
        let join = [None, Some(Join::Round), Some(Join::Miter)][round % 3];
        if join == Some(Join::Miter) {
            let corners = path.points().iter().copied().filter(|point| point.kind != PointKind::Control);
            path = Path::new(corners.collect()).unwrap();
        }
        if path.contours().any(|contour| contour.len() < 3) {
            continue;
        }
        let cap = [Cap::Round, Cap::Butt][round / 6 % 2];
        let stroke = join.map(|join| Stroke { width: rng.u32(128..2_000), join, cap });
        let expected = by_tiny_skia(SIDE, &path, stroke);
        let picture = render_plain(&list_of(SIDE, drawing(SIDE, path, stroke)), Camera::default()).unwrap();
        let errors: Vec<f64> = picture
            .pixels()
            .iter()
            .zip(&expected)
            .map(|(pixel, alpha)| (f64::from(pixel.alpha()) - alpha).abs())
            .collect();
        let count = expected.iter().filter(|&&alpha| alpha > 0.0).count();
        let mean = errors.iter().sum::<f64>() / count.max(20) as f64;
        assert!(mean < 12.0, "round {round}: the mean error is {mean} of 255");
        (painted, far_off) = (painted + count, far_off + errors.iter().filter(|&&error| error > 24.0).count());
    }
    assert!(painted > 40_000 && far_off < painted / 64, "{far_off} of {painted} pixels are far off");
}

#[test]
fn a_long_thin_line_takes_memory_by_its_length() {
    let ends = [(PointKind::Open, [300, 300]), (PointKind::On, [399 * 256, 399 * 256])];
    let path = Path::new(ends.map(|(kind, at)| PathPoint { kind, at }).into()).unwrap();
    let mut rasterizer = Rasterizer::default();
    let list = list_of(400, drawing(400, path, Some(Stroke::new(512, Join::Round))));
    assert_eq!(rasterizer.render(&list, Camera::default()).unwrap().row(200)[200], WHITE);
    assert!(rasterizer.memory() < 16_000, "{} bytes", rasterizer.memory());
}

#[test]
fn a_spinning_image_repeats_its_rasters() {
    let (mut list, mut rasterizer) =
        (list_of(60, Figure::Image(blob(&mut Rng::with_seed(1), 32, 20))), Rasterizer::default());
    list.items[0] = Item {
        pose: list.add_pose(Pose { pivot: [16 * 256, 10 * 256], ..Pose::DEFAULT }),
        position: [14, 20],
        ..list.items[0]
    };
    let mut image_at = |angle: u16| {
        list.poses[0].angle = angle;
        rasterizer.rasterize(&list, Camera::default(), 0).unwrap().images[0].id()
    };
    let images: BTreeSet<_> = (0..=u16::MAX).step_by(13).map(&mut image_at).collect();
    assert!((500..=516).contains(&images.len()), "{} images", images.len());
}

#[test]
fn neighbouring_images_leave_no_seam_and_shrunken_ones_are_filtered() {
    let checks = image(16, 16, |x, y| if (x + y) % 2 == 0 { WHITE } else { Pixel([0, 0, 0, 255]) });
    let mut list = list_of(160, Figure::Image(checks));
    list.items = (0..100).map(|index| Item::new(index as u64, 0, [index % 10 * 16, index / 10 * 16])).collect();
    for zoom in [0.07, 0.1, 0.33, 0.5, 0.77, 1.0, 1.3, 2.5, 3.3] {
        let picture = render_plain(&list, Scale::Zoom(Zoom::clamped(zoom)).camera(list.view)).unwrap();
        assert!(picture.pixels().iter().all(|pixel| pixel.alpha() == 255), "a seam at {zoom}");
        assert!(zoom > 0.5 || picture.pixels().iter().all(|pixel| pixel.0[0].abs_diff(128) < 2), "aliasing at {zoom}");
    }
}

#[test]
fn lists_that_would_take_unbounded_work_are_refused() {
    let render = |list: &DisplayList| Rasterizer::default().render(list, Camera::default()).map(drop);
    let mut layers = list_of(1_000, Figure::Image(image(1_000, 1_000, |_, _| Pixel([9; 4]))));
    layers.items = vec![layers.items[0]; 10_000];
    assert_eq!(render(&layers), Err(DrawError::Work));

    let kinds = [PointKind::Control, PointKind::Control, PointKind::On].into_iter().cycle();
    let points = [PointKind::Open].into_iter().chain(kinds).zip(0..30_001);
    let points = points.map(|(kind, index)| PathPoint { kind, at: [index % 2, index / 2 % 2].map(|side| side << 28) });
    assert_eq!(render(&list_of(100, drawing(100, Path::new(points.collect()).unwrap(), None))), Err(DrawError::Work));

    let mut nested = list_of(10, Figure::Image(image(1, 1, |_, _| WHITE)));
    let pose = nested.add_pose(Pose { kind: ItemKind::Group, size: [SCALE_UNITS; 2], ..Pose::DEFAULT });
    nested.items = vec![Item { pose, ..Item::new(1, NO_INDEX, [0; 2]) }; 2];
    assert_eq!(render(&nested), Err(DrawError::Malformed));
    nested.items = vec![nested.items[0]; 1_000];
    assert_eq!(render(&nested), Err(DrawError::Work));
}

/// A drawing whose first layer has a gradient with coordinates that `change` sets. Other figures stay as they are.
fn with_gradient(figure: &Figure, change: &mut impl FnMut(&mut i32)) -> Figure {
    let Figure::Drawing(drawing) = figure else { return figure.clone() };
    let (mut layers, mut points) = (drawing.layers().to_vec(), [[300, 0], [5_000, 7], [1, 900]]);
    points.as_flattened_mut().iter_mut().for_each(change);
    let stops = vec![Stop { offset: 1, color: WHITE }, Stop { offset: 65_536, color: Pixel([9; 4]) }];
    layers[0].paint = Gradient::new(GradientKind::Radial, points[0], [points[1], points[2]], stops).unwrap().into();
    Figure::Drawing(Arc::new(Drawing::new(drawing.size(), layers)))
}

#[test]
fn the_limit_on_open_groups_does_not_depend_on_the_cache() {
    const SIDE: i32 = 2_000;
    // Each group's picture spans the view, since it has a dot in two opposite corners.
    let nested = |depth: usize, span: i32| {
        let mut list = list_of(SIDE as u32, Figure::Image(image(1, 1, |_, _| WHITE)));
        let [group, end] = [ItemKind::Group, ItemKind::End].map(|kind| {
            let pose = list.add_pose(Pose { kind, size: [SCALE_UNITS; 2], ..Pose::DEFAULT });
            Item { pose, opacity: 200, ..Item::new(1, NO_INDEX, [0; 2]) }
        });
        list.items =
            [[group, Item::new(2, 0, [0; 2]), Item::new(3, 0, [span; 2])].repeat(depth), vec![end; depth]].concat();
        list
    };
    for limit in [0, 64 << 20] {
        let draw =
            |list| Rasterizer::new(RasterCache::new(limit)).rasterize(&list, Camera::default(), u64::MAX).map(drop);
        assert_eq!(draw(nested(90, SIDE - 1)), Err(DrawError::Work));
        assert_eq!(draw(nested(90, 10)), Ok(()));
    }
}

/// The alpha across the edge of a large square's shadow follows the normal distribution, as CSS says.
#[test]
fn a_shadow_is_close_to_a_gaussian_blur_at_every_width() {
    for blur in [2, 5, 6, 7, 13, 40, 70] {
        let mut list = list_of(700, Figure::Image(image(300, 300, |_, _| WHITE)));
        let shadow = Shadow { color: WHITE, blur: 256 * blur, offset: [256 * 500, 0] };
        let pose = list.add_pose(Pose { shadow: Some(shadow), ..Pose::DEFAULT });
        (list.items[0].pose, list.items[0].position) = (pose, [-297, -150]);
        list.view = WorldRect::new(0, 0, 350, 1);
        let (picture, deviation) = (render_plain(&list, Camera::default()).unwrap(), f64::from(blur) / 2.0);
        for x in 3..350 {
            let z = (f64::from(x) + 0.5 - 203.0) / deviation;
            let expected = 255.0 / (1.0 + (-1.5976 * z - 0.070_566 * z.powi(3)).exp());
            let alpha = picture.row(0)[x as usize].alpha();
            assert!((f64::from(alpha) - expected).abs() < 6.0, "blur {blur}, x {x}: {alpha}, and not {expected}");
        }
    }
}

#[test]
fn extreme_numbers_never_overflow() {
    let mut rng = Rng::with_seed(3);
    for seed in 0..300 {
        let mut list = DisplayList::clone(&Art::new(seed).list());
        let mut extreme = |value: &mut i32| {
            *value = [*value, *value, i32::MAX, i32::MIN, rng.i32(..) >> rng.u32(..32), 0, 1][rng.usize(..7)];
        };
        list.items.iter_mut().flat_map(|item| &mut item.position).for_each(&mut extreme);
        list.poses.iter_mut().flat_map(|pose| pose.size.iter_mut().chain(&mut pose.pivot)).for_each(&mut extreme);
        for Shadow { blur, offset, .. } in list.poses.iter_mut().filter_map(|pose| pose.shadow.as_mut()) {
            offset.iter_mut().chain([bytemuck::cast_mut(blur)]).for_each(&mut extreme);
        }
        list.figures.iter_mut().for_each(|figure| *figure = with_gradient(figure, &mut extreme));
        let zoom = [Zoom::MIN, Zoom::ONE, Zoom::MAX][seed as usize % 3];
        list.view = WorldRect::new(list.view.x(), list.view.y(), 2, 2);
        let result = render_plain(&list, Scale::Zoom(zoom).camera(list.view));
        assert!(matches!(result, Ok(_) | Err(DrawError::Work)), "seed {seed}: {result:?}");
    }
}

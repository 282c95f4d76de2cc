//! Draws the city as one large PNG file, a band of rows at a time, and keeps the file between runs.

use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    io::{BufWriter, Write},
    path::{Path, PathBuf},
};

use fastrand::Rng;
use tempfile::NamedTempFile;
use tiny_skia::{Color, FillRule, LineCap, LineJoin, Paint, PathBuilder, Pixmap, Stroke, Transform};

use super::city::{self, BLOCKS, City, Crossing, Point, RIVER_WIDTH, SIDE, interpolate};
use crate::error::Result;

const BAND_HEIGHT: u32 = 500;

const LAND: u32 = 0xf2efe9;
const PARK: u32 = 0xc8e6b4;
const WATER: u32 = 0xaad3df;
/// The ground and the buildings of housing, shops and industry.
const DISTRICTS: [[u32; 2]; 3] = [[0xe9e6e0, 0xd6cdc4], [0xf2e2dc, 0xd9c3ba], [0xe8dfe8, 0xcbc2cd]];

/// A filled polygon, or a line of some width.
struct Feature {
    path: tiny_skia::Path,
    color: u32,
    line_width: Option<f32>,
}

/// The map's file, beside this program. Its name depends on the seed and on the code that draws it.
pub fn cached_file(city: &City, seed: u64) -> Result<PathBuf> {
    let mut hasher = DefaultHasher::new();
    (seed, include_str!("city.rs"), include_str!("street_map.rs")).hash(&mut hasher);
    let folder = env::current_exe()?.with_file_name("bench-cache");
    let path = folder.join(format!("street-map-{:016x}.png", hasher.finish()));
    if !path.exists() {
        fs::create_dir_all(&folder)?;
        write_png(&features(city, Rng::with_seed(seed)), &folder, &path)?;
    }
    Ok(path)
}

/// Writes a temporary file in `folder` first, so that an interrupted run leaves no half map.
fn write_png(features: &[Feature], folder: &Path, path: &Path) -> Result<()> {
    let file = NamedTempFile::new_in(folder)?;
    let mut encoder = png::Encoder::new(BufWriter::new(file.reopen()?), SIDE, SIDE);
    encoder.set_color(png::ColorType::Rgba);
    encoder.set_compression(png::Compression::Fast);
    let mut writer = encoder.write_header()?;
    let mut rows = writer.stream_writer()?;
    let mut band = Pixmap::new(SIDE, BAND_HEIGHT).ok_or("a band of the map is too large")?;
    for top in (0..SIDE).step_by(BAND_HEIGHT as usize) {
        band.fill(color(LAND));
        features.iter().for_each(|feature| feature.draw(&mut band, top as f32));
        rows.write_all(band.data())?;
    }
    rows.finish()?;
    writer.finish()?;
    file.persist(path)?;
    Ok(())
}

/// Everything on the map, from back to front.
fn features(city: &City, mut random: Rng) -> Vec<Feature> {
    let mut features = Vec::new();
    for corner in city::crossings().filter(|[column, row]| *column.max(row) < BLOCKS) {
        add_block(&mut features, city, corner, &mut random);
    }
    let river: Vec<_> = (0..=SIDE).step_by(40).map(f64::from).map(|x| [x, city::river_y(x)]).collect();
    for piece in river.windows(2) {
        features.extend(Feature::new(piece, WATER, Some(RIVER_WIDTH as f32)));
    }
    // The outlines of all streets lie under their surfaces, so that crossings are open.
    for (avenues, color, width) in
        [(false, 0xc9c5bd, 15.0), (true, 0xd9a648, 27.0), (false, 0xffffff, 12.0), (true, 0xfcdf9a, 23.0)]
    {
        for from in city::crossings() {
            for to in city.neighbours(from).into_iter().filter(|&to| to > from && city::is_avenue(from, to) == avenues)
            {
                features.extend(Feature::new(&[city.place(from), city.place(to)], color, Some(width)));
            }
        }
    }
    features
}

/// Adds the block to the south-east of a crossing: a park, or buildings round a yard.
fn add_block(features: &mut Vec<Feature>, city: &City, [column, row]: Crossing, random: &mut Rng) {
    let corners = [[column, row], [column + 1, row], [column + 1, row + 1], [column, row + 1]].map(|at| city.place(at));
    let [x, y] = corners[0];
    let land_use = (x / 830.0 + (y / 1_270.0).cos()).sin() * (y / 690.0 + (x / 1_510.0).sin()).cos();
    if land_use > 0.86 || random.f64() < 0.03 || corners.into_iter().any(city::is_by_river) {
        features.extend(Feature::new(&corners, PARK, None));
        return;
    }
    let [ground, building] = DISTRICTS[usize::from(land_use < -0.35) + usize::from(land_use < -0.7)];
    features.extend(Feature::new(&corners, ground, None));

    let lots = random.u32(3..=6);
    // From lots across and down to the map, within a margin for the streets.
    let place = |lot: Point| {
        let [across, down] = lot.map(|at| 0.11 + 0.78 * at / f64::from(lots));
        interpolate(interpolate(corners[0], corners[1], across), interpolate(corners[3], corners[2], across), down)
    };
    for lot in (0..lots * lots).map(|lot| [lot % lots, lot / lots]) {
        if lot.iter().any(|&at| at == 0 || at == lots - 1) && random.f64() < 0.9 {
            let [left, top] = lot.map(|at| f64::from(at) + 0.04 + 0.16 * random.f64());
            let [right, bottom] = lot.map(|at| f64::from(at) + 0.96 - 0.16 * random.f64());
            let outline = [[left, top], [right, top], [right, bottom], [left, bottom]].map(place);
            features.extend(Feature::new(&outline, building, None));
        }
    }
}

impl Feature {
    fn new(points: &[Point], color: u32, line_width: Option<f32>) -> Option<Self> {
        let ([x, y], rest) = points.split_first()?;
        let mut path = PathBuilder::new();
        path.move_to(*x as f32, *y as f32);
        rest.iter().for_each(|[x, y]| path.line_to(*x as f32, *y as f32));
        Some(Self { path: path.finish()?, color, line_width })
    }

    /// Draws the part that lies in a band, whose first row is the map's row `top`.
    fn draw(&self, band: &mut Pixmap, top: f32) {
        let (bounds, reach) = (self.path.bounds(), self.line_width.unwrap_or_default());
        if bounds.bottom() + reach < top || bounds.top() - reach > top + BAND_HEIGHT as f32 {
            return;
        }
        let (mut paint, shift) = (Paint::default(), Transform::from_translate(0.0, -top));
        paint.set_color(color(self.color));
        match self.line_width {
            Some(width) => {
                let stroke =
                    Stroke { width, line_cap: LineCap::Round, line_join: LineJoin::Round, ..Stroke::default() };
                band.stroke_path(&self.path, &paint, &stroke, shift, None);
            }
            None => band.fill_path(&self.path, &paint, FillRule::Winding, shift, None),
        }
    }
}

fn color(rgb: u32) -> Color {
    let [_, red, green, blue] = rgb.to_be_bytes();
    Color::from_rgba8(red, green, blue, 255)
}

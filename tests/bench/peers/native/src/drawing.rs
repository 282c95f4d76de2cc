//! Draws a whole scene with pixman.

use std::{collections::HashMap, error::Error, fs::File, io::BufReader, path::Path, time::Duration};

use cpu_time::ProcessTime;
use pixman::{FormatCode, Image, Operation, Repeat};

use crate::scene::{Axis, Mover, Scene};

/// A PNG as premultiplied ARGB, and its size.
fn read_png(path: &Path) -> Result<(Vec<u32>, [usize; 2]), Box<dyn Error>> {
    let mut decoder = png::Decoder::new(BufReader::new(File::open(path)?));
    decoder.set_transformations(png::Transformations::ALPHA);
    let mut reader = decoder.read_info()?;
    let mut bytes = vec![0; reader.output_buffer_size().ok_or("the PNG is too large")?];
    let info = reader.next_frame(&mut bytes)?;
    if info.color_type != png::ColorType::Rgba {
        return Err(format!("{} is not in colour", path.display()).into());
    }
    let pixel = |rgba: &[u8]| {
        let [red, green, blue] = [0, 1, 2].map(|at| ((u32::from(rgba[at]) * u32::from(rgba[3]) + 127) / 255) as u8);
        u32::from_be_bytes([rgba[3], red, green, blue])
    };
    Ok((bytes.chunks(4).map(pixel).collect(), [info.width as usize, info.height as usize]))
}

/// Milliseconds to copy the background, which is tiled beforehand, and to draw every object over it.
pub fn measure(path: &Path, scene: &Scene, mut movers: Vec<Mover>, ticks: u32) -> Result<f64, Box<dyn Error>> {
    let files = scene.sprites.iter().map(|(name, sprite)| Ok((name, read_png(&path.with_file_name(&sprite.file))?)));
    let mut files = files.collect::<Result<Vec<_>, Box<dyn Error>>>()?;
    let mut images = HashMap::new();
    for (name, (pixels, [width, height])) in &mut files {
        images.insert(*name, Image::from_slice_mut(FormatCode::A8R8G8B8, *width, *height, pixels, 4 * *width, false)?);
    }
    let blank = || Image::new(FormatCode::A8R8G8B8, scene.width as usize, scene.height as usize, true);
    let (mut background, mut picture, size) = (blank()?, blank()?, (scene.width as i32, scene.height as i32));
    let tile = images.get_mut(&scene.background.sprite).ok_or("the background is no sprite")?;
    tile.set_repeat(Repeat::Normal);
    background.composite32(Operation::Src, tile, None, (0, 0), (0, 0), (0, 0), size);

    let (looks, mut time): (Vec<_>, _) =
        (scene.objects.iter().map(|each| &images[&each.sprite]).collect(), Duration::ZERO);
    for _ in 0..ticks {
        movers.iter_mut().flatten().for_each(Axis::advance);
        let start = ProcessTime::now();
        picture.composite32(Operation::Src, &background, None, (0, 0), (0, 0), (0, 0), size);
        for (look, [x, y]) in looks.iter().zip(&movers) {
            let (place, size) = ((x.first_pixel().into(), y.first_pixel().into()), (x.size.into(), y.size.into()));
            picture.composite32(Operation::Over, look, None, (0, 0), (0, 0), place, size);
        }
        time += start.elapsed();
    }
    Ok(time.as_secs_f64() * 1e3 / f64::from(ticks))
}

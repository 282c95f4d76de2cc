//! Saves the frames of a world as PNG files, named by tick.
//!
//! `cargo run -p spritecast-client --example save_frames -- URL FOLDER COUNT`

use std::{env, error::Error, fs, path::Path, process::ExitCode};

use image::{ColorType, save_buffer};
use spritecast_client::{Client, Options, Update};

#[tokio::main(flavor = "current_thread")]
async fn main() -> ExitCode {
    let arguments: Vec<_> = env::args().skip(1).collect();
    let [url, folder, count] = &arguments[..] else { return usage() };
    let Ok(count) = count.parse() else { return usage() };
    match save_frames(url, Path::new(folder), count).await {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("{error}");
            ExitCode::FAILURE
        }
    }
}

fn usage() -> ExitCode {
    eprintln!("usage: save_frames URL FOLDER COUNT");
    ExitCode::from(2)
}

async fn save_frames(url: &str, folder: &Path, count: u64) -> Result<(), Box<dyn Error>> {
    fs::create_dir_all(folder)?;
    let mut client = Client::connect(&Options::new(url)?.name("recorder")).await?;
    // If saving is slower than the world, the server skips ticks rather than let this viewer fall behind.
    while client.stats().frames < count {
        if let (Update::Frame, Some(picture)) = (client.next().await?, client.picture()) {
            let path = folder.join(format!("{:08}.png", client.tick()));
            let rgba: Vec<u8> = picture.pixels().iter().flat_map(|pixel| pixel.to_straight()).collect();
            save_buffer(&path, &rgba, picture.width(), picture.height(), ColorType::Rgba8)?;
            println!("{}", path.display());
        }
    }
    Ok(())
}

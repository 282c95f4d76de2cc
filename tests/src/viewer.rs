//! The client library, for tests that block.

use std::ops::Deref;

use image::RgbaImage;
use spritecast_client::{Client, Codec, Error, Options, Update};
use tokio::{
    runtime::{Builder, Runtime},
    time::timeout,
};

use crate::{Http, PATIENCE};

/// Both codecs.
pub const CODECS: [Codec; 2] = [Codec::Pixels, Codec::Sprites];

/// A real viewer, which reads its stream only while a test waits on it. It derefs to its [`Client`].
pub struct Viewer {
    client: Client,
    runtime: Runtime,
}

impl Viewer {
    /// A viewer of the default view of `main`, which has its first picture.
    #[track_caller]
    pub fn new(server: &Http, codec: Codec) -> Self {
        Self::with(server, |options| options.codec(codec))
    }

    /// A viewer with other options, which has its first picture and the heartbeat after it.
    #[track_caller]
    pub fn with(server: &Http, choose: impl FnOnce(Options) -> Options) -> Self {
        let mut viewer = Self::try_with(server, choose).expect("the viewer connects");
        viewer.beat();
        viewer
    }

    /// A viewer that has only been greeted, or the reason why not.
    pub fn try_with(server: &Http, choose: impl FnOnce(Options) -> Options) -> Result<Self, Error> {
        let runtime = Builder::new_current_thread().enable_all().build().expect("a runtime");
        let client = runtime.block_on(Client::connect(&choose(Options::new(server.url())?)))?;
        Ok(Self { client, runtime })
    }

    /// Runs any use of the client to its end.
    #[track_caller]
    pub fn run<T>(&mut self, what: &str, work: impl AsyncFnOnce(&mut Client) -> Result<T, Error>) -> T {
        let outcome = self.runtime.block_on(async { timeout(PATIENCE, work(&mut self.client)).await });
        let Ok(outcome) = outcome else { panic!("waited in vain for {what}, at tick {}", self.client.tick()) };
        outcome.unwrap_or_else(|error| panic!("while waiting for {what}: {error}"))
    }

    /// Reads until something holds. A wrong checksum on the way fails the test.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut holds: impl FnMut(&Client, Update) -> bool) {
        self.run(what, async |client| {
            loop {
                let update = client.next().await?;
                assert_ne!(update, Update::ChecksumFailure, "{client:?} at tick {}", client.tick());
                if holds(client, update) {
                    return Ok(());
                }
            }
        });
    }

    /// Reads to the next heartbeat.
    #[track_caller]
    pub fn beat(&mut self) {
        self.until("a heartbeat", |_, update| update == Update::Heartbeat);
    }

    /// Reads to the heartbeat that ends a step to this tick.
    #[track_caller]
    pub fn reach(&mut self, tick: u64) {
        self.until(&format!("tick {tick}"), |client, update| update == Update::Heartbeat && client.tick() == tick);
    }

    /// Reads until the stream ends, and says why it did.
    #[track_caller]
    pub fn ending(&mut self) -> Error {
        self.run("the end of the stream", async |client| {
            loop {
                if let Err(error) = client.next().await {
                    return Ok(error);
                }
            }
        })
    }

    /// Its picture, with straight alpha as in `frame.png`.
    #[track_caller]
    pub fn image(&self) -> RgbaImage {
        let picture = self.client.picture().expect("a frame has come");
        RgbaImage::from_raw(picture.width(), picture.height(), picture.to_straight()).expect("the sizes agree")
    }

    /// Panics unless it shows this picture.
    #[track_caller]
    pub fn expect(&self, picture: &RgbaImage) {
        if let Some(difference) = difference(&self.image(), picture) {
            panic!("{:?} of {:?} at tick {}: {difference}", self.client, self.view(), self.tick());
        }
    }
}

impl Deref for Viewer {
    type Target = Client;

    fn deref(&self) -> &Client {
        &self.client
    }
}

/// Where a picture is not the right one, in few words.
pub fn difference(seen: &RgbaImage, right: &RgbaImage) -> Option<String> {
    if seen.dimensions() != right.dimensions() {
        return Some(format!("the size is {:?}, and should be {:?}", seen.dimensions(), right.dimensions()));
    }
    if seen.as_raw() == right.as_raw() {
        return None;
    }
    let mut wrong = seen.enumerate_pixels().zip(right.pixels()).filter(|((_, _, seen), right)| seen != right);
    let ((x, y, seen), right) = wrong.next()?;
    Some(format!("pixel {x},{y} is {:?}, and should be {:?}; {} more are wrong", seen.0, right.0, wrong.count()))
}

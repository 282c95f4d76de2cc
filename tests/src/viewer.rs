//! A blocking wrapper around the client library.

use std::ops::Deref;

use image::RgbaImage;
use spritecast_client::{Client, Codec, Error, Options, Update};
use tokio::{
    runtime::{Builder, Runtime},
    time::timeout,
};

use crate::{http::Http, wait::TIMEOUT};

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
    pub fn with(server: &Http, configure: impl FnOnce(Options) -> Options) -> Self {
        let mut viewer = Self::try_with(server, configure).expect("the viewer connects");
        viewer.next_heartbeat();
        viewer
    }

    /// A viewer that has received only the hello, or the error of connecting.
    pub fn try_with(server: &Http, configure: impl FnOnce(Options) -> Options) -> Result<Self, Error> {
        let runtime = Builder::new_current_thread().enable_all().build().expect("a runtime");
        let client = runtime.block_on(Client::connect(&configure(Options::new(server.url())?)))?;
        Ok(Self { client, runtime })
    }

    /// Runs async work on the client, and panics if it fails or times out. `what` goes into the panic.
    #[track_caller]
    pub fn run<T>(&mut self, what: &str, work: impl AsyncFnOnce(&mut Client) -> Result<T, Error>) -> T {
        let outcome = self.runtime.block_on(async { timeout(TIMEOUT, work(&mut self.client)).await });
        let Ok(outcome) = outcome else { panic!("timed out waiting for {what}, at tick {}", self.client.tick()) };
        outcome.unwrap_or_else(|error| panic!("while waiting for {what}: {error}"))
    }

    /// Reads until the condition holds. A wrong checksum on the way fails the test.
    #[track_caller]
    pub fn until(&mut self, what: &str, mut condition: impl FnMut(&Client, Update) -> bool) {
        self.run(what, async |client| {
            loop {
                let update = client.next().await?;
                assert_ne!(update, Update::ChecksumFailure, "{client:?} at tick {}", client.tick());
                if condition(client, update) {
                    return Ok(());
                }
            }
        });
    }

    /// Reads to the next heartbeat.
    #[track_caller]
    pub fn next_heartbeat(&mut self) {
        self.until("a heartbeat", |_, update| update == Update::Heartbeat);
    }

    /// Reads to the heartbeat that ends a step to this tick.
    #[track_caller]
    pub fn wait_for_tick(&mut self, tick: u64) {
        self.until(&format!("tick {tick}"), |client, update| update == Update::Heartbeat && client.tick() == tick);
    }

    /// Reads until the stream ends, and returns the reason.
    #[track_caller]
    pub fn wait_for_end(&mut self) -> Error {
        self.run("the end of the stream", async |client| {
            loop {
                if let Err(error) = client.next().await {
                    return Ok(error);
                }
            }
        })
    }

    /// The viewer's picture, with straight alpha as in `frame.png`.
    #[track_caller]
    pub fn image(&self) -> RgbaImage {
        let picture = self.client.picture().expect("a frame has come");
        RgbaImage::from_raw(picture.width(), picture.height(), picture.to_straight()).expect("the sizes agree")
    }

    /// Panics unless the viewer shows this picture.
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

/// Describes the first difference between two pictures, if there is one.
pub fn difference(actual: &RgbaImage, expected: &RgbaImage) -> Option<String> {
    if actual.dimensions() != expected.dimensions() {
        return Some(format!("the size is {:?}, and should be {:?}", actual.dimensions(), expected.dimensions()));
    }
    if actual.as_raw() == expected.as_raw() {
        return None;
    }
    let mut wrong =
        actual.enumerate_pixels().zip(expected.pixels()).filter(|((_, _, actual), expected)| actual != expected);
    let ((x, y, actual), expected) = wrong.next()?;
    Some(format!("pixel {x},{y} is {:?}, and should be {:?}; {} more are wrong", actual.0, expected.0, wrong.count()))
}

//! Sample sound files, and a viewer that notes the cues that it is sent.

use std::{fs, path::Path};

use spritecast_protocol::{Decoder, Update, ViewerMessage, WorldRect};

use crate::{http::Http, websocket::RawSocket};

const SOUNDS: u8 = 10;
const CUES: u8 = 11;

/// One of the fuzzer's seeds. Those that are accepted last a quarter of a second.
pub fn sample_sound(name: &str) -> Vec<u8> {
    fs::read(Path::new(env!("CARGO_MANIFEST_DIR")).join("fuzz/seeds/sound").join(name)).expect("the seed exists")
}

/// A viewer that has asked for sound. It reads those messages as the protocol's manual describes them.
pub struct Listener {
    socket: RawSocket,
    decoder: Decoder,
    /// The names in the last list of sounds.
    pub sounds: Vec<String>,
    /// Whether it acknowledges frames, and so keeps up.
    pub keeps_up: bool,
}

impl Listener {
    /// Returns once the first frame has come.
    #[track_caller]
    pub fn open(server: &Http) -> Self {
        Self::with(server, "codec=vector")
    }

    /// The same, with this query.
    #[track_caller]
    pub fn with(server: &Http, query: &str) -> Self {
        let socket = RawSocket::open(server, &format!("{query}&sound=true"));
        let mut listener = Self { socket, decoder: Decoder::new(), sounds: Vec::new(), keeps_up: true };
        while listener.decoder.frames() == 0 {
            listener.receive();
        }
        listener
    }

    pub fn id(&self) -> String {
        self.decoder.hello().expect("the hello has come").viewer.clone()
    }

    /// The tick of the picture that it shows.
    pub fn tick(&self) -> u64 {
        self.decoder.tick()
    }

    /// The names and volumes in the next message of cues.
    #[track_caller]
    pub fn next_cues(&mut self) -> Vec<(String, f64)> {
        // A heartbeat comes each second, so this is a time-out.
        (0..200).find_map(|_| self.receive()).expect("a cue comes")
    }

    /// Asks for another view, and returns the cues that come until it shows.
    pub fn scroll(&mut self, view: WorldRect) -> Vec<(String, f64)> {
        self.socket.send(ViewerMessage::View(view).encode());
        let mut cues = Vec::new();
        while self.decoder.view() != view {
            cues.extend(self.receive().into_iter().flatten());
        }
        cues
    }

    pub fn acknowledge(&mut self) {
        self.socket.send(ViewerMessage::Ack(self.decoder.frames() as u32).encode());
    }

    /// Takes one message, and returns its cues if it is of that kind.
    #[track_caller]
    pub fn receive(&mut self) -> Option<Vec<(String, f64)>> {
        let message = self.socket.receive().expect("the stream goes on");
        if self.decoder.feed(&message).expect("the stream is valid") == Update::Frame && self.keeps_up {
            self.acknowledge();
        }
        match message[0] {
            SOUNDS => self.sounds = entries(&message[1..]).map(|(name, _)| name).collect(),
            CUES => {
                return Some(entries(&message[1..]).map(|(name, volume)| (name, volume as f64 / 65_536.0)).collect());
            }
            _ => {}
        }
        None
    }
}

/// Pairs of a `text` and a `uint`.
fn entries(mut bytes: &[u8]) -> impl Iterator<Item = (String, usize)> {
    fn uint(bytes: &mut &[u8]) -> Option<usize> {
        let digits = bytes.split_off(..=bytes.iter().position(|byte| *byte < 0x80)?)?;
        Some(digits.iter().rev().fold(0, |number, digit| number << 7 | usize::from(digit & 0x7f)))
    }
    std::iter::from_fn(move || {
        let length = uint(&mut bytes)?;
        Some((String::from_utf8_lossy(bytes.split_off(..length)?).into_owned(), uint(&mut bytes)?))
    })
}

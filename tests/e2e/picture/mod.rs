//! The central promise: whatever is done to a world, every viewer's picture equals a naive full redraw.
//!
//! `PICTURE_SEEDS=200` tries more seeds, and `PICTURE_SEEDS=57..58` one that has failed.

mod redraw;

use std::{env, ops::Range, sync::Arc};

use fastrand::Rng;
use spritecast_client::{Codec, Options, WorldRect};
use spritecast_protocol::{self as protocol, Camera, Cursor, Decoder, DisplayList, Encoder, RasterCache, Update};
use spritecast_tests::{CODECS, Http, RandomCommands, RawSocket, Server, Viewer, difference};

use self::redraw::ReferenceRenderer;

const TICKS: u64 = 150;
/// How long a viewer stalls: mostly for longer than the window of unacknowledged frames.
const STALL_TICKS: Range<u64> = 5..40;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Behavior {
    Steady,
    /// The viewer repeatedly stops reading for a while.
    Stalling,
    /// The viewer is repeatedly replaced by a new one.
    Late,
    Scrolling,
}

struct TestViewer {
    client: Viewer,
    options: Options,
    behavior: Behavior,
    /// The tick at which the viewer next reads after a stall, rejoins or scrolls.
    next_action: u64,
}

impl TestViewer {
    fn new(server: &Http, options: Options, behavior: Behavior) -> Self {
        Self { client: Viewer::with(server, |_| options.clone()), options, behavior, next_action: 3 }
    }

    /// Acts as the behaviour says, and returns whether the viewer then shows this tick.
    fn catch_up(&mut self, server: &Http, tick: u64, rng: &mut Rng) -> bool {
        let is_due = tick >= self.next_action;
        if is_due {
            self.next_action =
                tick + if self.behavior == Behavior::Scrolling { rng.u64(1..6) } else { rng.u64(STALL_TICKS) };
        }
        match self.behavior {
            Behavior::Stalling if !is_due => return false,
            Behavior::Late if is_due => self.client = Viewer::with(server, |_| self.options.clone()),
            Behavior::Scrolling if is_due => {
                let old = self.client.view();
                let view = if rng.u8(..4) == 0 { any_view(rng) } else { old.offset(rng.i32(1..9), rng.i32(-8..9)) };
                self.client.wait_for_tick(tick);
                self.client.run("a scroll", async |client| client.set_view(view).await);
                self.client.until("the new view", |client, _| client.view() == view);
            }
            _ => self.client.wait_for_tick(tick),
        }
        assert_eq!(self.client.tick(), tick);
        true
    }
}

/// A random view, which is often partly outside the world.
fn any_view(rng: &mut Rng) -> WorldRect {
    WorldRect::new(rng.i32(-30..90), rng.i32(-30..60), rng.u32(33..110), rng.u32(17..80))
}

fn varied_viewers(server: &Http, rng: &mut Rng) -> Vec<TestViewer> {
    let mut viewers = Vec::new();
    let [part, start] = [any_view(rng), any_view(rng)];
    let options = Options::new(server.url()).unwrap();
    for whole in CODECS.map(|codec| options.clone().codec(codec)).into_iter().chain([options.clone().vector()]) {
        let kinds = [
            (whole.clone(), Behavior::Steady),
            (whole.clone(), Behavior::Stalling),
            (whole.clone(), Behavior::Late),
            (whole.clone().view(part), Behavior::Steady),
            (whole.clone().view(part), Behavior::Stalling),
            (whole.clone().view(part), Behavior::Scrolling),
            (whole.view(start).follow("0"), Behavior::Steady),
        ];
        viewers.extend(kinds.map(|(options, behavior)| TestViewer::new(server, options, behavior)));
    }
    viewers
}

/// Runs the commands of a seed before the viewers that `connect` opens. Fails with the first wrong picture.
fn run_seed(seed: u64, connect: impl FnOnce(&Http, &mut Rng) -> Vec<TestViewer>) -> Result<(), String> {
    let (server, mut rng) = (Server::empty(), Rng::with_seed(seed));
    let world = Http::clone(&server);
    let mut generator = RandomCommands::new(move |method, path, body| world.send(method, path, body), rng.fork());
    let mut viewers = connect(&server, &mut rng);
    let mut tick = 0;
    while tick < TICKS {
        let commands = generator.send_some();
        tick = server.step(if rng.u8(..12) == 0 { rng.u64(2..9) } else { 1 })["tick"].as_u64().unwrap();
        let mut reference = ReferenceRenderer::of(&server);
        for viewer in &mut viewers {
            if viewer.catch_up(&server, tick, &mut rng)
                && let Some(fault) = difference(&viewer.client.image(), reference.picture(viewer.client.view()))
            {
                let TestViewer { options, behavior, .. } = viewer;
                return Err(format!(
                    "seed {seed}, tick {tick}, {behavior:?} {options:?}: {fault}, after {commands:#?}"
                ));
            }
        }
        let default_view = viewers[0].client.view();
        assert_eq!([default_view.width(), default_view.height()], reference.world_size(), "seed {seed}, tick {tick}");
        if tick % 8 == 0 {
            assert_eq!(difference(&server.frame(), reference.picture(default_view)), None, "seed {seed}, tick {tick}");
        }
    }
    generator.expect_variety();
    Ok(())
}

fn seeds() -> Range<u64> {
    let wanted = env::var("PICTURE_SEEDS").unwrap_or("3".into());
    let (first, end) = wanted.split_once("..").unwrap_or(("0", &wanted));
    first.parse().unwrap()..end.parse().unwrap()
}

#[test]
fn every_viewer_shows_a_naive_redraw_at_every_tick() {
    for seed in seeds() {
        run_seed(seed, varied_viewers).unwrap_or_else(|fault| panic!("{fault}"));
    }
}

/// A viewer behind a proxy that corrupts each display list and encodes it again, so that the checksums agree with the
/// fault.
fn viewer_behind_faulty_proxy(server: &Http, codec: protocol::Codec, corrupt: fn(&mut DisplayList)) -> TestViewer {
    let (mut decoder, mut encoder, mut cursor) =
        (Decoder::for_relay(), Encoder::new(codec, RasterCache::new(0)), Cursor::new());
    let mut frames = 0;
    let proxy = RawSocket::proxy(server, Codec::Sprites, move |message| {
        match decoder.feed(&message).unwrap() {
            Update::Hello => {
                return vec![protocol::Hello { codec, ..decoder.hello().unwrap().clone() }.encode()];
            }
            Update::Frame => {
                let mut list = Arc::unwrap_or_clone(decoder.display_list().unwrap());
                corrupt(&mut list);
                frames += u32::from(encoder.encode(&Arc::new(list).into(), Camera::default()).unwrap());
            }
            Update::Heartbeat => encoder.heartbeat(decoder.tick(), decoder.paused()),
            _ => return Vec::new(),
        }
        let messages = encoder.poll(&mut cursor);
        cursor.acknowledge(frames).unwrap();
        messages
    });
    TestViewer::new(&proxy, Options::new(proxy.url()).unwrap(), Behavior::Steady)
}

#[test]
fn the_check_finds_a_picture_that_is_slightly_wrong() {
    let faults: [fn(&mut DisplayList); 4] = [
        |list| list.items.iter_mut().rev().take(1).for_each(|item| item.position[0] += 1),
        |list| list.items.iter_mut().for_each(|item| item.opacity -= u8::from(item.opacity > 1)),
        |list| list.items.iter_mut().for_each(|item| item.clip = None),
        |list| list.items.get_mut(1..).unwrap_or_default().reverse(),
    ];
    let codecs = [protocol::Codec::Pixels, protocol::Codec::Sprites, protocol::Codec::Vector];
    for (corrupt, codec) in faults.into_iter().zip(codecs.into_iter().cycle()) {
        let fault = run_seed(0, |server, _| vec![viewer_behind_faulty_proxy(server, codec, corrupt)]).unwrap_err();
        assert!(fault.contains("and should be"), "{fault}");
    }
    assert_eq!(run_seed(0, |server, _| vec![viewer_behind_faulty_proxy(server, codecs[0], |_| ())]), Ok(()));
}

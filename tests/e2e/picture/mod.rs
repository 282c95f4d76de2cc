//! The central promise: whatever is done to a world, every viewer's picture equals a naive full redraw.
//!
//! `PICTURE_SEEDS=200` tries more seeds, and `PICTURE_SEEDS=57..58` one that has failed.

mod redraw;

use std::{env, ops::Range, sync::Arc};

use fastrand::Rng;
use spritecast_client::{Codec, Options, WorldRect};
use spritecast_protocol::{Cursor, Decoder, DisplayList, Encoder, Update};
use spritecast_tests::{CODECS, Http, RandomCommands, Server, Viewer, Wire, difference};

use self::redraw::Truth;

const TICKS: u64 = 150;
/// Longer than the window of unacknowledged frames, mostly.
const STALL_TICKS: Range<u64> = 5..40;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Habit {
    Steady,
    /// It reads nothing for a while, again and again.
    Stalling,
    /// It is replaced by a newcomer, again and again.
    Late,
    Scrolling,
}

struct Watcher {
    viewer: Viewer,
    options: Options,
    habit: Habit,
    /// The tick at which it next stalls, joins or scrolls.
    turn: u64,
}

impl Watcher {
    fn new(server: &Http, options: Options, habit: Habit) -> Self {
        Self { viewer: Viewer::with(server, |_| options.clone()), options, habit, turn: 3 }
    }

    /// Says whether it now shows this tick.
    fn catch_up(&mut self, server: &Http, tick: u64, rng: &mut Rng) -> bool {
        let is_turn = tick >= self.turn;
        if is_turn {
            self.turn = tick + if self.habit == Habit::Scrolling { rng.u64(1..6) } else { rng.u64(STALL_TICKS) };
        }
        match self.habit {
            Habit::Stalling if !is_turn => return false,
            Habit::Late if is_turn => self.viewer = Viewer::with(server, |_| self.options.clone()),
            Habit::Scrolling if is_turn => {
                let old = self.viewer.view();
                let view = if rng.u8(..4) == 0 { any_view(rng) } else { old.offset(rng.i32(1..9), rng.i32(-8..9)) };
                self.viewer.reach(tick);
                self.viewer.run("a scroll", async |client| client.set_view(view).await);
                self.viewer.until("the new view", |client, _| client.view() == view);
            }
            _ => self.viewer.reach(tick),
        }
        assert_eq!(self.viewer.tick(), tick);
        true
    }
}

/// Often partly outside the world.
fn any_view(rng: &mut Rng) -> WorldRect {
    WorldRect::new(rng.i32(-30..90), rng.i32(-30..60), rng.u32(33..110), rng.u32(17..80))
}

fn audience(server: &Http, rng: &mut Rng) -> Vec<Watcher> {
    let mut watchers = Vec::new();
    let [part, start] = [any_view(rng), any_view(rng)];
    for codec in CODECS {
        let whole = Options::new(server.url()).unwrap().codec(codec);
        let kinds = [
            (whole.clone(), Habit::Steady),
            (whole.clone(), Habit::Stalling),
            (whole.clone(), Habit::Late),
            (whole.clone().view(part), Habit::Steady),
            (whole.clone().view(part), Habit::Stalling),
            (whole.clone().view(part), Habit::Scrolling),
            (whole.view(start).follow("0"), Habit::Steady),
        ];
        watchers.extend(kinds.map(|(options, habit)| Watcher::new(server, options, habit)));
    }
    watchers
}

/// Plays a seed to the viewers that `seat` brings, and gives the first wrong picture.
fn play(seed: u64, seat: impl FnOnce(&Http, &mut Rng) -> Vec<Watcher>) -> Result<(), String> {
    let (server, mut rng) = (Server::empty(), Rng::with_seed(seed));
    let world = Http::clone(&server);
    let mut generator = RandomCommands::new(move |method, path, body| world.send(method, path, body), rng.fork());
    let mut watchers = seat(&server, &mut rng);
    let mut tick = 0;
    while tick < TICKS {
        let commands = generator.send_some();
        tick = server.step(if rng.u8(..12) == 0 { rng.u64(2..9) } else { 1 })["tick"].as_u64().unwrap();
        let mut truth = Truth::of(&server);
        for watcher in &mut watchers {
            if watcher.catch_up(&server, tick, &mut rng)
                && let Some(fault) = difference(&watcher.viewer.image(), truth.picture(watcher.viewer.view()))
            {
                let Watcher { options, habit, .. } = watcher;
                return Err(format!("seed {seed}, tick {tick}, {habit:?} {options:?}: {fault}, after {commands:#?}"));
            }
        }
        let default_view = watchers[0].viewer.view();
        assert_eq!([default_view.width(), default_view.height()], truth.world_size(), "seed {seed}, tick {tick}");
        if tick % 8 == 0 {
            assert_eq!(difference(&server.frame(), truth.picture(default_view)), None, "seed {seed}, tick {tick}");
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
        play(seed, audience).unwrap_or_else(|fault| panic!("{fault}"));
    }
}

/// A viewer behind a relay that spoils each list and encodes it anew, so that the checksums agree with the fault.
fn deceived(server: &Http, codec: Codec, spoil: fn(&mut DisplayList)) -> Watcher {
    let (mut decoder, mut encoder, mut cursor) = (Decoder::for_relay(), Encoder::new(codec), Cursor::new());
    let mut frames = 0;
    let relay = Wire::tap(server, Codec::Sprites, move |message| {
        match decoder.feed(&message).unwrap() {
            Update::Hello => {
                return vec![spritecast_protocol::Hello { codec, ..decoder.hello().unwrap().clone() }.encode()];
            }
            Update::Frame => {
                let mut list = Arc::unwrap_or_clone(decoder.display_list().unwrap());
                spoil(&mut list);
                frames += u32::from(encoder.encode(&Arc::new(list)).unwrap());
            }
            Update::Heartbeat => encoder.heartbeat(decoder.tick(), decoder.paused()),
            _ => return Vec::new(),
        }
        let messages = encoder.poll(&mut cursor);
        cursor.acknowledge(frames).unwrap();
        messages
    });
    Watcher::new(&relay, Options::new(relay.url()).unwrap(), Habit::Steady)
}

#[test]
fn the_check_finds_a_picture_that_is_slightly_wrong() {
    let faults: [fn(&mut DisplayList); 4] = [
        |list| list.items.iter_mut().rev().take(1).for_each(|item| item.position[0] += 1),
        |list| list.items.iter_mut().for_each(|item| item.opacity -= u8::from(item.opacity > 1)),
        |list| list.items.iter_mut().for_each(|item| item.clip = None),
        |list| list.items.reverse(),
    ];
    for (spoil, codec) in faults.into_iter().zip(CODECS.into_iter().cycle()) {
        let fault = play(0, |server, _| vec![deceived(server, codec, spoil)]).unwrap_err();
        assert!(fault.contains("and should be"), "{fault}");
    }
    assert_eq!(play(0, |server, _| vec![deceived(server, Codec::Pixels, |_| ())]), Ok(()));
}

//! A long chat of rich lines in a column, which gains lines at its end and loses them at its start.

use image::{Rgba, RgbaImage};
use serde_json::{Value, json};
use spritecast_engine::{Command, spec::parse};
use spritecast_protocol::WorldRect;

use crate::{
    context::Bench,
    error::Result,
    offline,
    row::{Row, Target, Unit},
    scene::{Object, Scene, TICK_RATE},
    stopwatch::Stopwatch,
};

const LINES: u32 = 1_000;
const LINES_A_SECOND: u32 = 20;
const SIZE: [u32; 2] = [420, 1_080];
const EMOTE_SIDE: u32 = 28;
const EMOTE_FRAMES: u32 = 8;
const WORDS: &str = "what a great shot that was so close again nobody saw it coming 🔥 😂 👍🏽 play it back please";

pub fn run(bench: &Bench, rows: &mut Vec<Row>) -> Result<()> {
    let color = |x: u32, y: u32| Rgba([(x % 256) as u8, (9 * y) as u8, 200, 255]);
    RgbaImage::from_fn(EMOTE_FRAMES * EMOTE_SIDE, EMOTE_SIDE, color).save(bench.folder().join("emote.png"))?;
    for (emote, what) in [("ball", "still"), ("emote", "animated")] {
        let what = format!("1,000 lines that gain 20 a second, one in four with a sprite that is {what}");
        let row = Row::new(what, tick_ms(bench, emote)?, Unit::Milliseconds).target(Target::Under(1.0));
        rows.push(row.note("the writes, the tick and one view's list"));
    }
    Ok(())
}

fn tick_ms(bench: &Bench, emote: &str) -> Result<f64> {
    let mut random = fastrand::Rng::with_seed(bench.seed);
    let column = json!({ "layout": { "direction": "column", "gap": 4 }, "anchor": [0, 1] });
    let column = Object { y: SIZE[1].into(), ..Object::new("chat", column) };
    let lines = (0..LINES).map(|number| Object::new(&format!("l{number}"), line(number, emote, &mut random)));
    let sheet = json!({ "file": "emote.png", "frame_size": [EMOTE_SIDE, EMOTE_SIDE], "fps": 12 });
    let scene = Scene {
        width: SIZE[0],
        height: SIZE[1],
        tick_rate: TICK_RATE,
        background: "transparent".into(),
        sprites: [("emote".into(), sheet)].into_iter().collect(),
        scripts: Default::default(),
        objects: [column].into_iter().chain(lines).collect(),
    };
    let mut world = offline::load(&bench.save("chat", &scene)?)?;
    let (view, ticks) = (WorldRect::new(0, 0, SIZE[0], SIZE[1]), bench.count(1_200));
    let (mut watch, mut gained) = (Stopwatch::default(), 0);
    for tick in 1..=ticks {
        while gained < tick * LINES_A_SECOND / TICK_RATE {
            let mut spawn = line(LINES + gained, emote, &mut random);
            (spawn["op"], spawn["id"]) = ("spawn".into(), format!("l{}", LINES + gained).into());
            let batch = json!({ "objects": [spawn, { "op": "delete", "id": format!("l{gained}") }] });
            watch.time(|| world.apply(parse::<Command, _>(batch)?))?;
            gained += 1;
        }
        watch.time(|| {
            world.tick();
            world.display(&[view.into()]);
        });
    }
    Ok(watch.ms / f64::from(ticks))
}

/// A bold name in a colour of its own, and 3 to 15 words.
fn line(number: u32, emote: &str, random: &mut fastrand::Rng) -> Value {
    let words: Vec<_> = WORDS.split(' ').collect();
    let message: Vec<_> = (0..random.usize(3..=15)).map(|_| words[random.usize(..words.len())]).collect();
    let color = format!("#{:06x}", random.u32(..1 << 24));
    let name = json!({ "text": format!("viewer{}", random.u32(..500)), "weight": 700, "color": color });
    let sprite = number.is_multiple_of(4).then(|| json!({ "sprite": emote, "size": EMOTE_SIDE }));
    let spans: Vec<_> = [name, format!(": {} ", message.join(" ")).into()].into_iter().chain(sprite).collect();
    json!({ "parent": "chat", "text": spans, "size": 18, "wrap_width": SIZE[0] })
}

//! Failover of worlds with scripts or with data too large for one NATS message, and the pruning of what NATS stores.

use image::RgbaImage;
use serde_json::json;
use spritecast_client::Codec;
use spritecast_tests::{Nats, Viewer, encode_png, wait_until};

use super::{BLOBS, JOURNAL, messages, node, owner, read_when_owned, three_nodes};

/// A ball that a paddle keeps in play, with chance in every bounce.
const GAME: &str = r#"
local game = {}
function game.on_key(self, event) self.data = { vy = if event.code == "ArrowUp" then -40 else 40 } end
function game.update(self)
    self.vy = if self.data then self.data.vy else 0
    if math.random(10) == 1 then
        world.spawn({ sprite = "ball", x = 90, y = self.y, vx = -math.random(60, 200), collide = "box", ttl = 2 })
    end
end
function game.on_collision(self, other)
    other.vx = math.random(50, 90)
    world.get("score").text = tostring(tonumber(world.get("score").text) + 1)
end
return game
"#;

#[test]
#[ignore = "needs nats-server"]
fn a_sprite_of_20_megabytes_and_a_scripted_game_survive_a_failover() {
    let nats = Nats::start();
    let [mut a, b, c] = three_nodes(&nats);
    let paddle = json!({ "script": "game", "sprite": "ball", "y": 50, "collide": "box", "edge": "bounce" });
    let objects = json!([paddle, { "id": "score", "text": "0" }]);
    let scene = json!({ "paused": true, "width": 200, "height": 150, "scripts": { "game": { "source": GAME } }, "objects": objects });
    // The reference world gets the same requests, on a node that does not fail.
    let reference = b.world("twin");
    reference.put("", scene.clone()).expect(201);
    b.put("", scene).expect(200);
    assert!(owner(&b) == "a" && owner(&reference) != "a");
    let play = |code: &str| {
        [&*b, &reference].map(|world| {
            world.post("input", json!({ "type": "key", "action": "down", "code": code })).expect(200);
            world.step(200);
            (world.read("objects"), world.frame())
        })
    };
    play("ArrowUp");

    let mut pixels = vec![0; 2_300 * 2_200 * 4];
    fastrand::Rng::with_seed(8).fill(&mut pixels);
    let file = encode_png(&RgbaImage::from_raw(2_300, 2_200, pixels).unwrap());
    assert!(file.len() > 20_000_000);
    c.send("PUT", "sprites/noise", &file).expect(201);
    let (sprite, hash) = (b.get("sprites/noise?format=bmp").expect(200).body, b.hash());

    a.kill();
    assert_eq!(read_when_owned(&c, "?hash=true")["hash"], hash);
    assert!(c.get("sprites/noise?format=bmp").expect(200).body == sprite);
    let [survivor, reference] = play("ArrowDown");
    assert_eq!(survivor, reference);
    assert_ne!(b.read("objects/score")["text"], "0");

    b.put("objects/noise", json!({ "sprite": "noise" })).expect(201);
    for node in [&b, &c] {
        Viewer::new(node, Codec::Pixels).expect(&b.frame());
    }
}

#[test]
#[ignore = "needs nats-server"]
fn nats_keeps_only_what_a_world_still_needs() {
    let nats = Nats::start();
    let (mut a, mut random) = (node(&nats.url(), "a", &[]), fastrand::Rng::with_seed(1));
    let mut large_objects = |count| {
        let data =
            |_| json!({ "data": std::iter::repeat_with(|| random.alphanumeric()).take(10_000).collect::<String>() });
        (0..count).map(data).collect::<Vec<_>>()
    };
    for _ in 0..3 {
        a.put("", json!({ "paused": true, "objects": large_objects(20) })).expect(200);
    }
    // NATS keeps a snapshot and a note in the journal, and one blob of a few chunks with its metadata.
    wait_until("the old worlds to go", || (2..=4).contains(&messages(&nats, BLOBS)) && messages(&nats, JOURNAL) <= 2);

    // A journal of many messages is read back.
    for _ in 0..25 {
        a.post("objects", large_objects(4).into()).expect(201);
    }
    let hash = a.hash();
    a.restart();
    assert_eq!(read_when_owned(&a, "?hash=true")["hash"], hash);

    a.delete("").expect(204);
    wait_until("all of it to go", || messages(&nats, BLOBS) + messages(&nats, JOURNAL) == 0);
    wait_until("its assignment to go", || a.read("/v1/nodes")["nodes"][0]["worlds"] == 0);
}

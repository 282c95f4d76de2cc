//! What ticks take is refused too, and a replay meets the same refusals.

use serde_json::{Value, json};
use spritecast_tests::{Http, Server, run, server_command};
use tempfile::TempDir;

use super::{MIB, WORDS, assert_within_limit, ballast, limited, scripted};

fn stored(limit: &str) -> (Server, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Server::start(&["empty", "--paused", "--max-memory", limit, "--data", folder.path().to_str().unwrap()]), folder)
}

fn events(world: &Http, kind: &str) -> Vec<Value> {
    let mut events: Vec<Value> =
        serde_json::from_value(world.read(&format!("events?type={kind}"))["events"].take()).unwrap();
    events.retain(|event| event["type"] == kind);
    events
}

/// Neither `replay`, which has no limit, nor a restart after a crash may come out differently.
#[track_caller]
fn assert_replays(server: &mut Server, folder: &TempDir) {
    let hash = server.hash();
    assert_eq!(run(server_command().arg("replay").arg(folder.path())).expect(0).json()["hash"], hash);
    server.restart();
    assert_eq!(server.hash(), hash);
}

#[test]
fn a_script_that_takes_all_memory_is_stopped_and_the_rest_of_the_server_goes_on() {
    let server = limited("128MiB");
    let calm = server.world("calm");
    calm.put("", scripted("world.spawn{ sprite = 'ball' } self.text = tostring(world.tick)")).expect(201);
    calm.put("sprites/ballast", ballast(3_500)).expect(201);
    let spawns = "for _ = 1, 1000 do world.spawn{ data = { string.rep('a', 8000) } } end";
    let grows_data = "for _ = 1, 500 do world.spawn{}.data = { string.rep('a', 8000) } end";
    let grows_looks = "local line = {} for i = 1, 5000 do line[i] = { i % 2, i / 100 } end
        for i = 1, 20 do line[1] = { i, world.tick } world.spawn{ shape = { line = line } } end";
    for body in [spawns, grows_data, grows_looks] {
        server.put("", scripted(body)).expect(200);
        let seq = server.status()["seq"].clone();
        server.step(40);
        let errors = server.read(&format!("events?type=script_error&after={seq}"));
        assert!(errors["events"][0]["message"].as_str().is_some_and(|text| text.contains(WORDS)), "{body}: {errors}");
        calm.step(20);
        assert_eq!(events(&calm, "script_error"), [] as [Value; 0]);
        assert!(calm.put("sprites/new", json!({"width": 1_000, "height": 1_000})).status < 300);
        assert_within_limit(&server, 128 * MIB);
    }
}

#[test]
fn refusals_in_ticks_and_in_commands_are_replayed() {
    let (mut server, folder) = stored("16MiB");
    let spawns = "for i = 1, 12 do
        local shape = if i % 3 == 0 then nil else { rect = { world.random(1300, 1700), world.random(1300, 1700) } }
        if not pcall(world.spawn, { shape = shape, collide = 'pixel', x = 2000 * i, y = 2000 * world.tick }) then world.emit('refused', i) end
    end";
    let source = format!("local function spawns() {spawns} end return {{ update = spawns, on_terminate = spawns }}");
    let objects = json!([{"id": "a", "script": "s"}]);
    server.put("", json!({"paused": true, "scripts": {"s": {"source": source}}, "objects": objects})).expect(200);
    server.step(8);
    let in_ticks = events(&server, "script").len();
    server.delete("objects/a").expect(204);
    assert!(0 < in_ticks && in_ticks < events(&server, "script").len());
    assert_replays(&mut server, &folder);
}

#[test]
fn contacts_that_do_not_fit_overload_their_world_and_are_replayed() {
    let (mut server, folder) = stored("16MiB");
    let heap = json!({"paused": true, "objects": vec![json!({"sprite": "ball", "collide": "box"}); 600]});
    server.put("", heap.clone()).expect(200);
    server.step(2);
    assert_eq!(events(&server, "overload").len(), 1);
    assert_replays(&mut server, &folder);

    let roomy = Server::with_scene(heap);
    roomy.step(2);
    assert_eq!(events(&roomy, "overload").len(), 0);
}

#[test]
fn the_garbage_of_many_scripts_gives_way() {
    let server = limited("128MiB");
    for name in 0..14 {
        let world = server.world(&name.to_string());
        world
            .put("", scripted("local kept = {} for i = 1, 4000 do kept[i] = string.rep('a', 4000) .. i end"))
            .expect(201);
        world.step(1);
        assert_eq!(events(&world, "script_error"), [] as [Value; 0]);
    }
    assert_within_limit(&server, 128 * MIB);
}

#[test]
fn a_list_that_copies_large_data_again_and_again_is_refused() {
    let server = limited("128MiB");
    server.put("objects/a", json!({"data": {"list": vec![json!({"a": 1}); 1_500]}})).expect(201);
    let hash = server.hash();
    let patches = (0..300).map(|n| json!({"op": "patch", "id": "a", "data": {"b": n}})).collect();
    server.post("batch", patches).expect_problem(503, WORDS);
    assert_eq!(server.hash(), hash);
    assert_within_limit(&server, 128 * MIB);
}

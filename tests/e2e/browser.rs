//! The browser viewer: its files over HTTP, and the page in real browsers, which the scripts in `tests/browser` drive.

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};
use spritecast_tests::{Nats, Process, Server, client_command};

const TOKEN: &str = "a+b/c==";

/// Runs a script to its end, and returns what it printed. The scripts give up by themselves if they wait too long.
#[track_caller]
fn node(script: &str, arguments: &[&str]) -> String {
    run_node(&mut Command::new("node"), script, arguments)
}

#[track_caller]
fn run_node(node: &mut Command, script: &str, arguments: &[&str]) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR"));
    assert!(folder.join("node_modules").exists(), "run `npm ci` in {} first", folder.display());
    let output = node.arg(folder.join("browser").join(script)).args(arguments).output();
    let output = output.expect("node is installed");
    let [stdout, stderr] = [&output.stdout, &output.stderr].map(|bytes| String::from_utf8_lossy(bytes));
    assert!(output.status.success(), "{stdout}{stderr}");
    stdout.into_owned()
}

#[test]
fn the_files_need_no_token_and_come_with_a_strict_policy() {
    let server = Server::start(&["empty", "--token", TOKEN]);
    let policy = |path| server.get(path).expect(200).header("content-security-policy").expect("a policy").to_owned();
    let rest = policy("/").replace("default-src 'none'; script-src 'self' 'wasm-unsafe-eval';", "");
    assert!(!rest.contains("unsafe") && !rest.contains("script-src") && !rest.contains("default-src"), "{rest}");
    assert!(policy("/?world=a").contains("frame-ancestors 'self'"));
    assert!(!policy("/?world=&view=&follow=&zoom=&fit=&name=&codec=&bare").contains("frame-ancestors"));

    let script = server.get("/viewer/stream/decoder.js").expect(200);
    assert_eq!(script.header("content-type"), Some("text/javascript; charset=utf-8"));
    let returning = server.with_header("If-None-Match", &format!("W/{}", script.header("etag").expect("a tag")));
    returning.get("/viewer/stream/decoder.js").expect(304);
    returning.get("/viewer/main.js").expect(200);
    server.get("/viewer/index.js").expect_problem(404, "no file index.js");
    assert!(!policy("/?bare&fbclid=abc").contains("frame-ancestors"));
    assert!(["/?bare=0", "/?bare=False"].iter().all(|path| policy(path).contains("frame-ancestors")));
}

#[test]
fn files_are_compressed_for_clients_that_accept_it() {
    let server = Server::empty();
    let get = |codings| server.with_header("Accept-Encoding", codings).get("/viewer/stream/decoder.wasm").expect(200);
    let (plain, compressed) = (get("zstd, gzip;q=0"), get("br;q=0, GZIP;q=0.5"));
    let brotli = get("gzip, br");
    assert!(brotli.header("content-encoding") == Some("br") && brotli.body.len() < compressed.body.len());
    assert_eq!([plain.header("content-encoding"), compressed.header("content-encoding")], [None, Some("gzip")]);
    assert!(plain.body.starts_with(b"\0asm") && compressed.body.starts_with(&[0x1f, 0x8b]));
    assert!(2 * compressed.body.len() < plain.body.len());
    assert_ne!(plain.header("etag"), compressed.header("etag"));
    for reply in [plain, compressed, brotli] {
        assert_eq!(reply.header("content-type"), Some("application/wasm"));
        assert!(reply.headers.get_all("vary").iter().any(|value| value == "Accept-Encoding"));
    }
}

#[test]
fn vitals_count_the_ticks_that_ran_and_name_the_role() {
    let server = Server::start(&["empty", "--token", TOKEN, "--anonymous", "view"]);
    let owner = server.with_token(TOKEN);
    let scene = json!({"paused": true, "screens": {"hud": {"fixed": true}}, "objects": [{"sprite": "ball", "vx": 1}]});
    owner.put("", scene).expect(200);
    let before = server.read("vitals");
    owner.step(7);
    let after = owner.read("vitals");
    assert_eq!(after["ticks_run"].as_u64(), before["ticks_run"].as_u64().map(|ticks| ticks + 7));
    assert!(after["tick_seconds"].as_f64() > before["tick_seconds"].as_f64());
    assert_eq!([&before["role"], &before["fixed_screens"]], [&json!("view"), &json!([])]);
    assert_eq!([&after["role"], &after["fixed_screens"]], [&json!("control"), &json!(["hud"])]);
}

#[test]
fn pick_names_the_frontmost_visible_pixel() {
    let server = Server::with_scene(json!({"screens": {"hud": {"fixed": true}}, "objects": [
        {"id": "square", "sprite": "checker", "x": 100, "y": 100},
        {"id": "disc", "sprite": "ball", "x": 100, "y": 100},
        {"id": "badge", "sprite": "checker", "screen": "hud"},
    ]}));
    let pick = |query: &str| server.read(&format!("pick?{query}"))["id"].clone();
    assert_eq!(pick("x=120&y=120.5"), "disc");
    assert_eq!(pick("x=100&y=100"), "square");
    assert_eq!(pick("x=120&y=120&origin=110,110"), "badge");
    assert_eq!(pick("x=-1e9&y=1e9&origin=1e9,-1e9"), Value::Null);
    server.get("pick?x=1").expect_problem(422, "y");
}

#[test]
fn the_tree_pages_levels_and_searches() {
    let server = Server::with_scene(json!({"screens": {"hud": {}}, "objects": [
        {"id": "title", "screen": "hud", "text": "Éclair", "z": 7},
        {"id": "car", "sprite": "ball"},
        {"id": "wheel", "parent": "car", "shape": {"ellipse": [4, 4]}, "tags": ["Round"], "visible": false},
        {"id": "gone", "z": 9},
        {"id": "road"},
    ]}));
    server.delete("objects/gone").expect(204);
    let ids = |query: &str| {
        let page = server.read(&format!("tree?{query}"));
        let ids: Vec<_> = page["nodes"].as_array().unwrap().iter().map(|node| node["id"].as_str().unwrap()).collect();
        format!("{} from {} of {}", ids.join(" "), page["offset"], page["total"])
    };
    assert_eq!(ids(""), "car road title from 0 of 3");
    assert_eq!(ids("limit=1&offset=1"), "road from 1 of 3");
    assert_eq!([ids("limit=2&around=title"), ids("limit=2&offset=99")], ["title from 2 of 3"; 2]);
    assert_eq!(ids("search=rO"), "wheel road from 0 of 2");
    assert_eq!([ids("search=%C3%A9c"), ids("search=BALL")], ["title from 0 of 1", "car from 0 of 1"]);
    assert_eq!(ids("parent=road"), " from 0 of 0");
    let wheel = json!({
        "id": "wheel", "screen": "main", "look": "shape", "label": null, "children": 0, "visible": false, "failed": false,
    });
    assert_eq!(server.read("tree?parent=car"), json!({"total": 1, "offset": 0, "nodes": [wheel], "max_z": 7}));
    server.get("tree?parent=gone").expect_problem(404, "gone");
}

#[test]
#[ignore = "needs Chromium and node"]
fn the_canvas_is_exact_after_300_ticks_of_a_swarm_and_of_each_built_in_scene() {
    let built_in = spritecast_assets::SCENES.iter().map(|scene| (scene.name, Server::start(&[scene.name, "--paused"])));
    let servers: Vec<_> = built_in.chain([("swarm", swarm())]).collect();
    let arguments: Vec<_> = servers.iter().map(|(name, server)| format!("{name}={}", server.url())).collect();
    node("pictures.test.js", &arguments.iter().map(String::as_str).collect::<Vec<_>>());
}

/// A server with 1,000 sprites of 32 pixels that fly and bounce over a tiled background of 1280 by 720.
fn swarm() -> Server {
    let server = Server::empty();
    server.patch("", json!({"width": 1280, "height": 720, "background": {"sprite": "checker"}})).expect(200);
    let names = ["bee", "fish", "key", "ladybug", "meteor", "saw", "ship", "star"];
    for name in names {
        let file = spritecast_assets::file(&format!("art/{name}.png")).expect("the scenes have this art");
        server.send("PUT", &format!("sprites/{name}"), file).expect(201);
    }
    let mut random = fastrand::Rng::with_seed(1);
    let objects = names.iter().cycle().take(1000).map(|name| {
        let [x, y] = [1248.0, 688.0].map(|room| room * random.f64());
        let [vx, vy] = [(); 2].map(|()| 360.0 * random.f64() - 180.0);
        json!({"sprite": name, "x": x, "y": y, "vx": vx, "vy": vy, "edge": "bounce", "collide": "pixel"})
    });
    server.post("objects", objects.collect()).expect(201);
    server
}

#[test]
#[ignore = "needs Chromium and node"]
fn the_canvas_is_exact_after_random_commands() {
    node("random.test.js", &[Server::empty().url()]);
}

/// Runs `all.test.js` in a browser, with `open` as the server that asks for no token. See `suite.js`.
fn run_suite(browser: &str, open: &Server, prefix: Option<&str>) {
    for scene in ["bigmap", "paint", "platformer", "pong", "screens", "shooter", "tanks", "windows"] {
        open.world(scene).put("", Server::start(&[scene, "--paused"]).read("scene")).expect(201);
    }
    let folder = tempfile::tempdir().unwrap();
    let tokens = folder.path().join("tokens.toml");
    fs::write(&tokens, "[[token]]\nname = 'blue'\nsecret = 'blue-only'\nrole = 'control'\nworlds = ['blue']").unwrap();
    let guarded = Server::start(&["empty", "--token", TOKEN, "--anonymous", "view"]);
    let closed = Server::start(&["empty", "--token", TOKEN, "--tokens", tokens.to_str().unwrap()]);
    let setup = json!({
        "open": open.url(), "guarded": guarded.url(), "closed": closed.url(), "token": TOKEN, "prefix": prefix,
        "closedTokenFile": tokens, "closedProcess": closed.process().id(),
    });
    run_node(Command::new("node").env("TEST_BROWSER", browser), "all.test.js", &[&setup.to_string()]);
}

#[test]
#[ignore = "needs Chromium and node"]
fn the_page_works_in_chromium() {
    run_suite("chromium", &Server::empty(), None);
}

#[test]
#[ignore = "needs Firefox and node"]
fn the_page_works_in_firefox() {
    run_suite("firefox", &Server::empty(), None);
}

#[test]
#[ignore = "needs Chromium, node and nats-server"]
fn the_page_works_under_a_path_prefix_on_a_relay_of_a_cluster() {
    let nats = Nats::start();
    let node = |flags: &[&str]| Server::start(&[&["empty", "--paused", "--nats", &nats.url()], flags].concat());
    let (_owner, relay) = (node(&["--node", "owner"]), node(&["--node", "relay", "--relay"]));
    run_suite("chromium", &relay, Some("/apps/board"));
}

#[test]
#[ignore = "needs Chromium and node"]
fn a_tab_that_was_hidden_for_a_minute_shows_the_present() {
    node("hidden.test.js", &[Server::empty().url()]);
}

#[test]
#[ignore = "needs Chromium and node"]
fn a_drag_in_the_browser_is_seen_by_the_desktop_client() {
    let note = json!({"id": "note", "shape": {"rect": [40, 40]}, "fill": "lime", "x": 20, "y": 20, "draggable": true});
    let server = Server::with_scene(json!({"width": 320, "height": 240, "objects": [note]}));
    let folder = tempfile::tempdir().unwrap();
    let screenshot = folder.path().join("seen.png");
    let flags = [server.url(), "--headless", "--until-tick", "1", "--screenshot"];
    let mut desktop = Process::spawn(client_command().args(flags).arg(&screenshot));

    node("drag.js", &[server.url(), "30", "30", "230", "130"]);
    server.step(1);
    desktop.wait().expect(0);
    let seen = image::open(screenshot).unwrap().into_rgba8();
    let colours = [(30, 30), (219, 119), (220, 120), (259, 159)].map(|place| seen[place].0);
    assert_eq!(colours, [[0, 0, 0, 255], [0, 0, 0, 255], [0, 255, 0, 255], [0, 255, 0, 255]]);
}

#[test]
#[ignore = "needs Chromium and node"]
fn the_speed_script_reports_a_running_world() {
    let ball = json!({"sprite": "ball", "vx": 90, "edge": "bounce"});
    let server = Server::with_scene(json!({"paused": false, "objects": [ball]}));
    let report = node("speed.js", &[server.url(), "--frames", "10"]);
    let report: Value = serde_json::from_str(&report).unwrap();
    assert_eq!([&report["codec"], &report["checksum_failures"]], [&json!("vector"), &json!(0)]);
    assert!(report["frames"].as_u64() >= Some(10) && report["main_thread_cpu_ms"].as_f64() > Some(0.0), "{report}");
}

//! The examples and the tutorial, run as their readers run them.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use serde_json::{Value, json};
use spritecast_tests::{Listener, Process, ProcessOutput, Server, client_command, run, server_command, wait_until};

const TOKEN: &str = "for the examples";

fn docs(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../docs").join(path)
}

fn guarded_server() -> Server {
    Server::start(&["empty", "--paused", "--token", TOKEN])
}

fn example(name: &str, server: &Server) -> Command {
    let mut command = Command::new(docs("examples").join(name));
    command.env("SPRITECAST_URL", server.url()).env("SPRITECAST_TOKEN", TOKEN);
    command.env("PYTHONPATH", docs("../client/python/src"));
    command
}

#[test]
#[ignore = "needs bash and curl"]
fn the_scoreboard_scores_and_slides_its_lower_third() {
    let server = guarded_server();
    let world = server.with_token(TOKEN).world("scoreboard");
    let scoreboard = |arguments: &[&str]| run(example("scoreboard.sh", &server).args(arguments));
    assert!(scoreboard(&["score", "1", "0"]).expect(1).stderr.contains("scoreboard"));
    scoreboard(&["score", "1"]).expect(2);

    let away = r#"FC "Köln" \ $HOME & 100%"#;
    assert!(scoreboard(&["setup", "Otters", away]).expect(0).stdout.ends_with("/?world=scoreboard&bare\n"));
    world.patch("", json!({"paused": true})).expect(200);
    scoreboard(&["score", "2", "1"]).expect(0);
    scoreboard(&["announce", "Number 9", "two\nlines"]).expect(0);
    let text = |id| world.read(&format!("objects/{id}"))["text"].clone();
    assert_eq!(["away", "score", "title"].map(text), [away, "2 : 1", "two lines"]);

    let alpha_of_third = |ticks| {
        world.step(ticks);
        world.get("frame.png?view=900,930,1,1").picture()[(0, 0)][3]
    };
    assert_eq!([0, 30, 300, 30].map(alpha_of_third), [0, 0xe6, 0xe6, 0]);
}

fn fleet(server: &Server, csv: &[u8], seconds: &str) -> ProcessOutput {
    let file = tempfile::NamedTempFile::new().unwrap();
    fs::write(&file, csv).unwrap();
    run(example("fleet.py", server).arg(file.path()).args(["--seconds", seconds]))
}

#[test]
#[ignore = "needs python"]
fn the_fleet_map_tweens_2000_labelled_markers() {
    let server = guarded_server();
    let world = server.with_token(TOKEN).world("fleet");
    let sample = run(example("fleet_sample.py", &server).arg("2")).expect(0).stdout;
    fleet(&server, sample.as_bytes(), "600").expect(0);
    world.patch("", json!({"paused": true})).expect(200);

    let tagged = |tag| world.read(&format!("objects?tag={tag}&limit=5000"))["objects"].as_array().unwrap().clone();
    let (labels, before) = (tagged("label"), tagged("marker"));
    assert_eq!([labels.len(), before.len()], [2000, 2000]);
    assert_eq!([&labels[1999]["text"], &labels[1999]["parent"]], [&json!("V1999"), &before[1999]["id"]]);
    world.step(5);
    let left = |marker: &Value| {
        let gap = |axis: &str| marker["tween"]["to"][axis].as_f64().unwrap() - marker[axis].as_f64().unwrap();
        gap("x").hypot(gap("y"))
    };
    assert!(before.iter().zip(&tagged("marker")).all(|(before, after)| left(after) < left(before)));
}

#[test]
#[ignore = "needs python"]
fn the_fleet_map_reads_files_as_spreadsheets_save_them() {
    let server = guarded_server();
    let drawn = |csv: &[u8]| {
        fleet(&server, csv, "1").expect(0);
        let objects = server.with_token(TOKEN).world("fleet").read("objects")["objects"].as_array().unwrap().clone();
        objects.iter().map(|object| json!([object["x"], object["y"], object["text"]])).collect::<Value>()
    };
    let plain = drawn("time,vehicle,lat,lon\n1,Zoë,52.5,13.5\n1,a/b,52.25,13.5\n".as_bytes());
    assert_eq!(plain, json!([[960, 60, null], [7, 0, "Zoë"], [960, 1020, null], [7, 0, "a/b"]]));
    let european = "Vans\r\n\r\nLon;Lat; Vehicle;Time\r\n13,5;52,5;Zoë;1\r\n;;;\r\n13,5;52,25;\"a/b\";1\r\n";
    assert_eq!(drawn(format!("\u{feff}{european}").as_bytes()), plain);
    assert_eq!(drawn(&european.chars().map(|letter| letter as u8).collect::<Vec<_>>()), plain);
    let tabbed = format!("\u{feff}{}", european.replace(';', "\t"));
    assert_eq!(drawn(&tabbed.encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), plain);
    assert!(fleet(&server, b"time,vehicle,lat,lon\n1,a,north,2\n", "1").expect(1).stderr.contains("line 2"));
}

#[test]
#[ignore = "needs node"]
fn the_bot_drags_objects_to_its_shelf() {
    let server = guarded_server();
    let world = server.with_token(TOKEN);
    let bot = Process::spawn(&mut example("bot.mjs", &server));
    wait_until("the bot to start", || bot.stdout().contains("watching"));
    let place = |id| ["x", "y"].map(|axis| world.read(&format!("objects/{id}"))[axis].as_f64().unwrap());

    let toy = |id, x| json!({"id": id, "sprite": "ball", "x": x, "y": 300, "draggable": true});
    world.post("objects", json!([{"id": "rock", "sprite": "red", "y": 400}, toy("a", 200), toy("b", 500)])).expect(201);
    wait_until("both toys to be tidied", || bot.stdout().contains("put b in place 1"));
    assert_eq!(["rock", "a", "b"].map(place), [[0.0, 400.0], [10.0, 10.0], [70.0, 10.0]]);

    for (action, at) in [("down", 30), ("move", 330), ("up", 330)] {
        let input = json!({"type": "pointer", "name": "child", "action": action, "x": at, "y": at});
        world.post("input", input).expect(200);
    }
    wait_until("the toy to be put back", || bot.stdout().matches("put a in place 0").count() == 2);
    assert_eq!(place("a"), [10.0, 10.0]);
}

#[test]
fn the_rust_example_saves_each_frame() {
    let scene = json!({"width": 90, "height": 60, "background": "#0008", "objects": [{"sprite": "ball", "vx": 600}]});
    let server = Server::with_scene(scene);
    let folder = tempfile::tempdir().unwrap();
    let program = env!("CARGO_BIN_EXE_e2e-save-frames");
    let mut recorder = Process::spawn(Command::new(program).arg(server.url()).arg(folder.path()).arg("3"));
    for tick in 0..3 {
        let name = format!("{tick:08}.png");
        wait_until("the frame to be saved", || recorder.stdout().contains(&name));
        assert!(image::open(folder.path().join(name)).unwrap().into_rgba8() == server.frame(), "tick {tick}");
        server.step(1);
    }
    recorder.wait().expect(0);
}

/// Runs every `sh` block of a page in a folder, and returns what they print. Only the port differs from the page's, and
/// the programs are those that are already built.
fn follow_page(page: &str, folder: &Path) -> (Server, String) {
    let page = fs::read_to_string(docs(page)).unwrap();
    let mut blocks = page.split("```sh\n").skip(1).map(|rest| rest.split_once("```").unwrap().0);
    let start = blocks.next().unwrap().strip_prefix("spritecast-server ").expect("it starts the server first");
    let server = Server::start(&start.split_whitespace().collect::<Vec<_>>());
    let script = blocks.collect::<String>().replace("127.0.0.1:7878", server.address());
    let mut bash = Command::new("bash");
    bash.args(["-euc", &script.replace("spritecast-client ", r#""$CLIENT" "#)]).current_dir(folder);
    let printed = run(bash.env("CLIENT", client_command().get_program())).expect(0).stdout;
    (server, printed)
}

#[test]
#[ignore = "needs bash, curl and ffmpeg"]
fn the_recipes_make_an_overlay_and_record_it() {
    let folder = tempfile::tempdir().unwrap();
    let (server, answers) = follow_page("recipes.md", folder.path());
    assert!(!answers.contains("\"detail\""), "{answers}");
    let field = |id: &str, pointer: &str| server.read(&format!("objects/{id}")).pointer(pointer).cloned().unwrap();
    wait_until("the gauge to rise", || field("level", "/shape/arc/to") == 60);
    let [third, name] = ["third", "name"].map(|id| field(id, "/state/height").as_u64().unwrap());
    assert!(name > 30 && third > name + 40, "{third} and {name}");
    assert!(field("news", "/x").as_f64() < Some(1280.0));
    assert!(fs::metadata(folder.path().join("overlay.mov")).unwrap().len() > 100_000);
}

#[test]
#[ignore = "needs python"]
fn the_overlays_driver_scores_a_goal_with_a_chime() {
    let server = Server::start(&["overlay", "--paused", "--token", TOKEN, "--anonymous", "view"]);
    let world = server.with_token(TOKEN);
    let (mut listener, height) = (Listener::open(&server), || world.read("objects/chat")["state"]["height"].as_u64());
    let height_before = height();
    run(example("overlay.py", &server).arg("1")).expect(0);
    world.step(1);
    assert_eq!(listener.next_cues(), [("chime".into(), 1.0)]);
    world.step(60);
    let text = |id| world.read(&format!("objects/{id}"))["text"].clone();
    assert_eq!(["score", "alert-text", "clock"].map(text), ["3 – 1", "⚽ GOAL!", "37:53"]);
    assert!(height() > height_before);
}

#[test]
#[ignore = "needs python"]
fn the_dashboard_shows_the_numbers_that_it_is_sent() {
    let server = Server::start(&["dashboard", "--paused", "--token", TOKEN]);
    let world = server.with_token(TOKEN);
    let object = |id: &str| world.read(&format!("objects/{id}"));
    run(example("dashboard.py", &server).arg("1")).expect(0);
    let sent = object("requests")["data"]["value"].as_u64().unwrap();
    world.patch("objects/cpu", json!({"data": {"value": 75}})).expect(200);
    world.step(30);
    assert_eq!(object("requests-number")["text"][0], format!("{},{:03}", sent / 1_000, sent % 1_000));
    assert_eq!(object("cpu-gauge")["shape"]["arc"]["to"], 60);
    assert_eq!(world.read("events?type=script_error")["events"], json!([]));
}

#[test]
#[ignore = "needs bash and curl"]
fn the_tutorial_ends_with_a_scoreboard() {
    let folder = tempfile::tempdir().unwrap();
    let (_server, answers) = follow_page("tutorial.md", folder.path());
    let refusals: Vec<_> = answers.lines().filter(|line| line.contains("\"detail\"")).collect();
    assert!(matches!(refusals[..], [only] if only.contains(r#"did you mean \"color\""#)), "{answers}");
    let picture = image::open(folder.path().join("scoreboard.png")).unwrap().into_rgba8();
    assert_eq!((picture.dimensions(), picture[(0, 0)][3], picture[(580, 90)][3]), ((1920, 1080), 0, 0xe6));

    let flags = ["scoreboard.json", "--paused", "--listen", "127.0.0.1:0"];
    let next_time = Server::spawn(server_command().args(flags).current_dir(&folder));
    assert_eq!(next_time.read("objects/score")["text"], "1 : 0");
    assert_eq!(next_time.read("objects/name")["parent"], "third");
}

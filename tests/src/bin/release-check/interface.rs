//! Compares what the servers show of themselves: the command line, the API's description, metrics, access and limits.

use std::{collections::BTreeSet, fs, process::Command};

use serde_json::{Value, json};
use spritecast_tests::{client_command, difference, run};
use tempfile::TempDir;

use crate::{
    compatibility,
    corrections::expect_intended,
    pair::{Pair, Target, expect_same},
    pictures,
    programs::{GOLDEN_SCENE, Programs, Version, argument},
    streams,
};

pub fn command_line(programs: &Programs) {
    let folder = TempDir::new().expect("a temporary folder");
    let files = [
        ("field.toml", "[[objects]]\nvxx = 1\n"),
        ("syntax.json", "{\"width\": 1,\n}"),
        ("art.toml", "sprites.a = { file = \"missing.png\" }\n"),
        ("script.toml", "scripts.a = { source = \"return {\" }\n"),
    ];
    for (name, text) in files {
        fs::write(folder.path().join(name), text).expect("a file is written");
    }
    let compare = |arguments: &[&str], picture: Option<&str>| {
        let results = Version::BOTH.map(|version| {
            let output = run(programs.server(version).args(arguments).current_dir(&folder));
            (
                output,
                picture.map(|name| image::open(folder.path().join(name)).expect("the picture is saved").into_rgba8()),
            )
        });
        let [(released, released_picture), (present, present_picture)] = results;
        expect_same(&format!("the exit code of {arguments:?}"), [released.code, present.code]);
        let errors = present.stderr.replace("e2e-server", "spritecast-server");
        let mut changes = compatibility::in_message("stderr", &released.stderr, &errors);
        let outputs = [released.stdout, present.stdout.replace("e2e-server", "spritecast-server")];
        changes.extend(match outputs.each_ref().map(|text| serde_json::from_str::<Value>(text)) {
            _ if matches!(arguments.last(), Some(&("--help" | "-h"))) => {
                let [old, new] = outputs.each_ref().map(|help| compatibility::promises_of_help(help));
                assert!(old.contains("-h, --help"), "the help cannot be read: {old:?}");
                compatibility::in_set(&old, &new)
            }
            [Ok(old), Ok(new)] => compatibility::in_json("", &old, &new),
            _ => compatibility::in_message("stdout", &outputs[0], &outputs[1]),
        });
        expect_intended(&format!("the output of {arguments:?}"), changes);
        if let Some((released, present)) = released_picture.zip(present_picture) {
            pictures::expect_alike(&format!("{arguments:?}"), &released, &present);
        }
    };
    let calls = [
        "--help",
        "-h",
        "--version",
        "check --help",
        "render --help",
        "replay --help",
        "--no-such-flag",
        "--max-body lots",
        "--relay",
        "check dmeo",
        "check field.toml",
        "check syntax.json",
        "check art.toml",
        "check script.toml",
        "render empty --out a.txt",
        "render empty --view 1,2",
        "replay missing",
    ];
    for call in calls {
        compare(&call.split(' ').collect::<Vec<_>>(), None);
    }
    compare(&["check", GOLDEN_SCENE], None);
    // This copy has no script that fails, for which `render` now exits with 1.
    let (_, golden) = programs.scene_files().pop().expect("the golden scene is the last");
    for picture in ["a.png", "a.bmp", "a.gif"] {
        compare(&["render", &golden, "--ticks", "6", "--view", "5,5,200,150", "--out", picture], Some(picture));
    }
}

pub fn openapi(programs: &Programs) {
    let servers = programs.serve_both(&["empty"]);
    let [released, present] = Pair::new(&servers).get_both("/openapi.json").map(|reply| reply.expect(200).json());
    expect_intended("/openapi.json", compatibility::in_description("", &released, &present));
}

/// The names, types and labels of the metrics, after some use of a server with a data folder.
pub fn metrics(programs: &Programs) {
    let folders = [(); 2].map(|()| TempDir::new().expect("a temporary folder"));
    let serve =
        |index: usize| programs.serve(Version::BOTH[index], &[GOLDEN_SCENE, "--data", argument(folders[index].path())]);
    let servers = [0, 1].map(serve);
    let pair = Pair::new(&servers);
    streams::compare(&pair, &["codec=pixels", "codec=sprites"], 2);
    pair.get("objects/nobody").expect(404);
    for accepted in ["text/plain", "application/openmetrics-text"] {
        let series = pair.with_header("Accept", accepted).get_both("/metrics").map(|reply| {
            let text = reply.expect(200).text();
            let without_value = |line: &str| match line.rsplit_once(' ') {
                Some((series, _)) if !line.starts_with('#') => series.to_owned(),
                _ => line.to_owned(),
            };
            text.lines().filter(|line| !line.starts_with("# HELP")).map(without_value).collect::<BTreeSet<_>>()
        });
        expect_intended(&format!("the metrics as {accepted}"), compatibility::in_set(&series[0], &series[1]));
    }
    let vitals = pair.get_both("vitals").map(|reply| {
        let mut vitals = reply.expect(200).json();
        vitals["tick_seconds"] = vitals["tick_seconds"].is_number().into();
        vitals
    });
    expect_intended("the vitals", compatibility::in_json("", &vitals[0], &vitals[1]));
}

/// Every method on every route, with each role and with foreign origins.
pub fn access(programs: &Programs) {
    let folder = TempDir::new().expect("a temporary folder");
    let tokens = folder.path().join("tokens.toml");
    let token = |name, role, more| format!("[[token]]\nname = '{name}'\nsecret = '{name}'\nrole = '{role}'\n{more}\n");
    let text = [
        token("viewer", "view", ""),
        token("player", "play", ""),
        token("admin", "control", ""),
        token("elsewhere", "control", "worlds = ['other']"),
    ];
    fs::write(&tokens, text.concat()).expect("a file is written");
    let servers = programs.serve_both(&["empty", "--tokens", argument(&tokens), "--allow-origin", "http://good.test"]);
    let anonymous = Pair::new(&servers);
    let with_token = |secret: &str| anonymous.with_header("Authorization", &format!("Bearer {secret}"));
    let admin = with_token("admin");
    let document = admin.0[0].read("/openapi.json");
    let routes = document["paths"].as_object().expect("the description has paths").keys();
    let routes: Vec<_> = routes.map(String::as_str).chain(["/v1/worlds/main/object", "/v2"]).collect();

    let mut callers = ["wrong", "viewer", "player", "elsewhere", "admin"].map(with_token).to_vec();
    callers.extend(["http://good.test", "http://bad.test"].map(|origin| admin.with_header("Origin", origin)));
    callers.push(anonymous.clone());
    for caller in callers {
        for route in &routes {
            admin.send_json(
                "PUT",
                "",
                &json!({ "paused": true, "width": 40, "height": 30, "objects": [{ "id": "a" }] }),
            );
            let path = route.replace("{world}", "main").replace("{id}", "a").replace("{name}", "a");
            let path = path.replace("{file}", "main.js");
            let varies = ["/", "/metrics", "/openapi.json", "/viewer/main.js", "/v1/worlds/main/vitals"];
            if varies.contains(&path.as_str()) {
                caller.get_both(&path);
            } else {
                caller.get(&path);
            }
            for method in ["OPTIONS", "POST", "PATCH", "PUT", "DELETE"] {
                caller.send(method, &path, if *route == "/v1/worlds/{world}" { r#"{"paused": true}"# } else { "{}" });
            }
        }
    }
    admin.send_json("PUT", "", &json!({ "paused": true }));
    anonymous.get("objects?token=admin").expect(200);
    anonymous.get("scene?token=admin").expect(403);
}

pub fn limits(programs: &Programs) {
    let flags =
        "empty --max-objects 3 --max-worlds 2 --max-viewers 1 --max-body 300 --max-scene 600 --max-memory 64MiB";
    let servers = programs.serve_both(&flags.split(' ').collect::<Vec<_>>());
    let pair = Pair::new(&servers);
    let paused = json!({ "paused": true });
    pair.send_json("POST", "objects", &json!([{}, {}, {}, {}])).expect(422);
    pair.send_json("POST", "objects", &json!({ "text": "x".repeat(300) })).expect(413);
    pair.send_json("PUT", "", &json!({ "objects": [{ "text": "x".repeat(600) }] })).expect(413);
    pair.world("second").send_json("PUT", "", &paused).expect(201);
    pair.world("third").send_json("PUT", "", &paused).expect(429);
    pair.world("third").get("objects").expect(404);
    pair.send_json("POST", "input?name=ann", &json!({ "type": "blur" })).expect(200);
    pair.send_json("POST", "input?name=bob", &json!({ "type": "blur" })).expect(429);
    pair.with_header("Idempotency-Key", &"k".repeat(256)).send_json("PATCH", "", &paused);
    pair.with_header("Host", "other.test").get("").expect(403);
    pair.with_header("X-Forwarded-For", "192.0.2.1").get("");
    // The text of this refusal holds the memory in use, which may differ.
    let too_large = json!({ "width": 8000, "height": 8000, "fill": "red", "frame_size": [100, 100] });
    let statuses = pair.0.each_ref().map(|http| http.put("sprites/large", too_large.clone()).status);
    expect_same("the status of an upload past --max-memory", statuses);
}

/// The released client shows the present server's picture in both codecs.
pub fn released_client(programs: &Programs) {
    for scene in ["windows", "demo"] {
        expect_shown(programs, Version::Present, scene, &["pixels", "sprites"], || programs.released_client());
    }
}

/// The present client shows the released server's picture, also if it would prefer a codec that the server lacks.
pub fn present_client(programs: &Programs) {
    expect_shown(programs, Version::Released, "demo", &["pixels", "sprites", "auto"], client_command);
}

fn expect_shown(programs: &Programs, server: Version, scene: &str, codecs: &[&str], client: impl Fn() -> Command) {
    let folder = TempDir::new().expect("a temporary folder");
    let server = programs.serve(server, &[&programs.scene_file(scene)]);
    server.step(20);
    for codec in codecs {
        let screenshot = folder.path().join(codec).with_extension("png");
        let mut client = client();
        client.args([server.url(), "--headless", "--stats", "--codec", codec, "--until-tick", "20", "--screenshot"]);
        let stats = run(client.arg(&screenshot)).expect(0).json();
        assert_eq!(stats["checksum_failures"], 0, "{stats}");
        let shown = image::open(&screenshot).expect("the screenshot is saved").into_rgba8();
        assert_eq!(difference(&shown, &server.frame()), None, "the client's picture of {scene} in {codec}");
    }
}

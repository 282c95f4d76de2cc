use spritecast_tests::{Server, server_command};

use super::Folder;

#[test]
fn the_help_lists_the_built_in_scenes_and_a_variable_for_every_flag() {
    let help = Folder::new().run(&["--help"]).expect(0).stdout;
    for scene in ["demo", "empty", "orbits", "curves", "windows", "bigmap", "screens", "collide"] {
        assert!(help.contains(&format!("\n  {scene} ")), "{help}");
    }
    let flags: Vec<_> =
        help.lines().filter_map(|line| line.trim_start().strip_prefix("--")?.split(' ').next()).collect();
    assert!(flags.contains(&"listen"));
    for flag in flags {
        assert!(help.contains(&format!("SPRITECAST_{}", flag.to_uppercase().replace('-', "_"))), "--{flag}");
    }
}

#[test]
fn variables_do_what_flags_do_and_a_flag_wins() {
    let variables = [("LISTEN", "localhost:0"), ("PAUSED", "1"), ("TOKEN", "loser"), ("MAX_WORLDS", "1")];
    let variables = variables.map(|(name, value)| (format!("SPRITECAST_{name}"), value));
    let server = Server::spawn(server_command().envs(variables.clone()).args(["--token", "winner"]));
    server.with_token("loser").get("").expect(401);
    let client = server.with_token("winner");
    let status = client.status();
    assert!(status["paused"] == true && status["object_count"].as_u64() > Some(0), "{status}");
    client.world("second").send("PUT", "", "{}").expect(429);
    spritecast_tests::run(server_command().envs(variables).args(["check", "empty"])).expect(0);
}

#[test]
fn a_wrong_call_exits_2_and_a_failure_1() {
    let (folder, taken) = (Folder::new(), Server::empty());
    for (arguments, code, words) in [
        (&["--lisen", "x"][..], 2, "--listen"),
        (&["--listen", "7878"], 2, "127.0.0.1:7878"),
        (&["--anonymous", "admin"], 2, "control"),
        (&["--max-body", "lots"], 2, "512KiB"),
        (&["--allow-origin", "example.com"], 2, "https://example.com"),
        (&["demo", "--watch"], 2, "needs a scene file"),
        (&["check"], 2, "<SCENE>"),
        (&["render", "demo", "--out", "a.jpg"], 2, ".png, .bmp or .gif"),
        (&["render", "demo", "--view", "0,0,99999,1"], 2, "limit of a view"),
        (&["dmeo"], 1, "did you mean the built-in scene \"demo\"?"),
        (&["check", "absent.toml"], 1, "there is no file absent.toml"),
        (&["check", "."], 1, "cannot read ."),
        (&["render", "empty", "--out", "absent/a.png"], 1, "cannot write absent/a.png"),
        (&["empty", "--listen", taken.address()], 1, "cannot listen on"),
    ] {
        let finished = folder.run(arguments).expect(code);
        assert!(finished.stderr.contains(words) && finished.stdout.is_empty(), "{arguments:?}: {finished:?}");
        assert!(code == 2 || finished.stderr.lines().count() == 1, "{finished:?}");
    }
}

use std::{fs, path::Path, process::Command};

use serde_json::{Value, json};
use spritecast_tests::{Server, run};

/// A program that `.ci/steps/20-openapi-tools.sh` installs.
fn tool(name: &str, server: &Server, folder: &Path) -> Command {
    fs::write(folder.join("openapi.json"), server.get("/openapi.json").expect(200).body).unwrap();
    let mut command =
        Command::new(Path::new(env!("CARGO_MANIFEST_DIR")).join("../target/openapi-tools/bin").join(name));
    command.current_dir(folder).env("NO_PROXY", "127.0.0.1");
    command
}

#[test]
fn the_examples_of_the_description_are_accepted() {
    let server = Server::with_scene(json!({"sprites": {"paper": {"width": 99, "height": 99}}}));
    let description = server.read("/openapi.json");
    let example = |name: &str| description["components"]["schemas"][name]["examples"][0].clone();
    server.post("objects", example("ObjectFields")).expect(201);
    server.post("batch", json!([example("Operation")])).expect(200);
    server.post("sprites/paper/draw", json!([example("Stamp")])).expect(200);
    server.put("sprites/new", example("Sprite")).expect(201);
    server.post("input", example("BotInput")).expect(200);
    server.patch("", example("SettingsPatch")).expect(200);
    server.post("step", example("StepRequest")).expect(200);
    server.put("", example("Scene")).expect(200);

    let parameters = description["paths"]["/v1/worlds/{world}/objects"]["get"]["parameters"].as_array().unwrap();
    let limit =
        parameters.iter().find(|parameter| parameter["name"] == "limit").map_or(&Value::Null, |limit| &limit["schema"]);
    assert_eq!(*limit, json!({"type": "integer", "minimum": 1, "maximum": 100_000}));
}

#[test]
#[ignore = "needs openapi-spec-validator"]
fn the_description_is_valid() {
    let (server, folder) = (Server::empty(), tempfile::tempdir().unwrap());
    run(tool("openapi-spec-validator", &server, folder.path()).args(["--schema", "3.1", "openapi.json"])).expect(0);
}

#[test]
#[ignore = "needs schemathesis"]
fn generated_requests_get_no_failure_and_only_answers_that_are_described() {
    let server = Server::with_scene(json!({
        "sprites": {"ball": {"width": 9, "height": 9}},
        "screens": {"ball": {}},
        "objects": [{"id": "player", "sprite": "ball", "collide": "box"}, {"text": "a", "collide": "box", "tags": ["t"]}],
    }));
    server.step(1);
    let folder = tempfile::tempdir().unwrap();
    // The world has to stay for the other routes to be of interest, and a poll must not wait.
    let settings = r#"
        [parameters]
        "path.world" = "main"
        "query.wait" = 0

        [[operations]]
        include-path = "/v1/worlds/{world}"
        include-method = ["PUT", "DELETE"]
        parameters = { "path.world" = "spare" }

        # Schemathesis cannot write NDJSON. The tests of backups send this route damaged files.
        [[operations]]
        include-path = "/v1/worlds/{world}/backup"
        include-method = "PUT"
        enabled = false
    "#;
    fs::write(folder.path().join("schemathesis.toml"), settings).unwrap();
    let checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance";
    let mut command = tool("schemathesis", &server, folder.path());
    command.args(["run", "openapi.json", "--url", server.url(), "--checks", checks, "--phases", "examples,fuzzing"]);
    command.args(["--max-examples", "8", "--seed", "1", "--no-shrink", "--suppress-health-check", "all", "--no-color"]);
    let output = command.output().expect("schemathesis is installed");
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&[output.stdout, output.stderr].concat()));
}

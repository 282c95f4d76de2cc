//! `require`, by which a script uses another.

use serde_json::json;
use spritecast_tests::Server;

use super::{emitted, events, result_of, update_script};

const TOOLS: &str = "local tools = { factors = { 2 } }
function tools.double(n) return n * tools.factors[1] end
function tools.push(self) self.vx += 60 self.data.pushed = true end
function tools.fail() error('broken') end
return tools";

/// A world whose object `a` has the script `main`, which requires `tools` by way of `via`.
fn serve_with_tools(body: &str) -> Server {
    let main = format!("local ok, via = pcall(require, 'via') local tools = via.tools {}", update_script(body));
    let scripts = json!({
        "main": { "source": main },
        "tools": { "source": TOOLS },
        "via": { "source": "return { tools = require('./tools'), four = require 'tools'.double(2) }" },
    });
    Server::with_scene(json!({ "paused": true, "scripts": scripts, "objects": [{ "id": "a", "script": "main" }] }))
}

#[test]
fn a_script_gets_the_one_table_of_another_and_follows_its_upload() {
    let server =
        serve_with_tools("tools.push(self) world.emit('got', { via.four, require('tools') == tools, self.vx })");
    server.step(1);
    server.send("PUT", "scripts/tools", TOOLS.replace("{ 2 }", "{ 5 }")).expect(200);
    server.step(1);
    assert_eq!(emitted(&server), json!([["got", [4, true, 60]], ["got", [10, true, 120]]]));
    assert_eq!(server.read("objects/a")["data"], json!({ "pushed": true }));
}

#[test]
fn a_failure_names_the_script_of_its_line_and_mending_that_script_switches_the_object_on() {
    let server = serve_with_tools("if world.tick > 2 then tools.factors[1] = 3 end tools.fail()");
    server.step(1);
    server.send("PUT", "scripts/tools", TOOLS.replace("error('broken')", "")).expect(200);
    server.step(3);
    let errors = events(&server, "script_error");
    let places: Vec<_> = errors.iter().map(|error| json!([error["tick"], error["script"], error["line"]])).collect();
    assert_eq!(places, [json!([1, "tools", 4]), json!([3, "main", 2])]);
    assert!(errors[1]["message"].as_str().unwrap().contains("read-only"));
}

#[test]
fn a_missing_script_a_circle_and_the_deletion_of_a_required_script_are_refused() {
    let server = serve_with_tools("");
    server
        .send("PUT", "scripts/new", "\nreturn require('tool')")
        .expect_problem(422, r#"line 2: the world has no script "tool""#);
    server
        .send("PUT", "scripts/tools", "return require('main')")
        .expect_problem(422, r#"("main", "via", "tools", "main")"#);
    server.delete("scripts/tools").expect_problem(409, "via");
    assert_eq!(server.get("scripts/tools").text(), TOOLS);
}

#[test]
fn a_script_keeps_its_own_require_and_teleport() {
    let server = Server::empty();
    for body in [
        "local function require(name) return #name end return require('seven!!')",
        "local require = require or function() return 7 end return require('x')",
        "return if type(require) == 'function' then require('x') else 7",
        "local portal = {} function portal:teleport(n) return n end self.data.teleport = portal:teleport(7) return self.data.teleport",
    ] {
        assert_eq!(result_of(&server, body), 7, "{body}");
    }
}

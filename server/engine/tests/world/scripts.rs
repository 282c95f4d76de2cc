//! The engine's side of scripting, through a runtime that is written in Rust.

use std::collections::BTreeMap;

use serde_json::{Value, json};
use spritecast_engine::{
    Error, Reserve, Script, Tuning,
    script::{
        Argument, Handler, HandlerCall, NumberField, ObjectRef, ScriptHost, ScriptRuntime, ScriptVm, WrittenObjects,
    },
    spec::{Coord, Name},
};

use crate::fixture::{Fixture, square, value, with};

/// A language with one program: `update` sets `vx` to 60 and `y` to 5, and `on_terminate` spawns the object `debris`.
#[derive(Debug)]
struct FixedProgram;

impl ScriptRuntime for FixedProgram {
    fn compile(&self, source: &str, _: Reserve<'_>) -> Result<Script, Error> {
        if source.is_empty() { Err(Error::invalid("no source")) } else { Ok(Script::compiled(source, vec![1])) }
    }

    fn load(&self, scripts: &BTreeMap<Name, Script>, _: [u32; 2]) -> Result<Box<dyn ScriptVm>, Error> {
        assert!(scripts.values().all(|script| script.bytecode().is_some()));
        Ok(Box::new(Self))
    }
}

impl ScriptVm for FixedProgram {
    fn has_handler(&self, handler: Handler) -> bool {
        matches!(handler, Handler::Update | Handler::Terminate)
    }

    fn handler_id(&self, script: &str, handler: Handler) -> Option<u32> {
        (script == "program" && self.has_handler(handler)).then_some(0)
    }

    fn invalidate(&mut self, _: WrittenObjects) {}

    fn run(&mut self, host: &mut ScriptHost<'_>, calls: &[HandlerCall], _: Argument<'_>) {
        for &call in calls {
            let object = ObjectRef::Stored(call.slot);
            if call.handler == Handler::Update {
                host.set_number(object, NumberField::Vx, Coord(60.0));
                host.set_number(object, NumberField::Y, Coord(5.0));
            } else {
                let fields = json!({"id": "debris", "x": host.read(object, "x").unwrap()});
                host.queue_spawn(value(fields), call, &value(json!("program")), 1).unwrap();
            }
        }
    }

    fn shrink(&mut self) {}

    fn memory(&self) -> usize {
        0
    }
}

fn scripted(objects: Value) -> Fixture {
    let scripts = json!({"program": {"source": "-"}, "empty": {"source": "-"}});
    let tuning = Tuning { scripts: &FixedProgram, ..Tuning::default() };
    Fixture::with_tuning(json!({"scripts": scripts, "objects": objects}), tuning)
}

#[test]
fn fast_setters_do_what_a_patch_does() {
    let tween = json!({"tween": {"to": {"y": 90}, "duration": 1}});
    for fields in [json!({}), json!({"vy": 30}), tween] {
        let family = |script| {
            let parent = square("a", 10, with(json!({"script": script}), fields.clone()));
            json!([parent, square("child", 4, json!({"parent": "a"}))])
        };
        let (mut by_script, mut by_patch) = (scripted(family("program")), scripted(family("empty")));
        for _ in 0..3 {
            by_script.step(1);
            by_patch.patch("a", json!({"vx": 60, "y": 5})).step(1);
        }
        let read = |fixture: &Fixture| (fixture.position("a"), fixture.get("a")["tween"].take(), fixture.rect("child"));
        assert_eq!(read(&by_script), read(&by_patch));
        assert_eq!(by_script.rect("child"), [3, 5, 4, 4]);
    }
}

#[test]
fn an_object_that_gets_another_script_gets_its_update() {
    let mut fixture = scripted(json!([{"id": "a", "script": "empty"}]));
    assert_eq!(fixture.step(2).position("a"), [0.0, 0.0]);
    assert_eq!(fixture.patch("a", json!({"script": "program"})).step(1).position("a"), [1.0, 5.0]);
}

#[test]
fn on_terminate_sees_its_object_and_its_spawn_joins_after_the_command() {
    let mut fixture = scripted(json!([{"id": "a", "x": 7, "script": "program"}]));
    fixture.apply(json!({"objects": [{"op": "delete", "id": "a"}, {"op": "spawn", "id": "a", "x": 9}]}));
    assert_eq!(fixture.event_lines(), ["terminated a request", "spawned a", "spawned debris"]);
    assert_eq!([fixture.position("debris")[0], fixture.position("a")[0]], [7.0, 9.0]);
}

#[test]
fn a_deserialised_script_is_compiled_by_the_runtime_of_its_world() {
    let mut fixture = scripted(json!([]));
    assert_eq!(fixture.try_apply(json!({"put_script": ["new", ""]})).unwrap_err().to_string(), "no source");
    assert!(fixture.apply(json!({"put_script": ["new", "-"]})).world.script("new").unwrap().bytecode().is_some());
    let error = Fixture::of([]).try_apply(json!({"put_script": ["new", "-"]})).unwrap_err();
    assert!(error.to_string().contains("without a script runtime"), "{error}");
}

//! Sounds as files of a world, and the requests and scripts that play them.

use std::fs;

use base64::{Engine, prelude::BASE64_STANDARD};
use serde_json::json;
use spritecast_tests::{Server, sample_sound};

#[test]
fn each_format_is_measured_and_comes_back_unchanged() {
    let server = Server::empty();
    for (name, format, media_type) in [
        ("pcm.wav", "wav", "audio/wav"),
        ("piped-extensible.wav", "wav", "audio/wav"),
        ("vorbis.ogg", "ogg", "audio/ogg"),
        ("opus.ogg", "ogg", "audio/ogg"),
        ("tagged.mp3", "mp3", "audio/mpeg"),
        ("bare.mp3", "mp3", "audio/mpeg"),
    ] {
        let (file, path) = (sample_sound(name), format!("sounds/{name}"));
        let info = server.send("PUT", &path, &file).expect(201).json();
        // An MP3 has whole frames, and some silence at its start.
        let excess = info["seconds"].as_f64().unwrap() - 0.25;
        assert!(if format == "mp3" { (0.0..0.2).contains(&excess) } else { excess == 0.0 }, "{info}");
        assert_eq!([&info["format"], &info["bytes"]], [&json!(format), &json!(file.len())]);
        let reply = server.get(&path).expect(200);
        assert_eq!((reply.header("content-type"), &reply.body), (Some(media_type), &file));
    }
    server.delete("sounds/opus.ogg").expect(204);
    server.get("sounds/opus.ogg").expect_problem(404, "sound");
    assert_eq!(server.read("sounds")["sounds"].as_array().unwrap().len(), 5);
}

#[test]
fn a_file_that_would_stay_silent_is_refused_by_its_kind() {
    let server = Server::empty();
    let header = &sample_sound("pcm.wav")[..40];
    let wav_of = |samples: usize| [header, &u32::MAX.to_le_bytes(), &vec![128; samples]].concat();
    for (file, words) in [
        (sample_sound("refused.flac"), "FLAC"),
        (sample_sound("refused.m4a"), "M4A"),
        (sample_sound("refused.aac"), "AAC"),
        (sample_sound("refused-adpcm.wav"), "compressed"),
        (sample_sound("refused-cut.ogg"), "cut off"),
        (b"<html>Not found</html>".into(), "not a sound file"),
        (wav_of(0), "empty"),
    ] {
        server.send("PUT", "sounds/a", file).expect_problem(422, words);
    }
    assert!(server.send("PUT", "sounds/a", wav_of(300 * 8_000 + 1)).text().contains("past the limit of 300 s"));
    server.put("sounds/a", json!({"file": "a.wav"})).expect_problem(422, "disk");
    server.put("", json!({"sounds": {"a": {"base64": "AAAA"}}})).expect_problem(422, "sounds.a");
    assert_eq!(server.read("sounds")["sounds"], json!([]));
}

#[test]
fn a_batch_with_cues_applies_whole_and_changes_no_hash() {
    let server = Server::empty();
    server.send("PUT", "sounds/ding", sample_sound("opus.ogg")).expect(201);
    let (play, spawn) = (json!({"op": "play", "sound": "ding"}), json!({"op": "spawn", "id": "a"}));
    let hash = server.hash();
    for (batch, words) in [
        (json!([spawn, {"op": "play", "sound": "dong"}]), r#"[1].sound: "#),
        (json!([play, play, spawn, play, {"op": "patch", "id": "a", "sprite": "no"}]), "[4].sprite"),
        (json!([{"op": "play"}]), r#"no "sound""#),
        (json!([{"op": "play", "sound": "ding", "volume": 2}]), "[0].volume"),
        (json!([{"op": "play", "sound": "ding", "x": 2}]), r#"leave out "x""#),
        (json!([{"op": "spawn", "sound": "ding"}]), "an object has no sound"),
    ] {
        server.post("batch", batch).expect_problem(422, words);
    }
    assert!(server.post("batch", json!(vec![&play; 65])).text().contains("limit of 64 cues"));
    server.post("batch", json!([play])).expect(200);
    assert_eq!(server.hash(), hash);
    assert_eq!(server.post("batch", json!([play, spawn, play])).expect(200).json()["ids"], json!([null, "a", null]));

    let step =
        |op: &serde_json::Value| server.post("/v1/step", json!([{"world": "main", "ops": [{"op": "spawn"}, op]}]));
    server.patch("", json!({"paused": true})).expect(200);
    step(&json!({"op": "play", "sound": "dong"})).expect_problem(422, "ops[1].sound: ");
    step(&play).expect(200);
    assert_eq!(server.status()["object_count"], 2);
}

#[test]
fn sounds_of_a_scene_file_last_through_export_backup_and_restart() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name: &str| folder.path().join(name).to_str().unwrap().to_owned();
    let file = sample_sound("vorbis.ogg");
    fs::write(path("ding.ogg"), &file).unwrap();
    fs::write(path("scene.toml"), r#"sounds.ding = { file = "ding.ogg" }"#).unwrap();
    let mut server = Server::start(&[&path("scene.toml"), "--paused", "--data", &path("data")]);
    let scene = server.read("scene");
    assert_eq!(scene["sounds"], json!({"ding": {"base64": BASE64_STANDARD.encode(&file)}}));
    server.world("copy").put("", scene).expect(201);
    server.world("restored").send("PUT", "backup", server.get("backup").body).expect(201);
    let hash = server.hash();
    server.send("PUT", "sounds/more", sample_sound("bare.mp3")).expect(201);
    server.post("batch", json!([{"op": "play", "sound": "more"}, {"op": "spawn"}])).expect(200);
    let later_hash = server.hash();

    server.restart();
    assert_eq!(["copy", "restored", "main"].map(|world| server.world(world).hash()), [&*hash, &hash, &later_hash]);
    assert_eq!(server.world("restored").get("sounds/ding").body, file);
    server.delete("sounds/more").expect(204);
    assert_ne!(server.hash(), later_hash);
}

//! Videos: the client's `--record`, and `--out` of `render` and `replay`.

use std::{
    env, fs,
    net::{TcpListener, UdpSocket},
    os::unix::{fs::PermissionsExt, process::CommandExt},
    path::Path,
    process::Command,
};

use image::{AnimationDecoder, Rgba, RgbaImage, codecs::gif::GifDecoder};
use serde_json::{Value, json};
use spritecast_tests::{Desktop, Process, Server, client_command, run, server_command, wait_for, wait_until};
use tempfile::TempDir;

/// An odd size, which H.264 cannot hold as it is.
const SIZE: [u32; 2] = [65, 37];

/// An opaque box that moves a pixel in each tick, over a translucent one and nothing.
fn scene() -> Value {
    json!({"width": SIZE[0], "height": SIZE[1], "background": "transparent", "objects": [
        {"shape": {"rect": [24, 16]}, "fill": "#2060ff80", "anchor": [0, 0], "x": 0, "y": 20},
        {"shape": {"rect": [24, 16]}, "fill": "#20c040", "anchor": [0, 0], "x": 0, "y": 0, "vx": 60},
    ]})
}

fn record(server: &Server, folder: &TempDir, target: &str, flags: &str) -> Command {
    let mut command = client_command();
    command.current_dir(folder).args([server.url(), "--headless"]).arg(format!("--record={target}"));
    command.args(flags.split_whitespace());
    command
}

/// The command, with its standard output in the file `raw`.
fn redirected(command: &Command, folder: &TempDir) -> Command {
    let mut shell = spritecast_tests::program_command("sh");
    shell
        .current_dir(folder)
        .args(["-c", r#"exec "$@" >raw"#, "sh"])
        .arg(command.get_program())
        .args(command.get_args());
    shell
}

fn split(raw: &[u8], [width, height]: [u32; 2]) -> Vec<RgbaImage> {
    let frames = raw.chunks_exact((4 * width * height) as usize);
    frames.map(|frame| RgbaImage::from_raw(width, height, frame.into()).unwrap()).collect()
}

/// The whole frames in the file `raw` so far.
fn raw_frames(folder: &TempDir) -> Vec<RgbaImage> {
    split(&fs::read(folder.path().join("raw")).unwrap_or_default(), SIZE)
}

fn probe(file: &Path) -> Value {
    let probed = run(Command::new("ffprobe").args(["-v", "error", "-show_streams", "-of", "json"]).arg(file)).expect(0);
    serde_json::from_str::<Value>(&probed.stdout).unwrap()["streams"].take()
}

/// Every frame of a video, which has to decode without an error.
fn decode(file: &Path) -> Vec<RgbaImage> {
    let stream = probe(file)[0].take();
    // The built-in decoder of VP9 leaves alpha out.
    let decoder: &[_] = if stream["codec_name"] == "vp9" { &["-c:v", "libvpx-vp9"] } else { &[] };
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args(["-nostdin", "-v", "error"]).args(decoder).arg("-i").arg(file);
    let output = ffmpeg.args("-vsync passthrough -f rawvideo -pix_fmt rgba -".split(' ')).output().unwrap();
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    split(&output.stdout, ["width", "height"].map(|side| stream[side].as_u64().unwrap() as u32))
}

/// A value of `PATH` with which `ffmpeg` is this shell script.
fn path_with_ffmpeg(folder: &TempDir, script: &str) -> String {
    // Another process writes the file. If this one did, a child of another test could hold it open, and so busy.
    let text = format!("#!/bin/sh\n[ \"$1\" = -version ] && exit\n{script}\n");
    run(Command::new("sh").current_dir(folder).args(["-c", r#"printf %s "$0" >ffmpeg"#, &text])).expect(0);
    fs::set_permissions(folder.path().join("ffmpeg"), fs::Permissions::from_mode(0o755)).unwrap();
    format!("{}:{}", folder.path().display(), env::var("PATH").unwrap())
}

#[track_caller]
fn assert_near(actual: Rgba<u8>, expected: [u8; 4], what: &str) {
    assert!(actual.0.iter().zip(expected).all(|(a, b)| a.abs_diff(b) <= 5), "{what}: {actual:?} is not {expected:?}");
}

#[test]
fn raw_frames_come_at_a_constant_rate_from_a_world_that_is_still() {
    let (server, folder) = (Server::with_scene(scene()), TempDir::new().unwrap());
    let command = record(&server, &folder, "-", "--fps 25 --seconds 0.6 --stats");
    let stderr = run(&mut redirected(&command, &folder)).expect(0).stderr;
    assert!(stderr.starts_with("recording 65x37 RGBA at 25 frames a second\n{"), "{stderr}");
    assert!(fs::read(folder.path().join("raw")).unwrap() == server.frame().repeat(15));
}

#[test]
fn a_recording_outlasts_a_lost_connection_and_keeps_its_size() {
    let (mut server, folder) = (Server::with_scene(scene()), TempDir::new().unwrap());
    let mut client = Process::spawn(&mut redirected(&record(&server, &folder, "-", "--fps 20"), &folder));
    let before = server.frame();
    wait_until("a frame", || !raw_frames(&folder).is_empty());
    server.kill();
    wait_until("the client to notice", || client.stderr().contains("trying again"));
    let count = raw_frames(&folder).len();
    wait_until("more frames", || raw_frames(&folder).len() > count + 2);
    assert!(raw_frames(&folder).iter().all(|frame| *frame == before));

    server.restart();
    server.put("", json!({"width": 300, "height": 300, "background": "red"})).expect(200);
    let pillarboxed = |x, _| Rgba(if (14..51).contains(&x) { [255, 0, 0, 255] } else { [0; 4] });
    let expected = RgbaImage::from_fn(SIZE[0], SIZE[1], pillarboxed);
    wait_until("the new world", || raw_frames(&folder).last() == Some(&expected));
    client.signal("TERM");
    client.wait().expect(0);
    assert_eq!(fs::read(folder.path().join("raw")).unwrap().len() % expected.len(), 0);
}

#[test]
fn a_slow_encoder_holds_up_no_picture_and_gets_every_one() {
    let (server, folder) = (Server::with_scene(scene()), TempDir::new().unwrap());
    let path = path_with_ffmpeg(&folder, ": >started; until [ -e go ]; do sleep 0.05; done; cat >raw");
    let mut client = Process::spawn(record(&server, &folder, "a.mkv", "--until-tick 3 --stats").env("PATH", path));
    wait_until("the encoder", || folder.path().join("started").exists());
    let mut pictures = vec![server.frame()];
    for _ in 0..3 {
        // Long enough for the frames to fill the pipe, and for each step to be sent by itself.
        std::thread::sleep(std::time::Duration::from_millis(300));
        server.step(1);
        pictures.push(server.frame());
    }
    wait_until("the client to wait for the encoder", || client.stderr().contains("completing a.mkv"));
    fs::write(folder.path().join("go"), "").unwrap();
    assert_eq!(client.wait().expect(0).json()["tick"], 3);
    let mut frames = raw_frames(&folder);
    assert!(frames.len() > 30, "{}", frames.len());
    frames.dedup();
    assert!(frames == pictures, "{} different frames", frames.len());
}

#[test]
fn a_missing_or_failing_ffmpeg_is_named_and_a_gif_needs_none() {
    let (server, folder) = (Server::with_scene(scene()), TempDir::new().unwrap());
    let render = |target: &str| {
        let mut command = server_command();
        command.current_dir(&folder).args(["render", "empty", "--ticks", "3", "--out", target]);
        command
    };
    let failing = path_with_ffmpeg(&folder, r#"for last; do :; done; echo "$last: Unknown encoder" >&2; exit 1"#);
    fs::write(folder.path().join("a.mp4"), "earlier").unwrap();
    for (target, path, code, words) in [
        ("a.mp4", "/absent", 1, "cannot write a.mp4: ffmpeg is not installed"),
        ("a.mp4", &failing, 1, "cannot write a.mp4: ffmpeg failed (file:a.mp4: Unknown encoder)"),
        ("rtmp://127.0.0.1/live/SECRET", &failing, 1, "ffmpeg failed (rtmp://127.0.0.1: Unknown encoder)"),
        ("absent/a.mkv", &failing, 1, "cannot write absent/a.mkv: No such file"),
        ("a.xyz", &failing, 2, "end it in .mp4, .mkv"),
        ("http://127.0.0.1/SECRET", &failing, 2, "use an rtmp://"),
    ] {
        for mut command in [record(&server, &folder, target, ""), render(target)] {
            let stderr = run(command.env("PATH", path)).expect(code).stderr;
            assert!(stderr.contains(words) && !stderr.contains("SECRET"), "{target}: {stderr}");
        }
    }
    assert_eq!(fs::read(folder.path().join("a.mp4")).unwrap(), b"earlier");

    run(record(&server, &folder, "a.gif", "--seconds 0.4").env("PATH", "/absent")).expect(0);
    let file = std::io::Cursor::new(fs::read(folder.path().join("a.gif")).unwrap());
    let frames = GifDecoder::new(file).unwrap().into_frames().collect_frames().unwrap();
    assert_eq!(frames.iter().map(|frame| frame.delay().numer_denom_ms().0).sum::<u32>(), 400);
    assert_eq!(frames[0].buffer()[(5, 5)], server.frame()[(5, 5)]);
}

#[test]
fn render_and_replay_write_the_frame_of_each_tick_to_standard_output() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("scene.json"), scene().to_string()).unwrap();
    let [scene, data] = ["scene.json", "data"].map(|name| folder.path().join(name).to_str().unwrap().to_owned());
    let mut server = Server::start(&[&scene, "--paused", "--data", &data]);
    let step = |_| {
        server.step(2);
        server.frame()
    };
    let expected: Vec<_> = (0..3).map(step).collect();
    server.stop("TERM").expect(0);
    for task in [&["render", &scene, "--ticks", "6"][..], &["replay", &data]] {
        let mut command = redirected(server_command().args(task).args(["--every", "2", "--out", "-"]), &folder);
        assert!(run(&mut command).expect(0).stderr.contains(r#"{"tick":6,"#));
        assert!(raw_frames(&folder) == expected, "{task:?}");
    }
}

#[test]
#[ignore = "needs ffmpeg"]
fn ten_seconds_are_600_frames_and_a_lossless_one_equals_the_servers() {
    let (server, folder) = (Server::with_scene(scene()), TempDir::new().unwrap());
    let (mut client, file) = (Process::spawn(&mut record(&server, &folder, "-a:b.mkv", "--seconds 10")), "-a:b.mkv");
    let first = server.frame();
    wait_until("the file", || fs::metadata(folder.path().join(file)).is_ok() && server.status()["viewer_count"] == 1);
    server.step(17);
    assert_eq!(client.wait().expect(0).stderr, "");
    let frames = decode(&folder.path().join(file));
    assert_eq!((frames.len(), &probe(&folder.path().join(file))[0]["r_frame_rate"]), (600, &json!("60/1")));
    assert!(frames[0] == first && frames[599] == server.frame() && first != frames[599]);
}

#[test]
#[ignore = "needs ffmpeg"]
fn every_format_has_the_colours_and_alpha_if_it_can() {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("scene.json"), scene().to_string()).unwrap();
    for name in ["a.mp4", "a.mkv", "a.MOV", "a.webm", "a.apng", "a.ts", "a.flv"] {
        let arguments = ["render", "scene.json", "--ticks", "8", "--every", "2", "--out", name];
        run(server_command().current_dir(&folder).args(arguments)).expect(0);
        let frames = decode(&folder.path().join(name));
        assert_eq!(frames.len(), 4, "{name}");
        assert_near(frames[3][(20, 8)], [0x20, 0xc0, 0x40, 255], name);
        let has_alpha = !["a.mp4", "a.ts", "a.flv"].contains(&name);
        assert_near(frames[3][(10, 28)], if has_alpha { [0x20, 0x60, 255, 128] } else { [16, 48, 128, 255] }, name);
        assert_eq!(frames[3][(55, 28)][3], if has_alpha { 0 } else { 255 }, "{name}");
    }
    assert_eq!(probe(&folder.path().join("a.mp4"))[0]["r_frame_rate"], "30/1");
}

#[test]
#[ignore = "needs ffmpeg"]
fn ctrl_c_leaves_a_playable_file() {
    let (server, folder) = (Server::with_scene(scene()), TempDir::new().unwrap());
    let mut client = Process::spawn(record(&server, &folder, "a.mp4", "").process_group(0));
    wait_until("the file", || server.status()["viewer_count"] == 1 && folder.path().join("a.mp4").exists());
    // A terminal signals the whole process group.
    run(Command::new("sh").args(["-c", r#"kill -s INT -- "-$0""#, &client.id().to_string()])).expect(0);
    assert_eq!(client.wait().expect(0).stderr, "");
    assert_near(decode(&folder.path().join("a.mp4"))[0][(10, 8)], [0x20, 0xc0, 0x40, 255], "the box");
}

#[test]
#[ignore = "needs ffmpeg and Xvfb"]
fn a_recording_does_not_take_the_size_of_the_window() {
    let (server, folder, desktop) = (Server::with_scene(scene()), TempDir::new().unwrap(), Desktop::start());
    let file = folder.path().join("a.mkv");
    let (mut client, _window) =
        desktop.client(server.url(), &format!("--scale 3 --until-tick 5 --record {}", file.display()));
    server.step(5);
    client.wait().expect(0);
    assert!(decode(&file).last() == Some(&server.frame()));
}

/// An `ffmpeg` that takes one live stream on the loopback address, saves its first frames, and hangs up.
fn listen(options: &str, file: &Path) -> Process {
    let mut ffmpeg = Command::new("ffmpeg");
    ffmpeg.args("-nostdin -v error -analyzeduration 200000".split(' ')).args(options.split(' '));
    Process::spawn(ffmpeg.args(["-c", "copy", "-t", "1.5"]).arg(file))
}

/// Whether a socket is bound to this port of the loopback address. Connecting would use the listener up.
fn is_bound(protocol: &str, port: u16) -> bool {
    fs::read_to_string(format!("/proc/net/{protocol}")).unwrap().contains(&format!("0100007F:{port:04X} 00000000:0000"))
}

#[test]
#[ignore = "needs ffmpeg"]
fn a_live_stream_arrives_and_is_started_again_when_it_breaks() {
    let (server, folder) = (Server::with_scene(scene()), TempDir::new().unwrap());
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let (rtmp, srt) = (format!("rtmp://{tcp}/live/key"), format!("srt://{udp}"));
    for (address, listener, protocol, port, rounds) in [
        (&rtmp, format!("-listen 1 -i {rtmp}"), "tcp", tcp.port(), 2),
        (&srt, format!("-i {srt}?mode=listener"), "udp", udp.port(), 1),
    ] {
        let mut client = None;
        for round in 0..rounds {
            let file = folder.path().join(format!("{protocol}{round}.mkv"));
            let mut listener = listen(&listener, &file);
            if round == 0 {
                wait_until("the listener", || is_bound(protocol, port));
                client = Some(Process::spawn(&mut record(&server, &folder, address, "--fps 30")));
            }
            listener.wait().expect(0);
            assert_near(decode(&file)[10][(10, 8)], [0x20, 0xc0, 0x40, 255], address);
            assert_eq!(probe(&file)[1]["codec_name"] == "aac", protocol == "tcp");
        }
        let mut client = client.unwrap();
        wait_for("the client to notice", || client.stderr().find("(trying again)"));
        client.signal("TERM");
        client.wait();
    }
}

//! The client with a server that knows neither sessions, zoom nor the `vector` codec.

use std::{
    io::{self, BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    thread,
};

use serde_json::json;
use spritecast_tests::{Desktop, Server, client_command, run};
use tempfile::TempDir;

use super::{BLACK, expect_pixels, read_image, small_world};

/// Starts a proxy that makes `server` treat the stream's query as such a server does, and returns its address.
fn older_proxy(server: &Server) -> String {
    let (listener, target) = (TcpListener::bind("127.0.0.1:0").unwrap(), server.address().to_owned());
    let address = listener.local_addr().unwrap().to_string();
    thread::spawn(move || {
        for client in listener.incoming().flatten() {
            let target = target.clone();
            thread::spawn(move || forward(client, &target));
        }
    });
    address
}

fn forward(mut client: TcpStream, target: &str) -> io::Result<u64> {
    let (mut reader, mut head) = (BufReader::new(client.try_clone()?), String::new());
    while !head.ends_with("\r\n\r\n") && reader.read_line(&mut head)? > 0 {}
    let unknown = ["zoom", "fit", "session"].into_iter().find(|name| head.contains(&format!("&{name}=")));
    let detail = unknown.map(|name| format!("?{name}: unknown query name; use one of view, codec, follow, name"));
    let has_named_view = head.contains("view=auto") || head.contains("view=corner");
    if let Some(detail) = detail.or(has_named_view.then(|| "?view: not a rectangle".into())) {
        let body = json!({"detail": detail}).to_string();
        let answer = format!("HTTP/1.1 422 Unprocessable Entity\r\nContent-Length: {}\r\n\r\n{body}", body.len());
        return client.write_all(answer.as_bytes()).map(|()| 0);
    }
    let mut server = TcpStream::connect(target)?;
    server.write_all(head.replace("codec=vector,", "codec=").as_bytes())?;
    let mut answers = server.try_clone()?;
    thread::spawn(move || io::copy(&mut answers, &mut client));
    io::copy(&mut reader, &mut server)
}

#[test]
fn the_client_says_that_the_server_cannot_zoom_and_shows_the_plain_view() {
    let (server, folder) = (small_world(), TempDir::new().unwrap());
    let address = older_proxy(&server);
    for flags in ["", "--zoom 2", "--fit 50x50"] {
        let mut client = client_command();
        client.arg(&address).args("--headless --until-tick 0 --stats --screenshot a.png".split(' '));
        let finished = run(client.args(flags.split_whitespace()).current_dir(&folder)).expect(0);
        assert_eq!(finished.json()["codec"], "sprites");
        assert_eq!(finished.stderr.contains("cannot zoom"), !flags.is_empty(), "{}", finished.stderr);
        assert!(read_image(&folder.path().join("a.png")) == server.frame(), "{flags}");
    }
}

#[test]
#[ignore = "needs Xvfb"]
fn the_window_scales_the_picture_of_a_server_that_cannot_zoom() {
    let (server, desktop) = (small_world(), Desktop::start());
    let (client, window) = desktop.client(&older_proxy(&server), "--position 0,0");
    expect_pixels(&window, &server.frame());
    window.xdotool("windowsize --sync ID 400 300");
    // A later frame would be drawn at the window's size, if the client had asked for that.
    for x in [90, 80] {
        server.patch("objects/box", json!({"x": x})).expect(200);
        let frame = server.frame();
        let pixel = |x: u32, y: u32| *frame.get_pixel_checked(x / 2, y.wrapping_sub(50) / 2).unwrap_or(&BLACK);
        expect_pixels(&window, &image::RgbaImage::from_fn(400, 300, pixel));
    }
    assert_eq!(client.stderr(), "");
}

//! Malformed messages, sent to the server and to the client.

use std::{io::Write, iter::repeat_n};

use fastrand::Rng;
use spritecast_client::WorldRect;
use spritecast_protocol::{Codec, Hello, MAX_MESSAGE_BYTES, Role, ViewerMessage};
use spritecast_tests::{CODECS, Http, Process, RawSocket, Viewer, client_command, run};
use tokio_tungstenite::tungstenite::{Bytes, Message};

use super::busy_world;

#[test]
fn a_server_ends_the_stream_with_the_reason_and_loses_nothing() {
    let server = busy_world(5);
    let (hash, mut bystander) = (server.hash(), Viewer::new(&server, spritecast_client::Codec::Pixels));
    let view = |x, width| Message::Binary(ViewerMessage::View(WorldRect::new(x, 0, width, width)).encode());
    let cases: [(Message, u16, &str); 9] = [
        ("hello".into(), 1003, "no text"),
        (Bytes::new().into(), 1007, "malformed"),
        (vec![99].into(), 1007, "unknown kind"),
        (vec![5, 1, 2, 0xff, 0xfe].into(), 1007, "malformed"),
        (vec![4; 5_000].into(), 1009, "4096 bytes"),
        (ViewerMessage::Ack(1_000).encode().into(), 1007, "not sent"),
        (view(0, 0), 1008, "a view must"),
        (view(0, 60_000), 1008, "a view must"),
        (view(-2_000_000_000, 10), 1008, "a view must"),
    ];
    for (message, code, words) in cases {
        let mut socket = RawSocket::open(&server, "");
        socket.send(message);
        let closing = socket.wait_for_close();
        assert!(closing.0 == code && closing.1.contains(words), "{closing:?} lacks {code} or {words:?}");
    }
    // A header that promises a terabyte, and one without a mask.
    for (bytes, code) in [(&[0x82, 0xff, 0, 0, 1, 0, 0, 0, 0, 0, 1, 2, 3, 4][..], 1009), (&[0x82, 1, 2][..], 1002)] {
        let mut socket = RawSocket::open(&server, "");
        socket.socket().write_all(bytes).unwrap();
        assert_eq!(socket.wait_for_close().0, code);
    }
    let mut flood = RawSocket::open(&server, "");
    (0..20_000).for_each(|_| _ = flood.send(ViewerMessage::Refresh.encode()));
    assert!(flood.wait_for_close().1.contains("500 messages a second"));

    assert_eq!(server.hash(), hash);
    server.step(1);
    bystander.wait_for_tick(1);
    bystander.expect(&server.frame());
}

#[test]
fn a_server_survives_random_messages() {
    let (server, mut rng) = (busy_world(5), Rng::with_seed(1));
    for _ in 0..200 {
        let mut socket = RawSocket::open(&server, "codec=sprites");
        socket.until_tick(0);
        let kind = rng.u8(1..7);
        let length = if kind == 4 { 13 } else { rng.usize(..6) };
        let rest = (0..length).map(|_| if rng.bool() { rng.u8(..5) } else { rng.u8(..) });
        socket.send([kind].into_iter().chain(rest).collect::<Vec<_>>());
        socket.send("the end");
        assert_ne!(socket.wait_for_close().0, 1011);
    }
    assert_eq!(server.step(1)["tick"], 1);
    assert!(!server.process().stderr().contains("panic"));
}

fn hello(codec: Codec) -> Bytes {
    Hello { viewer: "v1".into(), role: Role::View, codec }.encode()
}

/// A server that sends these messages, and then stays connected until the viewer leaves.
fn fake_server(messages: impl IntoIterator<Item = Message> + Send + 'static) -> Http {
    RawSocket::serve(|mut socket| {
        if messages.into_iter().all(|message| socket.send(message)) {
            while socket.receive().is_some() {}
        }
    })
}

#[test]
fn a_client_says_what_is_wrong_and_exits() {
    let after_hello = |codec, message: Vec<u8>| vec![Message::Binary(hello(codec)), message.into()];
    let cases = [
        (vec!["<html>".into()], "not a spritecast stream"),
        (vec![vec![7; 100].into()], "not a spritecast stream"),
        (vec![b"\0spritecast\x63".to_vec().into()], "version 99"),
        (after_hello(Codec::Pixels, vec![200]), "unknown kind"),
        (after_hello(Codec::Pixels, [vec![6, 0], vec![0xff; 50]].concat()), "cannot understand"),
        (after_hello(Codec::Sprites, [vec![7, 0], vec![0xff; 50]].concat()), "cannot understand"),
        (after_hello(Codec::Sprites, vec![2; 3 << 20]), "cannot understand"),
    ];
    for (messages, words) in cases {
        let said = run(client_command().args([fake_server(messages).url(), "--headless"])).expect(1).stderr;
        assert!(said.contains(words) && said.lines().count() == 1, "{said:?} lacks {words:?}");
    }
}

#[test]
fn a_client_gives_up_on_a_frame_without_end() {
    let parts = repeat_n(Bytes::from(vec![2; MAX_MESSAGE_BYTES]), 2_000);
    let server = fake_server([hello(Codec::Pixels)].into_iter().chain(parts).map(Message::from));
    let said = Process::spawn(client_command().args([server.url(), "--headless"])).wait().expect(1).stderr;
    assert!(said.contains("exceeds the limit"), "{said}");
}

#[test]
fn a_client_never_takes_a_damaged_stream_for_a_right_picture() {
    let mut rng = Rng::with_seed(2);
    for codec in CODECS {
        let server = busy_world(8);
        let mut socket = RawSocket::open(&server, &format!("codec={}", codec.name()));
        let mut recording = socket.until_tick(0);
        for tick in 1..5 {
            server.step(1);
            recording.extend(socket.until_tick(tick));
        }
        let (heartbeat, right, mut noticed) = (socket.receive().unwrap(), server.frame(), 0);
        for _ in 0..40 {
            let (mut messages, victim) = (recording.clone(), rng.usize(1..recording.len()));
            let mut bytes = messages[victim].to_vec();
            let place = rng.usize(..bytes.len());
            bytes[place] ^= 1 << rng.u8(..8);
            messages[victim] = bytes.into();
            messages.push(heartbeat.clone());
            let damaged = fake_server(messages.into_iter().map(Message::from).chain([Message::Close(None)]));
            let mut viewer = Viewer::try_with(&damaged, |options| options).unwrap();
            let last = viewer.run("the end", async |client| {
                let mut last = None;
                while let Ok(update) = client.next().await {
                    last = Some(update);
                }
                Ok(last)
            });
            if last == Some(spritecast_client::Update::Heartbeat) { viewer.expect(&right) } else { noticed += 1 }
        }
        assert!(noticed > 20, "{codec:?}: only {noticed} changes made a difference");
    }
}

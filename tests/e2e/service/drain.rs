use std::{
    io::{Read, Write},
    net::TcpStream,
};

use spritecast_client::{Codec, Error};
use spritecast_tests::{Server, TIMEOUT, Viewer, wait_until};

#[test]
fn a_write_under_way_is_finished_and_stored_and_viewers_are_told() {
    let folder = tempfile::tempdir().unwrap();
    let mut server = Server::start(&["empty", "--paused", "--data", folder.path().to_str().unwrap(), "--drain", "60"]);
    let mut viewer = Viewer::new(&server, Codec::Sprites);
    let mut writer = TcpStream::connect(server.address()).unwrap();
    writer.set_read_timeout(Some(TIMEOUT)).unwrap();
    let head = "PUT /v1/worlds/main/objects/last HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n";
    writer.write_all(head.as_bytes()).unwrap();
    writer.peek(&mut [0]).unwrap();

    server.process().signal("TERM");
    wait_until("the server to say that it stops", || server.process().stderr().contains("stopping"));
    writer.write_all(b"{}").unwrap();
    let mut answer = String::new();
    writer.read_to_string(&mut answer).unwrap();
    assert!(answer.contains("HTTP/1.1 201"), "{answer}");
    let ending = viewer.wait_for_end();
    assert!(matches!(&ending, Error::Closed { code: 1001, reason } if reason.contains("shutting down")), "{ending}");
    server.stop("TERM").expect(0);

    server.restart();
    server.get("objects/last").expect(200);
}

#[test]
fn a_request_that_never_ends_does_not_keep_the_server() {
    let mut server = Server::start(&["empty", "--drain", "0.1", "--stall-timeout", "600"]);
    let mut writer = TcpStream::connect(server.address()).unwrap();
    let head =
        "POST /v1/worlds/main/objects HTTP/1.1\r\nHost: localhost\r\nContent-Length: 2\r\nExpect: 100-continue\r\n\r\n";
    writer.write_all(head.as_bytes()).unwrap();
    writer.peek(&mut [0]).unwrap();
    server.stop("TERM").expect(0);
}

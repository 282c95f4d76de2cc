//! Clients that stall, and a server that stops.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::json;
use spritecast_tests::{Server, TIMEOUT, wait_until};

fn send(server: &Server, text: &str) -> TcpStream {
    let mut socket = TcpStream::connect(server.address()).unwrap();
    socket.set_read_timeout(Some(TIMEOUT)).unwrap();
    socket.write_all(text.as_bytes()).unwrap();
    socket
}

fn head(request: &str, headers: &str) -> String {
    format!("{request} HTTP/1.1\r\nHost: localhost\r\n{headers}\r\n")
}

/// Reads until the server closes the connection.
fn read_to_end(mut socket: TcpStream) -> String {
    let mut text = String::new();
    socket.read_to_string(&mut text).unwrap();
    text
}

#[test]
fn a_header_or_a_body_that_stalls_is_given_up() {
    let server = Server::start(&["empty", "--paused", "--stall-timeout", "1"]);
    let half_head = send(&server, "GET /healthz HTTP/1.1\r\nHo");
    let half_body = send(&server, &(head("POST /v1/worlds/main/objects", "Content-Length: 9\r\n") + "{}"));
    assert_eq!(read_to_end(half_head), "");
    let answer = read_to_end(half_body);
    assert!(answer.starts_with("HTTP/1.1 408") && answer.contains("stalled"), "{answer}");
    assert_eq!(server.status()["object_count"], 0);
}

#[test]
fn a_client_that_does_not_read_is_given_up() {
    let server = Server::start(&["empty", "--paused", "--stall-timeout", "1"]);
    let mut socket = send(&server, &head("GET /v1/worlds/main/frame.bmp", "").repeat(50));
    wait_until("the server to hang up", || socket.write_all(b"\r\n").is_err());
}

#[test]
fn a_body_that_is_too_large_is_refused_before_it_is_sent_or_as_it_grows() {
    let server = Server::start(&["empty", "--max-body", "8"]);
    let request = "POST /v1/worlds/main/objects";
    let announced = send(&server, &head(request, "Content-Length: 99999999999\r\nExpect: 100-continue\r\n"));
    let chunks =
        head(request, "Transfer-Encoding: chunked\r\nConnection: close\r\n") + "5\r\n[{}, \r\n5\r\n{}]  \r\n0\r\n\r\n";
    for answer in [announced, send(&server, &chunks)].map(read_to_end) {
        assert!(answer.starts_with("HTTP/1.1 413"), "{answer}");
    }
}

#[test]
fn random_bytes_in_place_of_a_request_harm_nothing() {
    let server = Server::empty();
    assert!(read_to_end(send(&server, "\u{16}\u{3}\u{1} rubbish\r\n\r\n")).starts_with("HTTP/1.1 400"));
    server.get("/healthz").expect(200);
}

#[test]
fn a_signal_ends_waiting_readers_and_the_server_cleanly() {
    for signal in ["TERM", "INT"] {
        let mut server = Server::empty();
        let stream = server.event_stream("events");
        // The answer to the first request shows that the server has read the second as well.
        let both = head("GET /healthz", "") + &head("GET /v1/worlds/main/events?type=reset&wait=600", "");
        let poll = send(&server, &both);
        poll.peek(&mut [0]).unwrap();
        server.put("objects/a", json!({})).expect(201);
        server.stop(signal).expect(0);
        assert!(read_to_end(poll).contains(r#"{"events":[],"#));
        assert!(stream.count() > 0);
    }
}

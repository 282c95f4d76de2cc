//! Calls the server's HTTP API, with one connection for each request.

use std::pin::pin;

use futures_util::future::BoxFuture;
use http_body_util::{BodyExt, Full};
use hyper::{
    Request, Response,
    body::{Bytes, Incoming},
    client::conn::http1,
    header::{AUTHORIZATION, CONNECTION, CONTENT_TYPE, HOST},
};
use hyper_util::rt::TokioIo;
use tokio::select;

use crate::{
    Endpoint,
    error::{self, Error},
    limits::MAX_ERROR_BODY_BYTES,
};

impl Endpoint {
    /// Sends a request to a route of a world, or with `None` to the list of worlds, and returns the body of the answer.
    /// Only connecting has a time-out.
    pub fn call<'a>(
        &'a self,
        method: &'a str,
        world: Option<&str>,
        route: &str,
        body: Bytes,
    ) -> BoxFuture<'a, Result<Vec<u8>, Error>> {
        Box::pin(send(self, method, self.path_of(world) + route, body))
    }
}

async fn send(endpoint: &Endpoint, method: &str, path: String, body: Bytes) -> Result<Vec<u8>, Error> {
    let mut request = Request::builder()
        .method(method)
        .uri(path)
        .header(HOST, endpoint.authority())
        .header(CONTENT_TYPE, "application/json")
        .header(CONNECTION, "close");
    if let Some(value) = endpoint.authorization()? {
        request = request.header(AUTHORIZATION, value);
    }
    let request = request.body(Full::new(body)).map_err(error::options)?;

    let socket = TokioIo::new(endpoint.with_timeout(endpoint.connect()).await?);
    let (mut sender, connection) = http1::handshake(socket).await.map_err(error::from_http)?;
    let mut exchange = pin!(async {
        let response = sender.send_request(request).await.map_err(error::from_http)?;
        read_body(response).await
    });
    // `connection` does the socket's I/O. Polling it here, and not in a task, closes the socket if the caller cancels.
    select! {
        result = &mut exchange => result,
        _ = connection => exchange.await,
    }
}

/// Turns any status but 2xx into [`Error::Refused`], with the explanation from the body.
async fn read_body(mut response: Response<Incoming>) -> Result<Vec<u8>, Error> {
    let mut body = Vec::new();
    if response.status().is_success() {
        while let Some(frame) = response.frame().await {
            body.extend_from_slice(&frame.map_err(error::from_http)?.into_data().unwrap_or_default());
        }
        return Ok(body);
    }
    // A read error only ends the body, because many servers close a TLS connection without `close_notify`.
    while body.len() < MAX_ERROR_BODY_BYTES
        && let Some(Ok(frame)) = response.frame().await
    {
        body.extend_from_slice(&frame.into_data().unwrap_or_default());
    }
    Err(error::refused(response.status().as_u16(), &body))
}

#[cfg(test)]
mod tests {
    use tokio::{
        io::{AsyncReadExt, AsyncWriteExt},
        join,
        net::TcpListener,
    };

    use super::*;
    use crate::ServerUrl;

    /// Pauses a world on a mock server that sends `response` and disconnects. Returns the result and the request.
    async fn pause(response: &str) -> (Result<Vec<u8>, Error>, String) {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("{}/board/#token=secret", listener.local_addr().unwrap());
        let endpoint = ServerUrl::parse(&url).unwrap().endpoint;
        let serve = async {
            let (mut socket, _) = listener.accept().await.unwrap();
            let mut request = Vec::new();
            while !request.ends_with(b"}") {
                request.push(socket.read_u8().await.unwrap());
            }
            socket.write_all(response.as_bytes()).await.unwrap();
            String::from_utf8(request).unwrap()
        };
        join!(endpoint.call("PATCH", Some("a b"), "", r#"{"paused":true}"#.into()), serve)
    }

    #[tokio::test]
    async fn a_call_reaches_the_world_under_its_prefix_with_the_token() {
        let (result, request) = pause("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\n{}").await;
        result.unwrap();
        assert!(request.starts_with("PATCH /board/v1/worlds/a%20b HTTP/1.1\r\n"), "{request}");
        assert!(request.contains("\r\nauthorization: Bearer secret\r\n"), "{request}");
        assert!(request.ends_with("\r\n\r\n{\"paused\":true}"), "{request}");
    }

    #[tokio::test]
    async fn each_failure_has_its_own_error() {
        for (response, message) in [
            ("HTTP/1.1 403 Forbidden\r\n\r\n{\"detail\":\"no\"}", "the server refused with status 403: no"),
            (
                "HTTP/1.1 403 Forbidden\r\nTransfer-Encoding: chunked\r\n\r\nf\r\n{\"detail\":\"no\"}\r\n0\r\n\r\n",
                "the server refused with status 403: no",
            ),
            (
                "HTTP/1.1 502 Bad Gateway\r\nContent-Length: 99\r\n\r\n<html>",
                "the server refused with status 502: Bad Gateway;",
            ),
            ("", "the connection was lost: the server hung up"),
            ("SSH-2.0\r\n", "cannot understand the server: invalid HTTP version"),
        ] {
            let error = pause(response).await.0.unwrap_err();
            assert!(error.to_string().starts_with(message), "{error}");
        }
    }
}

//! Binds the listening sockets, and accepts connections.

use std::{
    io,
    net::{Ipv4Addr, Ipv6Addr, SocketAddr},
    sync::Arc,
    time::Duration,
};

use axum::Router;
use futures_util::future::{BoxFuture, join_all};
use tokio::{
    net::{TcpListener, TcpSocket},
    task::JoinSet,
    time::sleep,
};

use super::{app::App, connection, dispatch};
use crate::limits::BACKLOG;

const DEFAULT_PORT: u16 = 7878;
/// Accepting fails while the process is out of file descriptors, and trying again at once would spin.
const PAUSE_AFTER_FAILURE: Duration = Duration::from_millis(100);

pub struct Listeners {
    sockets: Vec<TcpListener>,
    address: SocketAddr,
}

impl Listeners {
    pub const DEFAULT: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), DEFAULT_PORT);

    /// Without an address, binds the IPv4 and the IPv6 loopback, because `localhost` may mean either.
    pub fn bind(address: Option<SocketAddr>) -> io::Result<Self> {
        let first = bind(address.unwrap_or(Self::DEFAULT))?;
        let second = address.is_none().then(|| bind((Ipv6Addr::LOCALHOST, DEFAULT_PORT).into()).ok()).flatten();
        Ok(Self { address: first.local_addr()?, sockets: [first].into_iter().chain(second).collect() })
    }

    /// The first address, with the port that the system picked if it was given as 0.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until the server is stopping and the last request is answered.
    pub fn serve(self, app: Arc<App>) -> BoxFuture<'static, ()> {
        Box::pin(async move {
            let router = dispatch::router(&app);
            join_all(self.sockets.into_iter().map(|socket| accept(socket, &router, &app))).await;
        })
    }
}

fn bind(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // On Windows, this option would let a second server take the port as well.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

async fn accept(socket: TcpListener, router: &Router, app: &Arc<App>) {
    let (mut connections, mut failing) = (JoinSet::new(), false);
    loop {
        tokio::select! {
            () = app.shutdown.cancelled() => break,
            Some(_) = connections.join_next() => {}
            accepted = socket.accept() => match accepted {
                Ok((stream, _)) => {
                    failing = false;
                    connections.spawn(connection::serve(stream, router.clone(), Arc::clone(app)));
                }
                Err(error) => {
                    if !std::mem::replace(&mut failing, true) {
                        tracing::warn!("cannot accept a connection: {error}");
                    }
                    sleep(PAUSE_AFTER_FAILURE).await;
                }
            },
        }
    }
    drop(socket);
    while connections.join_next().await.is_some() {}
}

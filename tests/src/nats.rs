//! A real `nats-server` with JetStream, on a free port.

use std::{
    env, fs,
    io::{BufRead, BufReader, Write},
    net::{TcpListener, TcpStream},
    process::Command,
};

use serde_json::Value;
use tempfile::TempDir;

use crate::{
    http::Http,
    process::Process,
    wait::{TIMEOUT, wait_for},
};

/// Names another `nats-server` than the installed one.
const PROGRAM: &str = "E2E_NATS";

/// A running NATS server. Dropping it kills the process and removes its data.
pub struct Nats {
    process: Process,
    folder: TempDir,
    settings: String,
    port: u16,
    monitor: Http,
}

impl Nats {
    /// A single server.
    pub fn start() -> Self {
        Self::with("")
    }

    /// A server with these lines in its configuration.
    pub fn with(settings: &str) -> Self {
        let folder = TempDir::new().expect("a temporary folder");
        let (process, port, monitor) = launch(&folder, settings, -1);
        Self { process, folder, settings: settings.into(), port, monitor }
    }

    /// Three servers that replicate each other.
    pub fn cluster_of_three() -> [Self; 3] {
        // Each server has to know the others' ports before it starts.
        let sockets = [(); 3].map(|()| TcpListener::bind("127.0.0.1:0").expect("a free port"));
        let addresses = sockets.each_ref().map(|socket| socket.local_addr().expect("it is bound"));
        let routes = addresses.map(|address| format!("\"nats://{address}\"")).join(",");
        sockets.map(|socket| {
            let address = socket.local_addr().expect("it is bound");
            drop(socket);
            let cluster = format!("name: trio, listen: \"{address}\", routes: [{routes}]");
            Self::with(&format!("server_name: nats{}\ncluster {{ {cluster} }}", address.port()))
        })
    }

    /// The URL for `--nats`.
    pub fn url(&self) -> String {
        format!("nats://127.0.0.1:{}", self.port)
    }

    /// Ends the server at once, as a crash would.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Kills the server, and starts it again with the same port and data.
    pub fn restart(&mut self) {
        self.kill();
        (self.process, _, self.monitor) = launch(&self.folder, &self.settings, self.port.into());
    }

    /// Kills the server, and starts it again with the same port and data, and with other settings.
    pub fn restart_with(&mut self, settings: &str) {
        self.settings = settings.into();
        self.restart();
    }

    /// The server's version, as in `[2, 9, 10]`.
    pub fn version(&self) -> Vec<u32> {
        let report = self.monitor.read("/varz");
        report["version"].as_str().expect("a version").split(['.', '-']).map_while(|part| part.parse().ok()).collect()
    }

    /// Sends a request as a client without a login, and returns the answer. It stores a message if a stream has the
    /// subject, and calls JetStream if the subject starts with `$JS.API`.
    pub fn request(&self, subject: &str, payload: impl AsRef<[u8]>) -> Value {
        let (payload, mut socket) =
            (payload.as_ref(), TcpStream::connect(("127.0.0.1", self.port)).expect("it listens"));
        socket.set_read_timeout(Some(TIMEOUT)).expect("a timeout is set");
        let inbox = format!("_INBOX.{}", fastrand::u64(..));
        let head = format!("CONNECT {{}}\r\nSUB {inbox} 1\r\nPUB {subject} {inbox} {}\r\n", payload.len());
        socket.write_all(&[head.as_bytes(), payload, b"\r\n"].concat()).expect("a request is sent");
        let mut lines = BufReader::new(socket).lines().map(|line| line.expect("NATS answers"));
        lines.find(|line| line.starts_with("MSG "));
        serde_json::from_str(&lines.next().expect("an answer")).expect("the answer is JSON")
    }

    /// The server's process, for signals and measurements.
    pub fn process(&self) -> &Process {
        &self.process
    }

    /// The server's report on a JetStream stream: its `config`, its `state`, and its `cluster` with the `leader`.
    pub fn stream(&self, name: &str) -> Value {
        let report = self.monitor.read("/jsz?streams=true&config=true");
        let accounts = report["account_details"].as_array().into_iter().flatten();
        let mut streams = accounts.flat_map(|account| account["stream_detail"].as_array().into_iter().flatten());
        streams.find(|stream| stream["name"] == name).cloned().unwrap_or_default()
    }

    /// Whether this server is the leader of a stream.
    pub fn leads(&self, stream: &str) -> bool {
        self.stream(stream)["cluster"]["leader"] == self.monitor.read("/varz")["server_name"]
    }

    /// The payload bytes that a spritecast node has sent to this server.
    pub fn bytes_from(&self, node: &str) -> u64 {
        let report = self.monitor.read("/connz");
        let connections = report["connections"].as_array().into_iter().flatten();
        let own = connections.filter(|connection| connection["name"] == format!("spritecast {node}"));
        own.map(|connection| connection["in_bytes"].as_u64().expect("a count")).sum()
    }
}

/// Starts `nats-server`, and returns its process, its port and a client for its monitoring API. A `port` of -1 picks a
/// free one.
fn launch(folder: &TempDir, settings: &str, port: i32) -> (Process, u16, Http) {
    let (path, file) = (folder.path().display(), folder.path().join("nats.conf"));
    let own = format!("host: 127.0.0.1\nport: {port}\nhttp_port: -1\nports_file_dir: \"{path}\"");
    fs::write(&file, format!("{own}\n{settings}\n")).expect("a file is written");
    // Debian installs the program in a folder that only root's search path has.
    let installed = ["/usr/sbin/nats-server"].into_iter().find(|path| fs::exists(path).unwrap_or(false));
    let program = env::var_os(PROGRAM).unwrap_or(installed.unwrap_or("nats-server").into());
    let mut process =
        Process::spawn(Command::new(program).arg("-c").arg(&file).args(["-js", "-sd"]).arg(folder.path()));
    let ports: Value = wait_for("NATS to listen", || {
        assert!(process.is_running(), "NATS ended before it listened");
        serde_json::from_slice(&fs::read(folder.path().join(format!("nats-server_{}.ports", process.id()))).ok()?).ok()
    });
    let url = |kind: &str| ports[kind][0].as_str().expect("it listens").to_owned();
    let port = url("nats").rsplit(':').next().and_then(|port| port.parse().ok()).expect("a URL ends with its port");
    (process, port, Http::new(&url("monitoring")))
}

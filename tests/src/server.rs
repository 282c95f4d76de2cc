//! A real server on a free port.

use std::{env, ops::Deref, process::Command};

use serde_json::Value;

use crate::{
    http::Http,
    nats::Nats,
    process::{Process, ProcessOutput, server_command},
    wait::wait_for,
};

/// With this variable set, a server is a node that owns no world, with NATS and an owner behind it.
const THROUGH_CLUSTER: &str = "E2E_THROUGH_CLUSTER";

/// A server that is killed on drop. It derefs to an [`Http`] client for its address.
pub struct Server {
    process: Process,
    http: Http,
    address: String,
    arguments: Vec<String>,
    /// With [`THROUGH_CLUSTER`], the node that owns the worlds, and NATS.
    cluster: Option<Box<(Self, Nats)>>,
}

impl Server {
    /// A server whose `main` is empty and paused. Tests of the API get their server here or from [`Server::with_scene`].
    pub fn empty() -> Self {
        Self::start(&["empty", "--paused"])
    }

    /// A server whose `main` is this scene, paused unless the scene says otherwise.
    #[track_caller]
    pub fn with_scene(mut scene: Value) -> Self {
        let server = Self::empty();
        scene.as_object_mut().expect("a scene is a JSON object").entry("paused").or_insert(true.into());
        server.put("/v1/worlds/main", scene).expect(200);
        server
    }

    /// A server with this scene and these flags, on a free port unless they hold `--listen`.
    pub fn start(arguments: &[&str]) -> Self {
        Self::launch(arguments, "127.0.0.1:0")
    }

    /// A server from any command, for tests of its environment or working folder. The command chooses the address.
    pub fn spawn(command: &mut Command) -> Self {
        let mut process = Process::spawn(command);
        let line = wait_for("the server to listen", || {
            let running = process.is_running();
            let line = process.stdout().split_once('\n').map(|(line, _)| line.to_owned());
            assert!(running || line.is_some(), "the server ended before it listened");
            line
        });
        let address = line.strip_prefix("listening on http://").unwrap_or_else(|| panic!("the first line is {line:?}"));
        let address = address.replace("0.0.0.0", "127.0.0.1");
        Self { process, http: Http::new(&format!("http://{address}")), address, arguments: Vec::new(), cluster: None }
    }

    fn launch(arguments: &[&str], address: &str) -> Self {
        let start = |address: &str, more: &[&str]| {
            Self::spawn(server_command().args(arguments).args(more).env("SPRITECAST_LISTEN", address))
        };
        let may_join = !arguments.iter().any(|flag| ["--data", "--nats", "--watch"].contains(flag));
        let server = if may_join && env::var_os(THROUGH_CLUSTER).is_some() {
            let nats = Nats::start();
            let owner = start("127.0.0.1:0", &["--nats", &nats.url()]);
            let relay = start(address, &["--nats", &nats.url(), "--relay"]);
            Self { cluster: Some(Box::new((owner, nats))), ..relay }
        } else {
            start(address, &[])
        };
        Self { arguments: arguments.iter().map(ToString::to_string).collect(), ..server }
    }

    /// Kills the server, and starts it again on the same port with the same arguments.
    pub fn restart(&mut self) {
        let arguments = self.arguments.clone();
        self.restart_with(&arguments.iter().map(String::as_str).collect::<Vec<_>>());
    }

    /// Kills the server, and starts it again on the same port with other arguments.
    pub fn restart_with(&mut self, arguments: &[&str]) {
        self.kill();
        *self = Self::launch(arguments, &self.address);
    }

    /// Ends the server at once, as a crash would.
    pub fn kill(&mut self) {
        self.process.kill();
    }

    /// Sends the server a signal, such as `TERM`, and waits for it to end.
    pub fn stop(&mut self, signal: &str) -> ProcessOutput {
        self.process.signal(signal);
        self.process.wait()
    }

    /// Whether its worlds run on other nodes.
    pub fn is_relay(&self) -> bool {
        self.cluster.is_some() || self.arguments.iter().any(|flag| flag == "--relay")
    }

    /// The host and port, as in `127.0.0.1:7878`.
    pub fn address(&self) -> &str {
        &self.address
    }

    /// The server's process, for signals, logs and measurements.
    pub fn process(&self) -> &Process {
        &self.process
    }
}

impl Deref for Server {
    type Target = Http;

    fn deref(&self) -> &Http {
        &self.http
    }
}

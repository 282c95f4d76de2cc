//! The files in `server/deploy`, with only their paths, ports and times changed.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    path::Path,
    process::Command,
};

use spritecast_tests::{Nats, Process, Server, client_command, run, server_command, wait_until};

const UNIT: &str = include_str!("../../../server/deploy/spritecast-server.service");
const SETTINGS: &str = include_str!("../../../server/deploy/server.env");
const MANIFEST: &str = include_str!("../../../server/Cargo.toml");
const DOCKERFILE: &str = include_str!("../../../server/deploy/Dockerfile");
const SITE: &str = include_str!("../../../server/deploy/nginx.conf");

fn adapted(text: &str, changes: &[(&str, &str)]) -> String {
    changes.iter().fold(text.into(), |text: String, (old, new)| {
        assert!(text.contains(old), "the file no longer has {old}");
        text.replace(old, new)
    })
}

#[test]
#[ignore = "needs systemd-analyze"]
fn the_unit_is_valid_and_hardened() {
    let (folder, program) = (tempfile::tempdir().unwrap(), server_command().get_program().to_str().unwrap().to_owned());
    let unit = folder.path().join("spritecast-server.service");
    fs::write(&unit, adapted(UNIT, &[("/usr/bin/spritecast-server", &program)])).unwrap();
    let verified = run(Command::new("systemd-analyze").arg("verify").arg(&unit)).expect(0);
    // An unknown setting is only a warning.
    assert!(!verified.stderr.contains("spritecast"), "{verified:?}");
    run(Command::new("systemd-analyze").args(["security", "--offline=true", "--threshold=20"]).arg(&unit)).expect(0);
}

#[test]
fn the_server_starts_with_every_setting_of_the_unit_and_its_file() {
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("tokens.toml"), "").unwrap();
    let text = adapted(
        &[UNIT, SETTINGS].concat(),
        &[("/var/lib/spritecast", "data"), ("/etc/spritecast/", ""), (":7878", ":0")],
    );
    let settings: Vec<_> = text.lines().filter_map(|line| line[line.find("SPRITECAST_")?..].split_once('=')).collect();
    let help = run(server_command().arg("--help")).expect(0).stdout;
    assert!(settings.iter().all(|(name, _)| help.contains(&format!("{name}="))), "{settings:?}");
    let server = Server::spawn(server_command().current_dir(&folder).envs(settings));
    assert_eq!(server.status()["object_count"], 0);
    server.get("objects").expect(403);
    assert!(folder.path().join("data").is_dir());
}

#[test]
#[ignore = "needs dpkg"]
fn the_package_depends_on_the_package_that_reloads_the_unit() {
    let command = UNIT.lines().find_map(|line| line.strip_prefix("ExecReload=")).unwrap();
    let program = command.split(' ').next().unwrap();
    // dpkg knows the program under only one of its paths.
    let found = run(Command::new("dpkg-query").args(["--search", program, &format!("/usr{program}")])).stdout;
    let package = found.lines().last().and_then(|line| line.split_once(':')).expect("a package has the program").0;
    let depends = MANIFEST.lines().find_map(|line| line.strip_prefix("depends = ")).unwrap();
    assert!(depends.split(['"', ',', ' ']).any(|name| name == package), "{depends} lacks {package}");
}

#[test]
fn the_image_installs_the_certificates_that_tls_needs() {
    let last_stage = DOCKERFILE.rsplit("\nFROM ").next().unwrap();
    let installs =
        |line: &str| line.starts_with("RUN ") && line.contains(" install ") && line.contains(" ca-certificates");
    assert!(last_stage.lines().any(installs));
}

/// The unit's `ProcSubset=pid` hides that folder.
#[test]
#[ignore = "needs nats-server and unshare"]
fn a_node_is_named_after_its_host_without_proc_sys() {
    let (nats, mut command) = (Nats::start(), Command::new("unshare"));
    command.args(["--map-root-user", "--mount", "sh", "-c", r#"mount -t tmpfs none /proc/sys && exec "$@""#, "sh"]);
    command.arg(server_command().get_program()).args(["empty", "--listen", "127.0.0.1:0", "--nats", &nats.url()]);
    let (server, host) = (Server::spawn(&mut command), run(Command::new("uname").arg("-n")).expect(0).stdout);
    let port = server.address().rsplit(':').next().unwrap();
    assert_eq!(server.status()["node"], format!("{}-{port}", host.trim()));
}

/// Starts nginx in front of a server with a read timeout of five seconds, and answers the URL.
fn nginx(folder: &Path, server: &Server) -> (Process, String) {
    let certificate = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 1 -subj /CN=test \
        -addext subjectAltName=IP:127.0.0.1 -keyout key.pem -out certificate.pem";
    run(Command::new("openssl").current_dir(folder).args(certificate.split_whitespace())).expect(0);
    // nginx cannot pick a port itself.
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let changes = [
        ("127.0.0.1:7878", server.address()),
        ("listen 443", &format!("listen {address}")),
        ("/etc/ssl/certs/board.example.com.pem", "certificate.pem"),
        ("/etc/ssl/private/board.example.com.key", "key.pem"),
        ("/var/log/nginx/", ""),
        ("proxy_read_timeout 3700s", "proxy_read_timeout 5s"),
    ];
    let scratch =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};\n")).concat();
    let site = adapted(SITE, &changes);
    let whole = format!(
        "daemon off; master_process off; pid nginx.pid; events {{}}\nhttp {{ access_log off;\n{scratch}{site}}}"
    );
    fs::write(folder.join("nginx.conf"), whole).unwrap();
    let mut nginx = Process::spawn(Command::new("nginx").args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder));
    wait_until("nginx to listen", || {
        assert!(nginx.is_running());
        TcpStream::connect(address).is_ok()
    });
    (nginx, format!("https://{address}/board"))
}

#[test]
#[ignore = "needs nginx, openssl and curl"]
fn behind_nginx_the_viewer_and_the_event_stream_of_a_still_world_stay_connected() {
    let (folder, server) = (tempfile::tempdir().unwrap(), Server::start(&["empty", "--token", "hush"]));
    let (_nginx, url) = nginx(folder.path(), &server);
    let certificate = folder.path().join("certificate.pem");
    let curl = |path: &str| {
        let mut curl = Command::new("curl");
        curl.args(["-sSN", "--fail-with-body", "--noproxy", "*", "--cacert"])
            .arg(&certificate)
            .arg(format!("{url}{path}"));
        curl
    };
    let mut events = Process::spawn(
        curl("/v1/worlds/main/events?token=hush&type=spawned").args(["-H", "Accept: text/event-stream"]),
    );
    wait_until("the event stream to open", || events.stdout().contains(": open"));

    let flags = ["--headless", "--token", "hush", "--seconds", "7", "--stats"];
    let stats = run(client_command().env("SSL_CERT_FILE", &certificate).arg(url.replace("https", "wss")).args(flags))
        .expect(0)
        .json();
    assert!(stats["reconnects"] == 0 && stats["checksum_failures"] == 0 && stats["frames"] == 1, "{stats}");
    assert_eq!(server.with_token("hush").read("events?type=joined")["events"].as_array().unwrap().len(), 1);

    // As a page of the same origin would send it, and larger than nginx takes by default.
    fs::write(folder.path().join("body"), "{}".to_owned() + &" ".repeat(2 << 20)).unwrap();
    let origin = format!("Origin: {}", url.trim_end_matches("/board"));
    let flags = ["-T", "body", "-H", "Authorization: Bearer hush", "-H", &origin];
    run(curl("/v1/worlds/main/objects/a%20%3F%25b").current_dir(&folder).args(flags)).expect(0);
    wait_until("the event", || events.stdout().contains(r#""id":"a ?%b""#));
    assert!(events.is_running());
    assert!(run(curl("").arg("-L")).expect(0).stdout.contains("<html"));

    drop(events);
    let log = || fs::read_to_string(folder.path().join("spritecast.log")).unwrap();
    wait_until("the event stream to be logged", || log().contains("/events"));
    assert!(!log().contains("hush"));
}

#[test]
#[ignore = "needs nginx, openssl and curl"]
fn behind_nginx_a_server_without_a_token_trusts_nobody() {
    let (folder, server) = (tempfile::tempdir().unwrap(), Server::empty());
    let (_nginx, url) = nginx(folder.path(), &server);
    let flags = ["-sS", "--noproxy", "*", "--cacert", "certificate.pem", &format!("{url}/v1/worlds")];
    assert_eq!(run(Command::new("curl").current_dir(&folder).args(flags)).expect(0).json()["status"], 401);
}

#[test]
#[ignore = "needs nginx and openssl"]
fn behind_nginx_backup_and_restore_work_if_they_trust_the_certificate() {
    let (folder, server) = (tempfile::tempdir().unwrap(), Server::start(&["demo", "--paused", "--token", "hush"]));
    let (_nginx, url) = nginx(folder.path(), &server);
    let call = |arguments: &[&str], trusted: &str| {
        let variables = [("SPRITECAST_TOKEN", "hush"), ("SSL_CERT_FILE", trusted), ("SSL_CERT_DIR", "")];
        run(server_command().current_dir(&folder).args(arguments).envs(variables))
    };
    let (world, backup) = (server.with_token("hush"), ["backup", &url, "--out", "saved"]);
    let other_certificate = concat!(env!("CARGO_MANIFEST_DIR"), "/../client/connection/src/tls/testdata/other.pem");
    assert!(call(&backup, other_certificate).expect(1).stderr.contains("no trusted issuer"));
    let hash = world.hash();
    call(&backup, "certificate.pem").expect(0);
    world.delete("").expect(204);
    call(&["restore", "saved", &url], "certificate.pem").expect(0);
    assert_eq!(world.hash(), hash);
}

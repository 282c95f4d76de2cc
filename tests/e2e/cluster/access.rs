//! NATS servers that require TLS and credentials.

use std::{fs, net::TcpListener, path::Path, process::Command};

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use nkeys::KeyPair;
use serde_json::{Value, json};
use spritecast_tests::{Nats, Server, run, server_command};

fn jwt(issuer: &KeyPair, subject: &KeyPair, kind: &str, mut nats: Value) -> String {
    (nats["type"], nats["version"]) = (kind.into(), 2.into());
    let claims =
        json!({ "iss": issuer.public_key(), "sub": subject.public_key(), "name": kind, "iat": 1, "nats": nats });
    let parts = [json!({ "typ": "JWT", "alg": "ed25519-nkey" }), claims];
    let signed = parts.map(|part| URL_SAFE_NO_PAD.encode(part.to_string())).join(".");
    format!("{signed}.{}", URL_SAFE_NO_PAD.encode(issuer.sign(signed.as_bytes()).unwrap()))
}

/// The settings of a server with one account, and the .creds file of a user of it.
fn accounts() -> (String, String) {
    let (operator, user) = (KeyPair::new_operator(), KeyPair::new_user());
    let (system, account) = (KeyPair::new_account(), KeyPair::new_account());
    let unlimited = |names: &str| names.split(' ').map(|name| (name.to_owned(), json!(-1))).collect::<Value>();
    let entry = |key: &KeyPair, limits: &str| {
        format!("{}: {}", key.public_key(), jwt(&operator, key, "account", json!({ "limits": unlimited(limits) })))
    };
    let settings = format!(
        "operator: {}\nsystem_account: {}\nresolver: MEMORY\nresolver_preload {{\n{}\n{}\n}}",
        jwt(&operator, &operator, "operator", json!({})),
        system.public_key(),
        entry(&system, "subs data payload conn imports exports"),
        entry(&account, "subs data payload conn imports exports mem_storage disk_storage streams consumer"),
    );
    let block = |label: &str, text: String| format!("-----BEGIN {label}-----\n{text}\n------END {label}------\n");
    let token = jwt(&account, &user, "user", unlimited("subs data payload"));
    (settings, block("NATS USER JWT", token) + &block("USER NKEY SEED", user.seed().unwrap()))
}

/// Writes `NAME.pem` and `NAME.key`.
fn certificate(folder: &Path, name: &str) {
    let flags = format!(
        "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2 -subj /CN={name} -out {name}.pem \
         -keyout {name}.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=critical,CA:FALSE"
    );
    run(Command::new("openssl").args(flags.split_whitespace()).current_dir(folder)).expect(0);
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn nodes_log_in_with_credentials_over_tls() {
    let (folder, (settings, credentials)) = (tempfile::tempdir().unwrap(), accounts());
    let path = |name: &str| folder.path().join(name);
    ["nats", "other"].into_iter().for_each(|name| certificate(folder.path(), name));
    fs::write(path("user.creds"), credentials).unwrap();
    fs::write(path("stranger.creds"), accounts().1).unwrap();
    let nats = Nats::with(&format!(
        "{settings}\ntls {{ cert_file: {:?}, key_file: {:?} }}",
        path("nats.pem"),
        path("nats.key")
    ));
    let call = |credentials: &str, trusted: &str| {
        let mut command = server_command();
        command.args([
            "empty",
            "--listen",
            "127.0.0.1:0",
            "--nats",
            &nats.url().replace("nats:", "tls:"),
            "--nats-creds",
        ]);
        command.arg(path(credentials)).env("SSL_CERT_FILE", path(trusted));
        command
    };

    let [first, second] = [(); 2].map(|()| Server::spawn(&mut call("user.creds", "nats.pem")));
    second.put("objects/a", json!({})).expect(201);
    first.get("objects/a").expect(200);
    for (credentials, trusted, words) in [
        ("stranger.creds", "nats.pem", "check --nats-creds"),
        ("missing.creds", "nats.pem", "missing.creds"),
        ("nats.pem", "nats.pem", "a .creds file"),
        ("user.creds", "other.pem", "SSL_CERT_FILE"),
    ] {
        let finished = run(&mut call(credentials, trusted)).expect(1);
        assert!(finished.stderr.contains(words), "{finished:#?}");
    }
}

#[test]
#[ignore = "needs nats-server and openssl"]
fn the_sample_configuration_serves_only_those_who_have_its_password() {
    let folder = tempfile::tempdir().unwrap();
    certificate(folder.path(), "nats");
    let path = |name: &str| folder.path().join(name).display().to_string();
    let mut sample = include_str!("../../../docs/nats.conf")
        .replace("/etc/nats/ca.pem", &path("nats.pem"))
        .replace("/etc/nats/cert.pem", &path("nats.pem"))
        .replace("/etc/nats/key.pem", &path("nats.key"))
        .replace("store_dir:", "# store_dir:");
    if Nats::start().version() < vec![2, 10] {
        sample = sample.replace("sync_interval:", "# sync_interval:");
    }
    let sockets = [1, 2, 3].map(|number| (number, TcpListener::bind("127.0.0.1:0").unwrap()));
    for (number, socket) in &sockets {
        sample = sample.replace(&format!("nats{number}:6222"), &socket.local_addr().unwrap().to_string());
    }
    let servers = sockets.map(|(number, socket)| {
        let own = sample.replace("0.0.0.0:6222", &socket.local_addr().unwrap().to_string());
        drop(socket);
        Nats::with(&own.replace("server_name: nats1", &format!("server_name: nats{number}")))
    });
    let call = |login: &str| {
        let urls = servers.each_ref().map(|nats| nats.url().replace("nats://", &format!("tls://{login}")));
        let mut command = server_command();
        command
            .args(["empty", "--listen", "127.0.0.1:0", "--nats", &urls.join(",")])
            .env("SSL_CERT_FILE", path("nats.pem"));
        command
    };

    Server::spawn(&mut call("spritecast:NODE_PASSWORD@")).put("objects/a", json!({})).expect(201);
    assert_eq!(servers[0].stream(super::JOURNAL)["config"]["num_replicas"], 3);
    for login in ["", "spritecast:wrong@", "route:ROUTE_PASSWORD@"] {
        let finished = run(&mut call(login)).expect(1);
        assert!(finished.stderr.contains("password in the URL"), "{finished:#?}");
    }
}

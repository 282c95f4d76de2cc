//! The client behind nginx, with a path prefix, TLS and a short read time-out.

use std::{
    fs,
    net::{TcpListener, TcpStream},
    process::Command,
};

use serde_json::json;
use spritecast_tests::{Process, Server, client_command, run, wait_until};
use tempfile::TempDir;

use super::read_image;

#[test]
#[ignore = "needs nginx and openssl"]
fn the_client_stays_connected_over_tls_under_a_prefix_and_refuses_an_untrusted_certificate() {
    let (server, folder) = (Server::start(&["empty", "--token", "secret"]), TempDir::new().unwrap());
    let authorized = server.with_token("secret");
    authorized.post("objects", json!({"sprite": "ball"})).expect(201);
    for name in ["own", "other"] {
        let request = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN={name} \
             -addext subjectAltName=IP:127.0.0.1 -keyout {name}.key -out {name}.pem"
        );
        run(Command::new("openssl").args(request.split_whitespace()).current_dir(&folder)).expect(0);
    }
    // nginx cannot pick a port itself.
    let address = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    let temp_paths =
        ["client_body", "proxy", "fastcgi", "uwsgi", "scgi"].map(|kind| format!("{kind}_temp_path {kind};")).concat();
    let config = format!(
        "daemon off; master_process off; pid nginx.pid; error_log stderr; events {{}}
        http {{ access_log off; {temp_paths} server {{
            listen {address} ssl; ssl_certificate own.pem; ssl_certificate_key own.key;
            location /board/ {{
                proxy_pass {}/; proxy_http_version 1.1; proxy_read_timeout 5s;
                proxy_set_header Upgrade $http_upgrade; proxy_set_header Connection upgrade;
            }}
        }} }}",
        server.url()
    );
    fs::write(folder.path().join("nginx.conf"), config).unwrap();
    let mut nginx =
        Process::spawn(Command::new("nginx").args(["-e", "stderr", "-c", "nginx.conf", "-p"]).arg(folder.path()));
    wait_until("nginx", || folder.path().join("nginx.pid").exists() || !nginx.is_running());
    assert!(nginx.is_running() && TcpStream::connect(address).is_ok());

    let watch = |scheme: &str, trusted: &str, seconds: &str| {
        let mut client = client_command();
        client.arg(format!("{scheme}://{address}/board/")).env("SSL_CERT_FILE", trusted).env_remove("SSL_CERT_DIR");
        client.args(["--headless", "--token", "secret", "--stats", "--screenshot", "a.png", "--seconds", seconds]);
        run(client.current_dir(&folder))
    };
    assert!(watch("wss", "other.pem", "0").expect(1).stderr.contains("SSL_CERT_FILE"));
    assert_eq!(watch("https", "own.pem", "7").expect(0).json()["reconnects"], 0);
    assert!(read_image(&folder.path().join("a.png")) == authorized.frame());
}

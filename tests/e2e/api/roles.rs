//! Every route with every role.

use std::collections::BTreeSet;

use spritecast_tests::{Http, Server};

const ROLES: [&str; 4] = ["none", "view", "play", "control"];

/// The least role of each route. `W` stands for `/v1/worlds/{world}`.
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET", "/healthz", "none"),
    ("GET", "/", "none"),
    ("GET", "/viewer/{file}", "none"),
    ("GET", "/metrics", "control"),
    ("GET", "/openapi.json", "view"),
    ("GET", "/v1/nodes", "view"),
    ("POST", "/v1/step", "control"),
    ("GET", "/v1/worlds", "view"),
    ("GET", "W", "view"),
    ("PUT", "W", "control"),
    ("PATCH", "W", "control"),
    ("DELETE", "W", "control"),
    ("POST", "W/step", "control"),
    ("POST", "W/reset", "control"),
    ("GET", "W/vitals", "view"),
    ("GET", "W/pick", "play"),
    ("GET", "W/tree", "control"),
    ("GET", "W/stream", "view"),
    ("GET", "W/scene", "control"),
    ("GET", "W/backup", "control"),
    ("PUT", "W/backup", "control"),
    ("GET", "W/objects", "play"),
    ("POST", "W/objects", "control"),
    ("DELETE", "W/objects", "control"),
    ("GET", "W/objects/{id}", "play"),
    ("PUT", "W/objects/{id}", "control"),
    ("PATCH", "W/objects/{id}", "control"),
    ("DELETE", "W/objects/{id}", "control"),
    ("GET", "W/objects/{id}/tiles", "play"),
    ("PATCH", "W/objects/{id}/tiles", "control"),
    ("POST", "W/batch", "control"),
    ("GET", "W/contacts", "play"),
    ("GET", "W/events", "play"),
    ("GET", "W/frame.png", "view"),
    ("GET", "W/frame.bmp", "view"),
    ("GET", "W/sprites", "control"),
    ("GET", "W/sprites/{name}", "control"),
    ("PUT", "W/sprites/{name}", "control"),
    ("DELETE", "W/sprites/{name}", "control"),
    ("POST", "W/sprites/{name}/draw", "control"),
    ("GET", "W/sounds", "control"),
    ("GET", "W/sounds/{name}", "view"),
    ("PUT", "W/sounds/{name}", "control"),
    ("DELETE", "W/sounds/{name}", "control"),
    ("GET", "W/fonts", "control"),
    ("PUT", "W/fonts/{name}", "control"),
    ("DELETE", "W/fonts/{name}", "control"),
    ("GET", "W/screens", "control"),
    ("GET", "W/screens/{name}", "control"),
    ("PUT", "W/screens/{name}", "control"),
    ("PATCH", "W/screens/{name}", "control"),
    ("DELETE", "W/screens/{name}", "control"),
    ("GET", "W/scripts", "control"),
    ("GET", "W/scripts/{name}", "control"),
    ("PUT", "W/scripts/{name}", "control"),
    ("DELETE", "W/scripts/{name}", "control"),
    ("GET", "W/viewers", "control"),
    ("GET", "W/viewers/{id}", "control"),
    ("PATCH", "W/viewers/{id}", "control"),
    ("POST", "W/input", "play"),
];

fn rank(role: &str) -> usize {
    ROLES.iter().position(|known| *known == role).expect("a role")
}

fn whole(path: &str) -> String {
    path.strip_prefix('W').map_or(path.into(), |rest| format!("/v1/worlds/{{world}}{rest}"))
}

#[test]
fn every_route_has_a_row() {
    let description = Server::empty().read("/openapi.json");
    let mut served = BTreeSet::new();
    for (path, operations) in description["paths"].as_object().unwrap() {
        for (method, operation) in operations.as_object().unwrap() {
            served.insert((method.to_uppercase(), path.clone(), operation["x-role"].as_str().unwrap()));
        }
    }
    let listed: BTreeSet<_> = ROUTES.iter().map(|&(method, path, role)| (method.into(), whole(path), role)).collect();
    let differing: Vec<_> = served.symmetric_difference(&listed).collect();
    assert!(differing.is_empty(), "the server and this table differ in {differing:#?}");
}

/// Tries every route. Those that need more than `role` have to answer `refusal`, and no other may refuse the caller.
fn try_all(caller: &Http, query: &str, role: &str, refusal: u16, wanted: impl Fn(&str) -> bool) {
    for &(method, path, least) in ROUTES.iter().filter(|(_, path, _)| wanted(path)) {
        let world = if (method, path) == ("DELETE", "W") { "absent" } else { "main" };
        let path = whole(path).replace("{world}", world).replace(['{', '}'], "");
        let status = caller.send(method, &format!("{path}{query}"), r#"{"paused": true}"#).status;
        let refused = Some(status).filter(|status| matches!(status, 401 | 403 | 405 | 500..));
        assert_eq!(refused, (rank(role) < rank(least)).then_some(refusal), "{method} {path}{query} as {role}");
    }
}

#[test]
fn every_route_refuses_the_anonymous_roles_below_its_own_and_no_other() {
    for role in ROLES {
        let server = Server::start(&["empty", "--paused", "--token", "secret", "--anonymous", role]);
        try_all(&server, "", role, if role == "none" { 401 } else { 403 }, |_| true);
        try_all(&server.with_token("secret"), "", "control", 403, |_| true);
        try_all(&server, "?token=secret", ROLES[rank(role).max(rank("play"))], 403, |_| true);
    }
}

#[test]
fn every_route_refuses_the_tokens_below_its_role_and_those_of_other_worlds() {
    let entry = |name: &str, role: &str| format!("[[token]]\nname = '{name}'\nsecret = '{name}'\nrole = '{role}'\n");
    let mut tokens: String = ROLES[1..].iter().map(|role| entry(role, role)).collect();
    tokens +=
        &(entry("near", "control") + "worlds = ['main', 'absent']\n" + &entry("far", "control") + "worlds = ['x']");
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, tokens).unwrap();
    let server = Server::start(&["empty", "--paused", "--tokens", file.path().to_str().unwrap()]);

    for role in &ROLES[1..] {
        try_all(&server.with_token(role), "", role, 403, |_| true);
        try_all(&server, &format!("?token={role}"), ROLES[rank(role).min(rank("play"))], 403, |_| true);
    }
    try_all(&server.with_token("unknown"), "", "none", 401, |_| true);
    try_all(&server.with_token("near"), "", "control", 403, |path| path.starts_with('W'));
    try_all(&server.with_token("far"), "", "none", 403, |path| path.starts_with('W'));
}

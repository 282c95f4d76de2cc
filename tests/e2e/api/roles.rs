//! Every route with every role.

use std::collections::BTreeSet;

use spritecast_tests::Server;

const ROLES: [&str; 4] = ["none", "view", "play", "control"];

/// The least role of each route. `W` stands for `/v1/worlds/{world}`.
const ROUTES: &[(&str, &str, &str)] = &[
    ("GET", "/healthz", "none"),
    ("GET", "/openapi.json", "view"),
    ("GET", "/v1/worlds", "view"),
    ("GET", "W", "view"),
    ("PUT", "W", "control"),
    ("PATCH", "W", "control"),
    ("DELETE", "W", "control"),
    ("POST", "W/step", "control"),
    ("GET", "W/scene", "control"),
    ("GET", "W/objects", "play"),
    ("POST", "W/objects", "control"),
    ("DELETE", "W/objects", "control"),
    ("GET", "W/objects/{id}", "play"),
    ("PUT", "W/objects/{id}", "control"),
    ("PATCH", "W/objects/{id}", "control"),
    ("DELETE", "W/objects/{id}", "control"),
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
    ("GET", "W/fonts", "control"),
    ("PUT", "W/fonts/{name}", "control"),
    ("DELETE", "W/fonts/{name}", "control"),
    ("GET", "W/screens", "control"),
    ("GET", "W/screens/{name}", "control"),
    ("PUT", "W/screens/{name}", "control"),
    ("PATCH", "W/screens/{name}", "control"),
    ("DELETE", "W/screens/{name}", "control"),
    ("GET", "W/viewers", "control"),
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

#[test]
fn every_route_refuses_the_roles_below_its_own_and_no_other() {
    for role in ROLES {
        let server = Server::start(&["empty", "--paused", "--token", "secret", "--anonymous", role]);
        let callers = [(role, (*server).clone(), ""), ("control", server.with_token("secret"), "")];
        let in_query = (ROLES[rank(role).max(rank("play"))], (*server).clone(), "?token=secret");
        for (role, caller, query) in callers.into_iter().chain([in_query]) {
            for &(method, path, least) in ROUTES {
                let world = if (method, path) == ("DELETE", "W") { "absent" } else { "main" };
                let path = whole(path).replace("{world}", world).replace(['{', '}'], "");
                let status = caller.send(method, &format!("{path}{query}"), r#"{"paused": true}"#).status;
                let refusal = (rank(role) < rank(least)).then_some(if role == "none" { 401 } else { 403 });
                let refused = Some(status).filter(|status| matches!(status, 401 | 403 | 405 | 500..));
                assert_eq!(refused, refusal, "{method} {path}{query} as {role}");
            }
        }
    }
}

//! The server as a service: tokens, memory, metrics, logs, and the files in `server/deploy`.

mod deploy;
mod drain;
mod logs;
mod memory;
mod metrics;
mod tokens;

use spritecast_tests::Http;

/// The value of one series, as in `spritecast_objects{world="main"}`.
#[track_caller]
fn metric(server: &Http, series: &str) -> f64 {
    let page = server.get("/metrics").expect(200).text();
    let value = page.lines().find_map(|line| line.strip_prefix(series)?.strip_prefix(' '));
    value.unwrap_or_else(|| panic!("there is no {series} in\n{page}")).parse().unwrap()
}

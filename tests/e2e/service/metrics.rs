use serde_json::json;
use spritecast_client::Codec;
use spritecast_tests::{Server, Viewer, wait_until};

use super::metric;

#[test]
fn the_metrics_count_what_happened() {
    let folder = tempfile::tempdir().unwrap();
    let server =
        Server::start(&["empty", "--paused", "--max-memory", "1GiB", "--data", folder.path().to_str().unwrap()]);
    let mut viewer = Viewer::new(&server, Codec::Sprites);
    server.post("objects", json!(vec![json!({"sprite": "ball", "collide": "box", "vx": 60}); 3])).expect(201);
    server.get("objects/absent").expect(404);
    server.step(7);
    viewer.wait_for_tick(7);
    server.world("%22a%5Cb").put("", json!({"paused": true})).expect(201);

    for (series, value) in [
        ("spritecast_worlds", 2),
        (r#"spritecast_objects{world="main"}"#, 3),
        (r#"spritecast_objects{world="\"a\\b"}"#, 0),
        (r#"spritecast_contacts{world="main"}"#, 3),
        (r#"spritecast_viewers{world="main"}"#, 1),
        (r#"spritecast_ticks_total{world="main"}"#, 7),
        (r#"spritecast_late_ticks_total{world="main"}"#, 0),
        (r#"spritecast_http_requests_total{method="GET",route="/v1/worlds/{world}/objects/{id}",status="404"}"#, 1),
        ("spritecast_write_seconds_count", 3),
        ("spritecast_memory_limit_bytes", 1 << 30),
    ] {
        assert_eq!(metric(&server, series), f64::from(value), "{series}");
    }
    for pass in ["update", "blocking", "collision", "termination"] {
        assert_eq!(metric(&server, &format!("spritecast_pass_seconds_count{{pass=\"{pass}\"}}")), 7.0);
        assert!(metric(&server, &format!("spritecast_pass_seconds_sum{{pass=\"{pass}\"}}")) > 0.0);
    }
    assert!(metric(&server, "spritecast_commit_seconds_count") >= 3.0);
    for series in ["spritecast_stream_bytes_total", "spritecast_stream_frames_total", "spritecast_journal_bytes_total"]
    {
        assert!(metric(&server, series) > 0.0, "{series}");
    }
}

#[test]
fn the_frames_that_a_slow_viewer_is_spared_are_counted() {
    let server = Server::with_scene(json!({"objects": [{"sprite": "ball", "vx": 60}]}));
    let [mut slow, mut quick] = [(); 2].map(|()| Viewer::new(&server, Codec::Sprites));
    for tick in 1..=30 {
        server.step(1);
        quick.wait_for_tick(tick);
    }
    slow.wait_for_tick(30);
    wait_until("the count", || metric(&server, "spritecast_skipped_frames_total") >= 10.0);
}

#[test]
fn each_format_describes_a_counter_in_its_own_way() {
    let server = Server::empty();
    let text = server.get("/metrics").expect(200);
    assert!(text.header("content-type").unwrap().starts_with("text/plain; version=0.0.4"));
    assert!(text.text().contains("\n# TYPE spritecast_late_ticks_total counter\n") && !text.text().contains("# EOF"));
    let open = server.with_header("Accept", "application/openmetrics-text;version=1.0.0").get("/metrics").expect(200);
    assert!(open.header("content-type").unwrap().starts_with("application/openmetrics-text"));
    assert!(open.text().contains("\n# TYPE spritecast_late_ticks counter\n") && open.text().ends_with("# EOF\n"));
}

#[test]
fn every_series_is_documented() {
    let manual = include_str!("../../../docs/operations.md");
    let page = Server::empty().get("/metrics").expect(200).text();
    for name in page.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split(' ').next()) {
        assert!(manual.contains(&format!("`{name}`")), "{name}");
    }
}

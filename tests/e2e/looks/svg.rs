//! SVG files as sprites.

use std::{fs, net::TcpListener};

use base64::{Engine, prelude::BASE64_STANDARD};

use super::*;

pub fn drawing(content: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" width="20" height="10">{content}</svg>"#)
}

const FLAG: &str = r#"<rect width="10" height="10" fill="red"/><!-- é -->"#;

#[test]
fn an_svg_is_drawn_at_the_size_asked_for() {
    let server = transparent_world();
    for (query, [width, height]) in [("", [20, 10]), ("?width=60", [60, 30]), ("?width=8&height=40", [8, 40])] {
        let expected = RgbaImage::from_fn(width, height, |x, _| Rgba(if x < width / 2 { RED } else { CLEAR }));
        assert_eq!(upload(&server, query, drawing(FLAG)), expected, "{query}");
    }
}

#[test]
fn an_svg_loads_however_it_was_saved() {
    let server = transparent_world();
    let plain = drawing(FLAG);
    let expected = upload(&server, "", &plain);
    let doctype = r#"<!DOCTYPE svg PUBLIC "-//W3C//DTD SVG 1.1//EN" "svg11.dtd" [<!ENTITY ink "red">]>"#;
    let files: [Vec<u8>; _] = [
        format!("\u{feff}\r\n<?xml version=\"1.0\"?>\r\n{plain}\r\n").into(),
        format!("\u{feff}{plain}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        plain.chars().map(|latin| latin as u8).collect(),
        format!("{doctype}{}", plain.replace("red", "&ink;")).into(),
        format!(r#"<svg viewBox="0 0 20 10">{FLAG}</svg>"#).into(),
    ];
    for (index, file) in files.iter().enumerate() {
        assert_eq!(&upload(&server, "", file), &expected, "file {index}");
    }
}

#[test]
fn an_svg_shows_embedded_images_but_reads_no_file_and_no_network() {
    let server = transparent_world();
    let secret = spritecast_tests::solid_png(20, 10, RED);
    let showing = |href: &str| drawing(&format!(r#"<image width="20" height="10" href="{href}"/>"#));
    let embedded = showing(&format!("data:image/png;base64,{}", BASE64_STANDARD.encode(&secret)));
    assert_eq!(upload(&server, "", embedded)[(5, 5)].0, RED);

    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("secret.png");
    fs::write(&path, secret).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let (path, url) = (path.display().to_string(), format!("http://{}/a.png", listener.local_addr().unwrap()));
    for href in [&path, &format!("file://{path}"), &url] {
        let nested = format!("data:image/svg+xml;base64,{}", BASE64_STANDARD.encode(showing(href)));
        let filter =
            format!(r#"<filter id="f"><feImage href="{href}"/></filter><rect width="9" height="9" filter="url(#f)"/>"#);
        for file in [showing(href), showing(&nested), drawing(&filter)] {
            server.send("PUT", "sprites/s", file).expect_problem(422, "embed");
        }
        let entity = format!(r#"<!DOCTYPE svg [<!ENTITY e SYSTEM "{href}">]>{}"#, drawing("<text>&e;</text>"));
        server.send("PUT", "sprites/s", entity).expect_problem(422, "SVG");
    }
    assert!(listener.accept().is_err());
}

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

/// Each is the start of a file whose `rect` a browser fills with `#2a7`.
const GREENS: [&str; 22] = [
    r#"<style>@media screen { rect { fill: #2a7 } }</style><rect"#,
    r#"<style>@layer base { rect { fill: #2a7 } }</style><rect"#,
    r#"<style>@import url("data:text/css;charset=utf-8,"); rect { fill: #2a7 }</style><rect"#,
    r#"<style>a:hover::before, rect { fill: #2a7 }</style><rect"#,
    r#"<style>rect { fill: #2a7 } rect:hover, rect::after { fill: red }</style><rect"#,
    r#"<rect fill="light-dark(#2a7, #123)""#,
    r#"<rect fill="red" style="fill: light-dark(rgb(34, 170, 119), rgb(18, 18, 18)); stroke: none""#,
    r#"<rect style="color-scheme: dark; fill: light-dark(#123, #2a7)""#,
    r#"<rect fill="var(--c, #2a7)""#,
    r#"<rect style="fill: var(--a, var(--b, #2a7))""#,
    r#"<rect style="fill: #2a7; fill: color(display-p3 0.3196 0.6571 0.4813)""#,
    r#"<rect style="fill: #2a7; fill: color(--unknown 1 0 0)""#,
    r#"<rect fill="oklch(65.62% 0.1358 162.1)""#,
    r#"<rect fill="rgb(34 170 119 / 100%)""#,
    r##"<rect color="#44aaee" fill="color-mix(in srgb, currentColor, #0a0)""##,
    r##"<rect color="#2a7" fill="currentcolor""##,
    r#"<style>:root { --c: #2a7 } /* } */ .a, rect { fill: var(--c) }</style><rect fill="red""#,
    r#"<style>rect { --c: red; fill: var(--c) !important } #r { --c: #2a7 }</style><rect id="r" style="fill: red""#,
    r#"<style>rect { fill: #2a7 } @media (prefers-color-scheme: dark) { rect { fill: red } }</style><rect"#,
    r#"<style>rect { fill: red } @supports (color: lab(0 0 0)) { rect { fill: #2a7 } }</style><rect"#,
    r#"<style>svg { fill: #2a7; --a: var(--a) }</style><rect fill="red" style="fill: var(--a)""#,
    r#"<linearGradient id="g"><stop stop-color="var(--c, #2a7)"/></linearGradient><rect fill="url(#g)""#,
];

#[test]
fn the_colours_of_modern_css_are_as_in_a_browser() {
    let (server, green) = (transparent_world(), RgbaImage::from_pixel(20, 10, Rgba([0x22, 0xaa, 0x77, 255])));
    for start in GREENS {
        let picture = upload(&server, "", drawing(&format!(r#"{start} width="20" height="10"/>"#)));
        assert!(largest_difference(&picture, &green) <= 2, "{start}: {:?}", picture[(0, 0)]);
    }
    let purple = drawing(r#"<rect width="20" height="10" fill="rebeccapurple"/>"#);
    assert_eq!(upload(&server, "", purple)[(0, 0)].0, [0x66, 0x33, 0x99, 255]);
    let icons = r##"<symbol id="i"><rect width="10" height="10" style="fill: var(--c, blue)"/></symbol>
        <use href="#i" style="--c: red"/><use xmlns:x="http://www.w3.org/1999/xlink" x:href="#i" x="10"/>"##;
    let picture = upload(&server, "", drawing(icons));
    assert_eq!([picture[(5, 5)].0, picture[(15, 5)].0], [RED, BLUE]);
    let text = r#"<text y="9" fill="red" xml:space="preserve"> a &lt; <tspan font-size="8">"b"</tspan></text>"#;
    assert_eq!(upload(&server, "", drawing(&text.replace("red", "var(--c, red)"))), upload(&server, "", drawing(text)));

    let doubling: String = (1..30).map(|n| format!("--v{n}: var(--v{0}) var(--v{0});", n - 1)).collect();
    let endless = drawing(&format!(r#"<rect style="--v0: red; {doubling} fill: var(--v29)"/>"#));
    server.send("PUT", "sprites/s", endless).expect_problem(422, "past the limit");
}

#[test]
fn what_an_svg_leaves_undrawn_is_named() {
    let server = transparent_world();
    let showing = |file: &[u8]| {
        format!(r#"<image width="20" height="10" href="data:;base64,{}"/>"#, BASE64_STANDARD.encode(file))
    };
    let red = RgbaImage::from_pixel(20, 10, Rgba(RED));
    assert_eq!(upload(&server, "", drawing(&showing(&encode(&red, ImageFormat::Bmp)))), red);
    for (content, words) in [
        (showing(b"\0\0\0\x10ftypavif\0\0\0\0"), "left out: AVIF is not supported"),
        (r#"<rect width="9" height="9" fill="color(--ink 1 0 0)"/>"#.into(), "is not understood"),
        (r#"<style>rect:not(.a) { fill: red }</style><rect width="9" height="9"/>"#.into(), "selector \"rect:not(.a)"),
        (
            r#"<rect width="9" height="9" opacity="0"><set attributeName="opacity" to="1"/></rect>"#.into(),
            "draws nothing",
        ),
    ] {
        let info = server.send("PUT", "sprites/s", drawing(&content)).expect(200).json();
        assert!(info["warnings"][0].as_str().is_some_and(|warning| warning.contains(words)), "{info}");
    }
}

fn label(attributes: &str, text: &str) -> String {
    format!(
        r#"<svg xmlns="http://www.w3.org/2000/svg" width="120" height="40"><text y="30" font-size="28" {attributes}>{text}</text></svg>"#
    )
}

fn warnings_of(server: &Http, file: String) -> String {
    server.send("PUT", "sprites/s", file).json()["warnings"].to_string()
}

#[test]
fn text_is_set_in_the_fonts_of_the_world() {
    let server = transparent_world();
    let ink = |attributes: &str, text: &str| {
        upload(&server, "", label(attributes, text)).pixels().map(|pixel| u32::from(pixel[3])).sum::<u32>()
    };
    let (italic, chinese) = (r#"font-family="Montserrat" font-style="italic""#, "你好");
    assert!(ink(r#"font-weight="bold""#, "Weight") > ink("", "Weight") * 13 / 10);
    assert!(super::fonts::is_colorful(&upload(&server, "", label("", "🔥"))));
    assert!(warnings_of(&server, label(italic, "Weight")).contains("italic"));
    assert!(warnings_of(&server, label("", chinese)).contains("no font has the SVG's '你'"));
    let without_fonts = [ink(italic, "Weight"), ink("", chinese)];

    for font in ["chinese.woff2", "montserrat.woff2", "montserrat-italic.woff"] {
        super::fonts::add(&server, font);
    }
    assert_eq!(warnings_of(&server, label(italic, "Weight")), "null");
    assert_eq!(warnings_of(&server, label("", chinese)), "null");
    assert!(ink(italic, "Weight") != without_fonts[0] && ink("", chinese) != without_fonts[1]);
    assert_ne!(ink(italic, "Weight"), ink(r#"font-family="Montserrat""#, "Weight"));
    assert!(
        ink(r#"font-family="Montserrat" font-weight="800""#, "Weight")
            > ink(r#"font-family="Montserrat""#, "Weight") * 13 / 10
    );
}

#[test]
fn a_label_in_html_shows_its_fallback_or_gives_a_warning() {
    let server = transparent_world();
    let html =
        r#"<foreignObject width="20" height="10"><div xmlns="http://www.w3.org/1999/xhtml">a</div></foreignObject>"#;
    let text = r#"<text y="9" font-size="10">a</text>"#;
    let with_fallback = drawing(&format!("<switch>{html}{text}</switch>"));
    assert_eq!(upload(&server, "", with_fallback.clone()), upload(&server, "", drawing(text)));
    assert_eq!(warnings_of(&server, with_fallback), "null");
    assert!(warnings_of(&server, drawing(&format!("{html}{text}"))).contains("foreignObject"));
}

//! Broken and hostile files and fields. Each is refused with its cause, and leaves the world as it was.

use image::ImageFormat::{Bmp, Gif, Ico, Jpeg, Png, Qoi, Tga, WebP};

use super::{
    animation::{animated_webp, apng, gif_of},
    svg::drawing,
    *,
};

#[track_caller]
fn refused(server: &Http, path: &str, body: impl AsRef<[u8]>, words: &str) {
    let hash = server.hash();
    let reply = server.send("PUT", path, body);
    let status = if reply.status == 413 { 413 } else { 422 };
    reply.expect_problem(status, words);
    assert_eq!(server.hash(), hash);
}

fn files() -> Vec<Vec<u8>> {
    let stills = [Png, Bmp, Jpeg, Gif, WebP, Qoi, Tga, Ico].map(|format| encode(&pattern(16, 16), format));
    let gif = gif_of(2, &[(0, &[0, 1][..], 5, gif::DisposalMethod::Keep); 3]);
    stills
        .into_iter()
        .chain([gif, apng(), animated_webp(), aseprite::animation(), drawing(r#"<circle r="9"/>"#).into()])
        .collect()
}

#[test]
fn a_cut_off_image() {
    let server = transparent_world();
    for file in files() {
        // A browser shows the whole frames of a GIF, and so the one that is cut after them loads with a warning.
        let cuts: &[usize] = if file.starts_with(b"GIF") { &[3] } else { &[3, 5, 8] };
        for tenths in cuts {
            refused(&server, "sprites/s", &file[..file.len() * tenths / 10], "cut off");
        }
    }
}

#[test]
fn what_is_no_image() {
    let server = transparent_world();
    refused(&server, "sprites/s", "<html>Not Found</html>", "PNG, BMP, JPEG");
    refused(&server, "sprites/s", b"II*\0\x08\0\0\0", "TIFF image is damaged");
    refused(&server, "sprites/s", b"\0\0\0\x1cftypavif\0\0\0\0avifmif1miaf", "AVIF is not supported; convert it");
    refused(&server, "sprites/s", b"\0\0\0\x18ftypheic\0\0\0\0mif1heic", "HEIC is not supported; export it as a JPEG");
    refused(&server, "sprites/s", b"\0\0\0\x14ftypisom\0\0\0\0mp41", "video is not supported");
    refused(&server, "sprites/s", b"\xff\x0a\xfa\x7f", "JPEG XL is not supported");
    refused(&server, "sprites/s", "%PDF-1.7", "PDF is not supported");
    let mut through_curl_d = encode(&pattern(4, 4), Png);
    through_curl_d.retain(|byte| !b"\r\n".contains(byte));
    refused(&server, "sprites/s", through_curl_d, "--data-binary");
}

#[test]
fn a_small_image_that_claims_to_be_huge() {
    let server = transparent_world();
    let claiming = |format, at: usize, side: &[u8]| {
        let mut file = encode(&pattern(4, 4), format);
        file[at..][..2 * side.len()].copy_from_slice(&side.repeat(2));
        file
    };
    let mut png = Vec::new();
    png::Encoder::new(&mut png, 60_000, 60_000).write_header().unwrap().write_chunk(png::chunk::IDAT, &[0; 9]).unwrap();
    let jpeg_size = encode(&pattern(4, 4), Jpeg).windows(2).position(|marker| marker == [0xff, 0xc0]).unwrap() + 5;
    let mut webp = animated_webp();
    webp[24..30].copy_from_slice(&59_999_u32.to_le_bytes()[..3].repeat(2));
    let files = [
        png,
        webp,
        claiming(Bmp, 18, &60_000_u32.to_le_bytes()),
        claiming(Gif, 6, &60_000_u16.to_le_bytes()),
        claiming(Qoi, 4, &60_000_u32.to_be_bytes()),
        claiming(Jpeg, jpeg_size, &60_000_u16.to_be_bytes()),
        br#"<svg width="60000" height="60000"/>"#.to_vec(),
    ];
    for file in files {
        refused(&server, "sprites/s", file, "60000x60000, past the limit of 32768");
    }
}

#[test]
fn too_many_frames() {
    let server = transparent_world();
    let frame = (0, &[0][..], 5, gif::DisposalMethod::Keep);
    let [none, one] = [gif_of(1, &[]), gif_of(1, &[frame])];
    let start = none.len() - 1;
    let endless = [&one[..start], &one[start..one.len() - 1].repeat(100_000), b";"].concat();
    refused(&server, "sprites/s", endless, "limit of 16384 frames");
    let mut wide = gif_of(8000, &[frame; 100]);
    wide[8..10].copy_from_slice(&8000_u16.to_le_bytes());
    refused(&server, "sprites/s", wide, "fewer or smaller frames");
    refused(
        &server,
        "sprites/s",
        json!({ "width": 200, "height": 200, "frame_size": [1, 1] }).to_string(),
        "frame_size",
    );
}

#[test]
fn an_svg_that_nests_or_grows_without_end() {
    let server = transparent_world();
    let tenfold = |level: &dyn Fn(usize) -> String| (1..12).map(level).collect::<String>();
    let uses = tenfold(&|n| format!(r#"<g id="a{n}">{}</g>"#, format!(r##"<use href="#a{}"/>"##, n - 1).repeat(10)));
    let masks = tenfold(&|n| {
        format!(
            r#"<mask id="a{n}">{}</mask>"#,
            format!(r#"<rect width="9" height="9" mask="url(#a{})"/>"#, n - 1).repeat(10)
        )
    });
    let entities = tenfold(&|n| format!(r#"<!ENTITY a{n} "{}">"#, format!("&a{};", n - 1).repeat(10)));
    let noise = r#"<filter id="f"><feTurbulence baseFrequency=".1" numOctaves="99999999"/></filter>"#;
    let cases = [
        (drawing(&("<g>".repeat(100_000) + &"</g>".repeat(100_000))), "nests past the limit"),
        (drawing(r##"<g id="a"><use href="#b"/></g><g id="b"><use href="#a"/></g>"##), "nests without end"),
        (drawing(&format!(r#"<rect id="a0" width="1" height="1"/>{uses}"#)), "references expanded"),
        (drawing(&masks), "references expanded"),
        (format!(r#"<!DOCTYPE svg [<!ENTITY a0 "ha">{entities}]>{}"#, drawing("<text>&a11;</text>")), "entities"),
        (drawing(&format!(r#"{noise}<rect width="20" height="10" filter="url(#f)"/>"#)), "limit of work"),
        (drawing(r#"<path d="M0 0H1e6" stroke="red" stroke-dasharray=".001"/>"#), "limit of work"),
    ];
    for (file, words) in cases {
        refused(&server, "sprites/s", file, words);
    }
}

#[test]
fn an_svg_whose_numbers_would_be_cut_up_without_end() {
    let server = transparent_world();
    let curve = |more: &str| format!(r#"<path d="M0 0C90-70-80 60 9 9" stroke="red" {more}/>"#);
    let nested = |open: &str, close: &str| format!(r#"{}<circle r="1em"/>{}"#, open.repeat(20), close.repeat(20));
    let cases = [
        (r#"<path d="M0 0A1e37 1e37 0 1 1 1e30 1"/>"#.into(), "an arc's radius"),
        (r#"<path d="M0 0a1e9 1e-4 0 1 1 0 1e9"/>"#.into(), "an arc's radius"),
        (r#"<path d="M1e300 0A1 1 0 1 1 0 0"/>"#.into(), "an arc's radius"),
        (r#"<circle r="1e37"/>"#.into(), "an arc's radius"),
        (r#"<ellipse rx="1e17" ry="1e17"/>"#.repeat(1_000), "past the limit"),
        (nested(r#"<g font-size="50em">"#, "</g>"), "a font size"),
        (nested(r#"<svg width="5000%">"#, "</svg>"), "a viewport"),
        (curve(r#"stroke-width="1e9""#), "a stroke width"),
        (curve(r#"transform="scale(1e5)""#), "a stroked curve"),
        (r#"<g opacity=".5"><path d="M0 0C1e9 1e9-1e9 1e9 9 9" stroke="red"/></g>"#.into(), "a stroked curve"),
    ];
    for (body, words) in cases {
        refused(&server, "sprites/s", drawing(&body), words);
    }
    let nearly_straight = r#"<path d="M0 5A1e8 1e8 0 0 1 20 5" stroke="red" stroke-width="2"/><circle r="10%"/>"#;
    assert_eq!(upload(&server, "", drawing(nearly_straight))[(10, 5)].0, RED);
}

#[test]
fn a_broken_font() {
    let server = transparent_world();
    let font = dejavu::sans_mono::regular();
    refused(&server, "fonts/f", "not a font", "TTF or OTF");
    refused(&server, "fonts/f", b"wOF2\0\x01\0\0", "WOFF");
    refused(&server, "fonts/f", &font[..font.len() / 2], "cut off");
    refused(&server, "fonts/f", [&font[..400], &vec![0; font.len() - 400]].concat(), "damaged");
}

#[test]
fn a_look_that_is_too_large() {
    let server = transparent_world();
    let zigzag: Vec<_> = (0..10_000).map(|step| [step % 2 * 8000, step / 2]).collect();
    let cases = [
        (json!({ "sprite": "ball", "scale": 1e9 }), "scale: "),
        (json!({ "text": "a", "scale": [1, -1e9] }), "scale: "),
        (json!({ "text": "a", "size": 1e9 }), "limit"),
        (json!({ "text": "a".repeat(10_000) }), "wrap_width"),
        (json!({ "shape": { "rect": [1e9, 1] } }), "limit"),
        (json!({ "shape": { "line": [[0, 0], [1, 1]] }, "stroke_width": 1e9 }), "limit"),
        (json!({ "shape": { "polygon": zigzag } }), "fewer points"),
        (json!({ "sprite": "ball", "anchor": [1e9, 0] }), "anchor: "),
        (json!({ "sprite": "ball", "pivot": [1e9, 0], "angle": 90 }), "pivot: "),
    ];
    for (fields, words) in cases {
        refused(&server, "objects/o", fields.to_string(), words);
    }
}

#[test]
fn no_damage_to_a_file_harms_the_world() {
    let server = transparent_world();
    let mut random = fastrand::Rng::with_seed(2);
    let mut send_damaged = |path: &str, file: &[u8], bytes: usize| {
        let mut file = file.to_vec();
        for _ in 0..bytes {
            *random.choice(&mut file).unwrap() = random.u8(..);
        }
        let reply = server.send("PUT", path, file);
        assert!(reply.status < 500, "{}", reply.text());
        reply.status < 300
    };
    for file in files() {
        (0..20).for_each(|_| _ = send_damaged("sprites/s", &file, 2));
    }
    for _ in 0..10 {
        if send_damaged("fonts/f", dejavu::sans_mono::regular(), 3_000) {
            let reply = server.put("objects/o", json!({ "text": "Quick fox 123 é لا", "font": "f", "stroke": "red" }));
            assert!(reply.status < 500, "{}", reply.text());
            server.frame();
        }
    }
    server.step(1);
}

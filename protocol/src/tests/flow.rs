//! The flow of messages in a stream: parts, heartbeats, refreshes, flow control, and the sharing of bytes between
//! viewers.

use super::CODECS;
use super::scene::{Scene, noise};
use super::viewer::{Viewer, encoder};
use crate::blit_list::Background;
use crate::compositor::render_plain;
use crate::pixel::Pixel;
use crate::stream::decoder::Update;
use crate::wire::hello::Codec;
use crate::wire::message::MessageKind;
use crate::wire::viewer::ViewerMessage;
use crate::zoom::Camera;

fn moving_scene(seed: u64) -> Scene {
    let mut scene = Scene::new(seed, 320, 200);
    (0..20).for_each(|_| _ = scene.spawn());
    scene
}

#[test]
fn a_huge_frame_comes_in_parts_and_shows_only_when_whole() {
    let mut scene = Scene::new(1, 1000, 800);
    let photograph = noise(&mut scene.rng, 1000, 800);
    let object = scene.spawn();
    (object.image, object.position) = (photograph, [0.0; 2]);
    for codec in CODECS {
        let (mut encoder, mut viewer) = (encoder(codec), Viewer::new(codec));
        encoder.encode(&scene.list().into(), Camera::default()).unwrap();
        let messages = encoder.poll(&mut viewer.cursor);
        assert!(messages.len() > 5 && messages.iter().all(|message| message.len() < 1_000_000));
        let last = messages.iter().position(|message| MessageKind::of(message) == Ok(MessageKind::Frame { tick: 0 }));
        for (index, message) in messages.iter().enumerate() {
            viewer.decoder.feed(message).unwrap();
            assert_eq!(viewer.decoder.picture().is_some(), index >= last.unwrap());
        }
        assert!(viewer.decoder.picture() == Some(&render_plain(&scene.blits()).unwrap()));
    }
}

#[test]
fn a_tick_that_changes_nothing_sends_nothing_but_the_heartbeat() {
    for codec in CODECS {
        let mut scene = moving_scene(2);
        for object in &mut scene.objects {
            (object.position, object.velocity) = (object.position.map(f64::floor), [0.01, 0.0]);
        }
        let (mut encoder, mut viewer) = (encoder(codec), Viewer::new(codec));
        encoder.encode(&scene.list().into(), Camera::default()).unwrap();
        viewer.catch_up(&mut encoder);
        for _ in 0..50 {
            scene.advance();
            assert_eq!(encoder.encode(&scene.list().into(), Camera::default()), Ok(false));
            assert_eq!(viewer.catch_up(&mut encoder), 0);
        }
        encoder.heartbeat(50, true);
        assert_eq!(viewer.catch_up(&mut encoder), 9);
        assert_eq!((viewer.decoder.tick(), viewer.decoder.paused(), viewer.decoder.frames()), (50, true, 1));

        let mut joiner = Viewer::new(codec);
        joiner.catch_up(&mut encoder);
        assert!(joiner.log.iter().any(|message| MessageKind::of(message) == Ok(MessageKind::Frame { tick: 50 })));
    }
}

#[test]
fn the_checksum_catches_a_corrupted_frame_and_a_refresh_repairs_it() {
    for codec in CODECS {
        let mut caught = 0;
        for bit in 0..120 {
            let mut scene = moving_scene(3);
            scene.background = Background::Color(Pixel([9, 9, 9, 255]));
            let (mut encoder, mut viewer) = (encoder(codec), Viewer::new(codec));
            encoder.encode(&scene.list().into(), Camera::default()).unwrap();
            viewer.catch_up(&mut encoder);
            scene.spawn().position = [100.0; 2];
            scene.advance();
            encoder.encode(&scene.list().into(), Camera::default()).unwrap();
            let mut messages = encoder.poll(&mut viewer.cursor);
            let mut patch = messages.pop().unwrap().to_vec();
            messages.iter().for_each(|message| _ = viewer.decoder.feed(message).unwrap());
            let byte = patch.len() - 1 - bit / 8 % (patch.len() - 2);
            patch[byte] ^= 1 << (bit % 8);
            if viewer.decoder.feed(&patch).is_err() {
                continue;
            }
            let expected = render_plain(&scene.blits()).unwrap();
            let is_wrong = viewer.decoder.picture() != Some(&expected);
            encoder.heartbeat(scene.tick, false);
            let update = viewer.decoder.feed(&encoder.poll(&mut viewer.cursor)[0]);
            // The checksum of `vector` is that of the list, so it also catches damage that does not show.
            if is_wrong || codec != crate::Codec::Vector {
                assert_eq!(update, Ok(if is_wrong { Update::ChecksumFailure } else { Update::Heartbeat }));
            }
            viewer.catch_up(&mut encoder);
            assert!(viewer.decoder.picture() == Some(&expected));
            caught += viewer.decoder.checksum_failures();
        }
        assert!(caught > 5, "{codec:?}: {caught}");
    }
}

#[test]
fn a_stalled_viewer_is_sent_little_and_then_skips_to_the_present() {
    for codec in CODECS {
        let mut scene = moving_scene(4);
        let (mut encoder, mut viewer) = (encoder(codec), Viewer::new(codec));
        for _ in 0..400 {
            scene.advance();
            encoder.encode(&scene.list().into(), Camera::default()).unwrap();
            viewer.receive(&mut encoder);
        }
        assert_eq!(viewer.decoder.frames(), 8);
        viewer.catch_up(&mut encoder);
        assert_eq!((viewer.decoder.frames(), viewer.decoder.tick(), viewer.cursor.skipped_frames()), (9, 400, 391));
        assert!(viewer.decoder.picture() == Some(&render_plain(&scene.blits()).unwrap()));
    }
}

#[test]
fn viewers_of_one_view_share_their_bytes() {
    for codec in CODECS {
        let mut scene = moving_scene(5);
        let mut encoder = encoder(codec);
        let mut viewers = [Viewer::new(codec), Viewer::new(codec)];
        for _ in 0..5 {
            scene.advance();
            encoder.encode(&scene.list().into(), Camera::default()).unwrap();
            viewers.iter_mut().for_each(|viewer| _ = viewer.catch_up(&mut encoder));
        }
        let shared = viewers[0].log.iter().zip(&viewers[1].log).filter(|(a, b)| a.as_ptr() == b.as_ptr()).count();
        // All messages are shared except the hello and the heartbeat.
        assert_eq!(shared, viewers[0].log.len() - 2);
    }
}

#[test]
fn an_acknowledgement_of_a_frame_never_sent_is_refused() {
    let mut viewer = Viewer::new(Codec::Sprites);
    assert!(viewer.cursor.acknowledge(1).is_err());
    assert!(ViewerMessage::decode(&[1, 0x80]).is_err());
}

use spritecast_tests::{Server, solid_png, wait_until};

use super::Folder;

#[test]
fn edits_are_loaded_and_a_broken_one_leaves_the_world_running() {
    let folder = Folder::new();
    let scene = |file| format!("sprites.s.file = '{file}'\n[[objects]]\nid = 'o'\nsprite = 's'");
    folder.write("scene.toml", scene("first.png"));
    folder.write("first.png", solid_png(1, 1, [255; 4]));
    let server = Server::start(&[folder.path("scene.toml").to_str().unwrap(), "--watch", "--paused"]);
    let width = || server.read("objects/o")["state"]["width"].clone();

    folder.write("first.png", solid_png(200, 1, [255; 4]));
    wait_until("the new image", || width() == 200);

    folder.write("scene.toml", scene("second.png"));
    wait_until("the report", || {
        server.process().stderr().contains("line 1, column 18: sprites.s.file: there is no file")
    });
    assert_eq!(width(), 200);

    folder.write("second.png", solid_png(3, 1, [255; 4]));
    wait_until("the missing image", || width() == 3);
    assert_eq!(server.status()["paused"], true);
}

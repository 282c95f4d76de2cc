import gc
import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import spritecast

SQUARE = {"shape": {"rect": [4, 4]}, "fill": "red"}


def test_objects_are_written_and_read(world):
    assert world.spawn(id="x?1 ü", x=np.float32(1.5), anchor=np.array([0, 1]), vx=60, **SQUARE)["anchor"] == [0, 1]
    assert world.step(2)["tick"] == 2
    assert world.get("x?1 ü")["x"] == 3.5
    assert "vx" not in world.patch("x?1 ü", vx=None)
    assert "shape" not in world.put("x?1 ü", tags=["t"])
    assert [found["id"] for found in world.objects(tag="t")] == ["x?1 ü"]
    world.delete("x?1 ü")
    assert world.objects() == []


def test_lists_come_whole(world):
    with world.batch() as batch:
        for x in range(10_050):
            batch.spawn(x=x)
    assert [found["id"] for found in world.objects()] == batch.ids
    assert [event["id"] for event in world.events("spawned")][-10_050:] == batch.ids


def test_a_batch_applies_whole_or_not_at_all(world):
    with pytest.raises(spritecast.ServerError, match='did you mean "sprite"') as refusal, world.batch() as batch:
        batch.upsert("a", x=1)
        batch.spawn(sprit="ball")
    assert refusal.value.status == 422
    with pytest.raises(KeyError), world.batch() as batch:
        batch.put("a")
        raise KeyError
    assert world.objects() == []


def test_frames_are_arrays(client, world):
    world.spawn(x=10, y=2, **SQUARE)
    expected = np.full((48, 64, 4), [16, 32, 48, 255], np.uint8)
    expected[2:6, 10:14] = [255, 0, 0, 255]
    assert np.array_equal(world.frame(), expected)
    assert np.array_equal(world.frame(view=(8, 0, 7, 5)), expected[:5, 8:15])
    assert world.frame(fit=(32, 32)).shape == (24, 32, 4)
    other = client.create("other", {"width": 3, "height": 2, "paused": True, "background": "white"})
    grey, colour = client.step(
        [{"world": other.name, "read": {"frame": {"format": "grey"}}}, {"world": world.name, "read": {"frame": True}}]
    )
    assert np.array_equal(grey.frame, np.full((2, 3, 1), 255)) and np.array_equal(colour.frame, expected[..., :3])


def test_uploads_scripts_and_input(world, tmp_path):
    (tmp_path / "sheet.png").write_bytes(world.png())
    assert world.put_sprite("sheet", tmp_path / "sheet.png", frame_size=(32, 24))["frames"] == 4
    world.put_script("echo", "return { on_key = function(self, event) world.emit('heard', event.code) end }")
    world.spawn(script="echo")
    heard = world.listen("script")
    world.step()
    world.input("key", action="down", code="KeyA", name="robot")
    world.step()
    assert next(heard)["data"] == "KeyA"


def test_a_reset_restores_the_scene(world):
    fresh = world.status(hash=True)["hash"]
    world.spawn(**SQUARE)
    world.reset()
    assert world.status(hash=True)["hash"] == fresh
    assert world.reset(seed=5)["seed"] == 5


def test_a_refused_step_names_its_world(client, world):
    with pytest.raises(spritecast.ServerError, match="absent") as refusal:
        client.step([{"world": world.name}, {"world": "absent"}])
    assert refusal.value.status == 404 and world.status()["tick"] == 1


def test_threads_share_a_client(world):
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(lambda x: world.spawn(x=x)["x"], range(200))) == list(range(200))


def test_tokens_large_bodies_and_closed_connections():
    with spritecast.serve("empty", "--token", "secret", "--max-body", "1KiB", "--stall-timeout", "1") as server:
        with pytest.raises(spritecast.ServerError) as refusal:
            spritecast.Client(server.url, "").worlds()
        assert refusal.value.status == 401
        world = spritecast.Client(server.url, "secret").world()
        with pytest.raises(spritecast.ServerError, match="--max-body"):
            world.put_sprite("large", bytes(20_000_000))
        world.spawn()
        # The server closes the idle connection meanwhile.
        time.sleep(1.5)
        assert world.status()["object_count"] == 1
    with pytest.raises(spritecast.SpritecastError, match="no answer from"):
        world.status()


def test_a_server_lives_as_long_as_its_worlds():
    server = spritecast.serve("pong")
    world, pid = server.world(), server.pid
    del server
    gc.collect()
    assert world.get("ball")
    del world
    gc.collect()
    with pytest.raises(ProcessLookupError):
        os.kill(pid, 0)


def test_a_server_that_does_not_start_says_why(monkeypatch, tmp_path):
    (tmp_path / "bad.toml").write_text("widht = 5")
    for start in spritecast.serve, spritecast.load_scene:
        with pytest.raises(spritecast.SpritecastError, match='did you mean "width"'):
            start(tmp_path / "bad.toml")
    monkeypatch.setenv("SPRITECAST_SERVER", str(tmp_path / "absent"))
    with pytest.raises(spritecast.SpritecastError, match="cannot find"):
        spritecast.serve()


def test_a_step_says_what_it_could_not_give(client):
    square = {"shape": {"rect": [2000, 2000]}, "fill": "#ff000080"}
    world = client.create("heavy", {"paused": True, "width": 2000, "height": 2000, "objects": [square] * 20_000})
    (result,) = client.step([{"world": "heavy", "read": {"objects": True}}])
    assert len(result.objects) == 1000 and result.next is not None
    with pytest.raises(spritecast.SpritecastError, match="has no frame"):
        client.step([{"world": "heavy", "read": {"frame": True}}])
    world.remove()
    with pytest.raises(TypeError, match="load_scene"):
        client.create("heavy", "scene.toml")


@pytest.mark.parametrize("flags", [["--token", "a=b"], ["--token=a=b"]])
def test_a_server_with_a_token_gets_it_from_its_client(flags):
    with spritecast.serve("empty", *flags) as client:
        assert client.world().spawn(id="a")["id"] == "a"

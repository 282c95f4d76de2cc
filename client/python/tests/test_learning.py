import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import gymnasium
import numpy as np
import pytest
import spritecast
from gymnasium.utils.env_checker import check_env
from pettingzoo.test import parallel_api_test, parallel_seed_test
from spritecast.gym import Env, VectorEnv
from spritecast.parallel import ParallelEnv
from spritecast.task import Fields, Pixels, Task

ROOT = Path(__file__).parents[3]
ACTIONS = [[], ["ArrowLeft"], ["ArrowRight"]]
CATCH = Task(ROOT / "docs/examples/catch.toml", ACTIONS)
OBSERVATIONS = [Pixels(fit=(42, 42), format="grey"), Fields({"ball": ["x", "vx"], "paddle": ["state.rect.0"]})]

RUNNER = """return {
    on_spawn = function(self) self.y = world.random(30) end,
    on_viewer = function(self, event) if event.name == self.id then self.data.viewer = event.viewer end end,
    update = function(self)
        self.vx = if world.key_down("ArrowRight", self.data.viewer) then 60 else 0
        if self.x > 30 then world.emit("reward", { [self.id] = 1 }) world.emit("done") self.x = 0 end
    end,
}"""
RACE = {
    "width": 60,
    "height": 40,
    "scripts": {"runner": {"source": RUNNER}},
    "objects": [{"id": name, "shape": {"rect": [5, 5]}, "fill": name, "script": "runner"} for name in ("red", "blue")],
}


@pytest.mark.parametrize("observation", OBSERVATIONS)
def test_gymnasium_accepts_the_environment(client, observation):
    spec = gymnasium.envs.registration.EnvSpec(
        "Catch-v0", lambda **options: Env(replace(CATCH, observation=observation), client, **options)
    )
    env = Env(replace(CATCH, observation=observation), client, render_mode="rgb_array")
    env.spec = spec
    check_env(env)
    env.close()


@pytest.mark.parametrize("observation", OBSERVATIONS)
def test_the_vector_form_equals_single_environments(client, observation):
    task = replace(CATCH, observation=observation, max_steps=17)
    ours = VectorEnv(task, 3, client)
    theirs = gymnasium.vector.SyncVectorEnv([lambda: Env(task, client)] * 3)
    assert (ours.observation_space, ours.action_space) == (theirs.observation_space, theirs.action_space)
    assert np.array_equal(ours.reset(seed=4)[0], theirs.reset(seed=4)[0])
    random, rewards = np.random.default_rng(0), set()
    for _ in range(120):
        actions = random.integers(3, size=3)
        one, other = ours.step(actions), theirs.step(actions)
        assert all(np.array_equal(a, b) for a, b in zip(one[:4], other[:4], strict=True))
        rewards.update(one[1])
    assert rewards == {-1, 0, 1}
    ours.close()
    theirs.close()
    assert not [world for world in client.worlds() if world["name"].startswith(ours.worlds[0].name[:-1])]


def test_an_episode_is_truncated_and_a_wrong_action_is_named():
    env = Env(replace(CATCH, max_steps=2))
    env.reset()
    assert [env.step(0)[3] for _ in range(2)] == [False, True]
    with pytest.raises(ValueError, match="no action -1"):
        env.step(-1)
    env.close()


def test_a_mask_resets_only_some_worlds(client):
    task = replace(CATCH, observation=OBSERVATIONS[1])
    ours, theirs = VectorEnv(task, 3, client), gymnasium.vector.SyncVectorEnv([lambda: Env(task, client)] * 3)
    seen = []
    for env in ours, theirs:
        env.reset(seed=1)
        env.step([1, 2, 1])
        after_reset, _ = env.reset(seed=9, options={"reset_mask": np.array([False, True, False])})
        seen.append([after_reset, env.step([2] * 3)[0]])
        env.close()
    assert np.array_equal(*seen)


def test_fields_at_their_defaults_have_their_values(client):
    names = ["opacity", "parallax", "pivot.1", "scale.0", "size", "smooth", "stroke_width", "visible", "vx", "data.a"]
    values = [1, 1, 0.5, 1, 16, True, 1, True]
    given = {**dict(zip([name.split(".")[0] for name in names], values, strict=False)), "pivot": [0.5, 0.5]}
    scene = {"objects": [{"id": "plain", **given}, {"id": "other", "scale": 2, "visible": False}]}
    env = Env(Task(scene, ACTIONS, Fields({"plain": names, "other": ["scale.1", "visible"], "gone": ["size"]})), client)
    assert not given.keys() & env.world.get("plain").keys()
    assert env.reset()[0].tolist() == [*values, 0, 0, 2, 0, 0]


def test_mistakes_are_named(client):
    with pytest.raises(ValueError, match="no field opactiy; did you mean opacity"):
        Env(replace(CATCH, observation=Fields({"ball": ["opactiy"]})), client)
    with pytest.raises(ValueError, match="the same name"):
        ParallelEnv(CATCH, ["a", "a"], client)
    env = VectorEnv(CATCH, 2, client)
    for actions in [0], [0.0, 1.0], [[0], [1]]:
        with pytest.raises(ValueError, match="give 2 integers"):
            env.step(actions)
    env.close()
    with pytest.raises(spritecast.SpritecastError, match="closed"):
        env.step([0, 0])


def test_rewards_are_not_lost_in_silence(client):
    source = "return { update = function() for _ = 1, 100 do world.emit('reward', 1) end end }"
    env = Env(Task({"scripts": {"s": {"source": source}}, "objects": [{"script": "s"}]}, ACTIONS, ticks=700), client)
    with pytest.raises(spritecast.SpritecastError, match="more events than a world keeps"):
        env.step(0)


def test_a_failed_script_is_raised(client):
    scene = {
        "scripts": {"s": {"source": "return { update = function() error('oops') end }"}},
        "objects": [{"script": "s"}],
    }
    with pytest.raises(spritecast.SpritecastError, match="line 1: .*oops"):
        Env(Task(scene, ACTIONS), client)


@pytest.mark.parametrize("observation", [Pixels(None, view=(0, 0, 9, 9), follow="{agent}"), Fields({"{agent}": ["y"]})])
def test_pettingzoo_accepts_the_environment(client, observation):
    def make():
        return ParallelEnv(Task(RACE, ACTIONS, observation, max_steps=30), ["red", "blue"], client)

    parallel_api_test(make(), num_cycles=60)
    parallel_seed_test(make)


def test_each_agent_has_its_own_keys_view_and_reward(client):
    env = ParallelEnv(Task(RACE, ACTIONS, Pixels(None, view=(0, 0, 3, 3), follow="{agent}")), ["red", "blue"], client)
    env.reset(seed=3)
    for _ in range(3):
        seen, *_ = env.step({"red": 0, "blue": 2})
    assert [seen[agent][1, 1].tolist() for agent in ("red", "blue")] == [[255, 0, 0], [0, 0, 255]]
    while env.agents:
        _, rewards, terminated, *_ = env.step({"red": 0, "blue": 2})
    assert rewards == {"red": 0, "blue": 1} and all(terminated.values())


def test_the_example_learns(tmp_path):
    command = [sys.executable, ROOT / "docs/examples/train.py", tmp_path / "curve.png"]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    first, last = map(int, re.findall(r"(\d+)%", printed.splitlines()[-1]))
    assert first < 40 and last > 85
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("page", ["docs/python.md", "client/python/README.md"])
def test_the_manual_runs(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    for block in blocks:
        exec(block, {})

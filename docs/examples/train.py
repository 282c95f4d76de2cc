#!/usr/bin/env python3
"""Learns to play catch.toml by Q-learning in 64 worlds at once, and plots how well: train.py [CURVE.png]"""

import sys
from pathlib import Path

import numpy as np
import spritecast
from numpy.typing import NDArray
from spritecast.gym import VectorEnv
from spritecast.task import Fields, Task

WORLDS, STEPS, POINTS = 64, 1_500, 30
LEARNING_RATE, DISCOUNT = 0.2, 0.95
TASK = Task(
    Path(__file__).with_name("catch.toml"),
    actions=[[], ["ArrowLeft"], ["ArrowRight"]],
    observation=Fields({"ball": ["x", "y"], "paddle": ["x"]}),
)


def state_of(seen: NDArray[np.float32]) -> NDArray[np.int64]:
    """How far the ball is beside the paddle, and how far down, as the number of a row of the table."""
    beside, down = (seen[:, 0] - seen[:, 2] + 84) // 6, seen[:, 1] // 12
    return np.asarray(8 * beside + down, np.int64)


def train(env: VectorEnv) -> list[float]:
    """Returns the share of balls that were caught, in each part of the training."""
    random, values = np.random.default_rng(1), np.zeros((8 * 29, len(TASK.actions)))
    state, has_ended = state_of(env.reset(seed=1)[0]), np.zeros(WORLDS, bool)
    endings: list[list[bool]] = [[] for _ in range(POINTS)]
    for step in range(STEPS):
        explores = random.random(WORLDS) < max(0.01, 1 - 2 * step / STEPS)
        action = np.where(explores, random.integers(len(TASK.actions), size=WORLDS), values[state].argmax(1))
        seen, reward, terminated, _, _ = env.step(action)
        after = state_of(seen)
        error = reward + DISCOUNT * values[after].max(1) * ~terminated - values[state, action]
        # A world whose episode had ended was reset in this step, and took no action.
        values[state[~has_ended], action[~has_ended]] += LEARNING_RATE * error[~has_ended]
        endings[step * POINTS // STEPS] += (reward[terminated] > 0).tolist()
        state, has_ended = after, terminated
    return [float(np.mean(caught)) for caught in endings]


def plot(client: spritecast.Client, curve: list[float]) -> bytes:
    world = client.create("curve", {"width": 640, "height": 360, "background": "white"})
    with world.batch() as batch:
        batch.spawn(text=f"Balls caught, over {STEPS * WORLDS:,} steps", x=60, y=14, color="black", weight=700)
        for percent in range(0, 101, 25):
            y = 330 - 2.8 * percent
            batch.spawn(shape={"line": [[60, y], [620, y]]}, stroke="#ddd")
            batch.spawn(text=f"{percent}%", x=52, y=y, anchor=[1, 0.5], size=13, color="#555")
        points = [[60 + 560 * index / (len(curve) - 1), 330 - 280 * share] for index, share in enumerate(curve)]
        batch.spawn(shape={"line": points}, stroke="teal", stroke_width=3)
    return world.png()


with spritecast.serve() as server:
    environment = VectorEnv(TASK, WORLDS, server)
    print(f"watch it learn at {environment.worlds[0].page}", flush=True)
    shares = train(environment)
    environment.close()
    Path(sys.argv[1] if sys.argv[1:] else "curve.png").write_bytes(plot(server, shares))
    print(f"caught {shares[0]:.0%} at first, and {shares[-1]:.0%} at the end")

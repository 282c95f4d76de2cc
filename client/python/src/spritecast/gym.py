"""Gymnasium environments. They need the extra `spritecast[rl]`."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.spaces import Discrete
from gymnasium.utils.seeding import np_random
from gymnasium.vector import AutoresetMode
from gymnasium.vector.utils import batch_space
from numpy.typing import NDArray

from ._arenas import SEEDS, Arenas, Reset
from ._arrays import Frame
from ._client import Client
from ._observers import Observation
from .task import Task

__all__ = ["Env", "VectorEnv"]

_AGENTS = ["agent"]
Info = dict[str, Any]


class Env(gymnasium.Env[Observation, np.int64]):
    """One world. Without a `client` it starts a server of its own."""

    metadata = {"render_modes": ["rgb_array"]}

    def __init__(self, task: Task, client: Client | None = None, render_mode: str | None = None) -> None:
        self._arenas = Arenas(task, 1, _AGENTS, client)
        self.world = self._arenas.worlds[0]
        self.metadata = {**self.metadata, "render_fps": self._arenas.frames_a_second}
        self.render_mode = render_mode
        self.observation_space, self.action_space = self._arenas.spaces[0], Discrete(len(task.actions))

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Observation, Info]:
        super().reset(seed=seed)
        (outcome,) = self._arenas.step({0: Reset(int(self.np_random.integers(SEEDS)))})
        return outcome.observations[0].copy(), {}

    def step(self, action: np.int64 | int) -> tuple[Observation, float, bool, bool, Info]:
        (outcome,) = self._arenas.step({0: [int(action)]})
        return outcome.observations[0].copy(), outcome.rewards[0], outcome.terminated, outcome.truncated, {}

    def render(self) -> Any:
        return self._arenas.render()[0] if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._arenas.close()


class VectorEnv(gymnasium.vector.VectorEnv[Observation, NDArray[np.int64], NDArray[Any]]):
    """Many worlds that one request steps in parallel. A world whose episode has ended is reset by the next step.

    With the seed N, world i plays the same episodes as an `Env` with the seed N + i.
    """

    metadata = {"render_modes": ["rgb_array"], "autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(self, task: Task, num_envs: int, client: Client | None = None, render_mode: str | None = None) -> None:
        self._arenas = Arenas(task, num_envs, _AGENTS, client)
        self.worlds = list(self._arenas.worlds)
        self.metadata = {**self.metadata, "render_fps": self._arenas.frames_a_second}
        self.num_envs, self.render_mode = num_envs, render_mode
        self.single_observation_space, self.single_action_space = self._arenas.spaces[0], Discrete(len(task.actions))
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._generators = [np_random()[0] for _ in range(num_envs)]
        self._has_ended = [True] * num_envs
        self._seen: dict[int, Observation] = {}

    def _reset_of(self, index: int) -> Reset:
        return Reset(int(self._generators[index].integers(SEEDS)))

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Observation, Info]:
        """With `options={"reset_mask": mask}`, only the worlds for which the mask is true are reset."""
        mask = np.asarray((options or {}).get("reset_mask", [True] * self.num_envs))
        if mask.shape != (self.num_envs,) or mask.dtype != np.bool_ or not (mask.all() or self._seen):
            raise ValueError(f"reset_mask needs {self.num_envs} booleans, and an earlier reset of all worlds")
        seeds = range(seed, seed + self.num_envs) if isinstance(seed, int | np.integer) else seed
        if seeds is not None:
            for index, (each, is_reset) in enumerate(zip(seeds, mask, strict=True)):
                if is_reset and each is not None:
                    self._generators[index] = np_random(int(each))[0]
        moves = {index: self._reset_of(index) for index in range(self.num_envs) if mask[index]}
        for index, outcome in zip(moves, self._arenas.step(moves), strict=True):
            self._seen[index], self._has_ended[index] = outcome.observations[0], False
        return np.array(list(self._seen.values())), {}

    def step(
        self, actions: NDArray[np.int64] | Sequence[int]
    ) -> tuple[Observation, NDArray[np.float64], NDArray[np.bool_], NDArray[np.bool_], Info]:
        chosen = np.asarray(actions)
        if chosen.shape != (self.num_envs,) or chosen.dtype.kind not in "iub":
            raise ValueError(f"the actions are {chosen.dtype} of shape {chosen.shape}; give {self.num_envs} integers")
        choices = enumerate(zip(chosen.tolist(), self._has_ended, strict=True))
        moves = {index: self._reset_of(index) if has_ended else (action,) for index, (action, has_ended) in choices}
        outcomes = self._arenas.step(moves)
        # What a script emits in the tick of a reset belongs to no step.
        counted = [(outcome, not is_new) for outcome, is_new in zip(outcomes, self._has_ended, strict=True)]
        rewards = np.array([outcome.rewards[0] * counts for outcome, counts in counted], np.float64)
        terminated = np.array([outcome.terminated and counts for outcome, counts in counted])
        truncated = np.array([outcome.truncated for outcome in outcomes])
        self._has_ended = (terminated | truncated).tolist()
        self._seen = {index: outcome.observations[0] for index, outcome in enumerate(outcomes)}
        return np.array(list(self._seen.values())), rewards, terminated, truncated, {}

    def render(self) -> tuple[Any, ...] | None:
        frames: list[Frame] = self._arenas.render() if self.render_mode == "rgb_array" else []
        return tuple(frames) or None

    def close_extras(self, **_: Any) -> None:
        self._arenas.close()

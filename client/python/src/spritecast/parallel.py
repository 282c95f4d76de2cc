"""A PettingZoo environment, in which all agents act at once. It needs the extra `spritecast[rl]`."""

from collections.abc import Mapping, Sequence
from typing import Any

import pettingzoo
from gymnasium.spaces import Box, Discrete
from gymnasium.utils.seeding import np_random

from ._arenas import SEEDS, Arenas, Outcome, Reset
from ._arrays import Frame
from ._client import Client
from ._observers import Observation
from .task import Task

__all__ = ["ParallelEnv"]

Observations = dict[str, Observation]
Infos = dict[str, dict[str, Any]]


class ParallelEnv(pettingzoo.ParallelEnv[str, Observation, int]):
    """One world, in which each agent is a bot of its name. Without a `client` it starts a server of its own."""

    metadata = {"name": "spritecast", "render_modes": ["rgb_array"]}

    def __init__(
        self, task: Task, agents: Sequence[str], client: Client | None = None, render_mode: str | None = None
    ) -> None:
        self._arenas = Arenas(task, 1, agents, client)
        self.world = self._arenas.worlds[0]
        self.metadata = {**self.metadata, "render_fps": self._arenas.frames_a_second}
        self.possible_agents, self.agents, self.render_mode = list(agents), [], render_mode
        self._observation_spaces = dict(zip(agents, self._arenas.spaces, strict=True))
        self._action_spaces = {agent: Discrete(len(task.actions)) for agent in agents}
        self._generator = np_random()[0]

    def observation_space(self, agent: str) -> Box:
        return self._observation_spaces[agent]

    def action_space(self, agent: str) -> "Discrete[Any]":
        return self._action_spaces[agent]

    def _observations(self, outcome: Outcome) -> Observations:
        return {agent: seen.copy() for agent, seen in zip(self.agents, outcome.observations, strict=True)}

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Observations, Infos]:
        if seed is not None:
            self._generator = np_random(seed)[0]
        (outcome,) = self._arenas.step({0: Reset(int(self._generator.integers(SEEDS)))})
        self.agents = list(self.possible_agents)
        return self._observations(outcome), {agent: {} for agent in self.agents}

    def step(
        self, actions: Mapping[str, int]
    ) -> tuple[Observations, dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        agents = self.agents
        if not agents:
            return {}, {}, {}, {}, {}
        (outcome,) = self._arenas.step({0: [int(actions[agent]) for agent in agents]})
        observations, rewards = self._observations(outcome), dict(zip(agents, outcome.rewards, strict=True))
        if outcome.terminated or outcome.truncated:
            self.agents = []
        terminated, truncated = dict.fromkeys(agents, outcome.terminated), dict.fromkeys(agents, outcome.truncated)
        return observations, rewards, terminated, truncated, {agent: {} for agent in agents}

    def render(self) -> Frame | None:
        return self._arenas.render()[0] if self.render_mode == "rgb_array" else None

    def close(self) -> None:
        self._arenas.close()

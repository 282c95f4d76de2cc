"""Describes a game to the environments of `spritecast.gym` and `spritecast.parallel`."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

__all__ = ["Fields", "Pixels", "Task"]


@dataclass(frozen=True)
class Pixels:
    """An agent sees the picture, as bytes of the shape (height, width, channels).

    `fit`, `view` and `follow` are those of a frame. In `follow`, `{agent}` stands for the agent's name.
    """

    fit: tuple[int, int] | None = (84, 84)
    format: Literal["rgb", "rgba", "grey"] = "rgb"
    view: tuple[int, int, int, int] | None = None
    follow: str | None = None


@dataclass(frozen=True)
class Fields:
    """An agent sees numbers of objects, such as `{"ball": ["x", "vy"], "{agent}": ["x", "data.fuel"]}`, in that order.

    `{agent}` stands for the agent's name. A missing object counts as 0, as does a field that has no value, such as
    absent `data`. With `tag`, only the objects that have it are fetched.
    """

    objects: Mapping[str, Sequence[str]]
    tag: str | None = None


@dataclass(frozen=True)
class Task:
    """A scene whose scripts emit `reward` and `done`, and how agents play it.

    The data of `reward` is a number for all agents, or a table of numbers by agent.
    """

    scene: Mapping[str, Any] | str | os.PathLike[str]
    """A JSON scene, a scene file, or the name of a built-in scene."""
    actions: Sequence[Sequence[str]]
    """For each action, the codes of the keys that it holds down."""
    observation: Pixels | Fields = Pixels()
    ticks: int = 4
    """The ticks of one step."""
    max_steps: int | None = None
    """An episode is truncated after so many steps."""

    def __post_init__(self) -> None:
        if not self.actions or any(isinstance(keys, str) for keys in self.actions):
            raise ValueError('actions must be lists of key codes, as in [[], ["ArrowLeft"], ["ArrowRight", "Space"]]')
        if self.ticks < 1:
            raise ValueError("a step needs at least 1 tick")

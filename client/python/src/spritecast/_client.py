"""A server, and the worlds on it."""

import os
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from ._http import Json, Transport, encode
from ._step import StepResult, send_steps
from ._world import World

_Client = TypeVar("_Client", bound="Client")


class Client:
    """A connection to a server. Threads may share it.

    Without a `url` it takes `SPRITECAST_URL`, or else the local default, and without a `token` `SPRITECAST_TOKEN`.
    """

    def __init__(self, url: str | None = None, token: str | None = None, *, timeout: float = 60) -> None:
        url = url or os.environ.get("SPRITECAST_URL") or "http://127.0.0.1:7878"
        self._transport = Transport(url, os.environ.get("SPRITECAST_TOKEN") if token is None else token, timeout)

    @property
    def url(self) -> str:
        return self._transport.url

    def world(self, name: str = "main") -> World:
        """A handle to a world. It sends no request."""
        return World(self._transport, name)

    def worlds(self) -> list[Json]:
        """The status of each world."""
        return list(self._transport.json("GET", "/v1/worlds")["worlds"])

    def create(self, name: str, scene: Mapping[str, Any] = {}) -> World:
        """Creates a world from a scene, or replaces it."""
        if not isinstance(scene, Mapping):
            raise TypeError("a scene is a dict; spritecast.load_scene makes one of a file or a built-in scene")
        world = self.world(name)
        world.request("PUT", "", dict(scene))
        return world

    def step(self, steps: Iterable[Mapping[str, Any]]) -> list[StepResult]:
        """Runs paused worlds in parallel. A step has `world`, and any of `reset`, `ops`, `input`, `ticks` and `read`.

        It raises the first refusal. The steps of the other worlds are done all the same.
        """
        return send_steps(self._transport, encode(list(steps)))

    def close(self) -> None:
        self._transport.close()

    def __enter__(self: _Client) -> _Client:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

"""Drives the worlds of a spritecast server. Its modules `gym` and `parallel` have environments for learning."""

from ._batch import Batch
from ._client import Client
from ._errors import ServerError, SpritecastError
from ._server import LocalServer, load_scene, serve
from ._step import StepResult
from ._world import World

__all__ = [
    "Batch",
    "Client",
    "LocalServer",
    "ServerError",
    "SpritecastError",
    "StepResult",
    "World",
    "load_scene",
    "serve",
]

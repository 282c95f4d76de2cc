"""What an agent's observation asks of a step, and how it is taken from the result."""

from difflib import get_close_matches
from typing import Any

import numpy as np
from gymnasium.spaces import Box
from numpy.typing import NDArray

from ._client import Client
from ._http import Json
from ._step import StepResult
from .task import Fields, Pixels

Observation = NDArray[Any]


class PixelObserver:
    def __init__(self, pixels: Pixels, agent: str) -> None:
        follow = pixels.follow and pixels.follow.replace("{agent}", agent)
        frame = {"fit": pixels.fit, "format": pixels.format, "view": pixels.view, "follow": follow}
        self.read: Json = {"frame": {name: value for name, value in frame.items() if value is not None}}

    def observe(self, result: StepResult) -> Observation:
        assert result.frame is not None
        return result.frame

    def space(self, sample: Observation) -> Box:
        return Box(0, 255, sample.shape, np.uint8)


# The server leaves out a field that is at its default. These are the defaults that do not count as 0.
_DEFAULTS = {
    "opacity": 1,
    "parallax": 1,
    "pivot": [0.5, 0.5],
    "scale": 1,
    "size": 16,
    "smooth": True,
    "stroke_width": 1,
    "visible": True,
}
# These may be one number for both axes.
_PAIRS = {"parallax", "scale"}


def _number(found: Json | None, field: str, *path: str) -> float:
    value: Any = found and found.get(field, _DEFAULTS.get(field))
    for key in path:
        if field in _PAIRS and isinstance(value, int | float):
            break
        if isinstance(value, list):
            value = value[int(key)] if key.isdigit() and int(key) < len(value) else None
        else:
            value = value.get(key) if isinstance(value, dict) else None
    if isinstance(value, str | list | dict):
        raise ValueError(f"the field {'.'.join([field, *path])} is {value!r}; observe a number, as in state.rect.0")
    return float(value or 0)


class FieldObserver:
    # The server's bound on coordinates and speeds.
    _BOUND = 1e9

    def __init__(self, fields: Fields, agent: str) -> None:
        self.read: Json = {"objects": {"limit": 100_000, **({"tag": fields.tag} if fields.tag else {})}}
        self._places = [
            (id.replace("{agent}", agent), name.split(".")) for id, names in fields.objects.items() for name in names
        ]

    def observe(self, result: StepResult) -> Observation:
        by_id = {found["id"]: found for found in result.objects}
        numbers = np.array([_number(by_id.get(id), *path) for id, path in self._places])
        return numbers.clip(-self._BOUND, self._BOUND).astype(np.float32)

    def space(self, sample: Observation) -> Box:
        return Box(-self._BOUND, self._BOUND, sample.shape, np.float32)


def check_fields(fields: Fields, client: Client) -> None:
    """Refuses a field that no object can have, which would otherwise be observed as 0 for ever."""
    description = client._transport.json("GET", "/openapi.json")
    known = description["components"]["schemas"]["Object"]["properties"]
    for field in {name.split(".")[0] for names in fields.objects.values() for name in names} - known.keys():
        cure = [f"did you mean {similar}?" for similar in get_close_matches(field, known, 1)]
        raise ValueError(f"objects have no field {field}; {cure[0] if cure else f'for your own, write data.{field}'}")


def observer(observation: Pixels | Fields, agent: str) -> PixelObserver | FieldObserver:
    return PixelObserver(observation, agent) if isinstance(observation, Pixels) else FieldObserver(observation, agent)

"""A step of many worlds, and its answer."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._errors import ServerError, SpritecastError
from ._http import Json, Transport

if TYPE_CHECKING:
    from ._arrays import Frame


@dataclass(slots=True)
class StepResult:
    """One world after its step. What was not read is empty or `None`."""

    world: str
    tick: int
    script_errors: int
    objects: list[Json]
    events: list[Json]
    frame: Frame | None
    """Read-only, of the shape (height, width, channels)."""
    hash: str | None
    next: int | None
    """If the objects were cut off at their `limit`: the `after` with which the list goes on."""
    seq: int
    new_script_errors: int


def send_steps(transport: Transport, steps: bytes) -> list[StepResult]:
    """Sends a JSON list of steps, and parses the answer."""
    from ._arrays import from_step

    body = transport.send("POST", "/v1/step", steps)
    offset = body.find(b"\n") + 1 or len(body)
    results = []
    for result in json.loads(body[:offset])["results"]:
        get = result.get
        if problem := get("error"):
            raise ServerError(problem["status"], f"{result['world']}: {problem['detail']}")
        if cause := get("frame_error"):
            raise SpritecastError(f"{result['world']}: the step is done, but has no frame: {cause}")
        frame = None
        if layout := get("frame"):
            frame = from_step(body, offset, layout)
            offset += layout["length"]
        head = result["world"], result["tick"], result["script_errors"]
        tail = get("hash"), get("next"), result["seq"], get("new_script_errors", 0)
        results.append(StepResult(*head, get("objects", []), get("events", []), frame, *tail))
    return results

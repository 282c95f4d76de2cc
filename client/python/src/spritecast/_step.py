"""The answer to a step of many worlds."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ._errors import ServerError
from ._http import Json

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


def parse_results(body: bytes) -> list[StepResult]:
    from ._arrays import from_step

    offset = body.find(b"\n") + 1 or len(body)
    results = []
    for result in json.loads(body[:offset])["results"]:
        get = result.get
        if problem := get("error") or get("frame_error"):
            raise ServerError(problem["status"], f"{result['world']}: {problem['detail']}")
        frame = None
        if layout := get("frame"):
            frame = from_step(body, offset, layout)
            offset += layout["length"]
        counts = result["tick"], result["script_errors"]
        results.append(StepResult(result["world"], *counts, get("objects", []), get("events", []), frame, get("hash")))
    return results

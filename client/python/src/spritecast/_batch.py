"""Operations that apply between the same two ticks."""

from collections.abc import Callable, Sequence
from types import TracebackType
from typing import Any

from ._http import Json


class Batch:
    """Collects operations, and sends them at the end of its `with` block, unless that raises. All apply, or none."""

    def __init__(self, send: Callable[[list[Json]], Json]) -> None:
        self._send = send
        self.operations: list[Json] = []
        self.ids: list[str | None] = []
        """The object of each operation, once they have been sent."""

    def spawn(self, **fields: Any) -> None:
        self.operations.append({**fields, "op": "spawn"})

    def put(self, id: str, **fields: Any) -> None:
        """Creates the object, or resets it to these fields."""
        self.operations.append({**fields, "op": "put", "id": id})

    def patch(self, id: str, **fields: Any) -> None:
        """Replaces these fields. `None` restores a default."""
        self.operations.append({**fields, "op": "patch", "id": id})

    def upsert(self, id: str, **fields: Any) -> None:
        """Patches the object, or spawns it if it is absent."""
        self.operations.append({**fields, "op": "upsert", "id": id})

    def delete(self, id: str) -> None:
        self.operations.append({"op": "delete", "id": id})

    def play(self, sound: str, volume: float = 1, viewers: Sequence[str] | None = None) -> None:
        audience = {} if viewers is None else {"viewers": viewers}
        self.operations.append({"op": "play", "sound": sound, "volume": volume, **audience})

    def __enter__(self) -> "Batch":
        return self

    def __exit__(
        self, kind: type[BaseException] | None, error: BaseException | None, trace: TracebackType | None
    ) -> None:
        if kind is None and self.operations:
            self.ids = self._send(self.operations)["ids"]

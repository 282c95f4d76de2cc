"""One world: its objects, assets, input, events and picture."""

from __future__ import annotations

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlencode

from ._batch import Batch
from ._http import Json, Transport, segment

if TYPE_CHECKING:
    from ._arrays import Frame

File = bytes | str | os.PathLike[str]
"""A file's bytes, or its path."""

_PAGE = 10_000
_POLL_SECONDS = 30


def _contents(file: File) -> bytes:
    return file if isinstance(file, bytes) else Path(file).read_bytes()


class World:
    """Objects, events and a world's status are dicts with the fields that they have over HTTP."""

    def __init__(self, transport: Transport, name: str) -> None:
        self._transport, self._path, self.name = transport, f"/v1/worlds/{segment(name)}", name

    @property
    def page(self) -> str:
        """The address at which a browser shows the world."""
        return f"{self._transport.url}/?{urlencode({'world': self.name})}"

    def request(self, method: str, path: str, body: Any = None, /, **query: Any) -> Json:
        """Calls any route under the world's own, as in `request("PUT", "/screens/hud", {"fixed": True})`."""
        return self._transport.json(method, self._path + path, body, query)

    def status(self, *, hash: bool = False) -> Json:
        return self.request("GET", "", hash=hash)

    def configure(self, **fields: Any) -> Json:
        """Changes the world's own fields, such as `paused`."""
        return self.request("PATCH", "", fields)

    def step(self, ticks: int = 1) -> Json:
        return self.request("POST", "/step", {"ticks": ticks})

    def reset(self, seed: int | None = None) -> Json:
        """Puts the world back to the scene that it was last loaded from."""
        return self.request("POST", "/reset", {} if seed is None else {"seed": seed})

    def scene(self) -> Json:
        return self.request("GET", "/scene")

    def remove(self) -> None:
        """Removes the whole world from the server."""
        self.request("DELETE", "")

    def spawn(self, **fields: Any) -> Json:
        return self.request("POST", "/objects", fields)

    def get(self, id: str) -> Json:
        return self.request("GET", f"/objects/{segment(id)}")

    def put(self, id: str, **fields: Any) -> Json:
        """Creates the object, or resets it to these fields."""
        return self.request("PUT", f"/objects/{segment(id)}", fields)

    def patch(self, id: str, **fields: Any) -> Json:
        """Replaces these fields. `None` restores a default."""
        return self.request("PATCH", f"/objects/{segment(id)}", fields)

    def delete(self, id: str) -> None:
        self.request("DELETE", f"/objects/{segment(id)}")

    def objects(
        self, *, tag: str | None = None, screen: str | None = None, rect: Sequence[int] | None = None
    ) -> list[Json]:
        """All objects that match, in spawn order."""
        found: list[Json] = []
        after = None
        while True:
            page = self.request("GET", "/objects", tag=tag, screen=screen, rect=rect, limit=_PAGE, after=after)
            found += page["objects"]
            if (after := page["next"]) is None:
                return found

    def contacts(self) -> list[tuple[str, str]]:
        return [(a, b) for a, b in self.request("GET", "/contacts")["contacts"]]

    def batch(self) -> Batch:
        return Batch(lambda operations: self.request("POST", "/batch", operations))

    def put_sprite(self, name: str, file: File, **options: Any) -> Json:
        """Adds or replaces a sprite, with options such as `frame_size=(16, 16)`."""
        return self.request("PUT", f"/sprites/{segment(name)}", _contents(file), **options)

    def put_font(self, name: str, file: File) -> Json:
        return self.request("PUT", f"/fonts/{segment(name)}", _contents(file))

    def put_sound(self, name: str, file: File) -> Json:
        return self.request("PUT", f"/sounds/{segment(name)}", _contents(file))

    def put_script(self, name: str, source: str) -> Json:
        return self.request("PUT", f"/scripts/{segment(name)}", {"source": source})

    def input(self, type: str, **fields: Any) -> Json:
        """Sends input as a bot, as in `input("key", action="down", code="Space", name="robot")`."""
        return self.request("POST", "/input", {**fields, "type": type})

    def events(self, *types: str, after: int = 0, id: str | None = None) -> list[Json]:
        """The events so far that are numbered above `after`: of these types, or of all."""
        found: list[Json] = []
        newest = self.status()["seq"]
        while after < newest:
            page = self.request("GET", "/events", type=types or None, id=id, after=after, limit=_PAGE)
            found, after = found + page["events"], page["next"]
        return found

    def listen(self, *types: str, after: int | None = None, id: str | None = None) -> Iterator[Json]:
        """Gives events for ever as they happen: from this call on, or from `after`."""

        def poll(after: int) -> Iterator[Json]:
            while True:
                query = {"type": types or None, "id": id, "after": after, "wait": _POLL_SECONDS}
                page = self._transport.json("GET", f"{self._path}/events", None, query, _POLL_SECONDS)
                yield from page["events"]
                after = page["next"]

        return poll(self.status()["seq"] if after is None else after)

    def _picture(self, name: str, fit: Sequence[int] | None, query: Json) -> bytes:
        size = None if fit is None else "x".join(map(str, fit))
        return self._transport.send("GET", f"{self._path}/{name}", None, {**query, "fit": size})

    def frame(self, *, fit: Sequence[int] | None = None, **view: Any) -> Frame:
        """The picture, as RGBA of (height, width, 4). It takes `view`, `follow`, `zoom`, `fit` and `viewer`."""
        from ._arrays import from_bmp

        return from_bmp(self._picture("frame.bmp", fit, view))

    def png(self, *, fit: Sequence[int] | None = None, **view: Any) -> bytes:
        """The picture of `frame`, as a PNG file."""
        return self._picture("frame.png", fit, view)

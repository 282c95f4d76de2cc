"""Requests to one server, over connections that are kept open."""

import http.client
import json
import selectors
import threading
from collections.abc import Mapping
from typing import Any
from urllib.parse import quote, urlencode, urlsplit

from ._errors import ServerError, SpritecastError

Json = dict[str, Any]


def _plain(value: Any) -> Any:
    """NumPy's arrays and numbers as lists and numbers of Python."""
    if hasattr(value, "tolist"):
        return value.tolist()
    raise TypeError(f"{type(value).__name__} cannot be sent as JSON; use numbers, strings, lists and dicts")


_ENCODER = json.JSONEncoder(separators=(",", ":"), allow_nan=False, default=_plain)


def encode(value: Any) -> bytes:
    return _ENCODER.encode(value).encode()


def segment(name: str | int) -> str:
    """A name as one segment of a path."""
    return quote(str(name), safe="")


def _query_value(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, str) or not hasattr(value, "__iter__"):
        return str(value)
    return ",".join(map(str, value))


def _refusal(status: int, body: bytes) -> ServerError:
    try:
        return ServerError(status, json.loads(body)["detail"])
    except (ValueError, KeyError, TypeError):
        # A proxy has answered.
        return ServerError(status, body[:200].decode(errors="replace").strip())


class Transport:
    """Threads may share one. Each request takes an idle connection, or opens another."""

    def __init__(self, url: str, token: str | None, timeout: float) -> None:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        if parts.scheme not in ("http", "https") or not parts.hostname:
            raise ValueError(f"{url!r} is no server's address; give one like http://127.0.0.1:7878")
        self._kind = http.client.HTTPSConnection if parts.scheme == "https" else http.client.HTTPConnection
        self._host, self._prefix, self._timeout = parts.netloc, parts.path.rstrip("/"), timeout
        self._headers = {"Authorization": b"Bearer " + token.encode()} if token else {}
        self._idle: list[http.client.HTTPConnection] = []
        self._lock = threading.Lock()
        self.owner: object = None
        """What has to live for as long as requests can be sent."""
        self.url = f"{parts.scheme}://{parts.netloc}{self._prefix}"

    def close(self) -> None:
        with self._lock:
            while self._idle:
                self._idle.pop().close()

    def _connection(self) -> http.client.HTTPConnection:
        with self._lock:
            connection = self._idle.pop() if self._idle else self._kind(self._host)
        if connection.sock:
            # An idle socket is readable once the server has closed it. A write is never sent twice to find that out.
            with selectors.DefaultSelector() as selector:
                selector.register(connection.sock, selectors.EVENT_READ)
                is_closed = bool(selector.select(0))
            if is_closed:
                connection.close()
        return connection

    def send(
        self, method: str, path: str, body: bytes | None = None, query: Mapping[str, Any] = {}, wait: float = 0
    ) -> bytes:
        """The body of the answer. `wait` is how long the server may hold it back, beyond the timeout."""
        given = {name: _query_value(value) for name, value in query.items() if value is not None}
        target = self._prefix + path + (f"?{urlencode(given)}" if given else "")
        connection = self._connection()
        connection.timeout = self._timeout + wait
        try:
            if connection.sock:
                connection.sock.settimeout(connection.timeout)
            try:
                connection.request(method, target, body, self._headers)
            except (BrokenPipeError, ConnectionResetError):
                # The server may have refused a large body before its end, and then its answer says why.
                pass
            response = connection.getresponse()
            answer = response.read()
        except (OSError, http.client.HTTPException) as error:
            is_late = isinstance(error, TimeoutError) and connection.sock is not None
            connection.close()
            cure = "start spritecast-server, or check the address"
            if is_late:
                cure = "the request may still be running, so give the Client a longer timeout="
            raise SpritecastError(f"no answer from {self.url}: {error}; {cure}") from error
        with self._lock:
            self._idle.append(connection)
        if response.status >= 300:
            raise _refusal(response.status, answer)
        return answer

    def json(self, method: str, path: str, body: Any = None, query: Mapping[str, Any] = {}, wait: float = 0) -> Json:
        """Sends bytes as they are and all else as JSON, and parses the answer."""
        encoded = body if body is None or isinstance(body, bytes) else encode(body)
        answer: Json = json.loads(self.send(method, path, encoded, query, wait) or "{}")
        return answer

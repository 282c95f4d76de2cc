"""Runs the server's program."""

import json
import os
import shutil
import subprocess
import tempfile
import weakref
from collections.abc import Sequence
from typing import IO

from ._client import Client
from ._errors import SpritecastError
from ._http import Json

_GREETING = "listening on "
_SECONDS_TO_STOP = 30


def _program() -> str:
    name = os.environ.get("SPRITECAST_SERVER") or "spritecast-server"
    if path := shutil.which(name):
        return path
    raise SpritecastError(f"cannot find {name}; put spritecast-server on the PATH, or set SPRITECAST_SERVER to it")


def _environment() -> dict[str, str]:
    """Without the variables that would be flags to the server, such as the token for another one."""
    return {name: value for name, value in os.environ.items() if not name.startswith("SPRITECAST_")}


def _token_in(flags: Sequence[str]) -> str:
    words = [word for flag in flags for word in (flag.split("=", 1) if flag.startswith("--token=") else [flag])]
    return words[words.index("--token") + 1] if "--token" in words else ""


def _stop(process: "subprocess.Popen[bytes]", log: IO[bytes], owner: int) -> None:
    # A forked worker inherits this, and must leave its parent's server running.
    if os.getpid() != owner:
        return
    process.terminate()
    try:
        process.communicate(timeout=_SECONDS_TO_STOP)
    except subprocess.TimeoutExpired:
        process.kill()
        process.communicate()
    log.close()


class LocalServer(Client):
    """A client of a server of its own, on a free port of this machine. Closing it, or Python's exit, stops that."""

    def __init__(self, scene: str | os.PathLike[str], flags: Sequence[str]) -> None:
        command = [_program(), "--listen", "127.0.0.1:0", *flags, "--", os.fspath(scene)]
        log = tempfile.TemporaryFile()
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=log, env=_environment()
        )
        self.pid = process.pid
        self._stop = weakref.finalize(self, _stop, process, log, os.getpid())
        assert process.stdout
        greeting = process.stdout.readline().decode(errors="replace")
        if not greeting.startswith(_GREETING):
            process.wait(_SECONDS_TO_STOP)
            log.seek(0)
            reason = log.read().decode(errors="replace").strip()
            self._stop()
            raise SpritecastError(f"the server did not start: {reason}")
        super().__init__(greeting.removeprefix(_GREETING).strip(), token=_token_in(flags))
        # A world may outlive this object, and then keeps the server running.
        self._transport.owner = self

    def close(self) -> None:
        super().close()
        self._stop()


def serve(scene: str | os.PathLike[str] = "empty", *flags: str) -> LocalServer:
    """Starts a server of a built-in scene or a scene file, with further flags such as `--paused`."""
    return LocalServer(scene, flags)


def load_scene(scene: str | os.PathLike[str], *flags: str) -> Json:
    """A built-in scene, a scene file or a Tiled map, with all that it names, ready for `Client.create`.

    `flags` may raise the server's limits, such as `--max-script-budget`.
    """
    command = [_program(), "convert", *flags, "--", os.fspath(scene)]
    converted = subprocess.run(command, capture_output=True, env=_environment(), check=False)
    if converted.returncode != 0:
        raise SpritecastError(converted.stderr.decode(errors="replace").strip().removeprefix("error: "))
    return dict(json.loads(converted.stdout))

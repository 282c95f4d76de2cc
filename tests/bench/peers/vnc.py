"""TigerVNC: bytes and server CPU per tick, with one incremental update for every tick."""

import json
import os
import socket
import struct
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pygame
from world import World, arguments, cpu_ms

RAW, COPY_RECT, TIGHT, ZRLE = 0, 1, 7, 16
LAST_RECT, COMPRESS_0, QUALITY_0 = -224, -256, -32
ENCODINGS = {
    "tight2": [TIGHT, COMPRESS_0 + 2],
    "tight9": [TIGHT, COMPRESS_0 + 9],
    "zrle": [ZRLE, COMPRESS_0 + 2],
    "jpeg8": [TIGHT, COMPRESS_0 + 2, QUALITY_0 + 8],
}
# rects: put only the moved sprites; compare: put the frame, the server finds what changed;
# whole: put the frame, the server sends all of it
DAMAGE = ["rects", "compare", "whole"]
FRAME_WAIT = 0.02  # longer than the server's frame clock, so that a tick is never split


class Viewer:
    """An RFB 3.8 client that follows the framing of updates without decoding them."""

    def __init__(self, path: Path, encodings: list[int]) -> None:
        self.socket = socket.socket(socket.AF_UNIX)
        self.socket.settimeout(60)
        self.socket.connect(str(path))
        self.stream = self.socket.makefile("rb")
        self.received = 0
        self.read(12)
        self.socket.sendall(b"RFB 003.008\n")
        self.read(self.read(1)[0])
        self.socket.sendall(b"\x01")  # security: none
        if self.unpack(">I") != (0,):
            raise ConnectionError("the server refused the viewer")
        self.socket.sendall(b"\x01")  # shared desktop
        self.width, self.height, name_length = self.unpack(">HH16xI")
        self.read(name_length)
        offered = [*encodings, COPY_RECT, LAST_RECT]
        self.socket.sendall(struct.pack(f">BxH{len(offered)}i", 2, len(offered), *offered))

    def close(self) -> None:
        self.stream.close()
        self.socket.close()

    def read(self, count: int) -> bytes:
        data = self.stream.read(count)
        if len(data) < count:
            raise ConnectionError("the server closed the connection")
        self.received += count
        return data

    def unpack(self, layout: str) -> tuple[int, ...]:
        return struct.unpack(layout, self.read(struct.calcsize(layout)))

    def update(self, incremental: bool) -> np.ndarray:
        """Request and read one update; return which pixels it covered, indexed [y, x]."""
        self.socket.sendall(struct.pack(">B?4H", 3, incremental, 0, 0, self.width, self.height))
        kind, count = self.unpack(">BxH")
        if kind != 0:
            raise ValueError(f"unexpected message {kind}")
        covered = np.zeros((self.height, self.width), dtype=bool)
        for _ in range(count):
            x, y, w, h, encoding = self.unpack(">4Hi")
            if encoding == LAST_RECT:
                break
            elif encoding == TIGHT:
                self.skip_tight(w, h)
            elif encoding == ZRLE:
                self.read(*self.unpack(">I"))
            else:
                self.read({RAW: w * h * 4, COPY_RECT: 4}[encoding])
            covered[y : y + h, x : x + w] = True
        return covered

    def skip_tight(self, w: int, h: int) -> None:
        method = self.read(1)[0] >> 4
        if method == 8:  # one colour
            self.read(3)
        elif method == 9:  # JPEG
            self.read(self.compact_length())
        else:
            size = w * h * 3
            if method & 4 and self.read(1)[0] == 1:  # palette filter
                colours = self.read(1)[0] + 1
                self.read(colours * 3)
                size = (w + 7) // 8 * h if colours == 2 else w * h
            self.read(size if size < 12 else self.compact_length())

    def compact_length(self) -> int:
        length = 0
        for shift in (0, 7):
            byte = self.read(1)[0]
            length |= (byte & 0x7F) << shift
            if byte < 0x80:
                return length
        return length | self.read(1)[0] << 14


@contextmanager
def desktop(size: tuple[int, int], compare: bool) -> Iterator[tuple[int, Path, pygame.Surface]]:
    """Xtigervnc on a free display and a private Unix socket, filled by one window."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "rfb"
        command = ["Xtigervnc", "-displayfd", "1", "-geometry", f"{size[0]}x{size[1]}", "-depth", "24"]
        command += ["-nolisten", "tcp", "-nocursor", "-rfbport", "-1", "-rfbunixpath", str(path)]
        command += ["-SecurityTypes", "None", "-CompareFB", str(int(compare))]
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
            try:
                assert server.stdout
                os.environ["DISPLAY"] = f":{int(server.stdout.readline())}"
                os.environ["SDL_VIDEODRIVER"] = "x11"
                os.environ["SDL_VIDEO_WINDOW_POS"] = "0,0"
                os.environ["SDL_FRAMEBUFFER_ACCELERATION"] = "0"  # plain shared-memory puts
                pygame.display.init()
                screen = pygame.display.set_mode(size, pygame.NOFRAME)
                pygame.mouse.set_visible(False)
                pygame.event.pump()
                yield server.pid, path, screen
            finally:
                pygame.display.quit()
                server.terminate()


def dirty_rects(world: World, before: np.ndarray) -> list[list[int]]:
    """For each object that moved in view, the box around its old and new place."""
    low = np.minimum(before, world.pixel)
    size = np.abs(world.pixel - before) + world.extent
    moved = (before != world.pixel).any(axis=1) & (low < world.view).all(axis=1)
    rects: list[list[int]] = np.hstack([low, np.minimum(size, world.view - low)])[moved].tolist()
    return rects


def measure(scene: Path, ticks: int, encodings: list[int], damage: str) -> dict[str, float]:
    world = World(scene)
    with desktop(world.view, compare=damage != "whole") as (pid, path, screen):
        viewer = Viewer(path, encodings)
        world.draw(screen)
        pygame.display.flip()
        time.sleep(0.2)
        viewer.update(incremental=False)
        shown = pygame.surfarray.array2d(screen).T
        viewer.received, put_ms, start = 0, 0.0, cpu_ms(pid)
        for tick in range(ticks):
            before = world.pixel
            world.step()
            world.draw(screen)
            put_ms -= cpu_ms(pid)
            pygame.display.update(dirty_rects(world, before) if damage == "rects" else screen.get_rect())
            put_ms += cpu_ms(pid)
            time.sleep(FRAME_WAIT)
            covered = viewer.update(incremental=True)
            frame = pygame.surfarray.array2d(screen).T
            if (((frame ^ shown) & 0xFFFFFF != 0) & ~covered).any():
                raise RuntimeError(f"the update of tick {tick + 1} left out changed pixels")
            shown = frame
        total_ms = cpu_ms(pid) - start
        viewer.close()
    return {
        "bytes": round(viewer.received / ticks),
        "cpu_ms": round(total_ms / ticks, 2),
        "put_ms": round(put_ms / ticks, 2),
    }


if __name__ == "__main__":
    parser = arguments(__doc__, ticks=60)
    parser.add_argument("--encodings", nargs="+", choices=list(ENCODINGS), default=list(ENCODINGS))
    parser.add_argument("--damage", nargs="+", choices=DAMAGE, default=DAMAGE)
    args = parser.parse_args()
    results = {
        name: {damage: measure(args.scene, args.ticks, ENCODINGS[name], damage) for damage in args.damage}
        for name in args.encodings
    }
    print(json.dumps({"peer": "tigervnc", "scene": args.scene.stem, "ticks": args.ticks, **results}))

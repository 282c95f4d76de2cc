"""The reference motion and drawing of a scene file, shared by the Python peers."""

import argparse
import json
import time
from pathlib import Path

import numpy as np
import pygame

VIEW = (1280, 720)  # worlds larger than MAX_WHOLE are viewed through this window at 0,0
MAX_WHOLE = (1920, 1080)


def arguments(doc: str | None, ticks: int = 120) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=doc)
    parser.add_argument("scene", type=Path)
    parser.add_argument("--ticks", type=int, default=ticks)
    return parser


def cpu_ms(pid: int) -> float:
    """CPU time of another process, all threads, from its Linux process clock."""
    return time.clock_gettime((~pid << 3) | 2) * 1000


class World:
    """Objects in list order. Creating one needs no display."""

    def __init__(self, path: Path) -> None:
        scene = json.loads(path.read_text())
        objects = scene["objects"]
        art = {name: load(path.parent / sprite["file"]) for name, sprite in scene["sprites"].items()}
        self.rate: int = scene["tick_rate"]
        self.size: tuple[int, int] = (scene["width"], scene["height"])
        whole = self.size[0] <= MAX_WHOLE[0] and self.size[1] <= MAX_WHOLE[1]
        self.view = self.size if whole else VIEW
        self.images = [art[o["sprite"]] for o in objects]
        self.position = np.array([(o["x"], o["y"]) for o in objects], dtype=float)
        self.velocity = np.array([(o["vx"], o["vy"]) for o in objects], dtype=float)
        self.extent = np.array([image.get_size() for image in self.images])
        self.limit = np.array(self.size) - self.extent
        self.pixel = np.floor(self.position).astype(int)
        self.background = pygame.Surface(self.view, depth=32)
        tile = art[scene["background"]["sprite"]]
        for y in range(0, self.view[1], tile.get_height()):
            for x in range(0, self.view[0], tile.get_width()):
                self.background.blit(tile, (x, y))

    def step(self) -> None:
        position, velocity = self.position, self.velocity
        position += velocity / self.rate
        low = (position < 0) & (velocity < 0)
        high = (position > self.limit) & (velocity > 0)
        position[low] *= -1
        position[high] -= 2 * (position[high] - self.limit[high])
        velocity[low | high] *= -1
        self.pixel = np.floor(position).astype(int)

    def visible(self) -> np.ndarray:
        return np.flatnonzero((self.pixel[:, 0] < self.view[0]) & (self.pixel[:, 1] < self.view[1]))

    def draw(self, target: pygame.Surface) -> None:
        shown = self.visible()
        target.blit(self.background, (0, 0))
        target.fblits(list(zip((self.images[i] for i in shown.tolist()), self.pixel[shown].tolist(), strict=True)))


def load(path: Path) -> pygame.Surface:
    """The image in the 32-bit layout that pygame blits fastest."""
    image = pygame.image.load(path)
    return image.convert(pygame.Surface((1, 1), pygame.SRCALPHA, 32))

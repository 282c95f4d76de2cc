"""CPU for one step of a small game, with four ticks and a picture: in pygame-ce, and through spritecast's package.

Usage: arenas.py SCENE WORLDS STEPS URL PID, where URL and PID are those of a running server.
"""

import json
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np
import pygame
from numpy.typing import NDArray
from world import cpu_ms

sys.path.insert(0, str(Path(__file__).parents[3] / "client/python/src"))
from spritecast import Client
from spritecast.gym import VectorEnv
from spritecast.task import Task

TICKS, TICK_RATE, SHIP_SPEED = 4, 60, 60


class Body:
    def __init__(self, fields: dict[str, Any]) -> None:
        ((kind, size),) = fields["shape"].items()
        self.image = pygame.Surface(size, pygame.SRCALPHA, 32)
        draw = pygame.draw.ellipse if kind == "ellipse" else pygame.draw.rect
        draw(self.image, fields.get("fill", "white"), self.image.get_rect())
        self.mask = pygame.mask.from_surface(self.image)
        self.box = pygame.FRect(fields.get("x", 0), fields.get("y", 0), *size)
        self.dx, self.dy = fields.get("vx", 0) / TICK_RATE, fields.get("vy", 0) / TICK_RATE


class Game:
    """The scene's rules: rocks bounce, a key steers the ship, and each new contact of the two costs 1."""

    def __init__(self, scene: dict[str, Any]) -> None:
        *self.rocks, self.ship = map(Body, scene["objects"])
        self.screen = pygame.Surface((scene["width"], scene["height"]), depth=32)
        self.area, self.boxes = pygame.FRect(self.screen.get_rect()), [rock.box for rock in self.rocks]
        self.sprites = [(body.image, body.box) for body in (*self.rocks, self.ship)]
        self.touching: set[int] = set()

    def step(self, action: int) -> tuple[bytes, int]:
        ship, (width, height), reward = self.ship, self.area.size, 0
        for _ in range(TICKS):
            ship.box.x += (SHIP_SPEED if action else -SHIP_SPEED) / TICK_RATE
            ship.box.clamp_ip(self.area)
            for rock in self.rocks:
                box = rock.box
                box.move_ip(rock.dx, rock.dy)
                if box.left < 0 if rock.dx < 0 else box.right > width:
                    rock.dx = -rock.dx
                if box.top < 0 if rock.dy < 0 else box.bottom > height:
                    rock.dy = -rock.dy
            touching = set()
            for index in ship.box.collidelistall(self.boxes):
                rock = self.rocks[index]
                if ship.mask.overlap(rock.mask, (rock.box.x - ship.box.x, rock.box.y - ship.box.y)):
                    touching.add(index)
            reward -= len(touching - self.touching)
            self.touching = touching
        self.screen.fill(0)
        self.screen.fblits(self.sprites)
        return pygame.image.tobytes(self.screen, "RGB"), reward


def with_pygame(scene: dict[str, Any], actions: NDArray[np.int64]) -> dict[str, float]:
    games, total = [Game(scene) for _ in actions[0]], 0
    start = time.process_time()
    for row in actions.tolist():
        frames, rewards = zip(*(game.step(action) for game, action in zip(games, row, strict=True)), strict=True)
        np.frombuffer(b"".join(frames), np.uint8).reshape(len(games), scene["height"], scene["width"], 3)
        total += sum(rewards)
    return {"ms": 1e3 * (time.process_time() - start) / actions.size, "reward": total}


def with_spritecast(scene: dict[str, Any], actions: NDArray[np.int64], url: str, pid: int) -> dict[str, float]:
    env, total = VectorEnv(Task(scene, [[], ["ArrowRight"]], ticks=TICKS), actions.shape[1], Client(url, "")), 0.0
    env.reset(seed=1)
    start, server_start = time.process_time(), cpu_ms(pid)
    for row in actions:
        total += env.step(row)[1].sum()
    python_ms, server_ms = 1e3 * (time.process_time() - start), cpu_ms(pid) - server_start
    env.close()
    return {"python_ms": python_ms / actions.size, "server_ms": server_ms / actions.size, "reward": total}


if __name__ == "__main__":
    path, worlds, steps, address, process = sys.argv[1:]
    game = json.loads(Path(path).read_text())
    moves = np.random.default_rng(1).integers(2, size=(int(steps), int(worlds)))
    ours = with_spritecast(game, moves, address, int(process))
    print(json.dumps({"pygame": with_pygame(game, moves), "spritecast": ours}))

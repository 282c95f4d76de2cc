"""The updates of `seek.luau` and `chase.luau` on pygame-ce sprites. Prints CPU time a tick, and where they end up."""

import json
import math
import sys
import time
from pathlib import Path
from typing import Any

import pygame

SPEED, AGILITY = 120, 2


class Goal:
    def __init__(self, x: float, y: float) -> None:
        self.x, self.y = x, y


class Seeker(pygame.sprite.Sprite):
    def __init__(self, fields: dict[str, Any], goal: Goal) -> None:
        super().__init__()
        self.x, self.y, self.vx, self.vy = (float(fields[name]) for name in ("x", "y", "vx", "vy"))
        self.goal = goal
        self.box = self.rect = pygame.FRect(self.x, self.y, 32, 32)

    def update(self, dt: float) -> None:
        goal = self.goal
        dx, dy = goal.x - self.x, goal.y - self.y
        pace = SPEED / (math.sqrt(dx * dx + dy * dy) + 1)
        self.vx += (dx * pace - self.vx) * AGILITY * dt
        self.vy += (dy * pace - self.vy) * AGILITY * dt
        # The engine does this for a script.
        self.x += self.vx * dt
        self.y += self.vy * dt
        self.box.topleft = self.x, self.y


def main(path: Path, ticks: int) -> None:
    scene = json.loads(path.read_text())
    prey = {fields["id"]: Goal(fields["x"], fields["y"]) for fields in scene["objects"] if "script" not in fields}
    scripted = [fields for fields in scene["objects"] if "script" in fields]
    seekers = [Seeker(fields, prey.get(fields["data"].get("prey")) or Goal(**fields["data"])) for fields in scripted]
    group, dt = pygame.sprite.Group(seekers), 1 / scene["tick_rate"]
    group.update(dt)
    start = time.process_time()
    for _ in range(ticks):
        group.update(dt)
    spent = time.process_time() - start
    print(json.dumps({"ms": 1000 * spent / ticks, "x": seekers[-1].x, "y": seekers[-1].y}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))

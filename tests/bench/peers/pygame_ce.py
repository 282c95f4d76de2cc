"""pygame-ce: CPU per tick to move, collide and draw a scene, and its contacts after the last tick."""

import json
import time
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import pygame
from world import World, arguments


class Mover(pygame.sprite.DirtySprite):
    def __init__(self, world: World, index: int, mask: pygame.Mask) -> None:
        super().__init__()
        self.image, self.mask, self.index = world.images[index], mask, index
        self.x, self.y = world.position[index].tolist()
        self.dx, self.dy = (world.velocity[index] / world.rate).tolist()
        self.max_x, self.max_y = world.limit[index].tolist()
        self.box = self.rect = self.image.get_rect(topleft=(int(self.x), int(self.y)))
        self.dirty = 2  # always: nearly every object moves a pixel in every tick

    def update(self) -> None:
        x, y = self.x + self.dx, self.y + self.dy
        if x < 0 if self.dx < 0 else x > self.max_x:
            x, self.dx = -x if x < 0 else 2 * self.max_x - x, -self.dx
        if y < 0 if self.dy < 0 else y > self.max_y:
            y, self.dy = -y if y < 0 else 2 * self.max_y - y, -self.dy
        self.x, self.y = x, y
        self.box.topleft = int(x), int(y)


def contacts(movers: list[Mover], cell: int) -> list[tuple[int, int]]:
    """Touching pairs. Each object is filed by its corner, in cells no smaller than any sprite."""
    stride = 1 << 16
    grid: dict[int, list[Mover]] = defaultdict(list)
    for mover in movers:
        grid[mover.box.y // cell * stride + mover.box.x // cell].append(mover)
    pairs = []
    for key, own in grid.items():
        near = own.copy()
        for step in (1, stride - 1, stride, stride + 1):
            near += grid.get(key + step, ())
        boxes = [mover.box for mover in near]
        for place, a in enumerate(own):
            box = a.box
            for hit in box.collidelistall(boxes):
                if hit > place:
                    b = near[hit]
                    if a.mask.overlap(b.mask, (b.box.x - box.x, b.box.y - box.y)):
                        pairs.append((a.index, b.index))
    return pairs


def measure(scene: Path, ticks: int, cell: int | None) -> dict[str, float]:
    world = World(scene)
    masks = {image: pygame.mask.from_surface(image, 0) for image in set(world.images)}
    movers = [Mover(world, index, masks[image]) for index, image in enumerate(world.images)]
    boxes = [mover.box for mover in movers]
    if cell is None:  # about eight objects to a cell
        cell = max(int(world.extent.max()), int((8 * world.size[0] * world.size[1] / len(movers)) ** 0.5))
    screen, layered_screen = world.background.copy(), world.background.copy()
    view = screen.get_rect()
    layered = pygame.sprite.LayeredDirty()
    layered.clear(layered_screen, world.background)
    pairs: list[tuple[int, int]] = []

    def update() -> None:
        for mover in movers:
            mover.update()

    def collide() -> None:
        pairs[:] = contacts(movers, cell)

    def draw_fblits() -> None:
        screen.blit(world.background, (0, 0))
        screen.fblits([(world.images[i], boxes[i]) for i in view.collidelistall(boxes)])

    def draw_layered_dirty() -> None:
        layered.draw(layered_screen)

    phases: list[Callable[[], None]] = [update, world.step, collide, draw_fblits, draw_layered_dirty]
    names = ["update_ms", "update_numpy_ms", "collide_ms", "draw_fblits_ms", "draw_layered_dirty_ms"]
    totals = dict.fromkeys(names, 0.0)
    for _ in range(ticks):
        for name, phase in zip(names, phases, strict=True):
            if phase is draw_layered_dirty:  # keep the group to the objects in view, uncounted
                shown = {movers[i] for i in view.collidelistall(boxes)}
                layered.remove([mover for mover in layered if mover not in shown])
                for mover in shown.difference(layered):
                    layered.add(mover, layer=mover.index)
            start = time.process_time()
            phase()
            totals[name] += time.process_time() - start
    if pygame.image.tobytes(screen, "RGB") != pygame.image.tobytes(layered_screen, "RGB"):
        raise RuntimeError("the two ways to draw disagree")
    means = {name: round(total * 1000 / ticks, 3) for name, total in totals.items()}
    return means | {"cell": cell, "contacts": len(pairs)}


if __name__ == "__main__":
    parser = arguments(__doc__, ticks=60)
    parser.add_argument("--cell", type=int, help="grid cell in pixels, at least the largest sprite")
    args = parser.parse_args()
    results = measure(args.scene, args.ticks, args.cell)
    print(json.dumps({"peer": "pygame-ce", "scene": args.scene.stem, "ticks": args.ticks, **results}))

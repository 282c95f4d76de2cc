"""The model of `epidemic.luau` in Mesa. Prints CPU time a tick."""

import json
import sys
import time
from pathlib import Path
from typing import Any

import mesa
from mesa.space import ContinuousSpace

RADIUS, CHANCE, ILL_TICKS = 12, 0.05, 90


class Person(mesa.Agent):
    def __init__(self, model: "Epidemic", fields: dict[str, Any]) -> None:
        super().__init__(model)
        self.step_x, self.step_y = (fields[axis] / model.tick_rate for axis in ("vx", "vy"))
        self.ill: int = fields["data"]["ill"]
        model.space.place_agent(self, (fields["x"], fields["y"]))

    def look(self) -> None:
        ill_nearby = sum(other.ill > 0 for other in self.model.space.get_neighbors(self.pos, RADIUS))
        if self.ill > 0:
            self.ill -= 1
        elif ill_nearby > 0 and self.random.random() < CHANCE * ill_nearby:
            self.ill = ILL_TICKS

    def move(self) -> None:
        space, (x, y) = self.model.space, self.pos
        if not 0 <= x + self.step_x < space.width:
            self.step_x = -self.step_x
        if not 0 <= y + self.step_y < space.height:
            self.step_y = -self.step_y
        space.move_agent(self, (x + self.step_x, y + self.step_y))


class Epidemic(mesa.Model):
    def __init__(self, scene: dict[str, Any]) -> None:
        super().__init__(seed=1)
        self.tick_rate: int = scene["tick_rate"]
        self.space = ContinuousSpace(scene["width"], scene["height"], torus=False)
        for fields in scene["objects"]:
            Person(self, fields)

    def step(self) -> None:
        self.agents.do("look")
        self.agents.do("move")


def main(path: Path, ticks: int) -> None:
    model = Epidemic(json.loads(path.read_text()))
    model.step()
    start = time.process_time()
    for _ in range(ticks):
        model.step()
    print(json.dumps({"ms": 1000 * (time.process_time() - start) / ticks}))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))

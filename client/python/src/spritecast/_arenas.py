"""Worlds of one task that agents play in lock-step. All the environments are built on this."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from ._arrays import Frame
from ._client import Client
from ._errors import ServerError, SpritecastError
from ._http import encode
from ._observers import Observation, check_fields, observer
from ._server import load_scene, serve
from ._step import StepResult, send_steps
from .task import Fields, Task

SEEDS = 2**31
_EVENTS = {"events": {"type": ["script", "script_error"]}}
_CLOSING = b"]}"


@dataclass(slots=True)
class Reset:
    seed: int


@dataclass(slots=True)
class Outcome:
    """One world after a step. The lists have an item for each agent."""

    observations: list[Observation]
    rewards: list[float]
    terminated: bool
    truncated: bool


class Arenas:
    def __init__(self, task: Task, count: int, agents: Sequence[str], client: Client | None) -> None:
        if count < 1 or not agents:
            raise ValueError("an environment needs at least one world and one agent")
        if len(set(agents)) < len(agents):
            raise ValueError("two agents have the same name; give each its own")
        scene = task.scene if isinstance(task.scene, Mapping) else load_scene(task.scene)
        self._task, self._agents, self._owns_client = task, list(agents), client is None
        self._client = client or serve("empty", "--max-worlds", str(count + 1))
        self._observers = [observer(task.observation, agent) for agent in agents]
        self._read = {**self._observers[0].read, **_EVENTS}
        self._steps = [0] * count
        # The last action of each agent in each world, and the input that takes an agent from one action to another.
        self._held: list[Sequence[int | None]] = [[None] * len(agents)] * count
        self._inputs: dict[tuple[int, int | None, int], list[bytes]] = {}
        prefix = uuid.uuid4().hex[:8]
        self.worlds = []
        try:
            if isinstance(task.observation, Fields):
                check_fields(task.observation, self._client)
            for index in range(count):
                self.worlds.append(self._client.create(f"arena-{prefix}-{index}", {**scene, "paused": True}))
            # Each world's usual step is encoded once, up to the items of `input`, which therefore has to come last.
            usual = {"read": self._read, "ticks": task.ticks, "input": []}
            self._openings = [encode({"world": each.name, **usual}).removesuffix(_CLOSING) for each in self.worlds]
            self.frames_a_second = self.worlds[0].status()["tick_rate"] / task.ticks
            sample = self.step({0: Reset(0)})[0].observations
        except BaseException:
            self.close()
            raise
        self.spaces = [each.space(seen) for each, seen in zip(self._observers, sample, strict=True)]

    def _input(self, agent: int, before: int | None, after: int) -> list[bytes]:
        if (known := self._inputs.get((agent, before, after))) is not None:
            return known
        actions, name = self._task.actions, self._agents[agent]
        if not 0 <= after < len(actions):
            raise ValueError(f"there is no action {after}; use 0 to {len(actions) - 1}")
        old, new = () if before is None else actions[before], actions[after]
        changes = [("up", code) for code in old if code not in new] + [
            ("down", code) for code in new if code not in old
        ]
        inputs = [encode({"type": "key", "action": action, "code": code, "name": name}) for action, code in changes]
        self._inputs[agent, before, after] = inputs
        return inputs

    def _entry(self, index: int, move: Reset | Sequence[int]) -> bytes:
        if isinstance(move, Reset):
            # Any input makes an agent join, and the tick lets scripts set the episode up.
            joins = [{"type": "blur", "name": name} for name in self._agents]
            world = self.worlds[index].name
            return encode(
                {"world": world, "read": self._read, "reset": {"seed": move.seed}, "input": joins, "ticks": 1}
            )
        inputs = []
        for agent, held in enumerate(self._held[index]):
            inputs += self._input(agent, held, move[agent])
        return self._openings[index] + b",".join(inputs) + _CLOSING

    def _outcome(self, index: int, move: Reset | Sequence[int], result: StepResult) -> Outcome:
        if isinstance(move, Reset):
            self._steps[index], self._held[index] = 0, [None] * len(self._agents)
        else:
            self._steps[index], self._held[index] = self._steps[index] + 1, move
        rewards, terminated = [0.0] * len(self._agents), False
        for event in result.events:
            if event["type"] == "script_error":
                raise SpritecastError("the script {script} has failed in line {line}: {message}".format_map(event))
            if event["type"] == "gap":
                raise SpritecastError("a step has more events than a world keeps; emit fewer, or run fewer ticks")
            terminated |= event.get("name") == "done"
            if event.get("name") == "reward":
                for agent, name in enumerate(self._agents):
                    rewards[agent] += _reward(event.get("data"), name)
        truncated = self._steps[index] == self._task.max_steps and not terminated
        return Outcome([self._observers[0].observe(result)], rewards, terminated, truncated)

    def step(self, moves: Mapping[int, Reset | Sequence[int]]) -> list[Outcome]:
        """Resets each of these worlds, or steps it with an action for each agent."""
        if not self.worlds:
            raise SpritecastError("this environment is closed; make a new one")
        entries = b",".join([self._entry(index, move) for index, move in moves.items()])
        results = send_steps(self._client._transport, b"[%b]" % entries)
        outcomes = [self._outcome(*move, result) for move, result in zip(moves.items(), results, strict=True)]
        for other in self._observers[1:]:
            seen = results
            if other.read != self._observers[0].read:
                seen = self._client.step({"world": each.world, "ticks": 0, "read": other.read} for each in results)
            for outcome, result in zip(outcomes, seen, strict=True):
                outcome.observations.append(other.observe(result))
        return outcomes

    def render(self) -> list[Frame]:
        results = self._client.step({"world": world.name, "ticks": 0, "read": {"frame": True}} for world in self.worlds)
        return [result.frame.copy() for result in results if result.frame is not None]

    def close(self) -> None:
        worlds, self.worlds = self.worlds, []
        if self._owns_client:
            self._client.close()
            return
        for world in worlds:
            try:
                world.remove()
            except ServerError as error:
                if error.status != 404:
                    raise


def _reward(data: object, agent: str) -> float:
    amount = data.get(agent, 0) if isinstance(data, dict) else data
    if not isinstance(amount, int | float):
        raise SpritecastError(f"a script has emitted the reward {data!r}; emit a number, or numbers by agent")
    return amount

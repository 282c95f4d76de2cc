#!/usr/bin/env python3
"""Drives the built-in scene `dashboard` with made-up figures, once a second: dashboard.py [SECONDS]"""

import itertools
import random
import sys
import time

import spritecast

WORLD = spritecast.Client().world("main")

# The id of each metric in the scene, and its usual value.
USUAL = {
    **{"sessions": 31_000, "latency": 210, "orders": 250, "errors": 15, "requests": 5_600},
    **{"europe": 760, "north-america": 640, "asia": 500, "south-america": 260, "africa": 170, "oceania": 100},
    **{"cpu": 62, "memory": 47, "disk": 74},
}


def measure(last: dict[str, float]) -> dict[str, float]:
    """A random walk about the usual values. Ask your own systems here."""
    return {name: (3 * last[name] + usual * random.uniform(0.4, 1.6)) / 4 for name, usual in USUAL.items()}


def show(values: dict[str, float]) -> None:
    """One batch, so that all the figures change in the same frame."""
    with WORLD.batch() as batch:
        for name, value in values.items():
            batch.patch(name, data={"value": round(value)})


values: dict[str, float] = dict(USUAL)
for _ in range(int(sys.argv[1])) if sys.argv[1:] else itertools.count():
    values = measure(values)
    show(values)
    time.sleep(1)

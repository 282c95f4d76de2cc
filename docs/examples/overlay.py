#!/usr/bin/env python3
"""Drives the built-in scene `overlay` through a made-up match: overlay.py [SECONDS]"""

import itertools
import random
import sys
import time

import spritecast

WORLD = spritecast.Client().world("main")
COLORS = {"northstand": "#5fd8a0", "offside_ed": "#ffc94d", "pixel_wren": "#c79bff", "kop_end": "#3fb6ff"}
MESSAGES = ["what a save 😮", "never offside!", "COME ON ⚽⚽", "just joined, what did I miss?", "gg 👏"]


def chat(user: str, message: str) -> None:
    bubble = f"chat-{time.time_ns()}"
    fade = [{"to": {"opacity": 1}, "duration": 0.2}, {"duration": 8}, {"to": {"opacity": 0}, "duration": 0.4}]
    look = {"shape": {"rect": "fit", "radius": 14}, "fill": "#0b1024d9", "layout": {"padding": [18, 10]}}
    text = [{"text": f"{user}  ", "weight": 700, "color": COLORS[user]}, message]
    with WORLD.batch() as batch:  # Everything in one batch shows in the same frame.
        batch.spawn(id=bubble, parent="chat", opacity=0, tween=fade, ttl=8.6, **look)
        batch.spawn(parent=bubble, text=text, size=24, wrap_width=440, max_lines=3)


def lower_third(title: str, caption: str) -> None:
    slide = [{"to": {"x": 64}, "duration": 0.7, "ease": "back"}, {"duration": 4}, {"to": {"x": -1100}, "duration": 0.5}]
    with WORLD.batch() as batch:
        batch.patch("title", text=title)
        batch.patch("caption", text=caption)
        batch.patch("third", tween=slide)


def goal(score: str) -> None:
    with WORLD.batch() as batch:
        batch.patch("score", text=score)
        batch.patch("alert", data={"text": "⚽ GOAL!"})


for second in range(int(sys.argv[1])) if sys.argv[1:] else itertools.count():
    chat(random.choice(list(COLORS)), random.choice(MESSAGES))
    if second % 10 == 0:
        goal(f"{3 + second // 10} – 1")
    if second % 10 == 2:
        lower_third("Number 9 scores again", f"Goal {12 + second // 10} of the season")
    time.sleep(1)

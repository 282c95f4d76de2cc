#!/usr/bin/env python3
"""A fleet map. Reads a CSV file with the columns time, vehicle, lat and lon, and glides a marker along each track.

Rows with the same time are one step. Steps are played in the order in which the file first names them.
"""

import argparse
import csv
import math
import sys
import time
from pathlib import Path

import spritecast

WIDTH, HEIGHT, MARGIN = 1920, 1080, 60
COLUMNS = ("time", "vehicle", "lat", "lon")
COLORS = ("#5ad1c4", "#ffc35c", "#ff8b8b", "#8fb4ff")

Step = dict[str, tuple[float, float]]


def read_steps(path: Path) -> list[Step]:
    """Reads a CSV file as spreadsheets save it: in any common encoding and separator, perhaps with a title row."""
    raw = path.read_bytes()
    try:
        text = raw.decode("utf-16" if raw[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig")
    except UnicodeDecodeError:
        text = raw.decode("cp1252", "replace")
    for separator in ",;\t|":
        reader = csv.reader(text.splitlines(keepends=True), delimiter=separator, skipinitialspace=True)
        headers = ([cell.strip().lower() for cell in row] for row in reader)
        if header := next((cells for cells in headers if set(COLUMNS) <= set(cells)), None):
            break
    else:
        sys.exit(f"{path}: no header row has the columns {', '.join(COLUMNS)}")
    steps: dict[str, Step] = {}
    for row in filter(lambda cells: "".join(cells).strip(), reader):
        try:
            when, vehicle, *place = (row[header.index(column)].strip() for column in COLUMNS)
            lat, lon = (float(degrees.replace(",", ".").replace("\N{MINUS SIGN}", "-")) for degrees in place)
        except (IndexError, ValueError):
            lat = lon = math.nan
        if not (abs(lat) <= 90 and abs(lon) <= 180 and when and vehicle) or "".join(row[len(header) :]).strip():
            sys.exit(f"{path}, line {reader.line_num}: expected a time, a vehicle, and lat and lon in degrees: {row}")
        steps.setdefault(when, {})[vehicle] = (lat, lon)
    return list(steps.values()) or sys.exit(f"{path}: there is no row under the header")


def play(steps: list[Step], seconds: float) -> None:
    lats, lons = zip(*(place for step in steps for place in step.values()), strict=True)
    mid_lat, mid_lon = (min(lats) + max(lats)) / 2, (min(lons) + max(lons)) / 2
    lon_scale = math.cos(math.radians(mid_lat))
    spans = (max(lons) - min(lons)) * lon_scale / (WIDTH - 2 * MARGIN), (max(lats) - min(lats)) / (HEIGHT - 2 * MARGIN)
    degrees_per_pixel = max(spans) or 1

    world = spritecast.Client().create("fleet", {"width": WIDTH, "height": HEIGHT, "background": "#0d1119"})
    print(world.page, flush=True)
    markers: dict[str, str] = {}
    for number, step in enumerate(steps):
        time.sleep(seconds if number > 1 else 0)
        with world.batch() as batch:
            for vehicle, (lat, lon) in step.items():
                x = WIDTH / 2 + (lon - mid_lon) * lon_scale / degrees_per_pixel
                y = HEIGHT / 2 - (lat - mid_lat) / degrees_per_pixel
                if marker := markers.get(vehicle):
                    # The server moves the marker on every tick, so one request a step is enough for the whole fleet.
                    batch.patch(marker, tween={"to": {"x": x, "y": y}, "duration": seconds})
                    continue
                marker = markers[vehicle] = f"marker-{len(markers)}"
                dot = {"shape": {"ellipse": [8, 8]}, "fill": COLORS[len(markers) % len(COLORS)], "anchor": [0.5, 0.5]}
                label = {"text": vehicle, "size": 10, "color": "#97a3b9", "x": 7, "anchor": [0, 0.5]}
                batch.spawn(id=marker, x=x, y=y, tags=["marker"], **dot)
                batch.spawn(parent=marker, tags=["label"], **label)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    parser.add_argument("--seconds", type=float, default=2, help="how long a step takes (2)")
    arguments = parser.parse_args()
    try:
        play(read_steps(arguments.file), arguments.seconds)
    except spritecast.SpritecastError as error:
        sys.exit(str(error))
    except (OSError, csv.Error) as error:
        sys.exit(f"{arguments.file}: {error}")

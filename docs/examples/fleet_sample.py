#!/usr/bin/env python3
"""Prints a CSV file for fleet.py: 2,000 made-up vans that drive about a city. Takes the number of steps (30)."""

import math
import random
import sys

random.seed(1)
vans = [(random.uniform(52.44, 52.60), random.uniform(13.16, 13.64), random.uniform(0, math.tau)) for _ in range(2000)]

print("time,vehicle,lat,lon")
for minute in range(int(sys.argv[1]) if len(sys.argv) > 1 else 30):
    for number, (lat, lon, heading) in enumerate(vans):
        print(f"{8 + minute // 60:02}:{minute % 60:02},V{number:04},{lat:.5f},{lon:.5f}")
        vans[number] = (lat + 0.003 * math.cos(heading), lon + 0.005 * math.sin(heading), random.gauss(heading, 0.7))

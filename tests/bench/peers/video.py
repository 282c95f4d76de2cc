"""x264 through ffmpeg: bytes and encoder CPU per tick, leaving out the first (key) frame."""

import json
import resource
import subprocess
import tempfile
from pathlib import Path

import pygame
from world import World, arguments

CODECS = {
    "lossless_ultrafast": "-c:v libx264rgb -qp 0 -preset ultrafast",
    "lossless_veryfast": "-c:v libx264rgb -qp 0 -preset veryfast",
    "crf23_veryfast": "-c:v libx264 -pix_fmt yuv420p -crf 23 -preset veryfast",
}


def children_cpu_ms() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return (usage.ru_utime + usage.ru_stime) * 1000


def encode(scene: Path, ticks: int, codec: str) -> tuple[list[int], float]:
    """Encode the first frame and `ticks` more; return the packet sizes and ffmpeg's CPU time."""
    world = World(scene)
    frame = pygame.Surface(world.view, depth=32)
    width, height = world.view
    command = (
        f"ffmpeg -v error -f rawvideo -pix_fmt bgr0 -s {width}x{height} -r {world.rate} -i - {codec}"
        " -tune zerolatency -threads 1 -x264-params keyint=infinite:scenecut=0 -f framecrc -"
    )
    start = children_cpu_ms()
    with tempfile.TemporaryFile("w+") as listing:
        with subprocess.Popen(command.split(), stdin=subprocess.PIPE, stdout=listing) as ffmpeg:
            assert ffmpeg.stdin
            for _ in range(ticks + 1):
                world.draw(frame)
                ffmpeg.stdin.write(frame.get_buffer().raw)
                world.step()
        listing.seek(0)
        sizes = [int(line.split(",")[4]) for line in listing if not line.startswith("#")]
    if ffmpeg.returncode or len(sizes) != ticks + 1:
        raise RuntimeError("ffmpeg did not write one packet for each frame")
    return sizes, children_cpu_ms() - start


def measure(scene: Path, ticks: int, codec: str) -> dict[str, float]:
    _, startup_ms = encode(scene, 0, codec)
    sizes, total_ms = encode(scene, ticks, codec)
    return {"bytes": round(sum(sizes[1:]) / ticks), "cpu_ms": round((total_ms - startup_ms) / ticks, 2)}


if __name__ == "__main__":
    args = arguments(__doc__).parse_args()
    results = {name: measure(args.scene, args.ticks, codec) for name, codec in CODECS.items()}
    print(json.dumps({"peer": "x264", "scene": args.scene.stem, "ticks": args.ticks, **results}))

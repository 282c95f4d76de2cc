"""Pictures as NumPy arrays. It is imported on first use, so that a script that reads no picture starts quickly."""

import struct

import numpy as np
from numpy.typing import NDArray

from ._http import Json

Frame = NDArray[np.uint8]


def from_bmp(file: bytes) -> Frame:
    """The server's BMP, which has BGRA rows from the bottom up, as RGBA rows from the top."""
    (offset,), (width, height) = struct.unpack_from("<I", file, 10), struct.unpack_from("<ii", file, 18)
    rows = np.frombuffer(file, np.uint8, 4 * width * height, offset).reshape(height, width, 4)
    return np.ascontiguousarray(rows[::-1, :, [2, 1, 0, 3]])


def from_step(body: bytes, offset: int, frame: Json) -> Frame:
    """A read-only view of one frame in the answer to a step."""
    shape = frame["height"], frame["width"], frame["length"] // (frame["height"] * frame["width"])
    return np.ndarray(shape, np.uint8, body, offset)

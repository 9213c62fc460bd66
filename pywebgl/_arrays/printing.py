"""Arrays as text, and as pictures in a notebook. Only the elements that are shown are read back."""

import struct
import zlib

import numpy as np

from .._lazy.node import TRACED
from .array import Array
from .indexing import take


def _shown(x: Array, separator: str = " ", prefix: str = "") -> str:
    settings = np.get_printoptions()
    edge, summarised = settings["edgeitems"], x.size > settings["threshold"]
    for axis, size in enumerate(x.shape):
        if summarised and size > 2 * edge + 1:  # one more than is shown, for NumPy to put "..." over
            x = take(x, np.arange(2 * edge + 1) - np.repeat([0, 2 * edge + 1], [edge + 1, edge]), axis)
    return np.array2string(x.numpy(), separator=separator, prefix=prefix, threshold=0 if summarised else None)


def describe(x: Array) -> str:
    name = type(x).__name__
    if x._node.depth >= TRACED:
        return f"{name}(traced by pw.compile, shape={x.shape}, dtype={x.dtype})"
    unclear = x.size == 0 or x.size > np.get_printoptions()["threshold"]
    shape = f", shape={x.shape}" if unclear else ""
    return (
        f"{name}({_shown(x, separator=', ', prefix=name + '(')}{shape}, dtype={x.dtype}, device={x.device!r})"
    )


def values_text(x: Array) -> str:
    if x._node.depth >= TRACED:
        return describe(x)
    return _shown(x) if x.ndim else str(x.numpy())


_LEAST_SIDE = 16  # anything smaller reads better as numbers

_MOST_SIDE = 1024

_COLOUR_TYPES = {1: 0, 3: 2, 4: 6}  # PNG's numbers for grey, RGB and RGBA, by channels


def as_png(x: Array) -> bytes | None:
    """A PNG file, or None if `x` does not look like a picture."""
    is_bytes = x.dtype == np.uint8
    if x.ndim == 3:
        fits = x.shape[2] in _COLOUR_TYPES and (is_bytes or x.dtype.kind == "f")
    else:
        fits = x.ndim == 2 and is_bytes
    if not fits or min(x.shape[:2]) < _LEAST_SIDE or x._node.depth >= TRACED:
        return None
    if not is_bytes and not ((x >= 0) & (x <= 1)).all():  # clipping would hide what the array holds
        return None
    step = -(-max(x.shape[:2]) // _MOST_SIDE)
    pixels = np.atleast_3d(x[::step, ::step].numpy())
    return _encode(pixels if is_bytes else np.rint(pixels.astype(np.float32) * 255).astype(np.uint8))


def _encode(pixels: np.ndarray) -> bytes:
    height, width, channels = pixels.shape
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # each starts with its filter: 0, none
    chunks = (
        b"IHDR" + struct.pack(">IIBB3x", width, height, 8, _COLOUR_TYPES[channels]),
        b"IDAT" + zlib.compress(rows.tobytes()),
        b"IEND",
    )
    framed = (struct.pack(">I", len(c) - 4) + c + struct.pack(">I", zlib.crc32(c)) for c in chunks)
    return b"\x89PNG\r\n\x1a\n" + b"".join(framed)

"""Pictures into arrays, and arrays onto canvases."""

import functools
import math
import os
from pathlib import Path
from typing import Any

import numpy as np

from ._arrays import Array, core
from ._arrays.convert import ArrayLike, as_array
from ._arrays.elementwise import clip, isnan, rint, where
from ._arrays.reductions import widened
from ._arrays.shapes import within_size_limit
from ._ir import Backend, Graphics, has_graphics
from ._ir.dtypes import INT32, UINT8
from ._lazy import state
from ._lazy.node import held

__all__ = ["draw", "from_image", "load_image"]

_LARGEST_CANVAS_SIDE = 16384  # past this a browser may give a blank canvas, and no error

# Evenly spaced colours. viridis and magma are by Nathaniel Smith, Stefan van der Walt and Eric Firing (CC0).
_COLOUR_MAPS = {
    "gray": "000000 ffffff",
    "magma": """000004 090720 1a1042 311165 4a1079 621980 792282 912b81 aa337d
                c23b75 d9466b ec5860 f7725c fc8e64 feaa74 fec68a fde2a3 fcfdbf""",
    "viridis": """440154 481769 472a7a 433d84 3d4e8a 355e8d 2e6d8e 297b8e 23898e
                  1f978b 21a585 2eb37c 46c06f 65cb5e 89d548 b0dd2f d8e219 fde725""",
}


def from_image(source: Any, *, channels: int = 3) -> Array:
    """A picture's pixels as uint8 (H, W, 3), or with `channels=4` as RGBA. They never enter Python's memory.

    `source` is an image or video element, a canvas, an `ImageBitmap`, an `ImageData` or a `VideoFrame`.
    The top row comes first, and colours are in sRGB, not premultiplied. For a file, use `load_image`.
    """
    return _imported("from_image", source, channels)


async def load_image(file: Any, *, channels: int = 3) -> Array:
    """A picture file's stored colours, turned upright, as uint8 (H, W, 3), or with `channels=4` as RGBA.

    `file` is a path, bytes, a `Blob`, a `File`, or the response of `js.fetch` or `pyfetch`. The browser
    decodes it, so it may be a JPEG, PNG, WebP, AVIF, GIF or BMP.
    """
    backend = _webgl("load_image", state.backend)
    if isinstance(file, str) and file.startswith(("http:", "https:", "blob:", "data:")):
        raise ValueError("load_image: a string is a path. For a URL, pass `await js.fetch(url)`")
    if isinstance(file, str | os.PathLike):
        file = Path(file).read_bytes()
    elif isinstance(file, bytearray | memoryview):
        file = bytes(file)
    bitmap = await backend.decode_picture(getattr(file, "js_response", file))
    try:
        return _imported("load_image", bitmap, channels)
    finally:
        bitmap.close()


def _imported(op: str, source: Any, channels: int) -> Array:
    if channels not in (3, 4):
        raise ValueError(f"{op}: channels is 3 for RGB or 4 for RGBA, not {channels!r}")
    backend = _webgl(op, state.backend)
    shape = (*backend.measure_picture(source), int(channels))
    within_size_limit(op, shape)
    return Array(held(backend.import_picture(source, shape), shape, UINT8, backend))


def draw(
    x: ArrayLike,
    canvas: Any,
    *,
    cmap: Any = None,
    vmin: ArrayLike | None = None,
    vmax: ArrayLike | None = None,
) -> None:
    """Show (H, W) or (H, W, 1) values, (H, W, 3) RGB or (H, W, 4) RGBA on a canvas, resized to fit.

    `vmin` and `vmax` are the values of no and full intensity: by default 0 and 1, or 0 and 255 for
    integers. Single values are grey, or coloured by `cmap`: "viridis", "magma", or an (N, 3) or (N, 4)
    table of colours. A pixel with a single value of NaN is transparent.
    """
    x = as_array("draw", x)
    backend = _webgl("draw", core.backend_of(x))
    channels = 1 if x.ndim == 2 else x.shape[2] if x.ndim == 3 else None
    if channels not in (1, 3, 4):
        raise ValueError(f"draw: the shape must be (H, W) or (H, W, C) with C 1, 3 or 4, not {x.shape}")
    if x.size == 0 or max(x.shape) > _LARGEST_CANVAS_SIDE:
        raise ValueError(f"draw: a canvas has sides from 1 to {_LARGEST_CANVAS_SIDE}, not {x.shape[:2]}")
    if channels == 1:
        level = _level(core.reshape(x, (*x.shape[:2], 1)), vmin, vmax)
        rgba = _coloured(level, _table("gray" if cmap is None else cmap, x))
    elif cmap is None:
        rgba = _rgba(x, vmin, vmax)
    else:
        raise ValueError(f"draw: a colour map needs one value for each pixel, not {channels}")
    core.compute([rgba])
    backend.show_picture(rgba._node.data, canvas)


def _webgl(op: str, backend: Backend) -> Graphics:
    if state.trace is not None:
        raise RuntimeError(f"{op}: a replay would not do this again; call it outside pw.compile")
    if not has_graphics(backend):
        raise ValueError(f"{op}: pictures need the webgl backend, not {backend.name}")
    return backend


def _level(x: Array, vmin: Any, vmax: Any) -> Array:
    """`x` as floats, 0 at `vmin` and 1 at `vmax`."""
    low = 0.0 if vmin is None else vmin
    high = (255.0 if x.dtype.kind in "iu" else 1.0) if vmax is None else vmax
    low, high = [widened(v) if isinstance(v, Array) else float(v) for v in (low, high)]
    span = high - low
    if isinstance(span, Array):
        span = where(span == 0, 1.0, span)  # a flat picture scaled to its own extremes
    elif span == 0 or not math.isfinite(span):
        raise ValueError(f"draw: vmin and vmax must be finite and differ, not {low} and {high}")
    return (widened(x) - low) / span


def _rgba(x: Array, vmin: Any = None, vmax: Any = None) -> Array:
    """Colours along the last axis, as four bytes."""
    if x.dtype != UINT8 or vmin is not None or vmax is not None:
        x = core.cast(rint(clip(_level(x, vmin, vmax), 0, 1) * 255), UINT8)
    if x.shape[-1] == 4:
        return x
    padded = core.window(x, [0] * x.ndim, (*x.shape[:-1], 4))
    return where(core.coordinate(padded, x.ndim - 1) < 3, padded, 255)


def _table(cmap: Any, like: Array) -> Array:
    if isinstance(cmap, str):
        if cmap not in _COLOUR_MAPS:
            raise ValueError(f"draw: there is no colour map {cmap!r}; choose from {', '.join(_COLOUR_MAPS)}")
        cmap = _named_table(cmap)
    table = as_array("draw", cmap, like)
    if table.ndim != 2 or table.shape[1] not in (3, 4) or table.size == 0:
        raise ValueError(f"draw: a table of colours has the shape (N, 3) or (N, 4), not {table.shape}")
    return _rgba(table)


@functools.cache
def _named_table(name: str) -> np.ndarray:
    stops = np.frombuffer(bytes.fromhex(_COLOUR_MAPS[name]), UINT8).reshape(-1, 3)
    channels = [np.interp(np.arange(256), np.linspace(0, 255, len(stops)), channel) for channel in stops.T]
    return np.stack([*channels, np.full(256, 255)], 1).round().astype(UINT8)


def _coloured(level: Array, table: Array) -> Array:
    """Each colour of the table stands for an equal share of [0, 1]."""
    count = table.shape[0]
    row = where(isnan(level), -1, core.cast(clip(level * count, 0, count - 1), INT32))
    return where(row < 0, 0, core.gather(table, row * 4 + core.coordinate(table, 1)))

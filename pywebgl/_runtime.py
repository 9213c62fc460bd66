"""Choosing a backend, and asking how it is doing."""

import numbers
import sys
from typing import Any

from ._backends.numpy import NumpyBackend
from ._backends.webgl import WebGLBackend
from ._backends.webgl.profiling import Profile
from ._lazy import backlog, state

__all__ = ["export_tuning", "info", "load_tuning", "profile", "set_backend", "set_memory_limit", "stats"]

_webgl = WebGLBackend()
state.backends.update(numpy=NumpyBackend(), webgl=_webgl)
state.backend = state.backends["webgl" if sys.platform == "emscripten" else "numpy"]


def set_backend(name: str) -> None:
    """Put new arrays on "webgl" or "numpy". Existing arrays stay where they are, and the two do not mix."""
    backend = state.backend_named(name)
    backend.info()  # raises here, not at some later array, if there is no WebGL2
    state.backend = backend


def set_memory_limit(limit: int | None) -> None:
    """Cap the GPU memory in use, in bytes; None lifts the cap. Going past it raises `MemoryError`."""
    if limit is not None and not isinstance(limit, numbers.Real):
        raise TypeError(f"set_memory_limit: the limit is a number of bytes or None, not {limit!r}")
    if limit is not None and not limit >= 0:
        raise ValueError(f"set_memory_limit: the limit is a number of bytes, not {limit}")
    _webgl.set_memory_limit(limit)
    backlog.fit_to_limit(limit)


def info() -> dict[str, Any]:
    """The `backend` of new arrays, its `renderer` and its `limits`."""
    return state.backend.info()


def stats() -> dict[str, int]:
    """What WebGL has done and holds.

    `draws`, `programs` (compiled), `crossings` (calls into JavaScript), `uploaded_bytes` and `read_bytes`
    count from the start. `gpu_bytes` is the memory held now, the pool of spare textures included.
    """
    return _webgl.stats()


def profile() -> Profile:
    """Measure the kernels that run inside a `with` or `async with` block. Print the result for a table.

    Arrays are lazy, so read the result inside the block. `async with` uses the GPU's own timers where
    the browser offers them. Otherwise each kernel is waited for, which adds a little to its time.
    """
    return Profile(_webgl.polled_device)


def export_tuning() -> str:
    """What `compile(..., tune=True)` has found on this device, as text to store for `load_tuning`."""
    return _webgl.tuning.export(_webgl.device)


def load_tuning(text: str | bytes) -> bool:
    """Use stored choices. Returns False, and ignores them, if they are for another renderer or version."""
    return _webgl.tuning.load(_webgl.device, text)

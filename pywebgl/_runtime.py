"""Choosing a backend, and asking how it is doing."""

import sys
from typing import Any

from ._backends.numpy import NumpyBackend
from ._backends.webgl import WebGLBackend
from ._graph import state
from ._primitives import Backend

__all__ = ["info", "set_backend", "set_memory_limit", "stats"]

_webgl = WebGLBackend()
_BACKENDS: dict[str, Backend] = {"numpy": NumpyBackend(), "webgl": _webgl}
state.backend = _BACKENDS["webgl" if sys.platform == "emscripten" else "numpy"]


def backend_named(name: str) -> Backend:
    if name not in _BACKENDS:
        raise ValueError(f"there is no backend {name!r}: choose 'webgl' or 'numpy'")
    return _BACKENDS[name]


def set_backend(name: str) -> None:
    """Put new arrays on "webgl" or "numpy". Existing arrays stay where they are, and the two do not mix."""
    backend = backend_named(name)
    backend.info()  # raises here, not at some later array, if there is no WebGL2
    state.backend = backend


def set_memory_limit(limit: int | None) -> None:
    """Cap the GPU memory in use, in bytes; None lifts the cap. Going past it raises `MemoryError`."""
    if limit is not None and limit < 0:
        raise ValueError(f"set_memory_limit: the limit is a number of bytes, not {limit}")
    _webgl.set_memory_limit(limit)


def info() -> dict[str, Any]:
    """The `backend` of new arrays, its `renderer` and its `limits`."""
    return state.backend.info()


def stats() -> dict[str, int]:
    """What WebGL has done and holds.

    `draws`, `programs` (compiled), `crossings` (calls into JavaScript), `uploaded_bytes` and `read_bytes`
    count from the start. `gpu_bytes` is the memory held now, the pool of spare textures included.
    """
    return _webgl.stats()

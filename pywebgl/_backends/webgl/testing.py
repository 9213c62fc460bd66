"""What test suites need from the backend."""

from ..._graph import state
from .backend import WebGLBackend
from .device import Device


def current_device() -> Device:
    assert isinstance(state.backend, WebGLBackend)
    return state.backend.device


def poison_pool() -> None:
    """Fill each texture with NaN whenever the pool hands it out, so that stale reads show."""
    current_device().pool.poisoned = True

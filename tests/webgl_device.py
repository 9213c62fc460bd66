"""The WebGL device that the page is using."""

from pywebgl._backends.webgl.backend import WebGLBackend
from pywebgl._graph import state


def current_device():
    assert isinstance(state.backend, WebGLBackend)
    return state.backend.device


def poison_pool():
    """Fill each texture with NaN whenever the pool hands it out, so that stale reads show."""
    current_device().pool.poisoned = True

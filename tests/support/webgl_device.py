"""The WebGL device that the page is using."""

import functools

from pywebgl._backends.webgl.backend import WebGLBackend
from pywebgl._backends.webgl.device import Device
from pywebgl._lazy import state


def current_device():
    assert isinstance(state.backend, WebGLBackend)
    return state.backend.device


@functools.cache
def poison_pools():
    """Fill each texture with NaN whenever a pool hands it out, in this context and in all that replace it."""
    open_device = Device.__init__

    def open_poisoned(device, *arguments):
        open_device(device, *arguments)
        device.pool.poisoned = True

    Device.__init__ = open_poisoned
    current_device().pool.poisoned = True


def plan_as(monkeypatch, **traits):
    """For one test, change the description of the device."""
    device = current_device()
    monkeypatch.setattr(device, "traits", device.traits._replace(**traits))
    monkeypatch.setattr(state.backend, "_planner", None)

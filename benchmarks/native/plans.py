"""WebGL backends on native GL, each planning by its own description of the device."""

import ast
from contextlib import AbstractContextManager, ExitStack
from typing import Any
from unittest.mock import patch

from pywebgl import _runtime
from pywebgl._arrays.random_bits import Stream
from pywebgl._backends.webgl import WebGLBackend
from pywebgl._backends.webgl.device import context as device_module
from pywebgl._backends.webgl.traits import Traits
from pywebgl._lazy import state
from pywebgl._random import shared_stream

from . import gl, player, stages
from .gl import Context
from .player import Player

DEFAULT = "default"
FIELDS = ("renderer", *Traits._fields)
_LIMITS = {"side": "texture_side", "layers": "layers", "targets": "targets", "tile": "targets"}

# `compile` traces again when anything changes that Python outside pywebgl read during the trace. It cannot
# see into player.js, and must not see into what takes its place.
for _module in (gl, player, stages):
    _module.__name__ = f"pywebgl.{_module.__name__}"


def changes_of(plan: str) -> dict[str, Any]:
    """What a plan such as "tile=4,lanes=32768" changes in the device's description."""
    changes = {}
    for change in plan.split(",") if plan != DEFAULT else ():
        field, _, text = change.partition("=")
        if field not in FIELDS or not text:
            raise ValueError(f"{change!r} is not FIELD=VALUE, with a field of {', '.join(FIELDS)}")
        try:
            changes[field] = text if field == "renderer" else ast.literal_eval(text)
        except (ValueError, SyntaxError):
            raise ValueError(f"{field} takes a number, True or False, not {text!r}") from None
    return changes


def neighbours(traits: Traits) -> list[str]:
    """The default plan, and those that differ from it in one way."""
    lanes = (8192,) if traits.has_few_lanes else (traits.lanes // 8, traits.lanes * 4, traits.lanes * 16)
    return [
        DEFAULT,
        *(f"lanes={count}" for count in lanes),
        *(f"tile={count}" for count in (8, 4, 2) if traits.tile != count <= traits.targets),
        f"sampled={not traits.sampled}",
        f"safe_cost={traits.safe_cost * 8}",
    ]


def open_backend(context: Context, plan: str = DEFAULT) -> WebGLBackend:
    """A new backend, with no textures or programs of any other's."""
    changes = changes_of(plan)
    for field, limit in _LIMITS.items():
        if changes.get(field, 0) > context.limits[limit]:
            raise ValueError(f"{field} can be at most {context.limits[limit]} on {context.renderer}")
    return backend_on(Player(context, changes.pop("renderer", context.renderer)), **changes)


def backend_on(stand_in: object, **changes: Any) -> WebGLBackend:
    """A new backend that takes `stand_in` for player.js, with `changes` to its description of the device."""
    backend = WebGLBackend()
    with patch.object(device_module, "_script", lambda name: lambda *parts: stand_in):
        device = backend.device
    traits = device.traits._replace(**changes)
    device.traits = traits._replace(tile=min(traits.tile, traits.targets))
    shared_stream._states |= Stream("seed", 0, [backend])._states  # layers draw their first weights from it
    return backend


def using(backend: WebGLBackend) -> ExitStack:
    """Make `backend` the one that "webgl" names, and put new arrays on it, until the result is closed."""
    stack = ExitStack()
    stack.enter_context(patch.object(_runtime, "_webgl", backend))
    stack.enter_context(patch.object(state, "backend", backend))
    stack.enter_context(patch.dict(state.backends, webgl=backend))
    return stack


def on_numpy() -> AbstractContextManager[object]:
    """Put new arrays on the NumPy backend, within a block."""
    return patch.object(state, "backend", state.backends["numpy"])

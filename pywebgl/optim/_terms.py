"""The terms that several update rules share."""

from collections.abc import Mapping
from typing import Any

from .._arrays import reductions
from .._arrays.array import Array
from .._arrays.elementwise import sqrt
from ._group import Factor

Settings = Mapping[str, Any]
State = dict[str, Array]


def with_decay(grad: Array, x: Array, settings: Settings) -> Array:
    """Weight decay as part of the gradient."""
    return grad + x * settings["weight_decay"].value if settings["weight_decay"] else grad


def shrunk(x: Array, rate: Array, settings: Settings) -> Array:
    """Weight decay apart from the gradient."""
    return x - x * settings["weight_decay"].value * rate if settings["weight_decay"] else x


def decayed(x: Array, grad: Array, rate: Array, settings: Settings, decoupled: bool) -> tuple[Array, Array]:
    return (shrunk(x, rate, settings), grad) if decoupled else (x, with_decay(grad, x, settings))


def average(state: State, name: str, value: Array, memory: Factor | float) -> Array:
    memory = memory if isinstance(memory, Factor) else Factor.of(memory)
    state[name] = memory.value * state[name] + memory.rest * value
    return state[name]


def root_mean_square(x: Array) -> Array:
    return sqrt(reductions.mean(x * x))

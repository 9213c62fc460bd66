"""Random bits from a counter: an element is a hash of a key, the number of the draw, and its position.

The key and the counter are arrays, so `compile` treats them like any other state.
"""

import math
import os
import struct
from collections.abc import Iterable
from typing import Any

import numpy as np

from .._ir import Backend, Shape
from .._ir.dtypes import FLOAT32, UINT32
from .._lazy import record, state
from .._lazy.damage import is_lost
from .._lazy.node import CONSTANT
from . import core
from .array import Array
from .elementwise.bits import HASH, SCALE, right_shift
from .elementwise.table import apply_row
from .placement import assign


class _Position(Array):
    """A word of a stream's state. A call that fails has still used up its numbers."""

    __slots__ = ()
    _undoable = False


class Stream:
    """A sequence of draws. Each backend has its own position in it."""

    def __init__(self, op: str, seed: Any, backends: Iterable[Backend]) -> None:
        self._words = words = _seed_words(op, seed)
        self._children = 0
        # Made now for every backend, at no cost: a first use may come inside a trace, which is too late.
        self._states = {backend: _constants(words, backend) for backend in backends}

    def child_seed(self) -> list[int]:
        if state.trace is not None:
            raise RuntimeError("spawn: a replay would repeat these generators; call it outside pw.compile")
        self._children += 1
        return [*self._words, self._children]

    def position(self) -> tuple[int, ...]:
        words = self._states[state.backend]
        if any(is_lost(word._value) for word in words):
            self._replace_lost(*words)
        return tuple([int(word) for word in core.read(words)])

    def seed(self, op: str, seed: Any) -> None:
        self.move_to(_seed_words(op, seed))

    def move_to(self, words: list[int]) -> None:
        self._words, self._children = words, 0
        for backend in self._states if state.trace is None else [state.backend]:
            for target, value in zip(self._states[backend], _constants(words, backend), strict=True):
                assign(target, value)

    def bits(self, shape: Shape, like: Array | None = None) -> Array:
        """uint32 values, on `like`'s backend."""
        key, counter = self._states[core.backend_of(like)]
        if is_lost(key._value) or is_lost(counter._value):
            self._replace_lost(key, counter)
        result = apply_row(HASH, _positions(shape, key), key, counter)
        assign(counter, _advanced(counter))
        return result

    def _replace_lost(self, key: Array, counter: Array) -> None:
        """If only the GPU knew the position, go on under a new key, so that no number comes twice."""
        if key._value.op is counter._value.op is CONSTANT:
            words = [int(key._value.value), int(counter._value.value)]
        else:
            self._words = words = _seed_words("random", self._words)
        for target, word in zip((key, counter), words, strict=True):
            # Past any open trace, whose replays would otherwise each start from here.
            target._value = record.constant(word, (), UINT32, target._value.backend)

    def unit(self, shape: Shape, like: Array | None = None, digits: int = 24) -> Array:
        """float32 multiples of `2 ** -digits` in [0, 1)."""
        return core.cast(right_shift(self.bits(shape, like), 32 - digits), FLOAT32) * 2.0**-digits

    def below(self, count: Array, shape: Shape) -> Array:
        """uint32 values under `count`, where 0 stands for 2**32. The bias is below 2**-32."""
        return apply_row(SCALE, self.bits(shape, count), self.bits(shape, count), count)


def _positions(shape: Shape, like: Array) -> Array:
    """Each element's place in the draw. Under `vmap` that is its place in the whole batch."""
    count = math.prod(shape)
    position = core.cast(core.reshape(core.iota((count,), 0, like), shape), UINT32)
    for number, examples in reversed(state.examples):
        position, count = position + Array(number) * (count % 2**32), count * examples
    return position


def _seed_words(op: str, seed: Any) -> list[int]:
    if seed is None and state.trace is not None:
        raise RuntimeError(f"{op}: a replay would repeat this fresh seed; call it outside pw.compile")
    if seed is None:  # importing numpy.random takes a tenth of a second in a page
        return list(struct.unpack("II", os.urandom(8)))
    try:
        words: list[int] = np.random.SeedSequence(seed).generate_state(2).tolist()
    except (TypeError, ValueError) as error:
        message = f"{op}: a seed is None, a non-negative integer or a sequence of them, not {seed!r}"
        raise type(error)(message) from None
    return words


def _constants(words: list[int], backend: Backend) -> list[Array]:
    return [_Position(record.constant(word, (), UINT32, backend)) for word in words]


def _advanced(counter: Array) -> Array:
    """`counter + 1` as a single sum, since each length of a chain of sums would be another shader."""
    node = counter._node
    if node.op is CONSTANT:
        return core.constant((node.value + 1) % 2**32, (), UINT32, counter)
    if node.inputs:
        base, steps = node.inputs
        return Array(base) + (steps.value + 1) % 2**32
    return counter + 1

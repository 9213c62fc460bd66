"""One call of a distribution: its checked parameters, its shape, and the simplest random numbers."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import ArrayLike, as_array, converted, first_array, nested_array
from .._arrays.elementwise import cos, log, minimum, sqrt, where
from .._arrays.indexing import index_array
from .._arrays.operands import require
from .._arrays.random_bits import Stream
from .._arrays.reductions import widened
from .._arrays.shapes import as_shape, broadcast_shape
from .._ir import Shape
from .._ir.dtypes import FLOAT32, FLOAT64

# What a parameter must be. Each test works on host data and on arrays, and NaN fails it.
Rule = tuple[str, Callable[[Any], Any]]
ANY: Rule = ("a number", lambda x: True)
POSITIVE: Rule = ("positive", lambda x: x > 0)
NOT_NEGATIVE: Rule = ("zero or more", lambda x: x >= 0)
PROBABILITY: Rule = ("from 0 to 1", lambda x: (x >= 0) & (x <= 1))

# Several rounds of a sampler are drawn as one array, up to this many elements.
_AT_ONCE = 2**22


def result_shape(op: str, size: Any, *parameters: Shape) -> Shape:
    if size is None:
        return broadcast_shape(op, (), *parameters)
    shape = as_shape(op, size)
    if broadcast_shape(op, shape, *parameters) != shape:
        raise ValueError(f"{op}: parameters of shapes {parameters} do not fit the size {shape}")
    return shape


class Draw:
    """`parameters` holds the named values as float32 arrays, and `given` as they came, for further checks."""

    def __init__(self, op: str, stream: Stream, size: Any, **named: tuple[ArrayLike, Rule]) -> None:
        self.op, self.stream, self._size = op, stream, size
        self.like = first_array([nested_array(value) for value, _ in named.values()])
        self.given = [index_array(op, value, self.like) for value, _ in named.values()]
        self.parameters = [converted(op, value, FLOAT32, self.like) for value in self.given]
        self.shape = result_shape(op, size, *[x.shape for x in self.parameters])
        self._checks: list[tuple[Array, str]] = []
        for (name, (_, (words, test))), value in zip(named.items(), self.given, strict=True):
            self.require(test(value), f"{name} must be {words}")

    def require(self, holds: Any, message: str) -> None:
        """Raise ValueError unless `holds`: now for host data, and else when the result is read."""
        if isinstance(holds, Array):
            self._checks.append((holds, f"{self.op}: {message}"))
        elif not np.all(holds):
            raise ValueError(f"{self.op}: {message}")

    def result(self, x: Array, dtype: Any = None) -> Array:
        """As in NumPy, `size=None` gives a scalar and `size=()` an array."""
        for holds, message in self._checks:
            x = require(x, holds, message)
        return converted(self.op, x, dtype, None)._mutable(self._size is not None)

    def exact(self, at: int) -> Array:
        """A parameter that only moves or scales the result, in float64 if it needs that."""
        return widened(as_array(self.op, self.given[at], self.like))

    def with_shape(self, shape: Shape) -> "Draw":
        """The same source of numbers, for an intermediate of another shape."""
        other = Draw(self.op, self.stream, None)
        other.shape, other.like = shape, self.like
        return other

    def bits(self) -> Array:
        return self.stream.bits(self.shape, self.like)

    def unit(self, dtype: np.dtype = FLOAT32) -> Array:
        """Spread evenly over [0, 1), with as many digits as `dtype` has."""
        if dtype != FLOAT64:
            return core.cast(self.stream.unit(self.shape, self.like, np.finfo(dtype).nmant + 1), dtype)
        # One draw, whose first half is what float32 would get.
        high, low = self.stream.bits((2, *self.shape), self.like)
        return core.cast(high, dtype) * 2.0**-32 + core.cast(low >> 11, dtype) * 2.0**-53

    def inside(self) -> Array:
        """Spread evenly over (0, 1), so that logarithms and quotients are finite. It is finest near 0."""
        return minimum((core.cast(self.bits(), FLOAT32) + 0.5) * 2.0**-32, 1 - 2.0**-24)

    def exponential(self) -> Array:
        return -log(self.inside())

    def sign(self) -> Array:
        return where(self.bits() < 2**31, 1.0, -1.0)

    def gaussian(self, dtype: np.dtype = FLOAT32) -> Array:
        """The Box-Muller transform."""
        radius = sqrt(-2.0 * log(1.0 - self.unit(dtype)))
        return radius * cos(self.unit(dtype) * math.tau)

    def first_accepted(
        self, rounds: int, propose: Callable[["Draw"], tuple[Array, Array]], otherwise: Array
    ) -> Array:
        """Rejection sampling with a fixed amount of work, which `compile` can trace.

        `propose` gives candidates and whether each is accepted. Callers choose `rounds` so that an element
        is left with `otherwise` less than once in 10**9 times.
        """
        count = math.prod(self.shape)
        result, together = core.broadcast(otherwise, self.shape), _AT_ONCE // max(count, 1)
        together = min(max(together, 1), rounds)
        for _ in range(-(-rounds // together)):
            values, accepted = propose(self.with_shape((together, *self.shape)))
            first = where(accepted, core.coordinate(accepted, 0), together).min(0)
            place = core.reshape(core.iota((count,), 0, values), self.shape)
            result = where(
                first < together, core.gather(values, minimum(first, together - 1) * count + place), result
            )
        return result

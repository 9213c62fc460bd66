"""Generators, and the stream behind `pw.random`'s functions."""

import math
import operator
from typing import Any

import numpy as np

from ._arrays import Array, core, elementwise
from ._arrays.convert import ArrayLike, as_array
from ._arrays.cumulative import cumulative_sum
from ._arrays.dtypes import as_dtype, is_scalar
from ._arrays.indexing import take
from ._arrays.placement import assign
from ._arrays.random_bits import Stream
from ._arrays.shapes import as_axis, as_shape, broadcast_shape
from ._arrays.sorting import argsort, searchsorted
from ._ir import Shape
from ._ir.dtypes import BOOL, FLOAT32, INT32, INTEGER_RANGES, UINT32
from ._lazy import state


class Generator:
    """A stream of random arrays of its own. Make one with `default_rng`.

    With `size=None`, a result has the shape of the parameters: rank 0 if they are scalars.
    """

    def __init__(self, seed: Any = None) -> None:
        self._stream = Stream("default_rng", seed, state.backends.values())

    def random(self, size: Any = None, dtype: Any = FLOAT32) -> Array:
        """Floats spread evenly over [0, 1)."""
        dtype = _float_type("random", dtype)
        unit = self._stream.unit(_shape("random", size), digits=np.finfo(dtype).nmant + 1)
        return _sized(core.cast(unit, dtype), size)

    def uniform(self, low: ArrayLike = 0.0, high: ArrayLike = 1.0, size: Any = None) -> Array:
        """Floats spread evenly from `low` to `high`."""
        (low, high), shape, like = _parameters("uniform", size, low, high)
        return _sized(self._stream.unit(shape, like) * (high - low) + low, size)

    def standard_normal(self, size: Any = None, dtype: Any = FLOAT32) -> Array:
        """Gaussian floats of mean 0 and standard deviation 1."""
        dtype = _float_type("standard_normal", dtype)
        return _sized(core.cast(self._gaussian(_shape("standard_normal", size), None), dtype), size)

    def normal(self, loc: ArrayLike = 0.0, scale: ArrayLike = 1.0, size: Any = None) -> Array:
        """Gaussian floats of mean `loc` and standard deviation `scale`."""
        if not isinstance(scale, Array) and np.any(np.less(scale, 0)):
            raise ValueError("normal: the scale is negative")
        (loc, scale), shape, like = _parameters("normal", size, loc, scale)
        return _sized(self._gaussian(shape, like) * scale + loc, size)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = INT32, endpoint: bool = False
    ) -> Array:
        """Integers in [low, high), or [0, low) without `high`. `endpoint` includes the upper bound."""
        return self._integers("integers", low, high, size, dtype, endpoint)

    def permutation(self, x: ArrayLike, axis: int = 0) -> Array:
        """`x` in a random order along `axis`; for an integer, `arange(x)` in a random order."""
        items, count = _population("permutation", x, axis)
        order = self._order(count, items)
        return order if items is None else take(items, order, axis=axis)

    def shuffle(self, x: Array, axis: int = 0) -> None:
        """Put `x` in a random order along `axis`, in place."""
        if not isinstance(x, Array):
            raise TypeError(
                f"shuffle: only a pywebgl array can be changed in place, not a {type(x).__name__}"
            )
        assign(x, self.permutation(x, as_axis("shuffle", axis, x.ndim)))

    def choice(
        self, a: ArrayLike, size: Any = None, replace: bool = True, p: ArrayLike | None = None, axis: int = 0
    ) -> Array:
        """A sample of `a` along `axis`, or of `arange(a)`, with equal probabilities or those in `p`."""
        items, count = _population("choice", a, axis)
        shape = _shape("choice", size)
        wanted = math.prod(shape)
        if wanted > count and (count == 0 or not replace):
            raise ValueError(f"choice: cannot take {wanted} out of {count}")
        if p is not None:
            chosen = self._weighted(
                _probabilities(p, count, 1 if replace else wanted, items), wanted, replace
            )
        elif replace:
            chosen = core.cast(self._stream.below(core.constant(count, (), UINT32, items), (wanted,)), INT32)
        else:
            chosen = self._order(count, items)[:wanted]
        chosen = core.reshape(core.snapshot(chosen), shape)
        return _sized(chosen if items is None else take(items, chosen, axis=axis), size)

    def _gaussian(self, shape: Shape, like: Array | None) -> Array:
        """The Box-Muller transform."""
        radius = elementwise.sqrt(-2.0 * elementwise.log(1.0 - self._stream.unit(shape, like)))
        return radius * elementwise.cos(self._stream.unit(shape, like) * math.tau)

    def _integers(self, op: str, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool) -> Array:
        dtype = as_dtype(op, dtype)
        if dtype.kind == "f":
            raise TypeError(f"{op}: {dtype} is not an integer type")
        if high is None:
            low, high = 0, low
        first, last = _integer_bounds(op, low, high, dtype, endpoint)
        shape = _shape(op, size, first.shape, last.shape)
        count, start = [as_array(op, np.asarray(x % 2**32, UINT32)) for x in (last - first + 1, first)]
        return _sized(core.cast(self._stream.below(count, shape) + start, dtype), size)

    def _order(self, count: int, like: Array | None) -> Array:
        return argsort(self._stream.bits((count,), like))

    def _weighted(self, p: Array, wanted: int, replace: bool) -> Array:
        if not replace:  # the first to finish a race of exponential waiting times
            waits = -elementwise.log1p(-self._stream.unit(p.shape, p))
            return argsort(elementwise.where(p > 0, waits / p, math.inf))[:wanted]
        # Integer sums are the same on every backend.
        edges = cumulative_sum(core.cast(elementwise.rint(p * 2.0**31), UINT32))
        return searchsorted(edges, self._stream.below(edges[-1], (wanted,)), side="right")


def _sized(x: Array, size: Any) -> Array:
    """As in NumPy, `size=None` gives a scalar and `size=()` an array."""
    return core.snapshot(x)._mutable(size is not None)


def _float_type(op: str, dtype: Any) -> np.dtype:
    result = as_dtype(op, dtype)
    if result.kind != "f":
        raise TypeError(f"{op}: {result} is not a float type")
    return result


def _shape(op: str, size: Any, *parameters: Shape) -> Shape:
    if size is None:
        return broadcast_shape(op, (), *parameters)
    shape = as_shape(op, size)
    if broadcast_shape(op, shape, *parameters) != shape:
        raise ValueError(f"{op}: parameters of shapes {parameters} do not fit the size {shape}")
    return shape


def _parameters(op: str, size: Any, *values: ArrayLike) -> tuple[list[Any], Shape, Array | None]:
    """The parameters as floats, the result's shape, and an array whose backend it will be on."""
    like = next((x for x in values if isinstance(x, Array)), None)
    floats = [float(x) if is_scalar(x) else core.cast(as_array(op, x, like), FLOAT32) for x in values]
    return floats, _shape(op, size, *[x.shape for x in floats if isinstance(x, Array)]), like


def _integer_bounds(
    op: str, low: Any, high: Any, dtype: np.dtype, endpoint: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest result."""
    first, last = np.asarray(low, np.float64), np.asarray(high, np.float64) - (not endpoint)
    lowest, highest = (0, 1) if dtype == BOOL else INTEGER_RANGES[dtype]
    if not (np.all(first >= lowest) and np.all(last <= highest)):
        raise ValueError(f"{op}: the range from {low} to {high} does not fit {dtype}")
    if np.any(first % 1) or np.any(last % 1):
        raise TypeError(f"{op}: the bounds {low} and {high} are not whole numbers")
    if np.any(first > last):
        raise ValueError(f"{op}: there is no integer from {low} up to {high}")
    return first.astype(np.int64), np.asarray(last).astype(np.int64)


def _population(op: str, a: ArrayLike, axis: int) -> tuple[Array | None, int]:
    """The items, or None for a range, and their number."""
    if isinstance(a, (int, np.integer)):
        return None, as_shape(op, operator.index(a))[0]
    items = as_array(op, a)
    return items, items.shape[as_axis(op, axis, items.ndim)]


def _probabilities(p: ArrayLike, count: int, needed: int, like: Array | None) -> Array:
    """`p` as float32. On the GPU it is checked like an index, when a result is read."""
    weights = core.cast(as_array("choice", p, like), FLOAT32)
    if weights.shape != (count,):
        raise ValueError(f"choice: p has the shape {weights.shape}, not ({count},)")
    known = weights if isinstance(p, Array) else np.asarray(p, np.float64)
    valid = (known >= 0).all() & (abs(known.sum() - 1) < 1e-3) & ((known > 0).sum() >= needed)
    message = f"choice: p must be non-negative, sum to 1, and have at least {needed} entries above 0"
    if isinstance(valid, Array):
        return core.checked(weights, ~valid, message)
    if not valid:
        raise ValueError(message)
    return weights


def default_rng(seed: Any = None) -> Generator:
    """A generator seeded by a non-negative integer, a sequence of them, or afresh for None."""
    return seed if isinstance(seed, Generator) else Generator(seed)


_shared = Generator()

choice = _shared.choice
normal = _shared.normal
permutation = _shared.permutation
random = _shared.random
shuffle = _shared.shuffle
standard_normal = _shared.standard_normal
uniform = _shared.uniform


def seed(seed: Any = None) -> None:
    """Restart the stream behind this module's functions. Functions already compiled follow it."""
    _shared._stream.seed("seed", seed)


def rand(*shape: int) -> Array:
    """Floats spread evenly over [0, 1)."""
    return random(as_shape("rand", shape) or None)


def randn(*shape: int) -> Array:
    """Gaussian floats of mean 0 and standard deviation 1."""
    return standard_normal(as_shape("randn", shape) or None)


def randint(low: Any, high: Any = None, size: Any = None, dtype: Any = INT32) -> Array:
    """Integers in [low, high), or [0, low) without `high`."""
    return _shared._integers("randint", low, high, size, dtype, False)


def random_like(x: Array, shape: Shape | None = None) -> Array:
    """`random`, on `x`'s backend and by default of its shape."""
    return _shared._stream.unit(x.shape if shape is None else shape, x)

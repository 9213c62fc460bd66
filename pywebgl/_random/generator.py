"""`Generator`: integers, shuffles and choices, on top of the distributions."""

import builtins
import math
import operator
from typing import Any

import numpy as np

from .._arrays import core
from .._arrays.array import Array
from .._arrays.convert import ArrayLike, as_array, from_host
from .._arrays.dtypes import as_dtype
from .._arrays.elementwise import log1p, where
from .._arrays.indexing import store, take, take_along_axis
from .._arrays.operands import writable
from .._arrays.placement import assign
from .._arrays.random_bits import Stream
from .._arrays.shapes import as_axis, as_shape
from .._arrays.sorting import argsort
from .._ir.dtypes import BOOL, FLOAT32, INT32, INT64, INTEGER_RANGES, UINT32, UINT64
from .._lazy import state
from .continuous import Continuous
from .discrete import Discrete
from .draw import Draw, result_shape
from .samplers import weighted


class Generator(Continuous, Discrete):
    """A stream of random arrays of its own. Make one with `default_rng`.

    With `size=None`, a result has the shape of the parameters: rank 0 if they are scalars.
    """

    def __init__(self, seed: Any = None) -> None:
        self._stream = (
            seed if isinstance(seed, Stream) else Stream("default_rng", seed, state.backends.values())
        )

    def spawn(self, n_children: int) -> list["Generator"]:
        """New generators, independent of this one and of each other, that follow from its seed."""
        return [Generator(self._stream.child_seed()) for _ in range(n_children)]

    def bytes(self, length: int) -> builtins.bytes:
        """Random bytes. This waits for the GPU."""
        (length,) = as_shape("bytes", length)
        return self._stream.bits((-(-length // 4),)).tobytes()[:length]

    def permuted(self, x: ArrayLike, *, axis: int | None = None, out: Array | None = None) -> Array:
        """`x` with each line along `axis`, or all its elements, in a random order of its own."""
        x = as_array("permuted", x)
        order = argsort(self._stream.bits(x.shape, x), axis)
        result = core.reshape(take_along_axis(x, order, axis), x.shape)
        return result if out is None else store("permuted", writable("permuted", out), result)

    def integers(
        self, low: Any, high: Any = None, size: Any = None, dtype: Any = INT64, endpoint: bool = False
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
        self,
        a: ArrayLike,
        size: Any = None,
        replace: bool = True,
        p: ArrayLike | None = None,
        axis: int = 0,
        shuffle: bool = True,
    ) -> Array:
        """A sample of `a` along `axis`, or of `arange(a)`, with equal probabilities or those in `p`."""
        items, count = _population("choice", a, axis)
        draw = Draw("choice", self._stream, size)
        shape = draw.shape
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
        chosen = core.reshape(chosen, shape)
        return draw.result(chosen, int) if items is None else draw.result(take(items, chosen, axis=axis))

    def _integers(self, op: str, low: Any, high: Any, size: Any, dtype: Any, endpoint: bool) -> Array:
        dtype = as_dtype(op, dtype)
        if dtype.kind not in "iub":
            raise TypeError(f"{op}: {dtype} is not an integer type")
        if high is None:
            low, high = 0, low
        first, last = _integer_bounds(op, low, high, dtype, endpoint)
        draw = Draw(op, self._stream, size)
        draw.shape, span = result_shape(op, size, first.shape, last.shape), np.array(last - first, object)

        def wrapped(x: Any, unsigned: np.dtype) -> Array:
            return from_host(op, np.asarray(x % 256**unsigned.itemsize, unsigned), unsigned)

        if np.all(span < 2**32):
            steps = self._stream.below(wrapped(span + 1, UINT32), draw.shape)
            if dtype.itemsize < 8 or np.all((first >= -(2**31)) & (last < 2**31)):  # labels stay in 32 bits
                return draw.result(core.cast(steps + wrapped(first, UINT32), INT32), dtype)
        else:
            masks = np.frompyfunc(lambda x: 2 ** x.bit_length() - 1, 1, 1)(span)
            mask, limit = wrapped(masks, UINT64), wrapped(span, UINT64)

            def propose(rounds: Draw) -> tuple[Array, Array]:
                value = (core.cast(rounds.bits(), UINT64) << 32 | rounds.bits()) & mask
                return value, value <= limit

            steps = draw.first_accepted(32, propose, limit)  # over half are accepted
        return draw.result(steps + wrapped(first, UINT64), dtype)

    def _order(self, count: int, like: Array | None) -> Array:
        return argsort(self._stream.bits((count,), like))

    def _weighted(self, p: Array, wanted: int, replace: bool) -> Array:
        if not replace:  # the first to finish a race of exponential waiting times
            waits = -log1p(-self._stream.unit(p.shape, p))
            return argsort(where(p > 0, waits / p, math.inf))[:wanted]
        return weighted(Draw("choice", self._stream, wanted), p)


def _integer_bounds(
    op: str, low: Any, high: Any, dtype: np.dtype, endpoint: bool
) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest result, as Python's integers."""
    bounds = [np.array(x.numpy() if isinstance(x, Array) else x, object) for x in (low, high)]
    lowest, highest = (0, 1) if dtype == BOOL else INTEGER_RANGES[dtype]
    if not (np.all(bounds[0] >= lowest) and np.all(bounds[1] <= highest + (not endpoint))):
        raise ValueError(f"{op}: the range from {low} to {high} does not fit {dtype}")
    if any(np.any(x % 1 != 0) for x in bounds):
        raise TypeError(f"{op}: the bounds {low} and {high} are not whole numbers")
    whole = np.frompyfunc(int, 1, 1)
    first, last = whole(bounds[0]), whole(bounds[1]) - (not endpoint)
    if np.any(first > last):
        raise ValueError(f"{op}: there is no integer from {low} up to {high}")
    return np.array(first, object), np.array(last, object)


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

"""What `out=`, `where=`, `dtype=` and `initial=` do, and the methods of ufuncs, such as `add.reduce`."""

import functools
import itertools
import math
from collections.abc import Callable
from typing import Any

import numpy as np

from .._ir.dtypes import BOOL, INT32
from . import core, cumulative, reductions
from .array import Array
from .convert import ArrayLike, as_array, converted, first_array, from_host
from .dtypes import as_dtype, is_scalar, result_type
from .elementwise import add, maximum, minimum, multiply, where
from .indexing import fitted, gather_block, read_size, store, update_at
from .manipulation import concat, stack
from .nan_statistics import masked_moment
from .operands import shielded, writable
from .reductions import accumulated
from .shapes import Axes, as_axes, as_ints, reduced_shape
from .sorting import argsort, searchsorted
from .views import broadcast_value, moveaxis

Function = Callable[..., Any]

# The ufuncs that a primitive can reduce or scatter with.
_KINDS = {"add": "sum", "multiply": "prod", "maximum": "max", "minimum": "min"}
_REDUCTIONS = _KINDS | {"logical_and": "all", "logical_or": "any"}
_IDENTITIES = {
    **dict.fromkeys(("add", "bitwise_or", "bitwise_xor", "gcd", "hypot", "logical_or", "logical_xor"), 0),
    **dict.fromkeys(("multiply", "logical_and"), 1),
    **dict.fromkeys(("logaddexp", "logaddexp2"), -math.inf),
    "bitwise_and": -1,
}
_PRODUCTS = ("matmul", "matvec", "vecdot", "vecmat")
# These can be grouped in any way, so they take log n steps.
_ASSOCIATIVE = {*_IDENTITIES, *_KINDS, "fmax", "fmin", "lcm"}


def _delivered(op: str, out: Any, result: Any, mask: Any = True, casting: Any = "same_kind") -> Any:
    """`result`, stored in `out` if there is one. Where `mask` is false `out` is kept, or else 0 is given."""
    if isinstance(result, tuple):
        outs = (None,) * len(result) if out is None else out
        return tuple([_delivered(op, *pair, mask, casting) for pair in zip(outs, result, strict=True)])
    if isinstance(out, tuple):
        (out,) = out
    if out is None:
        return result if mask is True else where(_mask(op, mask, result), result, core.filled(0, result))
    if not isinstance(out, Array):
        raise TypeError(f"{op}: the result is a pywebgl array and cannot go into a NumPy one; use x.numpy()")
    if not np.can_cast(result.dtype, out.dtype, casting):
        raise TypeError(f"{op}: a {result.dtype} result cannot be stored in a {out.dtype} array")
    result = core.cast(result, out.dtype)
    return store(op, out, result if mask is True else where(_mask(op, mask, out), result, out))


def _mask(op: str, mask: ArrayLike, like: Array) -> Array:
    flags = as_array(op, mask, like)
    if flags.dtype != BOOL and isinstance(mask, (Array, np.ndarray)):
        raise TypeError(f"{op}: where= is a bool array, not a {flags.dtype} one")
    return core.cast(flags, BOOL)


def call(function: Function, inputs: tuple[Any, ...], outs: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
    """A ufunc with keywords, or with outputs after its inputs."""
    op = function.__name__
    if outs and "out" in keywords:
        raise TypeError(f"{op}: out is given both by position and by name")
    out, mask = keywords.pop("out", outs or None), keywords.pop("where", True)
    dtype, casting = keywords.pop("dtype", None), keywords.pop("casting", "same_kind")
    like = first_array((*inputs, *(out if isinstance(out, tuple) else (out,)), mask))
    if dtype is not None:
        dtype = as_dtype(op, dtype)
    # For a comparison, bool is the result's type and not the operands'.
    if dtype is not None and not (dtype == BOOL and function(*inputs, **keywords).dtype == BOOL):
        for x in inputs:
            given = result_type(x, dtype) if is_scalar(x) else as_array(op, x, like).dtype
            if not np.can_cast(given, dtype, casting):
                raise TypeError(f"{op}: cannot convert {given} to {dtype} under the rule {casting!r}")
        inputs = tuple([converted(op, x, dtype, like) for x in inputs])
    elif like is not None and first_array(inputs) is None:
        inputs = tuple([as_array(op, x, like) for x in inputs])
    if mask is not True and like is not None and op not in _PRODUCTS:
        inputs = tuple([shielded(x, _mask(op, mask, like)) for x in inputs])
    return _delivered(op, out, function(*inputs, **keywords), mask, casting)


def call_with_shared(function: Function, /, *args: Any, out: Any = None, **keywords: Any) -> Any:
    """Any other function with `out=`, or a reduction with `where=` or `initial=`."""
    op = function.__name__
    masked = "where" in keywords or "initial" in keywords
    result = _masked(function, *args, **keywords) if masked else function(*args, **keywords)
    if isinstance(out, Array) and out.shape != result.shape and op != "clip":
        raise ValueError(f"{op}: the result has the shape {result.shape}, and out has {out.shape}")
    return _delivered(op, out, result)


def _masked(function: Function, x: ArrayLike, /, axis: Axes = None, *args: Any, **keywords: Any) -> Array:
    op, mask, initial = function.__name__, keywords.pop("where", True), keywords.pop("initial", None)
    x = as_array(op, x, first_array((mask,)))
    flags = broadcast_value(op, _mask(op, mask, x), x.shape)
    if op in ("mean", "var", "std"):
        return masked_moment(op, x, flags, axis, *args, **keywords)
    if op in ("max", "min"):
        if initial is None:
            if mask is not True:
                raise ValueError(f"{op}: where= needs initial=, in case it selects nothing")
            return function(x, axis, *args, **keywords)
        neutral = converted(op, initial, x.dtype, x)
        if x.size == 0:
            return core.broadcast(neutral, x.any(axis, **keywords).shape)
    else:
        neutral = core.filled(op in ("prod", "all"), x, ())
    result: Array = function(where(flags, x, neutral), axis, *args, **keywords)
    if initial is None:
        return result
    combine = {"sum": add, "prod": multiply, "max": maximum, "min": minimum}[op]
    return combine(result, converted(op, initial, result.dtype, result))


def _operand(function: Function, x: ArrayLike, dtype: Any) -> Array:
    """`x` in the type that repeated use of the ufunc gives."""
    op = function.__name__
    if op in ("add", "multiply"):
        return accumulated(op, x, dtype)
    x = converted(op, x, dtype, None)
    return core.cast(x, function(x, x).dtype)


def reduce(
    function: Function,
    x: ArrayLike,
    /,
    axis: Axes = 0,
    dtype: Any = None,
    out: Any = None,
    keepdims: bool = False,
    initial: ArrayLike = None,
    where: ArrayLike = True,
) -> Array:
    op, x = function.__name__, _operand(function, x, dtype)
    axis = None if x.ndim == 0 else axis
    if op in _REDUCTIONS:
        keywords = {"dtype": x.dtype} if op in ("add", "multiply") else {}
        reduction = getattr(reductions, _REDUCTIONS[op])
        result = _masked(
            reduction,
            x,
            axis,
            keepdims=keepdims,
            where=where,
            **keywords,
            initial=initial if op in _KINDS else None,
        )
        if initial is not None and op not in _KINDS:
            result = function(result, initial)
    else:
        result = _folded(function, x, as_axes(op, axis, x.ndim), keepdims, initial, where)
    return _delivered(op, out, core.snapshot(result))


def _folded(
    function: Function, x: Array, axes: tuple[int, ...], keepdims: bool, initial: Any, mask: Any
) -> Array:
    op, shape = function.__name__, reduced_shape(x.shape, axes, keepdims)
    if len(axes) > 1 and op not in _ASSOCIATIVE:
        raise ValueError(f"{op}.reduce: the order matters, so only one axis can be reduced")
    identity = np.asarray(_IDENTITIES[op]).astype(x.dtype) if op in _IDENTITIES else None
    if mask is not True:
        if identity is None:
            raise ValueError(f"{op}.reduce: where= needs a ufunc with an identity")
        x = where(_mask(op, mask, x), x, converted(op, identity, x.dtype, x))
    rows = core.reshape(
        moveaxis(x, axes, range(len(axes))), (math.prod([x.shape[at] for at in axes]), *shape)
    )
    if initial is not None or len(rows) == 0:
        if initial is None and identity is None:
            raise ValueError(f"{op}.reduce: an empty axis needs initial=")
        first = converted(op, identity if initial is None else initial, x.dtype, x)
        rows = concat([core.broadcast(first, (1, *shape)), rows])
    if op not in _ASSOCIATIVE:
        return functools.reduce(function, rows)
    while half := len(rows) // 2:
        rows = concat([function(rows[:half], rows[half : 2 * half]), rows[2 * half :]])
    return rows[0]


def accumulate(
    function: Function, x: ArrayLike, /, axis: int = 0, dtype: Any = None, out: Any = None
) -> Array:
    op, x = function.__name__, _operand(function, x, dtype)
    rows = moveaxis(x, axis, 0)
    if op in ("add", "multiply"):
        rows = getattr(cumulative, f"cum{_KINDS[op]}")(rows, 0, x.dtype)
    elif op in _ASSOCIATIVE:
        rows = _running(function, rows, core.coordinate(rows, 0))
    elif len(rows):
        rows = stack(list(itertools.accumulate(rows, function)))
    return _delivered(op, out, core.snapshot(moveaxis(rows, 0, axis)))


def _running(function: Function, rows: Array, reach: Array) -> Array:
    """Each row combined with the `reach` rows before it, by doubling."""
    for bit in range(max(len(rows) - 1, 0).bit_length()):
        earlier = gather_block(rows, 0, 1, maximum(core.iota((len(rows),), 0, rows) - (1 << bit), 0))
        rows = where(reach >= 1 << bit, function(earlier, rows), rows)
    return rows


def reduceat(
    function: Function, x: ArrayLike, /, indices: ArrayLike, axis: int = 0, dtype: Any = None, out: Any = None
) -> Array:
    """The indices are host data, since they decide the amount of work."""
    op, x = function.__name__, _operand(function, x, dtype)
    rows, starts = moveaxis(x, axis, 0), np.asarray(as_ints(indices), np.int64)
    if ((starts < 0) | (starts >= len(rows))).any():
        raise IndexError(f"{op}.reduceat: an index is out of range for an axis of size {len(rows)}")
    lengths = np.maximum(np.diff(starts, append=len(rows)), 1)
    if op not in _ASSOCIATIVE and starts.size:
        rows = stack(
            [functools.reduce(function, rows[at : at + n]) for at, n in zip(starts, lengths, strict=True)]
        )
    else:
        ends = np.cumsum(lengths)
        reach = np.arange(lengths.sum()) - np.repeat(ends - lengths, lengths)
        rows = rows[reach + np.repeat(starts, lengths)]
        rows = _running(function, rows, from_host(op, reach.reshape(-1, *[1] * (x.ndim - 1)), INT32, x))[
            ends - 1
        ]
    return _delivered(op, out, core.snapshot(moveaxis(rows, 0, axis)))


def outer(function: Function, x1: ArrayLike, x2: ArrayLike, /, **keywords: Any) -> Any:
    a, b = (as_array(function.__name__, x, first_array((x1, x2))) for x in (x1, x2))
    return call(function, (a.reshape((*a.shape, *[1] * b.ndim)), b), (), keywords)


def at(function: Function, x: Array, key: Any, /, *values: ArrayLike) -> None:
    op = function.__name__
    x = writable(f"{op}.at", x)
    if op in _KINDS:
        return update_at(f"{op}.at", _KINDS[op], x, key, *values)
    if op == "subtract":
        (value,) = values
        return update_at("subtract.at", "sum", x, key, -converted(op, value, x.dtype, x))
    # In rounds, each of which applies the first update that is still waiting for each element.
    places = core.reshape(core.iota((x.size,), 0, x), x.shape)[key]
    values = tuple([fitted(op, value, places.shape, x).ravel() for value in values])
    places, flat = places.ravel(), x.flatten()
    order = argsort(places)
    turn = core.iota(places.shape, 0, x) - searchsorted(places[order], places[order])
    for number in range(read_size(f"{op}.at", turn.max()) + 1 if places.size else 0):
        chosen = order[turn == number]
        flat[places[chosen]] = function(flat[places[chosen]], *[value[chosen] for value in values])
    x[...] = flat.reshape(x.shape)

"""Joining, splitting, repeating and padding arrays."""

import itertools
import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from .._ir import Shape
from .._ir.dtypes import INT32
from . import core
from .array import Array
from .convert import ArrayLike, as_array, converted, first_array, nested_array, promoted
from .elementwise import maximum, minimum, where
from .indexing import bisect, gather_block, index_array, read_size, scatter_rows
from .placement import place
from .reductions import widened
from .shapes import MAX_SIZE, Axes, as_axis, as_ints, as_shape, with_size
from .views import along, broadcast_value, with_rank

__all__ = [
    "append",
    "array_split",
    "column_stack",
    "concat",
    "concatenate",
    "dstack",
    "hstack",
    "pad",
    "repeat",
    "roll",
    "split",
    "stack",
    "tile",
    "unstack",
    "vstack",
]

Arrays = Sequence[ArrayLike] | Array

# Arrays are joined as a tree with this many branches, since a shader can read only so many.
_BRANCHES = 4


def _parts(op: str, arrays: Arrays, dtype: Any = None) -> list[Array]:
    items = tuple(arrays)
    if not items:
        raise ValueError(f"{op}: at least one array is needed")
    if dtype is not None:
        return [converted(op, x, dtype, first_array(items)) for x in items]
    return promoted(op, *items)


def join(op: str, parts: list[Array], axis: int) -> Array:
    """Arrays of one type, end to end."""
    first = parts[0]
    if first.ndim == 0:
        raise ValueError(f"{op}: arrays without axes cannot be joined; use stack")
    axis = as_axis(op, axis, first.ndim)
    for part in parts:
        if part.ndim != first.ndim or with_size(part.shape, axis, 0) != with_size(first.shape, axis, 0):
            raise ValueError(f"{op}: the shapes {first.shape} and {part.shape} do not join along axis {axis}")
    shape = as_shape(op, with_size(first.shape, axis, sum(part.shape[axis] for part in parts)))
    parts = [part for part in parts if part.size]
    if not parts:
        return core.filled(0, first, shape)
    while len(parts) > 1:
        parts = [_join_few(parts[at : at + _BRANCHES], axis) for at in range(0, len(parts), _BRANCHES)]
    return core.snapshot(parts[0])


def _join_few(parts: list[Array], axis: int) -> Array:
    first, origin = parts[0], (0,) * parts[0].ndim
    if len(parts) == 1:
        return first
    ends = list(itertools.accumulate(part.shape[axis] for part in parts))
    result = core.window(first, origin, with_size(first.shape, axis, ends[-1]))
    for part, start in zip(parts[1:], ends, strict=False):
        result = place(part, with_size(origin, axis, start), (1,) * first.ndim, result)
    return result


def _concat(op: str, arrays: Arrays, axis: int | None, dtype: Any = None) -> Array:
    parts = _parts(op, arrays, dtype)
    if axis is None:
        return join(op, [core.reshape(part, (part.size,)) for part in parts], 0)
    return join(op, parts, axis)


def concat(arrays: Arrays, /, axis: int | None = 0) -> Array:
    """Any number of arrays, end to end along an existing axis. With None they are flattened first."""
    return _concat("concat", arrays, axis)


def concatenate(arrays: Arrays, /, axis: int | None = 0, *, dtype: Any = None) -> Array:
    """NumPy's name for `concat`."""
    return _concat("concatenate", arrays, axis, dtype)


def append(x: ArrayLike, /, values: ArrayLike, axis: int | None = None) -> Array:
    """`x` followed by `values`, flattened unless there is an `axis`."""
    return _concat("append", (x, values), axis)


def stack(arrays: Arrays, /, axis: int = 0, *, dtype: Any = None) -> Array:
    """Any number of arrays of one shape, along a new axis."""
    parts = _parts("stack", arrays, dtype)
    shape = parts[0].shape
    for part in parts:
        if part.shape != shape:
            raise ValueError(f"stack: the shapes {shape} and {part.shape} differ")
    axis = as_axis("stack", axis, len(shape) + 1)
    return join("stack", [core.reshape(part, (*shape[:axis], 1, *shape[axis:])) for part in parts], axis)


def vstack(arrays: Arrays, /, *, dtype: Any = None) -> Array:
    """Arrays joined along the first axis; vectors are rows."""
    return join("vstack", [with_rank(part, 2) for part in _parts("vstack", arrays, dtype)], 0)


def hstack(arrays: Arrays, /, *, dtype: Any = None) -> Array:
    """Arrays joined along the second axis, or vectors end to end."""
    parts = [with_rank(part, 1) for part in _parts("hstack", arrays, dtype)]
    return join("hstack", parts, 0 if parts[0].ndim == 1 else 1)


def column_stack(arrays: Arrays, /) -> Array:
    """Arrays joined along the second axis; vectors are columns."""
    parts = _parts("column_stack", arrays)
    return join("column_stack", [x if x.ndim > 1 else core.reshape(x, (x.size, 1)) for x in parts], 1)


def dstack(arrays: Arrays, /) -> Array:
    """Arrays joined along the third axis, as the channels of a picture are."""
    parts = _parts("dstack", arrays)
    return join("dstack", [x if x.ndim > 2 else with_rank(x, 2)[..., None] for x in parts], 2)


def unstack(x: ArrayLike, /, *, axis: int = 0) -> tuple[Array, ...]:
    """The views of `x` at each place along `axis`."""
    x = as_array("unstack", x)
    axis = as_axis("unstack", axis, x.ndim)
    return tuple([x[(*[slice(None)] * axis, at)] for at in range(x.shape[axis])])


def _split(op: str, x: ArrayLike, sections: Any, axis: int, equal: bool) -> list[Array]:
    x = as_array(op, x)
    axis = as_axis(op, axis, x.ndim)
    if isinstance(sections, (tuple, list, range)) or getattr(sections, "shape", None):
        cuts = [0, *as_ints(sections), x.shape[axis]]
    else:
        count = operator.index(sections)
        if count < 1 or (equal and x.shape[axis] % count):
            raise ValueError(f"{op}: an axis of size {x.shape[axis]} does not split into {count} equal parts")
        size, longer = divmod(x.shape[axis], count)
        cuts = [at * size + min(at, longer) for at in range(count + 1)]
    return [along(x, axis, slice(start, stop)) for start, stop in itertools.pairwise(cuts)]


def split(x: ArrayLike, /, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    """Views of `x` cut into a number of equal parts, or at the given places."""
    return _split("split", x, indices_or_sections, axis, equal=True)


def array_split(x: ArrayLike, /, indices_or_sections: int | Sequence[int], axis: int = 0) -> list[Array]:
    """Like `split`, but the first parts may be one longer than the rest."""
    return _split("array_split", x, indices_or_sections, axis, equal=False)


def _repeated(op: str, x: Array, axis: int, times: int, whole: bool = False) -> Array:
    as_shape(op, with_size(x.shape, axis, x.shape[axis] * times))
    return core.repeat(x, axis, times, whole)


def tile(x: ArrayLike, /, reps: int | Sequence[int]) -> Array:
    """`x` repeated as a whole, so many times along each axis."""
    counts = as_shape("tile", reps)
    x = core.snapshot(with_rank(as_array("tile", x), len(counts)))
    for axis, count in enumerate(counts, x.ndim - len(counts)):
        x = _repeated("tile", x, axis, count, whole=True)
    return x._mutable()


def repeat(x: ArrayLike, /, repeats: ArrayLike, axis: int | None = None) -> Array:
    """Each element along `axis`, or of the flattened array, `repeats` times: one count, or one for each."""
    x = as_array("repeat", x, first_array((repeats,)))
    if axis is None or x.ndim == 0:
        x = core.reshape(x, (x.size,))
    axis = as_axis("repeat", axis or 0, x.ndim)
    given = index_array("repeat", repeats, x)
    if given.dtype.kind not in "iub":
        raise TypeError(f"repeat: counts are integers, not {given.dtype}")
    if isinstance(given, np.ndarray) and given.size == 1 and given.item() >= 0:
        return _repeated("repeat", x, axis, int(given.item()))
    wide = as_array("repeat", given, x)
    counts = core.cast(wide, INT32)
    if wide.itemsize == 8:  # a count that would wrap is refused below
        counts = where((wide < 0) | (wide > MAX_SIZE), -1, counts)
    counts = broadcast_value("repeat", counts, (x.shape[axis],))
    ends = core.scan("sum", counts, 0)
    if isinstance(given, np.ndarray):
        total, negative = int(given.sum(dtype=np.int64)), bool((given < 0).any())
    else:  # a sum that wraps is negative at some point
        total, negative = read_size("repeat", stack([counts.sum(), ((counts | ends) < 0).any()]))
    if negative:
        raise ValueError("repeat: a count is negative, or their sum does not fit 32 bits")
    return gather_block(
        x, axis, axis + 1, bisect(ends, core.iota(as_shape("repeat", total), 0, x), right=True)
    )


def roll(x: ArrayLike, /, shift: int | Sequence[int], axis: Axes = None) -> Array:
    """`x` with its elements moved `shift` places along `axis`; what leaves one end enters the other."""
    x = core.snapshot(as_array("roll", x))
    if axis is None:
        return core.reshape(roll(core.reshape(x, (x.size,)), shift, 0), x.shape)._mutable()
    shifts, axes = as_ints(shift), as_ints(axis)
    if len(shifts) != len(axes) and 1 not in (len(shifts), len(axes)):
        raise ValueError(f"roll: the shifts {shifts} do not match the axes {axes}")
    pairs = zip(shifts * len(axes) if len(shifts) == 1 else shifts, axes * len(shifts), strict=False)
    for places, named in pairs:
        at = as_axis("roll", named, x.ndim)
        cut = -places % max(x.shape[at], 1)
        x = join("roll", [along(x, at, slice(cut, None)), along(x, at, slice(cut))], at)
    return x


def _mirrored(at: Array, period: int, last: int) -> Array:
    turn = at % period
    return minimum(turn, last - turn)


# Where a coordinate outside an axis of size n reads from.
_SOURCES: dict[str, Callable[[Array, int], Array]] = {
    "edge": lambda at, n: minimum(maximum(at, 0), n - 1),
    "wrap": lambda at, n: at % n,
    "reflect": lambda at, n: _mirrored(at, max(2 * n - 2, 1), 2 * n - 2),
    "symmetric": lambda at, n: _mirrored(at, 2 * n, 2 * n - 1),
}

_STATISTICS = {"maximum": "max", "minimum": "min", "mean": "mean", "median": "median"}


def pad(
    x: ArrayLike,
    /,
    pad_width: Any,
    mode: str = "constant",
    *,
    constant_values: ArrayLike = 0,
    end_values: ArrayLike = 0,
    stat_length: Any = None,
) -> Array:
    """`x` with a border. Widths and the keywords are one value, a (before, after) pair, or a pair per axis.

    Differs: the mode is a name and not a function, and there is no `reflect_type`.
    """
    x = as_array("pad", x)
    modes = ("constant", *_SOURCES, *_STATISTICS, "linear_ramp", "empty")
    if mode not in modes:
        raise ValueError(f"pad: the mode is {', '.join(map(repr, modes))}; not {mode!r}")
    widths = _widths(pad_width, x.ndim)
    shape = as_shape("pad", [size + sum(pair) for size, pair in zip(x.shape, widths, strict=True)])
    starts = tuple([before for before, _ in widths])
    if mode in ("constant", "empty"):
        return _with_constants(x, starts, shape, constant_values)._mutable()
    if shape == x.shape:
        return core.snapshot(x)._mutable()
    if mode not in _SOURCES:
        return _with_computed_border(x, widths, mode, end_values, stat_length)
    flat, sources = core.constant(0, (), INT32, x), {}
    for axis, size in enumerate(x.shape):
        at = core.coordinate(x, axis, shape[axis])
        if shape[axis] != size:
            if size == 0:
                raise ValueError(f"pad: axis {axis} of {x.shape} is empty, so only 'constant' can extend it")
            at = sources[axis] = _SOURCES[mode](at - starts[axis], size)
        flat = at * math.prod(x.shape[axis + 1 :]) + flat

    def gradient(grad: Array, result: Array, source: Array) -> tuple[Array]:
        # Whole layers, one axis at a time: far fewer indices than the gather's own gradient would scatter.
        for axis, at in sources.items():
            zeros = core.filled(0, grad, with_size(grad.shape, axis, source.shape[axis]))
            grad = scatter_rows("sum", zeros, axis, axis + 1, core.reshape(at, (at.size,)), grad)
        return (grad,)

    result = core.gather(x, flat)
    return core.with_gradient(result, (x,), gradient) if x.dtype.kind == "f" else result


def _with_computed_border(
    x: Array, widths: list[list[int]], mode: str, end_values: ArrayLike, stat_length: Any
) -> Array:
    lengths = _widths(MAX_SIZE if stat_length is None else stat_length, x.ndim)
    ends = broadcast_value("pad", as_array("pad", end_values, x), (x.ndim, 2))

    def border(axis: int, side: int) -> Array:
        """Made as if it came before `x`, which is turned round for the other side."""
        width, facing = widths[axis][side], core.flip(x, [axis] * side)
        if mode == "linear_ramp":
            edge, end = widened(along(facing, axis, slice(1))), ends[axis, side]
            values = end + (edge - end) / width * core.coordinate(x, axis, width)
            values = values // 1 if x.dtype.kind in "iu" else values
        else:
            statistic = getattr(x.__array_namespace__(), _STATISTICS[mode])
            values = statistic(along(facing, axis, slice(lengths[axis][side])), axis, keepdims=True)
            values = values.round() if x.dtype.kind in "iu" else values
        return core.flip(
            core.broadcast(core.cast(values, x.dtype), with_size(x.shape, axis, width)), [axis] * side
        )

    for axis, pair in enumerate(widths):
        if any(pair):
            if x.shape[axis] == 0:
                raise ValueError(f"pad: axis {axis} of {x.shape} is empty, so only 'constant' can extend it")
            x = join("pad", [border(axis, 0), x, border(axis, 1)], axis)
    return x


def _widths(pad_width: Any, rank: int) -> list[list[int]]:
    if type(pad_width) is int and pad_width >= 0:
        return [[pad_width, pad_width]] * rank
    if isinstance(pad_width, dict):
        named = {as_axis("pad", axis, rank): np.broadcast_to(pair, 2) for axis, pair in pad_width.items()}
        pad_width = [named.get(axis, (0, 0)) for axis in range(rank)]
    given = np.asarray(pad_width)
    if given.size and given.dtype.kind not in "iu":
        raise TypeError(f"pad: widths are integers, not {pad_width}")
    if (given < 0).any():
        raise ValueError(f"pad: a width is negative in {pad_width}")
    try:
        widths: list[list[int]] = np.broadcast_to(given, (rank, 2)).tolist() if rank else []
    except ValueError:
        raise ValueError(f"pad: the widths {pad_width} do not suit {rank} axes") from None
    return widths


def _with_constants(x: Array, starts: Shape, shape: Shape, constant_values: ArrayLike) -> Array:
    if nested_array(constant_values) is None:
        constant_values = np.asarray(constant_values)  # so that -1 wraps in an unsigned type, as in NumPy
    values, steps = converted("pad", constant_values, x.dtype, x), (1,) * x.ndim
    if values.size == 1:
        return place(x, starts, steps, core.broadcast(core.reshape(values, ()), shape))
    values = broadcast_value("pad", values, (x.ndim, 2))
    for axis, start in enumerate(starts):  # in turn, so that the corners take the last axis's value
        leading = core.coordinate(x, axis, shape[axis]) < start
        border = core.gather(values[axis], core.cast(~leading, INT32))
        background = core.broadcast(border, with_size(x.shape, axis, shape[axis]))
        x = place(x, with_size((0,) * x.ndim, axis, start), steps, background)
    return core.snapshot(x)

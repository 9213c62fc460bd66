"""Joining arrays, and taking them apart."""

import itertools
import operator
from collections.abc import Sequence
from typing import Any

from . import core
from .array import Array
from .convert import ArrayLike, as_array
from .placement import place
from .promotion import promoted
from .shapes import as_axis, as_ints, as_shape, with_size
from .views import along, with_rank

__all__ = [
    "append",
    "array_split",
    "column_stack",
    "concat",
    "concatenate",
    "dstack",
    "hstack",
    "split",
    "stack",
    "unstack",
    "vstack",
]

Arrays = Sequence[ArrayLike] | Array

# Arrays are joined as a tree with this many branches, since a shader can read only so many.
_BRANCHES = 4


def _parts(op: str, arrays: Arrays) -> list[Array]:
    items = tuple(arrays)
    if not items:
        raise ValueError(f"{op}: at least one array is needed")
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


def _concat(op: str, arrays: Arrays, axis: int | None) -> Array:
    parts = _parts(op, arrays)
    if axis is None:
        return join(op, [core.reshape(part, (part.size,)) for part in parts], 0)
    return join(op, parts, axis)


def concat(arrays: Arrays, /, axis: int | None = 0) -> Array:
    """Any number of arrays, end to end along an existing axis. With None they are flattened first."""
    return _concat("concat", arrays, axis)


def concatenate(arrays: Arrays, /, axis: int | None = 0) -> Array:
    """NumPy's name for `concat`."""
    return _concat("concatenate", arrays, axis)


def append(x: ArrayLike, /, values: ArrayLike, axis: int | None = None) -> Array:
    """`x` followed by `values`, flattened unless there is an `axis`."""
    return _concat("append", (x, values), axis)


def stack(arrays: Arrays, /, axis: int = 0) -> Array:
    """Any number of arrays of one shape, along a new axis."""
    parts = _parts("stack", arrays)
    shape = parts[0].shape
    for part in parts:
        if part.shape != shape:
            raise ValueError(f"stack: the shapes {shape} and {part.shape} differ")
    axis = as_axis("stack", axis, len(shape) + 1)
    return join("stack", [core.reshape(part, (*shape[:axis], 1, *shape[axis:])) for part in parts], axis)


def vstack(arrays: Arrays, /) -> Array:
    """Arrays joined along the first axis; vectors are rows."""
    return join("vstack", [with_rank(part, 2) for part in _parts("vstack", arrays)], 0)


def hstack(arrays: Arrays, /) -> Array:
    """Arrays joined along the second axis, or vectors end to end."""
    parts = [with_rank(part, 1) for part in _parts("hstack", arrays)]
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

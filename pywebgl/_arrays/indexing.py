"""Reading and writing elements by position: `x[key]` by NumPy's rules, `take`, `nonzero` and their kin.

The `kind` of a write says how an update meets what is there: "sum", "prod", "max", "min", or "set", where
the last wins.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from .._ir import Shape
from .._ir import primitives as ir
from .._ir.dtypes import BOOL, INT32, INT64, UINT32
from .._lazy import state
from . import core
from .array import Array
from .convert import ArrayLike, as_array, converted, first_array, from_host, nested_array, promoted
from .elementwise import minimum, where
from .placement import assign, is_same_view
from .reductions import any as any_true
from .shapes import as_axis, as_shape, broadcast_shape, with_size
from .views import basic_index, broadcast_value, moveaxis, permute_dims

__all__ = ["diagonal", "flatnonzero", "nonzero", "put_along_axis", "scatter_add", "take", "take_along_axis"]

_INTEGERS = frozenset({int, *(np.dtype(code).type for code in np.typecodes["AllInteger"])})

_BASIC = _INTEGERS | {slice, type(None), type(Ellipsis)}


class _Selection(NamedTuple):
    """A view with the slices applied, in which the index arrays cover the axes from `first` up to `end`."""

    view: Array
    first: int
    end: int
    indices: list[Array | np.ndarray]


def _select(x: Array, key: tuple[Any, ...]) -> _Selection:
    items = [
        index_array("index", item, x) if type(item) in _INTEGERS or type(item) not in _BASIC else item
        for item in key
    ]
    basic: list[Any] = []
    chosen: list[int] = []
    indices = []
    for item in items:
        if isinstance(item, (Array, np.ndarray)):
            is_mask = item.dtype.kind == "b"
            covered = [None] if is_mask and not item.ndim else [slice(None)] * (item.ndim if is_mask else 1)
            chosen += range(len(basic), len(basic) + len(covered))
            indices.append(item.reshape(1) if is_mask and not item.ndim else item)
            basic += covered
        else:
            basic.append(item)
    view = basic_index(x, tuple(basic))
    ellipsis = basic.index(Ellipsis) if Ellipsis in basic else len(basic)
    axes = [at + view.ndim - len(basic) if at > ellipsis else at for at in chosen]
    if chosen[-1] - chosen[0] < len(chosen):
        return _Selection(view, axes[0], axes[-1] + 1, indices)
    # Index arrays that do not stand side by side put their axes first.
    order = [*axes, *(axis for axis in range(view.ndim) if axis not in axes)]
    return _Selection(permute_dims(view, order), 0, len(axes), indices)


def _check_mask(mask: Array | np.ndarray, shape: Shape) -> None:
    if any(own not in (0, size) for own, size in zip(mask.shape, shape, strict=True)):
        raise IndexError(f"index: a mask of shape {mask.shape} does not match axes of sizes {shape}")


def _flat_index(selection: _Selection) -> Array:
    """The selected positions among the covered axes, in row-major order."""
    view, axis = selection.view, selection.first
    parts = []  # each index, its extent, and whether it is known to be in range
    for item in selection.indices:
        is_mask = item.dtype.kind == "b"
        sizes = view.shape[axis : axis + (item.ndim if is_mask else 1)]
        axis += len(sizes)
        if is_mask:
            _check_mask(item, sizes)
            item = np.flatnonzero(item) if isinstance(item, np.ndarray) else true_positions("index", item)
        elif item.dtype.kind not in "iu":
            raise IndexError(f"index: indices must be integers, not {item.dtype}")
        parts.append((item, math.prod(sizes), is_mask))
    try:
        shape = broadcast_shape("index", *[item.shape for item, _, _ in parts])
    except ValueError as error:
        raise IndexError(str(error)) from None
    if 0 in shape:  # as in NumPy, of indices that select nothing only plain integers are checked
        for item, extent, in_range in parts:
            if not in_range and not item.ndim:
                as_index("index", item, extent, view)
        return core.constant(0, shape, INT32, view)
    flat = None
    for item, extent, in_range in parts:
        index = converted("index", item, INT32, view) if in_range else as_index("index", item, extent, view)
        flat = index if flat is None else flat * extent + index
    assert flat is not None
    return flat


def get_item(x: Array, key: Any) -> Array:
    key = key if isinstance(key, tuple) else (key,)
    if not _BASIC.issuperset(map(type, key)):
        selection = _select(x, key)
        result = gather_block(selection.view, selection.first, selection.end, _flat_index(selection))
        return result._mutable(any(item is Ellipsis for item in key))
    view = basic_index(x, key)
    if view._value.shape:
        return view
    # NumPy gives one element as a scalar, so `x[0], x[1] = x[1], x[0]` swaps.
    return view._mutable() if Ellipsis in key else core.snapshot(view)


def set_item(x: Array, key: Any, value: ArrayLike) -> None:
    if x._is_scalar:  # NumPy refuses, but the array API standard has every result writable
        box = core.snapshot(x)._mutable()
        set_item(box, key, value)
        assign(x, box)
        return
    key = key if isinstance(key, tuple) else (key,)
    if _BASIC.issuperset(map(type, key)):
        view = basic_index(x, key)
        if not (isinstance(value, Array) and is_same_view(value, view)):  # `x[i] += y` has written already
            assign(view, fitted("index", value, view.shape, x))
        return
    selection, value = _select(x, key), converted("index", value, x.dtype, x)
    view, first, end, indices = selection
    after = view.shape[end:]
    same_for_all = value.ndim <= len(after) or value.shape[-len(after) - 1] == 1
    if len(indices) == 1 and indices[0].dtype.kind == "b" and indices[0].size and same_for_all:
        # No need to count the mask, so nothing is read back.
        _check_mask(indices[0], view.shape[first:end])
        mask = core.reshape(as_array("index", indices[0], x), (*indices[0].shape, *[1] * len(after)))
        value = fitted("index", value, (*view.shape[:first], 1, *after), x)
        value = core.reshape(value, (*view.shape[:first], *[1] * (end - first), *after))
        assign(view, where(mask, value, view))
    else:
        assign(view, scatter_block("index", "set", view, first, end, _flat_index(selection), value))


def update_at(op: str, kind: str, x: Array, key: Any, value: ArrayLike) -> None:
    """Combine `value` into `x[key]` in place, once for each time that an element is named."""
    if x._is_scalar:
        raise TypeError(f"{op}: cannot write into a scalar; make it an array with pw.asarray")
    key = key if isinstance(key, tuple) else (key,)
    if _BASIC.issuperset(map(type, key)):
        x, key = basic_index(x, (None, *key)), (0,)
    selection = _select(x, key)
    view, first, end, _ = selection
    assign(view, scatter_block(op, kind, view, first, end, _flat_index(selection), value))


def store(op: str, target: Array, result: Array) -> Array:
    """Put `op`'s result in `target`, as an in-place operator does, and return `target`."""
    if result.dtype != target.dtype and not np.can_cast(result.dtype, target.dtype, "same_kind"):
        raise TypeError(f"{op}: a {result.dtype} result cannot be stored in a {target.dtype} array")
    assign(target, broadcast_value(op, core.cast(result, target.dtype), target.shape))
    return target


def index_array(op: str, indices: Any, like: Array | None) -> Array | np.ndarray:
    """`indices` as an array, left on the host if it is there, where it can be checked at once."""
    if nested_array(indices) is not None:
        return as_array(op, indices, like)
    host = np.asarray(indices)
    return host.astype(np.int32) if host.size == 0 and not isinstance(indices, np.ndarray) else host


def as_index(op: str, indices: Any, extent: int, like: Array) -> Array:
    """`indices` as int32 from 0 to `extent`. One outside raises: now, or if on the GPU at the next read."""
    index = index_array(op, indices, like)
    if index.dtype.kind not in "iu":
        raise IndexError(f"{op}: indices must be integers, not {index.dtype}")
    if isinstance(index, np.ndarray):
        for extreme in (int(index.min()), int(index.max())) if index.size else ():
            if not -extent <= extreme < extent:
                raise IndexError(f"{op}: {extreme} is out of range for an axis of size {extent}")
        index = index.astype(np.int32)
        return from_host(op, np.where(index < 0, index + extent, index), INT32, like)
    message = f"{op}: an index is out of range for an axis of size {extent}"
    if extent == 0 and index.size:
        raise IndexError(message)
    signed, index = index.dtype.kind == "i", core.as_int32(index)
    if signed:
        index = where(index < 0, index + extent, index)
    return core.checked(index, any_true(core.cast(index, UINT32) >= extent), message)


def _indexed(op: str, x: ArrayLike, indices: Any, axis: int | None) -> tuple[Array, int]:
    x = as_array(op, x, first_array((indices,)))
    return (core.reshape(x, (x.size,)), 0) if axis is None else (x, as_axis(op, axis, x.ndim))


def take(x: ArrayLike, /, indices: ArrayLike, axis: int | None = None, *, mode: str = "raise") -> Array:
    """The elements or slices at `indices` along `axis`, or of the flattened array.

    An index out of range raises, unless the `mode` is "wrap" or "clip".
    """
    x, axis = _indexed("take", x, indices, axis)
    if mode not in ("raise", "wrap", "clip"):
        raise ValueError(f"take: the mode is 'raise', 'wrap' or 'clip', not {mode!r}")
    if mode != "raise" and (size := x.shape[axis]):
        indices = index_array("take", indices, x)
        indices = indices % np.int64(size) if mode == "wrap" else indices.clip(0, size - 1)
    return gather_block(x, axis, axis + 1, as_index("take", indices, x.shape[axis], x))


def flat_along_axis(op: str, x: Array, index: Array, axis: int) -> Array:
    """Flat positions in `x`: `index` along `axis`, and each element's own coordinate along the others."""
    if index.ndim != x.ndim:
        raise ValueError(f"{op}: the indices {index.shape} and the array {x.shape} differ in rank")
    try:
        shape = broadcast_shape(op, with_size(x.shape, axis, 1), index.shape)
    except ValueError:
        raise IndexError(f"{op}: the indices {index.shape} do not fit the shape {x.shape}") from None
    inner = math.prod(x.shape[axis + 1 :])
    flat = core.as_int32(index) if inner == 1 else core.as_int32(index) * inner
    for other, size in enumerate(x.shape):
        if other != axis and size > 1:
            flat = flat + core.coordinate(x, other) * math.prod(x.shape[other + 1 :])
    return core.broadcast(flat, shape)


def gather_along_axis(x: Array, index: Array, axis: int) -> Array:
    """`take_along_axis` for an index that is known to be in range."""
    return core.gather(x, flat_along_axis("take_along_axis", x, index, axis))


def take_along_axis(x: ArrayLike, indices: ArrayLike, /, axis: int | None = -1) -> Array:
    """From each line of `x` along `axis`, the elements at the matching line of `indices`."""
    x, axis = _indexed("take_along_axis", x, indices, axis)
    return gather_along_axis(x, as_index("take_along_axis", indices, x.shape[axis], x), axis)


def fitted(op: str, value: ArrayLike, shape: Shape, target: Array) -> Array:
    """`value` with the given shape and `target`'s type, as NumPy makes it for an assignment."""
    value = converted(op, value, target.dtype, target)
    extra = value.ndim - len(shape)
    if extra > 0 and math.prod(value.shape[:extra]) == 1:
        value = core.reshape(value, value.shape[extra:])
    return broadcast_value(op, value, shape)


def scatter_block(
    op: str, kind: str, x: Array, first: int, end: int, index: Array, updates: ArrayLike
) -> Array:
    """`scatter_rows`, for updates that have yet to be converted and broadcast."""
    updates = fitted(op, updates, (*x.shape[:first], *index.shape, *x.shape[end:]), x)
    return scatter_rows(kind, x, first, end, index, updates)


def scatter_along_axis(
    op: str, kind: str, x: Array, indices: ArrayLike, updates: ArrayLike, axis: int
) -> Array:
    """The inverse of `take_along_axis`."""
    axis = as_axis(op, axis, x.ndim)
    flat = flat_along_axis(op, x, as_index(op, indices, x.shape[axis], x), axis)
    return scatter_block(op, kind, x, 0, x.ndim, flat, updates)


def scatter_add(x: ArrayLike, /, indices: ArrayLike, updates: ArrayLike, axis: int = 0) -> Array:
    """A copy of `x` with `updates` added where `take(x, indices, axis)` reads. Repeated indices add up."""
    x, updates = promoted("scatter_add", as_array("scatter_add", x, first_array((indices, updates))), updates)
    axis = as_axis("scatter_add", axis, x.ndim)
    index = as_index("scatter_add", indices, x.shape[axis], x)
    return scatter_block("scatter_add", "sum", x, axis, axis + 1, index, updates)


def put_along_axis(x: Array, /, indices: ArrayLike, values: ArrayLike, axis: int | None) -> None:
    """Write `values` into `x` where `take_along_axis` reads."""
    if not isinstance(x, Array):
        raise TypeError(f"put_along_axis: cannot write into a {type(x).__name__}; make it a pywebgl array")
    source = core.reshape(x, (x.size,)) if axis is None else x
    result = scatter_along_axis("put_along_axis", "set", source, indices, values, axis or 0)
    assign(x, core.reshape(result, x.shape))


def gather_block(x: Array, first: int, end: int, index: Array) -> Array:
    """`x` with the axes from `first` up to `end` replaced by those of `index`, a flat position among them."""
    before, after = x.shape[:first], x.shape[end:]
    shape = as_shape("index", (*before, *index.shape, *after))
    inner, block = math.prod(after), math.prod(x.shape[first:end])
    flat = core.reshape(core.as_int32(index), (*index.shape, *[1] * len(after)))
    if inner != 1:
        flat = flat * inner + core.reshape(core.iota((inner,), 0, x), after)
    if math.prod(before) != 1:
        outer = core.reshape(core.iota((math.prod(before),), 0, x), (*before, *[1] * (len(shape) - first)))
        flat = flat + outer * (block * inner)

    def gradient(grad: Array, result: Array, source: Array, at: Array) -> tuple[Array, None]:
        # Whole rows: far fewer indices than the gather's own gradient would scatter.
        return scatter_rows("sum", core.filled(0, source), first, end, at, grad), None

    result = core.gather(x, core.reshape(flat, shape))
    return core.with_gradient(result, (x, index), gradient) if x.dtype.kind == "f" else result


def scatter_rows(kind: str, x: Array, first: int, end: int, index: Array, updates: Array) -> Array:
    """A copy of `x` that has met `updates` where `gather_block` reads. An index outside it is dropped."""
    before, block, after = x.shape[:first], x.shape[first:end], x.shape[end:]
    if updates.size == 0 or x.size == 0:
        return core.snapshot(x)
    if kind == "set" and index.size == 1:
        base = core.reshape(x, (*before, math.prod(block), *after))
        part = core.reshape(updates, (*before, 1, *after))
        result = core.apply(
            ir.Update((0,) * base.ndim, first), base, part, core.reshape(core.as_int32(index), ())
        )
        return core.reshape(result, x.shape)
    if x.dtype == BOOL:
        counted = scatter_rows(kind, core.cast(x, INT32), first, end, index, core.cast(updates, INT32))
        return core.cast(counted, BOOL)
    outer, inner = math.prod(before), math.prod(after)

    def as_rows(array: Array, count: int) -> Array:
        if outer > 1:
            array = core.transpose(core.reshape(array, (outer, count, inner)), (1, 0, 2))
        return core.reshape(array, (count, outer * inner))

    rows = as_rows(x, math.prod(block))
    result = core.scatter(kind, rows, core.reshape(index, (index.size,)), as_rows(updates, index.size))
    if outer > 1:
        result = core.transpose(core.reshape(result, (rows.shape[0], outer, inner)), (1, 0, 2))
    return core.reshape(result, x.shape)


def diagonal(x: ArrayLike, /, offset: int = 0, axis1: int = 0, axis2: int = 1) -> Array:
    """The diagonal across two axes, as a new last axis.

    Differs: it is a copy, not a read-only view.
    """
    x = as_array("diagonal", x)
    if x.ndim < 2:
        raise ValueError(f"diagonal: the shape {x.shape} has fewer than two axes")
    x = moveaxis(x, (axis1, axis2), (-2, -1))[..., max(-offset, 0) :, max(offset, 0) :]
    rows, columns = x.shape[-2:]
    return gather_block(x, x.ndim - 2, x.ndim, core.iota((min(rows, columns),), 0, x) * (columns + 1))


def bisect(ordered: Array, values: Array, right: bool) -> Array:
    """A binary search for all `values` at once, among integers of the same type."""
    position = core.constant(0, values.shape, INT32, values)
    for bit in reversed(range(ordered.size.bit_length())):
        # A probe past the end reads the last element, and passes it only if the answer is the end.
        probe = core.gather(ordered, position + ((1 << bit) - 1))
        position = where(probe <= values if right else probe < values, position + (1 << bit), position)
    return minimum(position, ordered.size)


def read_size(op: str, size: Array) -> Any:
    """The value of a small array that decides the size of a result."""
    if state.trace is not None:
        raise RuntimeError(
            f"{op}: the result's size depends on the data, which pw.compile cannot trace; "
            "keep the size fixed, for example with pw.where"
        )
    return size.tolist()


def true_positions(op: str, x: ArrayLike) -> Array:
    """The flat positions of the non-zero elements. Only their number is read back."""
    x = as_array(op, x)
    running = core.scan("sum", core.cast(core.reshape(core.cast(x, BOOL), (x.size,)), INT32), 0)
    count = read_size(op, running[-1]) if x.size else 0
    return bisect(running, core.iota((count,), 0, x), right=True)


def flatnonzero(x: ArrayLike, /) -> Array:
    """The positions of the non-zero elements in the flattened array."""
    return core.cast(true_positions("flatnonzero", x), INT64)


def nonzero(x: ArrayLike, /) -> tuple[Array, ...]:
    """The coordinates of the non-zero elements: one vector for each axis."""
    x = as_array("nonzero", x)
    if x.ndim == 0:
        raise ValueError("nonzero: the array has no axes")
    flat = true_positions("nonzero", x)
    if x.ndim == 1:
        return (core.cast(flat, INT64),)
    along = [flat // math.prod(x.shape[axis + 1 :]) % size for axis, size in enumerate(x.shape)]
    return tuple([core.cast(coordinates, INT64) for coordinates in along])

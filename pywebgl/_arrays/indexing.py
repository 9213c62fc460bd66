"""`x[key]` and `x[key] = value`, by NumPy's rules."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._primitives import Shape
from .._primitives.dtypes import INT32
from . import core
from .array import Array
from .blocks import gather_block
from .convert import ArrayLike, as_array, converted
from .elementwise import where
from .gathering import as_index, index_array
from .placement import assign
from .scattering import fitted, scatter_block
from .searching import true_positions
from .shapes import broadcast_shape
from .views import basic_index, broadcast_value, permute_dims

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
    if 0 in shape:  # as in NumPy, indices that select nothing are not checked
        return core.constant(0, shape, INT32, view)
    flat = None
    for item, extent, in_range in parts:
        index = as_array("index", item, view) if in_range else as_index("index", item, extent, view)
        flat = index if flat is None else flat * extent + index
    assert flat is not None
    return flat


def get_item(x: Array, key: Any) -> Array:
    key = key if isinstance(key, tuple) else (key,)
    types = set(map(type, key))
    if not types <= _BASIC:
        selection = _select(x, key)
        result = gather_block(selection.view, selection.first, selection.end, _flat_index(selection))
        return result._mutable(type(Ellipsis) in types)
    view = basic_index(x, key)
    # NumPy gives one element as a scalar, so `x[0], x[1] = x[1], x[0]` swaps.
    return core.snapshot(view) if not view.shape and types <= _INTEGERS else view._mutable()


def set_item(x: Array, key: Any, value: ArrayLike) -> None:
    if x._is_scalar:  # NumPy refuses, but the array API standard has every result writable
        box = core.snapshot(x)._mutable()
        set_item(box, key, value)
        assign(x, box)
        return
    key = key if isinstance(key, tuple) else (key,)
    if set(map(type, key)) <= _BASIC:
        view = basic_index(x, key)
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
    if set(map(type, key)) <= _BASIC:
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

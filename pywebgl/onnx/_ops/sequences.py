"""Sequences, which are lists of values, and optionals, which are a value or None."""

from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array
from ..._arrays.shapes import as_axis
from .attributes import Flag, TypeProto
from .inputs import same_type
from .limits import unrolled
from .registry import Value, operator
from .shapes import split_by_sizes, squeeze


def _position(items: list[Any], position: np.ndarray | None, last: int) -> int:
    at = last if position is None else int(position.item())
    if not -len(items) <= at <= last or last < 0:
        raise IndexError(f"the position {at} is outside a sequence of {len(items)}")
    return at if at >= 0 else at + len(items)


def as_sequence(items: list[Any]) -> list[Value]:
    if any(x is None or isinstance(x, list) or not same_type(x.dtype, items[0].dtype) for x in items):
        raise TypeError("the items of a sequence must be tensors of one type")
    return items


@operator("SequenceEmpty", 11)
def sequence_empty(*, dtype: int = 1) -> list[Value]:
    return []


@operator("SequenceConstruct", 11, "any", either=["items"])
def sequence_construct(*items: Value) -> list[Value]:
    return list(items)


@operator("SequenceLength", 11, "seq", either=["items"])
def sequence_length(items: list[Value]) -> np.ndarray:
    return np.array(len(items), np.int64)


@operator("SequenceAt", 11, "seq index[]", either=["items"], host=["position"])
def sequence_at(items: list[Value], position: np.ndarray) -> Value:
    return items[_position(items, position, len(items) - 1)]


@operator("SequenceInsert", 11, "seq any index[]", either=["items", "item"], host=["position"])
def sequence_insert(items: list[Value], item: Value, position: np.ndarray | None = None) -> list[Value]:
    at = _position(items, position, len(items))
    as_sequence([*items[:1], item])
    return [*items[:at], item, *items[at:]]


@operator("SequenceErase", 11, "seq index[]", either=["items"], host=["position"])
def sequence_erase(items: list[Value], position: np.ndarray | None = None) -> list[Value]:
    at = _position(items, position, len(items) - 1)
    return [*items[:at], *items[at + 1 :]]


@operator("SplitToSequence", 11, "any index", host=["split"])
def split_to_sequence(
    x: Array, split: np.ndarray | None = None, *, axis: int = 0, keepdims: Flag = 1
) -> list[Value]:
    if split is not None and split.ndim:
        return list(split_by_sizes(x, split.ravel().tolist(), axis))
    size, most = x.shape[as_axis("axis", axis, x.ndim)], 1 if split is None else int(split)
    if most < 1:
        raise ValueError(f"the length of the parts, {most}, is not positive")
    parts = split_by_sizes(x, [min(most, size - at * most) for at in unrolled(-(-size // most))], axis)
    return [squeeze(part, axes=[axis]) if split is None and not keepdims else part for part in parts]


@operator("ConcatFromSequence", 11, "seq")
def concat_from_sequence(items: list[Array], *, axis: int, new_axis: Flag = 0) -> Array:
    return pw.stack(items, axis=axis) if new_axis else pw.concat(items, axis=axis)


@operator("Optional", 15, "value", either=["item"])
def optional(item: Any = None, *, type: TypeProto = None) -> Any:
    return item


@operator("OptionalHasElement", 15, "value", either=["item"])
def optional_has_element(item: Any = None) -> np.ndarray:
    return np.array(item is not None)


@operator("OptionalGetElement", 15, "value", either=["item"])
def optional_get_element(item: Any) -> Any:
    if item is None:
        raise ValueError("the optional is empty")
    return item

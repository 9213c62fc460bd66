"""Turning a row of the elementwise table into its public function."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol

import numpy as np

from ..._graph.record import record
from ..._primitives import Elementwise
from ..._primitives.dtypes import BOOL, FLOAT32, INT8
from ..array import Array
from ..convert import ArrayLike, as_type, common_type
from ..shapes import broadcast_shape

Gradient = Callable[..., tuple[Any, ...]]


class Unary(Protocol):
    def __call__(self, x: ArrayLike, /) -> Array: ...


class Binary(Protocol):
    def __call__(self, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...


def apply_row(row: Elementwise, *operands: Array) -> Array:
    """Record `row` on operands that already have their types."""
    nodes = tuple([x._node for x in operands])
    shape = nodes[0].shape
    for node in nodes:
        if node.shape != shape and node.shape:
            shape = broadcast_shape(row.name, *[node.shape for node in nodes])
            break
    return Array(record("map", nodes, (row,), shape, BOOL if row.predicate else nodes[-1].dtype))


def _promoting(row: Elementwise) -> Callable[..., Array]:
    kinds = "".join(row.glsl)

    def call(*operands: ArrayLike) -> Array:
        items, dtype, like = common_type(row.name, operands)
        if dtype.kind not in kinds:
            dtype = _nearest_type(row.name, dtype, kinds)
        return apply_row(row, *[as_type(row.name, x, dtype, like) for x in items])

    return call


def _nearest_type(op: str, dtype: np.dtype, kinds: str) -> np.dtype:
    if dtype.kind == "b" and "i" in kinds:
        return INT8
    if "f" in kinds:
        return FLOAT32
    raise TypeError(f"{op}: {dtype} is not supported")


def unary(
    name: str,
    doc: str,
    numpy: Callable[..., Any],
    glsl: Mapping[str, str],
    gradient: Gradient | None = None,
    predicate: bool = False,
) -> Unary:
    call = _promoting(Elementwise(name, numpy, glsl, gradient, predicate))

    def function(x: ArrayLike, /) -> Array:
        return call(x)

    function.__name__, function.__qualname__, function.__doc__ = name, name, doc
    return function


def binary(
    name: str,
    doc: str,
    numpy: Callable[..., Any],
    glsl: Mapping[str, str],
    gradient: Gradient | None = None,
    predicate: bool = False,
) -> Binary:
    call = _promoting(Elementwise(name, numpy, glsl, gradient, predicate))

    def function(x1: ArrayLike, x2: ArrayLike, /) -> Array:
        return call(x1, x2)

    function.__name__, function.__qualname__, function.__doc__ = name, name, doc
    return function

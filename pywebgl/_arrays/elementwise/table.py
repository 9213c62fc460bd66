"""Turning a row of the elementwise table into its public function."""

import functools
from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar

from ..._ir import Elementwise
from ..._ir.dtypes import DTYPES, FLOAT32, FLOAT64, INT8
from ..._lazy.record import record, record_with_scalar
from ..array import Array
from ..convert import ArrayLike, as_type, common_type
from ..dtypes import LEAST_SINGLE, MOST_SINGLE, beside, fit_scalar, is_beyond_single

Gradient = Callable[..., tuple[Any, ...]]

Function = TypeVar("Function", bound=Callable[..., Any])

# The Python scalars that leave the type of an array of each kind as it is.
_ADAPTING = {"f": (float, int), "i": (int,), "u": (int,), "b": (bool,)}


class Unary(Protocol):
    def __call__(self, x: ArrayLike, /) -> Array: ...


class Binary(Protocol):
    def __call__(self, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...


_ROWS: dict[Binary, Elementwise] = {}


def apply_row(row: Elementwise, *operands: Array) -> Array:
    """Record `row` on operands that already have their types."""
    return Array(record(row, tuple([x._node for x in operands])))


def apply_promoted(row: Elementwise, *operands: ArrayLike, refuse_bool: bool = False) -> Array:
    """Record `row` on anything array-like, in the nearest common type that the row has."""
    items, dtype, like = common_type(row.name, operands)
    if dtype.kind != "c" and not row.takes(dtype):
        if dtype == FLOAT64 and row.takes(FLOAT32):
            raise TypeError(f'{row.name}: there is no float64 form (GLSL under "d"); convert to float32')
        if refuse_bool:
            raise TypeError(f"{row.name}: bool is not supported; use ~ or ^, or convert with astype")
        if dtype.kind == "b" and row.glsl_for("i"):
            dtype = INT8
        elif row.glsl_for("f"):
            dtype = beside(FLOAT32, *[x for x in items if isinstance(x, Array)])
        else:
            raise TypeError(f"{row.name}: {dtype} is not supported")
    return apply_row(row, *[as_type(row.name, x, dtype, like) for x in items])


def named(function: Function, name: str, doc: str | None) -> Function:
    function.__name__, function.__qualname__, function.__doc__ = name, name, doc
    return function


def no_slope(grad: Array, result: Array, *operands: Array) -> tuple[None, ...]:
    """The gradient of a function that is flat between its steps."""
    return (None,) * len(operands)


def unary(
    name: str,
    doc: str,
    numpy: Callable[..., Any],
    glsl: Mapping[str, str],
    gradient: Gradient | None = None,
    predicate: bool = False,
    refuse_bool: bool = False,
) -> Unary:
    row = Elementwise(name, numpy, glsl, gradient, predicate)
    taken = {dtype for dtype in DTYPES if row.takes(dtype)}

    def function(x: ArrayLike, /) -> Array:
        if isinstance(x, Array) and x._value.dtype in taken:
            return Array(record(row, (x._node,)))
        return apply_promoted(row, x, refuse_bool=refuse_bool)

    return named(function, name, doc)


def binary(
    name: str,
    doc: str,
    numpy: Callable[..., Any],
    glsl: Mapping[str, str],
    gradient: Gradient | None = None,
    predicate: bool = False,
    refuse_bool: bool = False,
) -> Binary:
    row = Elementwise(name, numpy, glsl, gradient, predicate)
    function = _direct(row, functools.partial(apply_promoted, row, refuse_bool=refuse_bool))
    _ROWS[function] = row
    return named(function, name, doc)


def shortened(function: Binary, operator: Binary) -> Binary:
    """`operator`, which calls `function`, without that call where `function` is a plain row."""
    return _direct(_ROWS[function], operator) if function in _ROWS else operator


def _direct(row: Elementwise, otherwise: Binary) -> Binary:
    """Nearly every call needs no promotion, and Python's time is most of a small op's cost."""
    taken = {dtype: _ADAPTING[dtype.kind] for dtype in DTYPES if row.takes(dtype)}

    def function(x1: ArrayLike, x2: ArrayLike, /) -> Array:
        first = isinstance(x1, Array)
        x, other = (x1, x2) if first else (x2, x1)
        if (first or isinstance(x, Array)) and (adapting := taken.get(dtype := x._value.dtype)):
            if (kind := type(other)) in adapting:
                if kind is not float:
                    other = fit_scalar(row.name, other, dtype)
                if not LEAST_SINGLE < other < MOST_SINGLE and is_beyond_single(other):
                    return otherwise(x1, x2)
                return Array(record_with_scalar(row, x._node, other, first))
            if isinstance(other, Array) and other._value.dtype is dtype:
                return Array(record(row, (x1._node, x2._node)))
        return otherwise(x1, x2)

    return function

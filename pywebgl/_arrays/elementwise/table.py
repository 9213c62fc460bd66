"""Turning a row of the elementwise table into its public function."""

from collections.abc import Callable, Mapping
from typing import Any, Protocol, TypeVar

from ..._graph.record import constant, record
from ..._primitives import Elementwise
from ..._primitives.dtypes import FLOAT32, INT8
from ..array import Array
from ..convert import ArrayLike, as_type, common_type
from ..dtypes import fit_scalar

Gradient = Callable[..., tuple[Any, ...]]

Function = TypeVar("Function", bound=Callable[..., Any])

# The Python scalars that leave the type of an array of each kind as it is.
_ADAPTING = {"f": (float, int), "i": (int,), "u": (int,), "b": (bool,)}


class Unary(Protocol):
    def __call__(self, x: ArrayLike, /) -> Array: ...


class Binary(Protocol):
    def __call__(self, x1: ArrayLike, x2: ArrayLike, /) -> Array: ...


def apply_row(row: Elementwise, *operands: Array) -> Array:
    """Record `row` on operands that already have their types."""
    return Array(record(row, tuple([x._node for x in operands])))


def apply_promoted(row: Elementwise, *operands: ArrayLike, refuse_bool: bool = False) -> Array:
    """Record `row` on anything array-like, in the nearest common type that the row has."""
    items, dtype, like = common_type(row.name, operands)
    if row.glsl_for(dtype.kind) is None:
        if refuse_bool:
            raise TypeError(f"{row.name}: bool is not supported; use ~ or ^, or convert with astype")
        if dtype.kind == "b" and row.glsl_for("i"):
            dtype = INT8
        elif row.glsl_for("f"):
            dtype = FLOAT32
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
    kinds = "".join(glsl)

    def function(x: ArrayLike, /) -> Array:
        if isinstance(x, Array) and x._value.dtype.kind in kinds:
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
    adapting = {kind: _ADAPTING[kind] for kind in "".join(glsl)}

    def function(x1: ArrayLike, x2: ArrayLike, /) -> Array:
        # Nearly every call needs no promotion, and Python's time is most of a small op's cost.
        if isinstance(x1, Array):
            a = x1._node
            dtype = a.dtype
            if isinstance(x2, Array):
                if x2._value.dtype is dtype and dtype.kind in adapting:
                    return Array(record(row, (a, x2._node)))
            elif type(x2) in adapting.get(dtype.kind, ()):
                return Array(record(row, (a, constant(fit_scalar(name, x2, dtype), (), dtype, a.backend))))
        elif isinstance(x2, Array):
            b = x2._node
            if type(x1) in adapting.get(b.dtype.kind, ()):
                return Array(
                    record(row, (constant(fit_scalar(name, x1, b.dtype), (), b.dtype, b.backend), b))
                )
        return apply_promoted(row, x1, x2, refuse_bool=refuse_bool)

    return named(function, name, doc)

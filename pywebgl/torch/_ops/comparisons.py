"""Comparisons, logic, and choosing by a mask."""

from collections.abc import Callable
from typing import Any

import pywebgl as pw

from ..._arrays import Array
from .._core.operator import promoted
from .arguments import Operand, as_mask, like, operands, real_only
from .defining import define, offered


def _comparison(name: str, compare: Callable[..., Array]) -> Callable[..., Array]:
    def function(input: Operand, other: Operand) -> Array:
        if isinstance(input, Array) and type(other) is int and input.dtype.kind != "c":
            return compare(input, other)  # which need not fit the tensor's type
        a, b = operands(input, other)
        return compare(a, b) if name in ("eq", "ne") else compare(real_only(name, a), real_only(name, b))

    return function


def _logical(combine: Callable[..., Array]) -> Callable[..., Array]:
    return lambda input, other: combine(input, other)


for _names in ("eq", "ne not_equal", "lt less", "le less_equal", "gt greater", "ge greater_equal"):
    _name, _, _long = _names.partition(" ")
    define(_names, _comparison(_name, getattr(pw, _long or "equal")), inplace=True)
for _name in ("logical_and", "logical_or", "logical_xor"):
    define(_name, _logical(getattr(pw, _name)), inplace=True)


@offered()
def isclose(
    input: Array, other: Array, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> Array:
    if input.dtype != other.dtype:
        raise RuntimeError(f"isclose: {input.dtype} did not match {other.dtype}")
    if rtol < 0 or atol < 0:
        raise RuntimeError(f"isclose: the tolerances {rtol} and {atol} must not be negative")
    return pw.isclose(input, other, rtol, atol, equal_nan)


@offered()
def allclose(
    input: Array, other: Array, rtol: float = 1e-5, atol: float = 1e-8, equal_nan: bool = False
) -> bool:
    return bool(isclose(input, other, rtol, atol, equal_nan).all())


@offered()
def equal(input: Array, other: Array) -> bool:
    return pw.array_equal(*promoted(input, other))


@offered()
def is_nonzero(input: Array) -> bool:
    return bool(input)


@offered(method=False)
def where(condition: Array, input: Operand | None = None, other: Operand | None = None) -> Any:
    if input is None and other is None:
        return pw.nonzero(pw.atleast_1d(condition))
    if input is None or other is None:
        raise TypeError("where: give both input and other, or neither")
    return pw.where(as_mask("where", condition), *promoted(input, other))


define("where", lambda self, condition, other: where(condition, self, other), function=False)


@offered(inplace=True)
def masked_fill(input: Array, mask: Array, value: Operand) -> Array:
    return pw.where(as_mask("masked_fill", mask), like("masked_fill", value, input), input)


define("is_same_size", lambda input, other: input.shape == other.shape)
define("is_signed", lambda input: input.dtype.kind not in "bu")
define("is_conj is_neg", lambda input: False)  # a conjugate is always worked out

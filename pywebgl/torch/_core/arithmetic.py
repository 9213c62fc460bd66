"""Python's operators on tensors."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._arrays import core, elementwise, products
from ..._arrays.array import Array
from ..._arrays.convert import from_host
from ..._ir.dtypes import FLOAT16, FLOAT32
from .calls import run, store
from .operator import composite, converted, promoted
from .overriding import overridable
from .tensor import Tensor, wrap

_NUMBERS = (float, int, complex, np.number, np.bool_)


def _promoting(function: Callable[..., Array], floating: bool = False) -> Callable[[Any, Any], Array]:
    scales = function in (elementwise.multiply, elementwise.divide)

    def formula(a: Any, b: Any) -> Array:
        x, other = (a, b) if isinstance(a, Array) else (b, a)
        dtype = x._value.dtype
        if dtype is FLOAT32 and (
            other._value.dtype is dtype if type(other) is Array else type(other) is float
        ):
            return function(a, b)
        if scales and dtype is FLOAT16 and type(other) in (int, float):  # the number may not fit float16
            wide = core.cast(x, FLOAT32)
            return core.cast(function(wide, b) if x is a else function(a, wide), dtype)
        return function(*promoted(a, b, floating=floating, scalars=True))

    return formula


def matmul(a: Array, b: Array) -> Array:
    if not (isinstance(a, Array) and isinstance(b, Array)):
        raise TypeError("matmul: both arguments must be tensors")
    if a.dtype != b.dtype:
        raise RuntimeError(
            f"matmul: expected both tensors to have the same dtype, not {a.dtype} and {b.dtype}"
        )
    return products.matmul(a, b)


def floor_divide(a: Any, b: Any) -> Array:
    """An infinity over anything but zero is NaN in PyTorch."""
    result = elementwise.floor_divide(a, b)
    if result.dtype.kind != "f":
        return result
    is_infinite = elementwise.isinf(converted(a, result.dtype, result))
    return elementwise.where(is_infinite & (b != 0), np.nan, result)


def _power(a: Any, b: Any) -> Array:
    if type(b) is int and b < 0 and a.dtype.kind not in "fc":
        raise RuntimeError("Integers to negative integer powers are not allowed.")
    return elementwise.pow(*promoted(a, b, scalars=True))


def _define(symbol: str, name: str, formula: Callable[[Any, Any], Array], compares: bool = False) -> None:
    def operand(self: Tensor, other: Any) -> Any:
        if isinstance(other, (np.ndarray, Array)):
            return wrap(
                other if isinstance(other, Array) else from_host(name, other, other.dtype, self._array)
            )
        return other if isinstance(other, _NUMBERS) else None

    def plain(self: Tensor, other: Any) -> Any:
        if not isinstance(other, Tensor) and (other := operand(self, other)) is None:
            return NotImplemented
        return run(name, formula, (self, other), None, not compares)

    def reflected(self: Tensor, other: Any) -> Any:
        if not isinstance(other, Tensor) and (other := operand(self, other)) is None:
            return NotImplemented
        return run("RsubBackward1" if name == "sub" else name, formula, (other, self))

    def in_place(self: Tensor, other: Any) -> Any:
        result = plain(self, other)
        return result if result is NotImplemented else store(f"{name}_", self, result)

    forms = {"": plain} if compares else {"": plain, "r": reflected, "i": in_place}
    for prefix, form in forms.items():
        if (prefix, symbol) != ("i", "matmul"):
            setattr(Tensor, f"__{prefix}{symbol}__", overridable(form, f"__{prefix}{symbol}__"))


def _define_unary(symbol: str, name: str, formula: Callable[[Array], Array]) -> None:
    setattr(Tensor, f"__{symbol}__", overridable(lambda self: run(name, formula, (self,)), name))


_define("add", "add", _promoting(elementwise.add))
_define("sub", "sub", _promoting(elementwise.subtract))
_define("mul", "mul", _promoting(elementwise.multiply))
_define("truediv", "div", _promoting(elementwise.divide, floating=True))
_define("floordiv", "floor_divide", _promoting(floor_divide))
_define("mod", "remainder", _promoting(elementwise.remainder))
_define("pow", "pow", _power)
_define("matmul", "mm", matmul)
_define("and", "bitwise_and", _promoting(elementwise.bitwise_and))
_define("or", "bitwise_or", _promoting(elementwise.bitwise_or))
_define("xor", "bitwise_xor", _promoting(elementwise.bitwise_xor))
_define("lshift", "bitwise_left_shift", _promoting(elementwise.bitwise_left_shift))
_define("rshift", "bitwise_right_shift", _promoting(elementwise.bitwise_right_shift))
_define("eq", "eq", _promoting(elementwise.equal), compares=True)
_define("ne", "ne", _promoting(elementwise.not_equal), compares=True)
_define("lt", "lt", _promoting(elementwise.less), compares=True)
_define("le", "le", _promoting(elementwise.less_equal), compares=True)
_define("gt", "gt", _promoting(elementwise.greater), compares=True)
_define("ge", "ge", _promoting(elementwise.greater_equal), compares=True)
_define_unary("neg", "neg", elementwise.negative)
_define_unary("abs", "abs", elementwise.abs)
_define_unary("invert", "bitwise_not", elementwise.bitwise_invert)
composite("__pos__", function=False)(lambda self: self)

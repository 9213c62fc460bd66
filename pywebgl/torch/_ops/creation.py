"""Filled tensors, ranges, and writing one value everywhere."""

from collections.abc import Callable
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.shapes import as_shape
from ..._ir import Shape
from ..._ir.dtypes import BOOL, INT64
from ..._lazy import state
from .._core.dtypes import common_type, default_float, scalar_type
from .arguments import Operand, like, number_in, sizes
from .defining import define, offered


def _filled(op: str, size: Any, value: Operand, dtype: np.dtype, beside: Array | None = None) -> Array:
    return core.broadcast(number_in(op, value, dtype, beside), as_shape(op, size))


def define_maker(name: str, make: Callable[..., Array], new: bool = True) -> None:
    """`name`, `name_like` and `Tensor.new_name`, from `make(shape, dtype, beside, **options)`."""

    def fresh(*shape: Any, size: Any = None, dtype: Any = None, **options: Any) -> Array:
        if not shape and size is None:
            raise TypeError(f"{name}: the size is missing")
        return make(as_shape(name, sizes(shape, size)), dtype or default_float(), None, **options)

    def alike(input: Array, *, dtype: Any = None, **options: Any) -> Array:
        return make(input.shape, dtype or input.dtype, input, **options)

    def beside(self: Array, *shape: Any, size: Any = None, dtype: Any = None) -> Array:
        return make(as_shape(name, sizes(shape, size)), dtype or self.dtype, self)

    make.__qualname__ = name
    define(name, fresh, method=False, factory=True)
    define(f"{name}_like", alike, method=False, factory=True)
    if new:
        define(f"new_{name}", beside, function=False, factory=True)


def _constant(value: int) -> Callable[[Shape, np.dtype, Array | None], Array]:
    return lambda shape, dtype, beside: core.constant(dtype.type(value).item(), shape, dtype, beside)


for _name, _value in {"zeros": 0, "ones": 1, "empty": 0}.items():
    define_maker(_name, _constant(_value))


@offered(method=False, factory=True)
def full(size: Any, fill_value: Operand, *, dtype: Any = None) -> Array:
    value = fill_value.item() if isinstance(fill_value, Array) and dtype is None else fill_value
    return _filled("full", size, fill_value, dtype or scalar_type(value))


@offered(method=False, factory=True)
def full_like(input: Array, fill_value: Operand, *, dtype: Any = None) -> Array:
    return _filled("full_like", input.shape, fill_value, dtype or input.dtype, input)


@offered(function=False, factory=True)
def new_full(self: Array, size: Any, fill_value: Operand, *, dtype: Any = None) -> Array:
    return _filled("new_full", size, fill_value, dtype or self.dtype, self)


@offered(method=False, factory=True)
def scalar_tensor(s: Operand, *, dtype: Any = None) -> Array:
    return number_in("scalar_tensor", s, dtype or default_float())


def replaced(x: Array, values: Array) -> Array:
    """`values` in place of `x`, whose gradient is then zero."""
    values = core.broadcast(core.cast(values, x.dtype), x.shape)
    return pw.where(core.constant(True, (), BOOL, x), values, x) if state.tapes else values


@offered(method=False, inplace=True)
def fill(input: Array, value: Operand) -> Array:
    return replaced(input, like("fill", value, input))


define("zero", lambda input: fill(input, 0), function=False, method=False, inplace=True)


@offered(method=False, factory=True)
def eye(n: int, m: int | None = None, *, dtype: Any = None) -> Array:
    return pw.eye(n, m, dtype=dtype or default_float())


def _numbers(*items: Operand) -> list[Any]:
    if any(isinstance(x, Array) and x.ndim for x in items):
        raise RuntimeError("the ends of a range must be numbers, or tensors without dimensions")
    return [x.item() if isinstance(x, Array) else x for x in items]


@offered(method=False, factory=True)
def arange(start: Operand = None, end: Operand = None, step: Operand = 1, *, dtype: Any = None) -> Array:
    start, end, step = _numbers(*((0, start) if end is None else (0 if start is None else start, end)), step)
    if step == 0 or (end - start) * step < 0:
        raise RuntimeError(f"arange: cannot count from {start} to {end} in steps of {step}")
    dtype = dtype or common_type((0, start, end, step))
    if dtype == INT64:
        start, end, step = int(start), int(end), int(step)
    return pw.arange(start, end, step, dtype)


@offered(method=False, factory=True)
def frombuffer(buffer: Any, *, dtype: Any, count: int = -1, offset: int = 0) -> Array:
    """A copy of the buffer."""
    return pw.asarray(np.frombuffer(buffer, dtype, count, offset), dtype)


def _spaced(start: Operand, end: Operand, steps: int, dtype: Any, base: float | None = None) -> Array:
    start, end = _numbers(start, end)
    natural = common_type((0.0, start, end))
    if natural.kind == "c" and (dtype or natural).kind != "c":
        raise RuntimeError(f"linspace: complex ends do not suit the dtype {dtype}")
    if (dtype or natural).kind in "iu":
        start, end = int(start), int(end)
    values = np.linspace(start, end, steps)
    return pw.asarray((values if base is None else base**values).astype(dtype or natural), dtype or natural)


@offered(method=False, factory=True)
def linspace(start: Operand, end: Operand, steps: int, *, dtype: Any = None) -> Array:
    return _spaced(start, end, steps, dtype)


@offered(method=False, factory=True)
def logspace(start: Operand, end: Operand, steps: int, base: float = 10.0, *, dtype: Any = None) -> Array:
    return _spaced(start, end, steps, dtype, base)


def _triangle_indices(indices: Callable[..., Any]) -> Callable[..., Array]:
    def triangle(row: int, col: int, offset: int = 0, *, dtype: Any = None) -> Array:
        return pw.asarray(np.stack(indices(row, offset, col)), dtype or INT64)

    return triangle


define("tril_indices", _triangle_indices(np.tril_indices), method=False, factory=True)
define("triu_indices", _triangle_indices(np.triu_indices), method=False, factory=True)

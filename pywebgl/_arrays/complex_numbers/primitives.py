"""How each primitive, and each elementwise row, applies to pairs."""

import functools
import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from ..._ir import Elementwise
from ..._ir import primitives as ir
from ..._ir.dtypes import BOOL
from ..._lazy import state
from ..._lazy.node import JOIN, Node, Part
from .. import core
from .. import elementwise as real
from ..array import Array
from ..elementwise import conj, where
from ..elementwise.floats import order_key as real_order_key
from ..elementwise.table import apply_row
from ..indexing import gather_along_axis
from ..shapes import with_size
from . import arithmetic, functions
from .arithmetic import has_nan, precedes
from .parts import join, known_value, parts, scaled

Rule = Callable[..., Array]


def split(op: Any, inputs: tuple[Node, ...]) -> Node:
    """The result of a primitive that takes or gives a complex value, recorded as real primitives."""
    return _PRIMITIVES.get(type(op), _refuse)(op, *map(Array, inputs))._node


def _refuse(op: Any, *inputs: Array) -> NoReturn:
    raise TypeError(f"{op.name}: complex numbers are not supported; take .real, .imag or abs first")


def _each(op: Any, *inputs: Array) -> Array:
    """The primitive on the real parts and on the imaginary parts. Indices and conditions serve both."""
    both = [parts(x) if x._node.op is JOIN else (x, x) for x in inputs]
    return join(*[core.apply(op, *half) for half in zip(*both, strict=True)])


def _move(op: Any, z: Array) -> Array:
    """A filled part stays one, so that products can still tell that an operand is real."""
    shape, _ = op.result(z)
    # Not while a gradient is taken, which may be by this very part.
    values = [(x, None if state.tapes else known_value(x)) for x in parts(z)]
    return join(
        *[core.apply(op, x) if value is None else core.filled(value, x, shape) for x, value in values]
    )  # type: ignore[arg-type]


def _cast(op: ir.Cast, z: Array) -> Array:
    if op.dtype.kind == "c":
        dtype = np.finfo(op.dtype).dtype
        if z.dtype.kind != "c":
            return join(core.cast(z, dtype), core.constant(0.0, z.shape, dtype, z))
        x, y = parts(z)
        return _cast(op, x) if _is_zero(y) else join(core.cast(x, dtype), core.cast(y, dtype))
    if op.dtype != BOOL:
        raise TypeError(
            f"{z.dtype} cannot become {op.dtype} without losing its imaginary part; take .real or abs first"
        )
    return real.logical_or(*parts(z))


def _is_zero(x: Array) -> bool:
    value = known_value(x)
    return value == 0 and math.copysign(1, value) > 0


def _bilinear(op: Any, z: Array, w: Array) -> Array:
    (a, b), (c, d), product = parts(z), parts(w), functools.partial(core.apply, op)
    if _is_zero(b):
        return join(product(a, c), product(a, d))
    if _is_zero(d):
        return join(product(a, c), product(b, c))
    return join(product(a, c) - product(b, d), product(a, d) + product(b, c))


def _additive(op: Any, *inputs: Array) -> Array:
    if op.kind not in ("sum", "set"):
        raise TypeError(f"{op.name}: {op.kind} is not supported for complex numbers")
    return _each(op, *inputs)


def _reduce(op: ir.Reduce, z: Array) -> Array:
    if op.kind == "sum":
        return _each(op, z)
    if op.kind == "prod":
        return core.reshape(_product(z, op.axes), op.result(z)[0])
    x, y = parts(z)
    keys, kept = real_order_key(x, op.kind == "max"), op._replace(keepdims=True)
    worst = core.apply(kept._replace(kind="min" if op.kind == "max" else "max"), y)
    return join(core.apply(op, x), core.apply(op, where(keys == core.apply(kept, keys), y, worst)))


def _product(z: Array, axes: tuple[int, ...]) -> Array:
    """Each round multiplies the first half of an axis by the second."""
    for axis in axes:
        while (size := z.shape[axis]) > 1:
            shape, origin = with_size(z.shape, axis, (size + 1) // 2), (0,) * z.ndim
            first = core.window(z, origin, shape)
            second = core.window(z, with_size(origin, axis, size // 2), shape)
            z = second * (where(core.coordinate(first, axis) < size // 2, first, 1) if size % 2 else first)
    return z


def _scan(op: ir.Scan, z: Array) -> Array:
    if op.kind == "sum":
        return _each(op, z)
    at, distance = core.coordinate(z, op.axis), 1
    while distance < z.shape[op.axis]:
        earlier = core.window(z, with_size((0,) * z.ndim, op.axis, -distance), z.shape)
        z = where(at < distance, z, z * where(at < distance, 1, earlier))
        distance *= 2
    return z


def _argsort(op: ir.Argsort, z: Array) -> Array:
    """A stable sort by the imaginary parts, and then another by the real ones."""
    (x, y), last = parts(arithmetic.order_key(z)), z.ndim - 1
    first = core.apply(op._replace(length=z.shape[last]), y)
    return gather_along_axis(first, core.apply(op, gather_along_axis(x, first, last)), last)


def _row(row: Elementwise, *operands: Array) -> Array:
    if row.name in _BY_PARTS:
        return _each(row, *operands)
    if row.name in _TESTS:
        halves = zip(*map(parts, operands), strict=True)
        return _TESTS[row.name](*[apply_row(row, *half) for half in halves])
    if row.name in _FORMULAS:
        return _FORMULAS[row.name](*operands)
    if row.name not in _ANALYTIC:
        _refuse(row)
    gradient = _OWN_GRADIENTS.get(row.name, row.gradient)
    assert gradient is not None

    def conjugated(grad: Array, result: Array, *inputs: Array) -> list[Array]:
        return list(map(conj, gradient(conj(grad), result, *inputs)))

    return core.with_gradient(_ANALYTIC[row.name](*operands), operands, conjugated)


_BY_PARTS = {"add", "subtract", "negative", "positive", "rint", "where"}

# How the answers for the two parts combine.
_TESTS: dict[str, Rule] = {
    "equal": real.logical_and,
    "not_equal": real.logical_or,
    "isfinite": real.logical_and,
    "isinf": real.logical_or,
    "isnan": real.logical_or,
}

# These are differentiated through their real steps.
_FORMULAS: dict[str, Rule] = {
    "multiply": arithmetic.multiply,
    "square": lambda z: z * z,
    "cube": lambda z: z * z * z,
    "abs": arithmetic.magnitude,
    "sign": arithmetic.sign,
    "less": lambda z, w: precedes(z, w, False),
    "less_equal": lambda z, w: precedes(z, w, True),
    "greater": lambda z, w: precedes(w, z, False),
    "greater_equal": lambda z, w: precedes(w, z, True),
    "maximum": lambda z, w: where(has_nan(z) | (z >= w), z, w),
    "minimum": lambda z, w: where(has_nan(z) | (z <= w), z, w),
    "clip_below": real.maximum,
    "clip_above": real.minimum,
    "fmax": lambda z, w: where(has_nan(w) | (z >= w), z, w),
    "fmin": lambda z, w: where(has_nan(w) | (z <= w), z, w),
}

# These have the derivative of their real row. Their steps would give NaN, from the cases not chosen.
_ANALYTIC: dict[str, Rule] = {
    "divide": arithmetic.divide,
    "reciprocal": arithmetic.reciprocal,
    "pow": functions.pow,
    "sqrt": functions.sqrt,
    "exp": functions.exp,
    "exp2": lambda z: functions.exp(scaled(z, math.log(2))),
    "expm1": functions.expm1,
    "log": functions.log,
    "log2": lambda z: scaled(functions.log(z), 1 / math.log(2)),
    "log10": lambda z: scaled(functions.log(z), 1 / math.log(10)),
    "log1p": functions.log1p,
    "sigmoid": lambda z: arithmetic.reciprocal(1 + functions.exp(-z)),
    "sin": functions.sin,
    "cos": functions.cos,
    "tan": functions.tan,
    "sinh": functions.sinh,
    "cosh": functions.cosh,
    "tanh": functions.tanh,
    "asin": functions.asin,
    "acos": functions.acos,
    "atan": functions.atan,
    "asinh": functions.asinh,
    "acosh": functions.acosh,
    "atanh": functions.atanh,
}

_OWN_GRADIENTS: dict[str, Callable[..., tuple[Any, ...]]] = {
    "asinh": lambda g, y, z: (g / real.sqrt(1 + z * z),)  # the real row's is written with `hypot`
}

_PRIMITIVES: dict[type, Rule] = {
    **dict.fromkeys(ir.MOVEMENTS, _move),
    Part: lambda op, z: parts(z)[op.which],
    Elementwise: _row,
    ir.Cast: _cast,
    ir.Gather: _each,
    ir.Update: _each,
    ir.Scatter: _additive,
    ir.Pool: _additive,
    ir.Reduce: _reduce,
    ir.Scan: _scan,
    ir.Argsort: _argsort,
    ir.Matmul: _bilinear,
    ir.Conv: _bilinear,
}

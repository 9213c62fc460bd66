"""Functions of one operand, element by element."""

import math
from collections.abc import Callable
from typing import Any

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.complex_numbers.parts import join
from ..._arrays.views import _view
from ..._ir import primitives as ir
from ..._ir.dtypes import INT64
from .._core.operator import composite
from .arguments import floating, real_only
from .defining import define, member, offered

# Integers become floats.
_SAME_NAME = "cos cosh deg2rad digamma erf erfc erfinv exp exp2 expm1 i0 lgamma log log10 log1p log2 rad2deg "
_SAME_NAME += "reciprocal sigmoid sin sinh sqrt tan tanh"
_INVERTED = ("cos", "cosh", "sin", "sinh", "tan", "tanh")
OF_FLOATS: dict[str, Callable[[Array], Array]] = {
    **{name: getattr(pw, name) for name in _SAME_NAME.split()},
    **{f"a{name} arc{name}": getattr(pw, f"a{name}") for name in _INVERTED},
    "rsqrt": lambda x: pw.reciprocal(pw.sqrt(x)),
    "sinc": lambda x: pw.sinc(x),
}

_OF_ANY: dict[str, Callable[[Array], Array]] = {
    "abs absolute": pw.abs,
    "bitwise_not": pw.invert,
    "ceil": pw.ceil,
    "floor": pw.floor,
    "frac": lambda x: x - pw.trunc(x),
    "logical_not": pw.logical_not,
    "neg negative": pw.negative,
    "sgn": lambda x: x if x.dtype.kind == "b" else pw.where(pw.isnan(x), 0, pw.sign(x)),
    "square": lambda x: pw.square(core.cast(x, INT64) if x.dtype.kind == "b" else x),
    "trunc fix": pw.trunc,
}
_OF_ANY["sign"] = lambda x: _OF_ANY["sgn"](real_only("sign", x))


def _of_floats(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda input: function(floating(input))


def _of_any(function: Callable[[Array], Array]) -> Callable[[Array], Array]:
    return lambda input: function(input)


for _names, _function in OF_FLOATS.items():
    define(_names, _of_floats(_function), inplace=True)
for _names, _function in _OF_ANY.items():
    define(_names, _of_any(_function), inplace=True)
for _names in ["isfinite", "isinf", "isnan", "isneginf", "isposinf", "signbit"]:
    define(_names, _of_any(getattr(pw, _names)))

define("isreal", lambda input: pw.imag(input) == 0)
define("resolve_conj resolve_neg", lambda input: input, view=True)
define("conj conj_physical", lambda input: pw.conj(input) if input.dtype.kind == "c" else input, view=True)
composite("conj_physical_", function=False)(lambda self: self.copy_(self.conj()))
define("real", lambda input: pw.real(input), method=False, view=True)
define("real", lambda input: pw.real(input), attribute=True, view=True)


@offered(attribute=True, view=True)
@offered(method=False, view=True)
def imag(input: Array) -> Array:
    if input.dtype.kind != "c":
        raise RuntimeError(f"imag: a {input.dtype} tensor has no imaginary part")
    return pw.imag(input)


@offered(view=True)
def positive(input: Array) -> Array:
    if input.dtype.kind == "b":
        raise RuntimeError("positive: bool is not supported")
    return input


@offered()
def angle(input: Array) -> Array:
    x = floating(input)
    if x.dtype.kind == "c":
        return pw.angle(x)
    return pw.where(pw.isnan(x), core.detached(x), core.cast(x < 0, x.dtype) * math.pi)


@offered(inplace=True)
def round(input: Array, *, decimals: int = 0) -> Array:
    return pw.round(input, decimals)


@offered(inplace=True)
def nan_to_num(
    input: Array, nan: float | None = 0.0, posinf: float | None = None, neginf: float | None = None
) -> Array:
    return pw.nan_to_num(input, nan=nan or 0.0, posinf=posinf, neginf=neginf)


@offered(inplace=True)
def logit(input: Array, eps: float | None = None) -> Array:
    x = floating(input)
    if eps is not None and eps >= 0:
        x = pw.where(x < eps, eps, pw.where(x > 1 - eps, 1 - eps, x))
    return pw.log(x / (1 - x))


@offered(returns="mantissa exponent")
def frexp(input: Array) -> tuple[Array, Array]:
    return pw.frexp(input)


def view_as_real(input: Array) -> Array:
    if input.dtype.kind != "c":
        raise RuntimeError(f"view_as_real: the tensor is {input.dtype}, and not complex")
    return pw.stack([input.real, input.imag], -1)


def view_as_complex(input: Array) -> Array:
    if input.shape[-1:] != (2,) or input.dtype not in (pw.float32, pw.float64):
        raise RuntimeError(
            f"view_as_complex: needs pairs of floats, not {input.dtype} of shape {input.shape}"
        )
    return join(input[..., 0], input[..., 1])


def _read_only(copy: Callable[..., Any]) -> Callable[..., Any]:
    """The parts of complex numbers lie apart, so this is a copy. A write, which would be lost, raises."""

    def view(input: Any) -> Any:
        result = copy(input)
        result._array = _view(ir.Broadcast(result._array.shape), result._array)
        return result

    return view


for _formula in (view_as_real, view_as_complex):
    composite(_formula.__name__, method=False)(_read_only(member(_formula.__name__, _formula)))

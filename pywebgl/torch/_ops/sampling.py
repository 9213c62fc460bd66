"""Random tensors, and the methods that fill a tensor with random values."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.complex_numbers.parts import join
from ..._arrays.operands import require
from ..._arrays.shapes import as_shape
from ..._ir import Shape
from ..._ir.dtypes import FLOAT32, FLOAT64, INT64, INTEGER_RANGES, UINT32
from ..._random.draw import Draw
from .._core.dtypes import common_type, default_float
from .arguments import Operand, inexact, real_only
from .creation import define_maker, replaced
from .defining import define, offered
from .generators import stream_of


def _draw(op: str, shape: Shape, beside: Array | None, generator: Any) -> Draw:
    draw = Draw(op, stream_of(generator), shape)
    draw.like = beside
    return draw


def _numpy_style(generator: Any) -> Any:
    return pw.random.Generator(stream_of(generator))


def _floats(op: str, dtype: np.dtype, sample: Callable[[np.dtype], Array]) -> Array:
    if dtype.kind not in "fc":
        raise RuntimeError(f"{op}: the dtype must be floating point or complex, not {dtype}")
    return join(*[sample(np.finfo(dtype).dtype) for _ in "ri"]) if dtype.kind == "c" else sample(dtype)


def _uniform(shape: Shape, dtype: np.dtype, beside: Array | None, *, generator: Any = None) -> Array:
    return _floats("rand", dtype, _draw("rand", shape, beside, generator).unit)


def _gaussian(shape: Shape, dtype: np.dtype, beside: Array | None, *, generator: Any = None) -> Array:
    draw = _draw("randn", shape, beside, generator)
    values = _floats("randn", dtype, lambda real: draw.gaussian(FLOAT64 if real == FLOAT64 else FLOAT32))
    return core.cast(values * math.sqrt(0.5) if dtype.kind == "c" else values, dtype)


define_maker("rand", _uniform, new=False)
define_maker("randn", _gaussian, new=False)


def _integers(op: str, low: Any, high: Any, shape: Any, dtype: np.dtype, generator: Any) -> Array:
    low, high = int(low), int(high)
    lowest, highest = INTEGER_RANGES.get(dtype, (0, 1) if dtype.kind == "b" else INTEGER_RANGES[INT64])
    if not lowest <= low < high <= highest + 1:
        raise RuntimeError(f"{op}: there are no {dtype} values from {low} up to {high}")
    return core.cast(_numpy_style(generator).integers(low, high, as_shape(op, shape)), dtype)


@offered(method=False, factory=True)
def randint(
    *given: Any, low: int = 0, high: Any = None, size: Any = None, generator: Any = None, dtype: Any = None
) -> Array:
    *ends, size = given if size is None else (*given, size)
    return _integers("randint", *_ends("randint", ends, low, high), size, dtype or INT64, generator)


def _ends(op: str, given: Any, low: int, high: int | None) -> tuple[int, int]:
    ends = [*given] if high is None else [*given, high]
    if len(ends) not in (1, 2):
        raise TypeError(f"{op}: expects high, or low and high")
    return ends[0] if len(ends) == 2 else low, ends[-1]


@offered(method=False, factory=True)
def randint_like(
    input: Array, *given: Any, low: int = 0, high: Any = None, generator: Any = None, dtype: Any = None
) -> Array:
    low, high = _ends("randint_like", given, low, high)
    return _integers("randint_like", low, high, input.shape, dtype or input.dtype, generator)


@offered(method=False, factory=True)
def randperm(n: int, *, generator: Any = None, dtype: Any = None) -> Array:
    return core.cast(_numpy_style(generator).permutation(int(n)), dtype or INT64)


@offered(method=False, factory=True)
def normal(
    mean: Operand = 0.0, std: Operand = 1.0, size: Any = None, *, generator: Any = None, dtype: Any = None
) -> Array:
    arrays = [x for x in (mean, std) if isinstance(x, Array)]
    if (size is None) != bool(arrays):
        raise TypeError("normal: expects tensors, or else two numbers and a size")
    shape = pw.broadcast_shapes(*[x.shape for x in arrays] or [size])
    dtype = dtype or (common_type(arrays) if arrays else default_float())
    values = _gaussian(shape, dtype, arrays[0] if arrays else None, generator=generator) * std + mean
    return require(
        core.cast(values, dtype), real_only("normal", std) >= 0, "normal: std must be >= 0", RuntimeError
    )


def _successes(op: str, x: Array, p: Operand, generator: Any) -> Array:
    chosen = _draw(op, x.shape, x, generator).unit() < p
    return require(
        core.cast(chosen, x.dtype), (p >= 0) & (p <= 1), f"{op}: p must be from 0 to 1", RuntimeError
    )


@offered(differentiable=False)
def bernoulli(input: Array, p: float | None = None, *, generator: Any = None) -> Array:
    return _successes("bernoulli", input, inexact("bernoulli", input) if p is None else p, generator)


@offered(method=False, differentiable=False)
def poisson(input: Array, generator: Any = None) -> Array:
    return core.cast(_numpy_style(generator).poisson(inexact("poisson", input)), input.dtype)


@offered(method=False, differentiable=False)
def binomial(count: Array, prob: Array, generator: Any = None) -> Array:
    return core.cast(_numpy_style(generator).binomial(count.astype(pw.int32), prob), count.dtype)


@offered(differentiable=False)
def multinomial(input: Array, num_samples: int, replacement: bool = False, *, generator: Any = None) -> Array:
    op, weights = "multinomial", core.cast(inexact("multinomial", input), pw.result_type(input, FLOAT32))
    if input.ndim not in (1, 2) or num_samples <= 0 or (not replacement and num_samples > input.shape[-1]):
        raise RuntimeError(f"{op}: cannot draw {num_samples} samples from weights of shape {input.shape}")
    if replacement and num_samples > 1:
        from .sorting import search_lines

        # Integer sums never fall, and stand still at a weight of zero.
        shares = core.cast(pw.rint(weights / weights.sum(-1, keepdims=True) * 2.0**31), UINT32)
        edges = core.scan("sum", shares, input.ndim - 1)
        drawn = stream_of(generator).below(edges[..., -1:], (*input.shape[:-1], num_samples))
        chosen = core.cast(search_lines(edges, drawn, right=True), INT64)
    else:  # the first to finish a race of exponential waiting times
        speeds = weights / _draw(op, input.shape, input, generator).exponential()
        chosen = (
            speeds.argmax(-1, keepdims=True) if num_samples == 1 else pw.topk(speeds, num_samples).indices
        )
    is_valid = (weights >= 0) & (weights < math.inf) & (weights.max(-1, keepdims=True) > 0)
    message = f"{op}: the weights must be finite, not negative, and not all zero"
    return require(chosen, is_valid, message, RuntimeError)


def _filling(sample: Callable[..., Array]) -> None:
    """`Tensor.name_`, from a function called `_name_` that gives the values."""

    def filled(input: Array, *parameters: Any, **options: Any) -> Array:
        return replaced(input, sample(input, *parameters, **options))

    sample.__qualname__ = sample.__name__[1:]
    define(sample.__name__.strip("_"), filled, function=False, method=False, inplace=True)


def _check(op: str, holds: bool, message: str) -> None:
    if not holds:
        raise RuntimeError(f"{op}: {message}")


def _from_and_to(op: str, low: Any, high: Any, named: dict[str, Any]) -> tuple[Any, Any]:
    """Python cannot name a parameter `from`."""
    low, high = named.pop("from", low), named.pop("to", high)
    if named:
        raise TypeError(f"{op}() got an unexpected keyword argument {next(iter(named))!r}")
    return low, high


@_filling
def _uniform_(x: Array, low: float = 0, high: float = 1, /, *, generator: Any = None, **named: Any) -> Array:
    low, high = map(float, _from_and_to("uniform_", low, high, named))
    _check("uniform_", low <= high, f"from={low} is above to={high}")
    draw = _draw("uniform_", x.shape, x, generator)
    return _floats("uniform_", x.dtype, lambda real: draw.unit(real) * (high - low) + low)


@_filling
def _normal_(x: Array, mean: float = 0, std: float = 1, *, generator: Any = None) -> Array:
    _check("normal_", std >= 0, f"std must be >= 0, not {std}")
    return _gaussian(x.shape, x.dtype, x, generator=generator) * std + mean


@_filling
def _log_normal_(x: Array, mean: float = 1, std: float = 2, *, generator: Any = None) -> Array:
    _check("log_normal_", std > 0, f"std must be positive, not {std}")
    return pw.exp(_gaussian(x.shape, x.dtype, x, generator=generator) * std + mean)


@_filling
def _exponential_(x: Array, lambd: float = 1, *, generator: Any = None) -> Array:
    _check("exponential_", lambd > 0, f"lambd must be positive, not {lambd}")
    return _draw("exponential_", inexact("exponential_", x).shape, x, generator).exponential() / lambd


@_filling
def _cauchy_(x: Array, median: float = 0, sigma: float = 1, *, generator: Any = None) -> Array:
    _check("cauchy_", sigma > 0, f"sigma must be positive, not {sigma}")
    return _numpy_style(generator).standard_cauchy(inexact("cauchy_", x).shape) * sigma + median


@_filling
def _geometric_(x: Array, p: float, *, generator: Any = None) -> Array:
    _check("geometric_", 0 < p < 1, f"p must be between 0 and 1, not {p}")
    return _numpy_style(generator).geometric(p, x.shape)


@_filling
def _bernoulli_(x: Array, p: Operand = 0.5, *, generator: Any = None) -> Array:
    return _successes("bernoulli_", x, p, generator)


@_filling
def _random_(x: Array, *ends: int, generator: Any = None, **named: Any) -> Array:
    given = (0, *ends) if len(ends) == 1 and "to" not in named else (*ends, *(0, None)[len(ends) :])
    low, high = _from_and_to("random_", given[0], given[1], named)
    if high is None:  # as far as the type holds every integer
        exact = 2 ** (np.finfo(x.dtype).nmant + 1) if x.dtype.kind == "f" else 1
        high = INTEGER_RANGES.get(x.dtype, (0, exact))[1] + 1
    return _integers("random_", low, high, x.shape, x.dtype, generator)

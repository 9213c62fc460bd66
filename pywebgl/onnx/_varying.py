"""Running an operator on values that depend on the length of the past, for a whole span of lengths at once.

Sizes and shape arithmetic are linear in that length, so the span's two ends tell all about them. An array
has its longest shape, and its padding may hold anything. Each rule here keeps that out of the real results.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

import pywebgl as pw

from .._arrays import Array, core
from .._arrays.indexing import gather_block
from ._ops.common import appended
from ._ops.registry import HOST
from ._program import Call
from ._spans import PASTS, Crossing, NoRule, Varying
from ._values import Constant, to_gpu

Apply = Callable[[Call, list[Any]], list[Any]]


def _names(text: str) -> frozenset[str]:
    return frozenset(text.split())


_COMPARING = _names("Equal Greater GreaterOrEqual Less LessOrEqual Max Min")
# On the host, these are linear in the inputs at the positions given.
_LINEAR = {
    **dict.fromkeys(_COMPARING | _names("Add Concat Mul Sub"), slice(None)),
    **dict.fromkeys(
        _names("Cast Expand Gather Identity Neg Reshape Slice Split Squeeze Transpose Unsqueeze"), slice(1)
    ),
    "Where": slice(1, 3),
}
_REARRANGING = _names("Identity Reshape Squeeze Transpose Unsqueeze")
# Real elements of their results come only from real elements, wherever the padding is.
_UNMIXED = _COMPARING | _names(
    "Abs Add And Cast CastLike Clip ConstantOfShape Cos Div Erf Exp Expand Identity IsInf IsNaN Mul Neg "
    "Not Or Pow Relu RoundToBfloat16 RoundToHalf Shape Sigmoid Sin Sqrt Squeeze Sub Sum Tanh Transpose "
    "Unsqueeze Where Xor"
)


def apply_varying(call: Call, inputs: list[Any], apply: Apply) -> list[Any]:
    span = next(x.span for x in inputs if isinstance(x, Varying))
    inputs = [x.host if isinstance(x, Constant) and x.is_small else x for x in inputs]
    name, on_host = call.operator.name, all(x is None or isinstance(_high(x), np.ndarray) for x in inputs)
    if on_host and call.may_run_on_host and _is_linear(call, inputs):
        lows, highs = (apply(call, [*map(end, inputs)]) for end in (_low, _high))
        if all(isinstance(x, np.ndarray) for x in highs):
            return [span.between(low, high) for low, high in zip(lows, highs, strict=True)]
    rule = _attention if (call.operator.domain, name) in PASTS else _RULES.get(name)
    shapes = [_high(x) for x, place in zip(inputs, call.places, strict=True) if place == HOST]
    if (rule is None and name not in _UNMIXED) or any(isinstance(x, Array) for x in shapes):
        raise NoRule(call.label)
    inputs = [
        x.on_gpu() if _is_number(x) and place != HOST else x
        for x, place in zip(inputs, call.places, strict=True)
    ]
    plain = call.on_gpu()
    lows = apply(plain, [*map(_low, inputs)])  # only recorded, for their shapes and their checks
    highs = rule(plain, inputs, lows, apply) if rule else apply(plain, [*map(_high, inputs)])
    results = []
    for low, high in zip(lows, highs, strict=True):
        if isinstance(high, Array) and low.shape != high.shape:
            pairs = list(zip(low.shape, high.shape, strict=False))
            if low.ndim != high.ndim or any(
                a != b and (not 1 < a < b or (b - a) % span.width) for a, b in pairs
            ):
                raise Crossing
            low = core.filled(0, high, low.shape)
        results.append(span.between(low, high))
    if isinstance(results[0], Varying) and isinstance(first := inputs[0], Varying):
        extended = name == "Concat" and _growing_axes(first) == [call.attributes["axis"] % first.high.ndim]
        extended = extended and sum(isinstance(x, Varying) for x in inputs) == 1 < len(inputs)
        results[0].padded_with_zeros = extended or (name in _REARRANGING and first.padded_with_zeros)
    return results


def _low(x: Any) -> Any:
    return x.low if isinstance(x, Varying) else x


def _high(x: Any) -> Any:
    return x.high if isinstance(x, Varying) else x


def _is_number(x: Any) -> bool:
    return isinstance(x, Varying) and isinstance(x.high, np.ndarray)


def _is_linear(call: Call, inputs: list[Any]) -> bool:
    name = call.operator.name
    if name == "Cast" and call.attributes["to"] not in (6, 7):  # int32 and int64
        return False
    varying = [at for at, x in enumerate(inputs) if isinstance(x, Varying)]
    if name not in _LINEAR or not set(varying) <= set(range(len(inputs))[_LINEAR[name]]):
        return False
    if name in _COMPARING:
        if len(inputs) != 2:
            return False
        low, high = (np.sign(end(inputs[0]) - end(inputs[1])) for end in (_low, _high))
        return np.array_equal(low, high)
    return name != "Mul" or len(varying) == 1


def _growing_axes(x: Any) -> list[int]:
    return [at for at, (a, b) in enumerate(zip(_low(x).shape, _high(x).shape, strict=True)) if a != b]


def _cleared(x: Any, value: Any, axes: Any = None) -> Any:
    """`x` with `value` in its padding, along those axes or all."""
    if not isinstance(x, Varying) or _is_number(x) or (value == 0 and x.padded_with_zeros):
        return _high(x)
    y = x.high
    for axis in _growing_axes(x):
        if axes is None or axis in axes:
            y = pw.where(x.span.before(y, axis, x.low.shape[axis]), y, core.filled(value, y, ()))
    return y


def _as_array(x: Any) -> Array:
    return x.array if isinstance(x, Constant) else to_gpu(_high(x))  # type: ignore[no-any-return]


def _matmul(call: Call, inputs: list[Any], lows: list[Any], apply: Apply) -> list[Any]:
    a, b = inputs
    return apply(
        call, [_cleared(a, 0, [len(_high(a).shape) - 1]), _cleared(b, 0, [max(len(_high(b).shape) - 2, 0)])]
    )


def _filled_with(value: float) -> Callable[..., list[Any]]:
    def rule(call: Call, inputs: list[Any], lows: list[Any], apply: Apply) -> list[Any]:
        if any(isinstance(x, Varying) for x in inputs[1:]):
            raise NoRule(call.label)
        return apply(call, [_cleared(inputs[0], value), *inputs[1:]])

    return rule


def _reshape(call: Call, inputs: list[Any], lows: list[Any], apply: Apply) -> list[Any]:
    """Each axis that grows must stay an axis of its own."""
    highs = apply(call, [*map(_high, inputs)])

    def places(low: Any, high: Any) -> list[tuple[int, ...]]:
        pairs = enumerate(zip(low.shape, high.shape, strict=True))
        return [(a, b, math.prod(high.shape[:at])) for at, (a, b) in pairs if a != b]

    if places(_low(inputs[0]), _high(inputs[0])) != places(lows[0], highs[0]):
        raise NoRule(call.label)
    return highs


def _concat(call: Call, inputs: list[Any], lows: list[Any], apply: Apply) -> list[Any]:
    axis = call.attributes["axis"] % lows[0].ndim
    growing = [at for at, x in enumerate(inputs[:-1]) if axis in _growing_axes(x)]
    if not growing:
        return apply(call, [*map(_high, inputs)])
    if growing != [0]:
        raise NoRule(call.label)
    (rest,) = apply(call, [*map(_high, inputs[1:])])
    return [appended(inputs[0].high, rest, axis, inputs[0].size_on_gpu(axis))]


def _split(call: Call, inputs: list[Any], lows: list[Any], apply: Apply) -> list[Any]:
    axis = call.attributes.get("axis", 0) % lows[0].ndim
    if axis in _growing_axes(inputs[0]) or any(isinstance(x, Varying) for x in inputs[1:]):
        raise NoRule(call.label)
    return apply(call, [*map(_high, inputs)])


def _range(call: Call, inputs: list[Any], lows: list[Any], apply: Apply) -> list[Any]:
    start, _, delta = inputs
    if isinstance(delta, Varying) or abs(delta.item()) != 1:
        raise NoRule(call.label)
    (y,) = apply(call, [*map(_high, inputs)])
    return [y + pw.reshape(start.on_gpu(), ()) - start.high.item() if isinstance(start, Varying) else y]


def _slice(call: Call, inputs: list[Any], lows: list[Any], apply: Apply) -> list[Any]:
    """A slice that moves is a lookup."""
    x, starts, ends, axes, strides = (*inputs, None, None)[:5]
    if len(inputs) == 1:
        starts, ends, axes = (np.array(call.attributes.get(name, ())) for name in ("starts", "ends", "axes"))
    if (
        isinstance(axes, Varying)
        or isinstance(strides, Varying)
        or (strides is not None and (strides != 1).any())
    ):
        raise NoRule(call.label)
    span, y = next(given.span for given in inputs if isinstance(given, Varying)), _as_array(x)
    for at, axis in enumerate(range(_high(starts).size) if axes is None or not axes.size else axes.tolist()):
        axis %= y.ndim
        sizes = [end(x).shape[axis] for end in (_low, _high)]
        bounds = [[int(end(given).flat[at]) for given in (starts, ends)] for end in (_low, _high)]
        cases = [[(v < -n, v < 0, v > n) for v in pair] for pair, n in zip(bounds, sizes, strict=True)]
        if cases[0] != cases[1]:
            raise Crossing
        low, high = (range(n)[slice(*pair)] for pair, n in zip(bounds, sizes, strict=True))
        if low.start == high.start or not high:
            y = y[(*[slice(None)] * axis, slice(high.start, high.stop))]
        else:
            places = core.iota((len(high),), 0, y) + span.number(low.start, high.start)
            y = gather_block(y, axis, axis + 1, places)
    return [y]


def _true_index(index: Any, x: Any, axis: int) -> Any:
    """Counted from the true end if it is negative, and out of range if it falls in the padding."""
    if axis not in _growing_axes(x):
        return index
    index, size = _as_array(index), x.size_on_gpu(axis)
    outside = (index < -size) | (index >= size)
    return pw.where(outside, x.high.shape[axis], pw.where(index < 0, index + size, index))


def _gather(call: Call, inputs: list[Any], lows: list[Any], apply: Apply) -> list[Any]:
    x, index = inputs[0], _cleared(inputs[1], 0)
    return apply(
        call, [_high(x), _true_index(index, x, call.attributes.get("axis", 0) % len(_high(x).shape))]
    )


def _gather_nd(call: Call, inputs: list[Any], lows: list[Any], apply: Apply) -> list[Any]:
    x, index = inputs[0], _as_array(_cleared(inputs[1], 0))
    if call.attributes.get("batch_dims") or index.ndim - 1 in _growing_axes(inputs[1]):
        raise NoRule(call.label)
    parts = [_true_index(index[..., axis], x, axis) for axis in range(index.shape[-1])]
    return apply(call, [_high(x), pw.stack(parts, axis=-1)])


def _attention(call: Call, inputs: list[Any], lows: list[Any], apply: Apply) -> list[Any]:
    operator = call.operator
    places = PASTS[operator.domain, operator.name]
    pasts = [x for at in places for x in inputs[at : at + 1]]
    if any(isinstance(x, Varying) for x in inputs[:3]) or not all(
        isinstance(x, Varying) and _growing_axes(x) == [x.high.ndim - 2] for x in pasts or [None]
    ):
        raise NoRule(call.label)
    given = [
        _high(x)
        if at in places or not isinstance(x, Varying)
        else _cleared(x, -math.inf if x.high.dtype.kind == "f" else 0)
        for at, x in enumerate(inputs)
    ]
    if "filled" in operator.keywords:
        call = call.on_gpu(filled=pasts[0].size_on_gpu(pasts[0].high.ndim - 2))
    return apply(call, given)


_RULES: dict[str, Callable[..., list[Any]]] = {
    **dict.fromkeys(("Softmax", "LogSoftmax"), _filled_with(-math.inf)),
    **dict.fromkeys(("ReduceSum", "CumSum", "Trilu"), _filled_with(0)),
    **dict.fromkeys(("Reshape", "Flatten"), _reshape),
    "Concat": _concat,
    "Gather": _gather,
    "GatherND": _gather_nd,
    "MatMul": _matmul,
    "Range": _range,
    "Slice": _slice,
    "Split": _split,
}

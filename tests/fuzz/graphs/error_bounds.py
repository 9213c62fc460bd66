"""The NumPy backend, with a radius around each element within which every right answer lies.

The radius is 0 where docs/precision.md promises NumPy's result, and for sums whose terms are so small and
dyadic that no order of adding rounds. It is infinite where nothing is promised: the integer made from a
float that lies within its radius of a step, for example. Radii are worked out primitive by primitive, so
they follow composed functions and gradients with no rules for those.
"""

import functools
import itertools
import math
from typing import NamedTuple

import numpy as np

from pywebgl._backends.numpy import PRIMITIVES, NumpyBackend
from pywebgl._ir import Elementwise
from pywebgl._ir.primitives import MOVEMENTS

UNKNOWN = np.inf
ULP, TINY, HUGE = 2.0**-23, 2.0**-126, 1e37
# A float64 error is this share of a float32 one. It leaves room for the radii's own rounding.
DOUBLE = 2.0**-24

_EXACT = {
    *("positive", "negative", "add", "subtract", "multiply", "square", "abs", "fabs", "sign", "where"),
    *("maximum", "minimum", "fmax", "fmin", "clip_below", "clip_above", "copysign", "nextafter"),
    *("floor", "ceil", "trunc", "rint", "round", "remainder", "fmod", "floor_divide", "cast"),
}
_RELATIVE = dict.fromkeys(("divide", "reciprocal", "sqrt", "cube"), 4 * ULP)  # the others: 1e-5
# Their values at an interval's ends say nothing of those between.
_ERRATIC = {"pow", "atan2", "tan", "remainder", "fmod", "floor_divide", "copysign", "nextafter", "signbit"}
# The operand whose sign matters even at zero, where a sum or a maximum leaves it open.
_SIGNED = {"divide": 1, "reciprocal": 0, "copysign": 1, "signbit": 0, "atan2": 0, "pow": 0}


class Ball(NamedTuple):
    value: np.ndarray
    radius: np.ndarray

    @property
    def unknown(self):
        return self.radius == UNKNOWN

    @property
    def size(self):
        """The magnitudes, where they are finite."""
        return _finite(np.abs(self.value.astype(np.float64)))


class _Held(np.ndarray):
    radius = None


class BoundedBackend(NumpyBackend):
    def __init__(self):
        self.graphs = []

    def run(self, graph, constants, inputs, spent=()):
        self.graphs.append(graph)
        every = graph._replace(outputs=tuple(range(len(graph.instructions))))
        balls = []
        with np.errstate(all="ignore"):
            for step, value in zip(graph.instructions, super().run(every, constants, inputs), strict=True):
                if step.op.name == "input":
                    radius = radius_of(inputs[step.op.slot])
                else:
                    radius = self._radius(step, value, [balls[at] for at in step.inputs])
                balls.append(Ball(value, np.broadcast_to(radius, step.shape)))
        results = [balls[at].value.view(_Held) for at in graph.outputs]
        for result, at in zip(results, graph.outputs, strict=True):
            result.radius = balls[at].radius
        return results

    def read(self, values):
        return [np.array(value) for value in values]

    def _radius(self, step, value, operands):
        if 0 in step.shape or not operands:
            return 0.0
        if type(step.op) in MOVEMENTS:
            return _run(step, operands[0].radius)
        radius = _RULES["map" if isinstance(step.op, Elementwise) else step.op.name](step, value, *operands)
        return radius if step.dtype.kind == "f" else np.where(radius > 0, UNKNOWN, 0.0)


def radius_of(held):
    radius = getattr(held, "radius", None)
    return np.zeros(held.shape) if radius is None else radius


def outside(found, expected, radius):
    """Where `found` is no right answer."""
    with np.errstate(all="ignore"):
        near = (np.abs(found.astype(np.float64) - expected) <= radius) & (radius > 0)
    return ~(near | (found == expected) | ((found != found) & (expected != expected)) | (radius == UNKNOWN))


def _run(step, *operands, kind=None):
    op = step.op._replace(kind=kind) if kind else step.op
    return np.asarray(PRIMITIVES[type(op)](step._replace(op=op), *operands))


def _scale(value):
    return DOUBLE if value.dtype == np.float64 else 1.0


def _finite(x):
    return np.where(np.isfinite(x), x, 0.0)


def _unless(unknown, radius):
    return np.where(unknown, UNKNOWN, radius)


def _rounded(value, radius):
    """A radius before rounding to `value`'s type, as one after. The result may overflow or underflow."""
    limits, size = np.finfo(value.dtype), _finite(np.abs(value.astype(np.float64)))
    grown = radius + (size + radius) * float(limits.eps) + max(TINY, float(limits.smallest_subnormal))
    return np.where(radius > 0, _unless(np.isinf(value) | (size + grown > float(limits.max)), grown), 0.0)


def _where(step, value, condition, a, b):
    either = np.abs(a.value.astype(np.float64) - b.value) + np.maximum(a.radius, b.radius)
    chosen = np.where(condition.value, a.radius, b.radius)
    return np.where(condition.unknown, _unless(~np.isfinite(either), either), chosen)


def _elementwise(step, value, *operands):
    name = step.op.name
    if name == "where":
        return _where(step, value, *operands)
    unknown = functools.reduce(np.logical_or, [x.unknown for x in operands])
    if name == "bitcast":
        return operands[0].radius if step.dtype == operands[0].value.dtype else _unless(operands[0].radius, 0)
    if operands[-1].value.dtype.kind != "f":
        return _unless(unknown, 0.0)
    if name in _SIGNED:
        x = operands[_SIGNED[name]]
        unknown = unknown | ((np.abs(x.value) <= x.radius) & (value != 0 if name == "pow" else True))
    radii = [_finite(x.radius) for x in operands]
    slack = sum(radii)
    radius = np.zeros(step.shape)
    if slack.any():
        radius = _spread(step, value, operands, radii)
        if name in _ERRATIC:
            unknown = unknown | (slack > 0)
        elif name in ("sin", "cos"):
            radius = radius + slack
        elif step.dtype.kind != "f":  # the ends may agree, with a point between that does not
            other = operands[1].value if len(operands) > 1 else 0
            unknown = unknown | (
                (slack > 0) & (np.abs(operands[0].value.astype(np.float64) - other) <= slack)
            )
            unknown = unknown | ((slack > 0.5) & (name == "cast"))
    if step.dtype.kind == "f":
        size = np.abs(value.astype(np.float64))
        if name not in _EXACT:
            error = _RELATIVE.get(name, 1e-5) * (size + radius) + (1e-6 if name == "logaddexp" else TINY)
            radius = radius + _finite(error) * _scale(value)
        elif name == "floor_divide":
            radius = radius + np.where(size >= 2**20, _finite(1e-5 * size), 0)
        if step.dtype == np.float64:  # which `_spread` itself has rounded to
            radius = radius + (slack > 0) * _finite(size) * ULP * DOUBLE
        radius = _rounded(value, radius + TINY * ((size > 0) & (size < TINY)))
    return _unless(unknown, radius)


def _spread(step, value, operands, radii):
    """How far the result moves when the operands go to the ends of their intervals."""

    def at(signs):
        ends = [x.value.astype(np.float64) + s * r for x, r, s in zip(operands, radii, signs, strict=True)]
        return (ends[0] if step.op.name == "cast" and step.dtype.kind == "f" else _run(step, *ends)).astype(
            float
        )

    centre, spread = at([0] * len(operands)), 0.0
    for signs in itertools.product(*[(-1, 1) if radius.any() else (0,) for radius in radii]):
        end = at(signs)
        same = (end == centre) | (np.isnan(end) & np.isnan(centre))
        spread = np.maximum(spread, np.where(same, 0, np.abs(end - centre)))
    return _unless(np.isnan(spread), spread)


def _grain(x):
    """The largest power of two that divides every finite element."""
    fraction, exponent = np.frexp(x.size[x.size > 0])
    digits = (fraction * 2**53).astype(np.int64)
    return np.ldexp((digits & -digits).astype(np.float64), exponent - 53).min(initial=2.0**24)


def _sum(value, add_up, terms, *factors):
    """`add_up` is linear in each of `factors`, and has at most `terms` terms to a result."""
    unknowns = [x.unknown for x in factors]
    if len(factors) > 1 and any(x.radius.any() for x in factors):  # an infinity times what may be zero
        unknowns = [x.unknown | np.isinf(x.value) for x in factors]
    unknown = False
    for at, mask in enumerate(unknowns):
        if mask.any():
            marks = [np.ones(x.value.shape) for x in factors]
            marks[at] = mask.astype(np.float64)
            unknown = unknown | (add_up(*marks) > 0)
    if value.dtype.kind != "f":
        return _unless(unknown, 0.0)
    total = add_up(*[x.size for x in factors])
    if any(x.radius.any() for x in factors):
        most = add_up(*[x.size + _finite(x.radius) for x in factors])
        radius = np.abs(most - total) + terms * ULP * _scale(value) * most
    else:
        grain = math.prod(map(_grain, factors))
        exact = (total < 2**24 * grain / _scale(value)) & (grain >= TINY)
        most, radius = total, np.where(exact, 0, terms * ULP * _scale(value) * total)
    return _unless(unknown | (most > HUGE), _rounded(value, radius))


def _product(value, multiply, terms, x):
    unknown = multiply(1.0 - x.unknown) == 0
    if value.dtype.kind != "f":
        return _unless(unknown, 0.0)
    widest = x.size + _finite(x.radius)
    # Some order of multiplying may overflow or underflow, or meet an infinity with what may be zero.
    unknown |= multiply(np.maximum(widest, 1)) > HUGE
    unknown |= multiply(np.where(widest > 0, np.minimum(widest, 1), 1)) < 1 / HUGE
    unknown |= ~np.isfinite(value) & x.radius.any()
    most = multiply(widest)
    return _unless(
        unknown, _rounded(value, np.abs(most - multiply(x.size)) + terms * ULP * _scale(value) * most)
    )


def _fold(kind, value, fold, terms, x):
    """`fold(array, kind)` is the primitive."""
    if kind in ("sum", "prod"):
        return (_sum if kind == "sum" else _product)(value, lambda a: fold(a, kind), terms, x)
    return np.maximum(fold(x.radius, "set" if kind == "set" else "max"), 0)


def _line(step, value, x):
    kind = step.op.kind
    if step.op.name == "pool":
        terms = math.prod(step.op.window.size)
    else:
        terms = step.shape[step.op.axis] if step.op.name == "scan" else x.value.size // value.size
    return _fold(kind, value, lambda a, kind: _run(step, a, kind=kind), terms, x)


def _scatter(step, value, x, index, updates):
    def fold(rows, kind):
        return _run(step, rows[: len(value)], index.value, rows[len(value) :], kind=kind)

    rows = Ball(*map(np.concatenate, zip(x, updates, strict=True)))
    return _unless(index.unknown.any(), _fold(step.op.kind, value, fold, index.value.size + 1, rows))


def _update(step, value, base, part, *offset):
    radius = _run(step, base.radius, part.radius, *[x.value for x in offset])
    return _unless(any(x.unknown for x in offset), radius)


def _unpool(step, value, grad, *argmax):
    terms = math.prod(step.op.window.size)
    radius = _sum(value, lambda a: _run(step, a, *[x.value for x in argmax]), terms, grad)
    return _unless(_run(step, argmax[0].unknown.astype(np.float64)) > 0, radius) if argmax else radius


def _bilinear(step, value, a, b):
    if step.op.name == "matmul":
        return _sum(value, functools.partial(_run, step), a.value.shape[-1], a, b)
    # Padding may be multiplied as zeros or left out, which differ where the other factor is not finite.
    filters = int(step.op.name == "conv_weight_grad")
    radius = _sum(value, functools.partial(_run, step), b.value.size // b.value.shape[filters], a, b)
    return _unless(_by_filter(np.any, b.unknown | ~np.isfinite(b.value), filters, step), radius)


def _by_filter(reduction, x, axis, step):
    """`x` reduced to one number for each filter, which is its `axis`, and shaped like the result."""
    numbers = reduction(x, tuple(at for at in range(x.ndim) if at != axis))
    return numbers.reshape(-1, *[1] * (len(step.shape) - 2 + axis))


def _argsort(step, value, x):
    widest = x.radius.max(-1, keepdims=True)
    gaps = np.diff(np.sort(x.value.astype(np.float64)), axis=-1)
    return _unless((widest > 0) & ~(gaps > 2 * widest).all(-1, keepdims=True), 0.0)


_RULES = {
    **dict.fromkeys(("map", "cast", "bitcast"), _elementwise),
    **dict.fromkeys(("reduce", "scan", "pool"), _line),
    **dict.fromkeys(("matmul", "conv", "conv_weight_grad"), _bilinear),
    "gather": lambda step, value, x, index: _unless(index.unknown, _run(step, x.radius, index.value)),
    "scatter": _scatter,
    "update": _update,
    "unpool": _unpool,
    "argsort": _argsort,
}

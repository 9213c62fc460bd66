"""Limiting gradients, in place."""

import functools
import math
import operator
from collections.abc import Iterable, Mapping
from typing import Any

from .._arrays import core, reductions
from .._arrays.array import Array
from .._arrays.elementwise import abs, maximum, minimum, pow, sqrt
from .._arrays.placement import assign
from .._ir.dtypes import FLOAT32
from .._lazy.node import UNUSED


def _arrays(op: str, grads: Any) -> list[Array]:
    if hasattr(grads, "requires_grad") or hasattr(grads, "named_parameters"):
        raise TypeError(f"{op}: it takes the gradients from pw.grad, not the parameters")
    if isinstance(grads, Array):
        return [] if grads._node.zeros == UNUSED else [grads]
    if grads is None:
        return []
    if not isinstance(grads, Iterable) or isinstance(grads, str):
        raise TypeError(f"{op}: gradients are pywebgl arrays, not a {type(grads).__name__}")
    items = grads.values() if isinstance(grads, Mapping) else grads
    return list({id(x): x for item in items for x in _arrays(op, item)}.values())


def clip_grad_norm_(grads: Any, max_norm: float | Array, norm_type: float = 2.0) -> Array:
    """Scale all the gradients down so that their joint norm is at most `max_norm`; return the norm before."""
    norm_type = float(norm_type)
    if not norm_type > 0:
        raise ValueError(f"clip_grad_norm_: norm_type must be positive, not {norm_type}")
    if not isinstance(max_norm, Array) and not max_norm >= 0:
        raise ValueError(f"clip_grad_norm_: max_norm must be at least 0, not {max_norm}")
    arrays = [x for x in _arrays("clip_grad_norm_", grads) if x.size]
    wide = [reductions.widened(x) for x in arrays]
    if not wide:
        return core.constant(0.0, (), FLOAT32)
    if norm_type == math.inf:
        norm = functools.reduce(maximum, [reductions.max(abs(x)) for x in wide])
    else:
        powers = [x * x if norm_type == 2 else pow(abs(x), norm_type) for x in wide]
        total = functools.reduce(operator.add, map(reductions.sum, powers))
        norm = sqrt(total) if norm_type == 2 else pow(total, 1 / norm_type)
    scale = minimum(max_norm / (norm + 1e-6), 1.0)
    for target, x in zip(arrays, wide, strict=True):
        assign(target, core.cast(x * scale, target.dtype))
    return norm


def clip_grad_value_(grads: Any, clip_value: float) -> None:
    """Clamp every element of the gradients to between `-clip_value` and `clip_value`."""
    if not clip_value >= 0:
        raise ValueError(f"clip_grad_value_: clip_value must be at least 0, not {clip_value}")
    for x in _arrays("clip_grad_value_", grads):
        assign(x, minimum(maximum(x, -float(clip_value)), float(clip_value)))

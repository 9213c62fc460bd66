"""The primitives that have no window."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._primitives import Instruction, saturating_cast

_COMBINE: dict[str, np.ufunc] = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}


def widened(x: np.ndarray) -> np.ndarray:
    """`x` in the type that its sums run in."""
    return x.astype(np.float32) if x.dtype == np.float16 else x


def _iota(step: Instruction) -> np.ndarray:
    (axis,) = step.params
    line = np.arange(step.shape[axis], dtype=np.int32)
    return np.broadcast_to(line.reshape(-1, *[1] * (len(step.shape) - axis - 1)), step.shape)


def _slice(step: Instruction, x: np.ndarray) -> np.ndarray:
    for axis, (start, stride, size) in enumerate(zip(*step.params, step.shape, strict=True)):
        last = start + (size - 1) * stride
        if min(start, last) >= 0 and max(start, last) < x.shape[axis]:
            x = x[(*[slice(None)] * axis, slice(start, None, stride))][(*[slice(None)] * axis, slice(size))]
        else:
            x = x.take(start + stride * np.arange(size), axis, mode="clip")
    return x


def _reduce(step: Instruction, x: np.ndarray) -> np.ndarray:
    kind, axes = step.params
    x = widened(x)
    # NumPy sums pairwise along the last axis only, so other axes need the wider type to be as accurate.
    dtype = np.float64 if kind == "sum" and x.dtype.kind == "f" else x.dtype
    return np.reshape(_COMBINE[kind].reduce(x, axes, dtype), step.shape)


def _scan(step: Instruction, x: np.ndarray) -> np.ndarray:
    kind, axis = step.params
    x = widened(x)
    return _COMBINE[kind].accumulate(
        x, axis, np.float64 if kind == "sum" and x.dtype.kind == "f" else x.dtype
    )


def _argsort(step: Instruction, x: np.ndarray) -> np.ndarray:
    if step.params[0]:  # descending, with equal values still in their first order
        order = x.shape[-1] - 1 - np.argsort(x[..., ::-1], stable=True)[..., ::-1]
    else:
        order = np.argsort(x, stable=True)
    return order[..., : step.shape[-1]]


def _scatter(step: Instruction, x: np.ndarray, index: np.ndarray, updates: np.ndarray) -> np.ndarray:
    (kind,) = step.params
    inside = (index >= 0) & (index < len(x))
    result = widened(x).copy()
    if kind == "set":
        result[index[inside]] = updates[inside]
    else:
        _COMBINE[kind].at(result, index[inside], updates[inside])
    return result


def _kernel(step: Instruction, *inputs: np.ndarray) -> np.ndarray:
    raise ValueError("kernel: GLSL runs on the webgl backend only")


PRIMITIVES: dict[str, Callable[..., Any]] = {
    "iota": _iota,
    "reshape": lambda step, x: x.reshape(step.shape),
    "broadcast": lambda step, x: np.broadcast_to(x, step.shape),
    "transpose": lambda step, x: x.transpose(step.params[0]),
    "slice": _slice,
    "map": lambda step, *operands: step.params[0].numpy(*operands),
    "cast": lambda step, x: saturating_cast(x, step.dtype),
    "bitcast": lambda step, x: x.view(step.dtype),
    "gather": lambda step, x, index: x.take(index, mode="clip"),
    "reduce": _reduce,
    "matmul": lambda step, a, b: widened(a) @ widened(b),
    "scan": _scan,
    "argsort": _argsort,
    "scatter": _scatter,
    "kernel": _kernel,
}

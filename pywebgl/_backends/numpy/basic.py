"""The primitives that have no window."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._ir import Instruction, saturating_cast
from ..._ir import primitives as ir

_COMBINE: dict[str, np.ufunc] = {"sum": np.add, "prod": np.multiply, "max": np.maximum, "min": np.minimum}


def widened(x: np.ndarray) -> np.ndarray:
    """`x` in the type that its sums run in."""
    return x.astype(np.float32) if x.dtype == np.float16 else x


def _iota(step: Instruction) -> np.ndarray:
    axis = step.op.axis
    line = np.arange(step.shape[axis], dtype=np.int32)
    return np.broadcast_to(line.reshape(-1, *[1] * (len(step.shape) - axis - 1)), step.shape)


def _slice(step: Instruction, x: np.ndarray) -> np.ndarray:
    for axis, (start, stride, size) in enumerate(zip(step.op.starts, step.op.steps, step.shape, strict=True)):
        last = start + (size - 1) * stride
        if min(start, last) >= 0 and max(start, last) < x.shape[axis]:
            x = x[(*[slice(None)] * axis, slice(start, None, stride))][(*[slice(None)] * axis, slice(size))]
        else:
            x = x.take(start + stride * np.arange(size), axis, mode="clip")
    return x


def _update(step: Instruction, base: np.ndarray, part: np.ndarray, offset: Any = None) -> np.ndarray:
    starts = list(step.op.starts)
    if offset is not None:
        axis = step.op.axis
        starts[axis] += int(offset)
        if not 0 <= starts[axis] <= base.shape[axis] - part.shape[axis]:
            return base
    result = base.copy()
    result[tuple([slice(start, start + size) for start, size in zip(starts, part.shape, strict=True)])] = part
    return result


def _reduce(step: Instruction, x: np.ndarray) -> np.ndarray:
    kind, axes = step.op.kind, step.op.axes
    x = widened(x)
    # NumPy sums pairwise along the last axis only, so other axes need the wider type to be as accurate.
    dtype = np.float64 if kind == "sum" and x.dtype.kind == "f" else x.dtype
    return np.reshape(_COMBINE[kind].reduce(x, axes, dtype), step.shape)


def _scan(step: Instruction, x: np.ndarray) -> np.ndarray:
    kind, axis = step.op.kind, step.op.axis
    x = widened(x)
    return _COMBINE[kind].accumulate(
        x, axis, np.float64 if kind == "sum" and x.dtype.kind == "f" else x.dtype
    )


def _argsort(step: Instruction, x: np.ndarray) -> np.ndarray:
    if step.op.descending:  # descending, with equal values still in their first order
        order = x.shape[-1] - 1 - np.argsort(x[..., ::-1], stable=True)[..., ::-1]
    else:
        order = np.argsort(x, stable=True)
    return order[..., : step.shape[-1]]


def _scatter(step: Instruction, x: np.ndarray, index: np.ndarray, updates: np.ndarray) -> np.ndarray:
    kind = step.op.kind
    inside = (index >= 0) & (index < len(x))
    # `at` adds one by one, which in float32 would lose digits with the count.
    result = x.astype(np.float64 if kind == "sum" and x.dtype.kind == "f" else widened(x).dtype)
    if kind == "set":
        result[index[inside]] = updates[inside]
    else:
        _COMBINE[kind].at(result, index[inside], updates[inside].astype(result.dtype, copy=False))
    return result


def _fourier(step: Instruction, real: np.ndarray, imaginary: np.ndarray, roots: np.ndarray) -> np.ndarray:
    signal = real.astype(np.complex128)
    signal.imag = imaginary
    spectrum = np.fft.fft(signal, axis=0)
    return np.stack([spectrum.real, spectrum.imag])


def _kernel(step: Instruction, *inputs: np.ndarray) -> np.ndarray:
    raise ValueError("kernel: GLSL runs on the webgl backend only")


PRIMITIVES: dict[type, Callable[..., Any]] = {
    ir.Iota: _iota,
    ir.Reshape: lambda step, x: x.reshape(step.shape),
    ir.Broadcast: lambda step, x: np.broadcast_to(x, step.shape),
    ir.Transpose: lambda step, x: x.transpose(step.op.order),
    ir.Slice: _slice,
    ir.Update: _update,
    ir.Elementwise: lambda step, *operands: step.op.numpy(*operands),
    ir.Cast: lambda step, x: saturating_cast(x, step.dtype),
    ir.Bitcast: lambda step, x: x.view(step.dtype),
    ir.Gather: lambda step, x, index: x.take(index, mode="clip"),
    ir.Reduce: _reduce,
    ir.Matmul: lambda step, a, b: widened(a) @ widened(b),
    ir.Scan: _scan,
    ir.Argsort: _argsort,
    ir.Scatter: _scatter,
    ir.Fourier: _fourier,
    ir.UserKernel: _kernel,
}

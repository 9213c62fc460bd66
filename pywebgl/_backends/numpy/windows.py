"""Convolution and pooling, one filter tap at a time."""

import itertools
import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from ..._ir import Instruction, Shape, Window
from ..._ir import primitives as ir
from .basic import widened

Region = tuple[Any, ...]


def _taps(window: Window, inputs: Shape, outputs: Shape) -> Iterator[tuple[Region, Region, Region]]:
    """For each tap that meets the input: its index, the input positions, and their output positions."""
    axes = []
    for size, stride, padding, dilation, spread, extent, count in zip(*window, inputs, outputs, strict=True):
        meetings = []
        for tap in range(size):
            spot = np.arange(count) * stride + tap * dilation - padding
            (hits,) = np.nonzero((spot >= 0) & (spot % spread == 0) & (spot < extent * spread))
            if len(hits):
                meetings.append((tap, _as_slice(spot[hits] // spread), _as_slice(hits)))
        axes.append(meetings)
    for meeting in itertools.product(*axes):
        tap_index, source, target = zip(*meeting, strict=True)
        yield (..., *tap_index), (..., *source), (..., *target)


def _as_slice(evenly_spaced: np.ndarray) -> slice:
    step = evenly_spaced[1] - evenly_spaced[0] if len(evenly_spaced) > 1 else 1
    return slice(evenly_spaced[0], evenly_spaced[-1] + 1, step)


def _by_group(x: np.ndarray, groups: int) -> np.ndarray:
    """(N, C, ...) as (N, groups, C / groups, positions)."""
    return x.reshape(len(x), groups, x.shape[1] // groups, -1)


def _conv(step: Instruction, x: np.ndarray, weight: np.ndarray) -> np.ndarray:
    window, groups = step.op.window, step.op.groups
    x, weight = widened(x), widened(weight)
    result = np.zeros(step.shape, x.dtype)
    for tap, source, target in _taps(window, x.shape[2:], step.shape[2:]):
        filters = np.ascontiguousarray(weight[tap]).reshape(groups, -1, weight.shape[1])
        result[target] += (filters @ _by_group(x[source], groups)).reshape(result[target].shape)
    return result


def _conv_weight_grad(step: Instruction, x: np.ndarray, grad: np.ndarray) -> np.ndarray:
    window, groups = step.op.window, step.op.groups
    x, grad = widened(x), widened(grad)
    result = np.zeros(step.shape, x.dtype)
    for tap, source, target in _taps(window, x.shape[2:], grad.shape[2:]):
        products = _by_group(grad[target], groups) @ _by_group(x[source], groups).swapaxes(2, 3)
        result[tap] = products.sum(0).reshape(step.shape[:2])
    return result


def _positions(shape: Shape) -> np.ndarray:
    return np.arange(math.prod(shape[2:]), dtype=np.int32).reshape(shape[2:])


def _pool(step: Instruction, x: np.ndarray) -> np.ndarray:
    kind, window = step.op.kind, step.op.window
    x = widened(x)
    taps = _taps(window, x.shape[2:], step.shape[2:])
    if kind == "sum":
        total = np.zeros(step.shape, x.dtype)
        for _, source, target in taps:
            total[target] += x[source]
        return total
    lowest = -np.inf if x.dtype.kind == "f" else np.iinfo(x.dtype).min
    best, found, positions = (
        np.full(step.shape, lowest, x.dtype),
        np.full(step.shape, -1),
        _positions(x.shape),
    )
    for _, source, target in taps:
        # As in PyTorch: the first of equal maxima wins, but the last NaN.
        wins = (x[source] > best[target]) | np.isnan(x[source]) | (found[target] < 0)
        np.copyto(best[target], x[source], where=wins)
        np.copyto(found[target], positions[source], where=wins)
    return best if kind == "max" else found


def _unpool(step: Instruction, grad: np.ndarray, argmax: np.ndarray | None = None) -> np.ndarray:
    grad = widened(grad)
    result, positions = np.zeros(step.shape, grad.dtype), _positions(step.shape)
    for _, source, target in _taps(step.op.window, step.shape[2:], grad.shape[2:]):
        chosen = True if argmax is None else argmax[target] == positions[source]
        result[source] += np.where(chosen, grad[target], 0)
    return result


PRIMITIVES: dict[type, Callable[..., Any]] = {
    ir.Conv: _conv,
    ir.ConvWeightGrad: _conv_weight_grad,
    ir.Pool: _pool,
    ir.Unpool: _unpool,
}

"""The graph's ops in plain NumPy, as someone without a GPU library would write them."""

import functools
import sys
from collections.abc import Iterator
from operator import attrgetter
from typing import Any

import numpy as np

from ..graph import Ops, as_tuple, evaluate, unsigned_svd
from .runner import BaseRunner

_HAS_BLAS = sys.platform != "emscripten"


def _activate(x: np.ndarray, activation: str | None) -> np.ndarray:
    return np.clip(x, 0, 6 if activation == "relu6" else None) if activation else x


def _taps(x: np.ndarray, size: int, stride: int, padding: int, fill: float = 0) -> Iterator[np.ndarray]:
    """For each place in the window, the inputs that fall on it."""
    x = np.pad(x, [(0, 0)] * 2 + [(padding, padding)] * (x.ndim - 2), constant_values=fill)
    for tap in np.ndindex(*[size] * (x.ndim - 2)):
        spans = zip(tap, x.shape[2:], strict=True)
        yield x[:, :, *(slice(at, side - size + at + 1, stride) for at, side in spans)]


def _conv(x: Any, w: Any, b: Any, stride: int, padding: int, groups: int, activation: str | None) -> Any:
    columns = np.stack(list(_taps(x, w.shape[-1], stride, padding)), 2)
    w = w.reshape(groups, len(w) // groups, -1)
    y = np.einsum("gok,ngkp->ngop", w, columns.reshape(len(x), groups, w.shape[-1], -1), optimize=_HAS_BLAS)
    y = y.reshape(len(x), len(b), -1) + b[:, None]
    return _activate(y, activation).reshape(*y.shape[:2], *columns.shape[3:])


def _matmul(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    # Without BLAS, einsum's loops beat those of `@`.
    return a @ b if _HAS_BLAS or b.ndim == 1 else np.einsum("...ik,...kj->...ij", a, b)


def _softmax(x: np.ndarray) -> np.ndarray:
    y = np.exp(x - x.max(-1, keepdims=True))
    return y / y.sum(-1, keepdims=True)


def _layer_norm(x: np.ndarray, gain: np.ndarray, shift: np.ndarray, eps: float) -> np.ndarray:
    return (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + eps) * gain + shift


def _topk(x: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    indices = np.argpartition(x, -k)[-k:]
    indices = indices[np.argsort(-x[indices])]
    return x[indices], indices


OPS: Ops = {
    "add": np.add,
    "attention": lambda q, k, v: _matmul(_softmax(_matmul(q, k.mT) / q.shape[-1] ** 0.5), v),
    "bincount": lambda x, bins: np.bincount(x, minlength=bins),
    "conv2d": _conv,
    "conv3d": _conv,
    "cumsum": np.cumsum,
    "fft2": lambda x: attrgetter("real", "imag")(np.fft.fft2(x)),
    "global_mean": lambda x: x.mean((2, 3)),
    "layer_norm": _layer_norm,
    "linear": lambda x, w, b, activation: _activate(_matmul(x, w.T) + b, activation),
    "matmul": _matmul,
    "matmul_float64": _matmul,
    "max_pool2d": lambda x, **window: functools.reduce(np.maximum, _taps(x, **window, fill=-np.inf)),
    "multiply": np.multiply,
    "relu": lambda x: np.maximum(x, 0),
    "reshape": lambda x, shape: x.reshape(shape),
    "scatter_add": lambda x, indices, updates: x + np.bincount(indices, updates, len(x)),
    "softmax": _softmax,
    "solve": np.linalg.solve,
    "sort": np.sort,
    "sum": np.sum,
    "svd": lambda a: unsigned_svd(np.linalg, a),
    "tanh": np.tanh,
    "topk": _topk,
    "transpose": np.transpose,
}


class Runner(BaseRunner):
    def prepare(self) -> None:
        """NumPy has no gradients, so it runs forward work only."""
        task = self.task
        if task.mode != "forward" or any(step.op not in OPS for step in task.steps):
            raise NotImplementedError("Unsupported: this work")
        self.call = lambda: list(as_tuple(evaluate(task.steps, OPS, task.inputs | task.weights)))

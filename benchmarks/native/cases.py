"""Work with one heavy primitive, and NumPy's answer to it."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import pywebgl as pw
import pywebgl.nn.functional as F


class Case(NamedTuple):
    function: Callable[[pw.Array, pw.Array], pw.Array]
    x: np.ndarray
    weights: np.ndarray
    expected: np.ndarray


def _normal(*shapes: tuple[int, ...]) -> list[np.ndarray]:
    rng = np.random.default_rng(0)
    return [rng.standard_normal(shape, np.float32) for shape in shapes]


def conv(side: int, inputs: int, outputs: int, size: int, stride: int = 1) -> Case:
    """A padded convolution of one square map."""
    x, weights = _normal((1, inputs, side, side), (outputs, inputs, size, size))
    padded = np.pad(x.astype(np.float64), [(0, 0)] * 2 + [(size // 2, size // 2)] * 2)
    windows = sliding_window_view(padded, (size, size), (2, 3))[:, :, ::stride, ::stride]
    expected = np.einsum("ncyxij,ocij->noyx", windows, weights, optimize=True)
    return Case(partial(F.conv2d, stride=stride, padding=size // 2), x, weights, expected)


def matmul(rows: int, depth: int, columns: int, dtype: type = np.float32) -> Case:
    """A product whose right-hand side is the weights."""
    x, weights = [array.astype(dtype) for array in _normal((rows, depth), (depth, columns))]
    return Case(pw.matmul, x, weights, x.astype(np.float64) @ weights)


CASES: dict[str, Callable[[], Case]] = {
    "conv3x3": partial(conv, 56, 64, 64, 3),
    "conv3x3-deep": partial(conv, 7, 512, 512, 3),
    "conv1x1": partial(conv, 28, 256, 256, 1),
    "stem": partial(conv, 224, 3, 64, 7, stride=2),
    "matmul512": partial(matmul, 512, 512, 512),
    "matmul1024": partial(matmul, 1024, 1024, 1024),
    "matmul256-float64": partial(matmul, 256, 256, 256, np.float64),
    "matvec": partial(matmul, 1, 768, 3072),
}

"""Dropout, of single values and of whole channels."""

import math
from collections.abc import Sequence
from typing import Protocol

import pywebgl as pw

from ..._arrays import Array, core
from ..._arrays.convert import ArrayLike
from ..._arrays.elementwise.bits import HASH
from ..._arrays.elementwise.table import apply_row, named
from ..._ir import Shape
from ..._ir.dtypes import UINT32
from ..._random import random_like, shared_stream
from ._activations import SELU_ALPHA, SELU_SCALE
from ._arguments import as_floats, require_probability, written_back

__all__ = ["alpha_dropout", "dropout", "dropout1d", "dropout2d", "dropout3d", "feature_alpha_dropout"]


def thinned(x: Array, p: float, choices: Shape) -> tuple[Array, Array]:
    """`x` after dropout, and which of the `choices` were kept."""
    kept = random_like(x, choices) >= p
    return _only(kept, x, p), kept


def _only(kept: Array, x: Array, p: float) -> Array:
    return pw.where(kept, x * (1 / (1 - p) if p < 1 else 0), 0)


def row_seeds(shape: Shape, p: float, like: Array) -> list[Array]:
    """What `dropout_by_rows` needs to know of each row of an array of `shape`."""
    return [shared_stream.bits((*shape[:-1], 1), like) for _ in range(2 if p else 0)]


def dropout_by_rows(x: Array, p: float, seeds: Sequence[Array]) -> Array:
    """Dropout whose choices follow from the seeds, so that any block of them can be made again."""
    if not p:
        return x
    bits = apply_row(HASH, core.cast(core.iota(x.shape, x.ndim - 1, x), UINT32), *seeds)
    return _only(bits >> 8 >= math.ceil(p * 2**24), x, float(p))


def _dropped(op: str, x: Array, p: float, training: bool, choices: Shape) -> Array:
    require_probability(op, "p", p)
    if not training or p == 0:
        return core.snapshot(x)
    return thinned(x, float(p), choices)[0]


def dropout(input: ArrayLike, p: float = 0.5, training: bool = True, inplace: bool = False) -> Array:
    """In training, zero each value with probability `p` and scale the others by 1 / (1 - p)."""
    x = as_floats("dropout", input)
    return written_back(_dropped("dropout", x, p, training, x.shape), input, inplace)


class Dropout(Protocol):
    def __call__(
        self, input: ArrayLike, p: float = 0.5, training: bool = True, inplace: bool = False
    ) -> Array: ...


def _channel_dropout(rank: int) -> Dropout:
    op = f"dropout{rank}d"

    def function(input: ArrayLike, p: float = 0.5, training: bool = True, inplace: bool = False) -> Array:
        """`dropout` of whole channels."""
        x = as_floats(op, input)
        # PyTorch's dropout2d alone takes the first two axes for (N, C) whatever the rank.
        leading = 2 if rank == 2 else x.ndim - rank
        if leading not in (1, 2) or x.ndim < leading:
            raise ValueError(f"{op}: the input {x.shape} is not channels of {rank} spatial axes")
        choices = (*x.shape[:leading], *[1] * (x.ndim - leading))
        return written_back(_dropped(op, x, p, training, choices), input, inplace)

    return named(function, op, function.__doc__)


dropout1d, dropout2d, dropout3d = map(_channel_dropout, (1, 2, 3))


def _saturated(op: str, x: Array, p: float, training: bool, choices: Shape) -> Array:
    """What is dropped takes `selu`'s lowest value, and then the mean and variance are restored."""
    if not (training and 0 < p < 1):
        return _dropped(op, x, p, training, choices)
    lowest = -SELU_ALPHA * SELU_SCALE
    kept = pw.where(random_like(x, choices) >= p, x, lowest)
    return (kept - lowest * p) * ((1 - p) * (1 + p * lowest**2)) ** -0.5


def alpha_dropout(input: ArrayLike, p: float = 0.5, training: bool = False, inplace: bool = False) -> Array:
    """The dropout for `selu`, which keeps a mean of 0 and a variance of 1."""
    x = as_floats("alpha_dropout", input)
    return written_back(_saturated("alpha_dropout", x, p, training, x.shape), input, inplace)


def feature_alpha_dropout(
    input: ArrayLike, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Array:
    """`alpha_dropout` of the whole channels of (N, C, ...)."""
    x = as_floats("feature_alpha_dropout", input)
    choices = (*x.shape[:2], *[1] * (x.ndim - 2))
    return written_back(_saturated("feature_alpha_dropout", x, p, training, choices), input, inplace)

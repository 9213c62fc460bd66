"""Random operators. They draw from `pw.random` and follow its seed, not the node's."""

import functools

import numpy as np

import pywebgl as pw

from ..._arrays import Array, core
from ..._random import random_like
from .attributes import Count, Sizes
from .common import sized
from .element_types import element_type, type_attributes
from .registry import operator

_random = functools.partial(operator, random=True)
_FLOATS = type_attributes("f", "dtype")


def _typed(y: Array, dtype: int | None, like: Array) -> Array:
    return pw.astype(y, like.dtype if dtype is None else element_type(dtype))


@_random("RandomUniform", check=_FLOATS)
def uniform(*, shape: Sizes, dtype: int = 1, high: float = 1.0, low: float = 0.0, seed: float = 0) -> Array:
    return pw.astype(pw.random.uniform(low, high, sized(shape)), element_type(dtype))


@_random("RandomNormal", check=_FLOATS)
def normal(*, shape: Sizes, dtype: int = 1, mean: float = 0.0, scale: float = 1.0, seed: float = 0) -> Array:
    return pw.astype(pw.random.normal(mean, scale, sized(shape)), element_type(dtype))


@_random("RandomUniformLike", 1, "any", check=_FLOATS)
def uniform_like(
    x: Array, *, dtype: int | None = None, high: float = 1.0, low: float = 0.0, seed: float = 0
) -> Array:
    return _typed(random_like(x) * (high - low) + low, dtype, x)


@_random("RandomNormalLike", 1, "any", check=_FLOATS)
def normal_like(
    x: Array, *, dtype: int | None = None, mean: float = 0.0, scale: float = 1.0, seed: float = 0
) -> Array:
    return _typed(pw.random.normal(core.constant(mean, x.shape, np.dtype(np.float32), x), scale), dtype, x)


@_random("Bernoulli", 15, check=type_attributes("fiub", "dtype"))
def bernoulli(x: Array, *, dtype: int | None = None, seed: float = 0) -> Array:
    return _typed(random_like(x) < x, dtype, x)


@_random("Multinomial", 7, "float[N,C]", choices={"dtype": (6, 7)})
def multinomial(logits: Array, *, dtype: int = 6, sample_size: Count = 1, seed: float = 0) -> Array:
    edges = pw.cumulative_sum(pw.softmax(logits, -1), axis=1)
    draws = random_like(logits, sized((logits.shape[0], sample_size))) * edges[:, -1:]
    return pw.astype(pw.sum(edges[:, None, :-1] <= draws[..., None], axis=2), element_type(dtype))


@_random("Dropout", 12, "float float'[] bool[]", host=["ratio", "training"])
def dropout(
    x: Array, ratio: np.ndarray | None = None, training: np.ndarray | None = None, *, seed: int = 0
) -> tuple[Array, Array]:
    share = 0.5 if ratio is None else ratio.item()
    if training is None or not training or share == 0:
        return x, core.constant(True, x.shape, np.dtype(bool), x)
    if not 0 < share < 1:
        raise ValueError(f"the ratio {share} is outside [0, 1)")
    from ...nn.functional._dropout import thinned  # which few models need

    return thinned(x, share, x.shape)


@_random("Dropout", 7)
def dropout_7(x: Array, *, ratio: float = 0.5, opset: int) -> tuple[Array, Array]:
    y, kept = dropout(x)
    return y, kept if opset >= 10 else pw.astype(kept, x.dtype)

"""Seeded programs of views, elementwise work and heavy primitives, in integers so that results are exact."""

import numpy as np

import pywebgl as pw
from pywebgl._arrays import windows


def random_inputs(seed):
    rng = np.random.default_rng(seed)
    shape = rng.choice([1, 2, 3, 4, 5, 8, 9], rng.integers(1, 5))
    return [rng.integers(-99, 99, shape, np.int32) for _ in range(3)]


def random_program(seed, arrays, steps=14):
    """The same work for the same seed, whatever backend `arrays` are on."""
    rng, made = np.random.default_rng(seed), list(arrays)
    for _ in range(steps):
        x = made[-1] if rng.random() < 0.7 else made[rng.integers(len(made))]
        other = made[rng.integers(len(made))]
        y = _STEPS[rng.integers(len(_STEPS))](rng, x if x.ndim else x[None], other)
        if 0 < y.size <= 4000 and y.ndim <= 5:
            made.append(y)
    return made[-1], made[-2], made[rng.integers(len(made))]


def _like(shape, other):
    """`other`'s elements, repeated or cut to fill `shape`."""
    size = int(np.prod(shape))
    return (
        other
        if other.shape == shape
        else pw.tile(other.reshape(-1), -(-size // other.size))[:size].reshape(shape)
    )


def _combine(rng, x, other):
    fits = all(a == b or 1 in (a, b) for a, b in zip(x.shape[::-1], other.shape[::-1], strict=False))
    other = other if fits else _like(tuple(size if rng.random() < 0.6 else 1 for size in x.shape), other)
    return [pw.add, pw.multiply, pw.maximum, lambda a, b: pw.where(a > b, a, 3 - b)][rng.integers(4)](
        x, other
    )


def _slice(rng, x, other):
    starts = [int(rng.integers(size)) // 2 for size in x.shape]
    return x[
        tuple(
            slice(start, None) if rng.random() < 0.6 else slice(None, None, int(rng.choice([-1, 2])))
            for start in starts
        )
    ]


def _reshape(rng, x, other):
    divisors = [n for n in range(1, x.size + 1) if x.size % n == 0]
    return x.reshape(int(rng.choice(divisors)), -1) if rng.random() < 0.7 else x[..., None]


def _reduce(rng, x, other):
    axes = tuple(axis for axis in range(x.ndim) if rng.random() < 0.4)
    return [pw.sum, pw.max][rng.integers(2)](x, axes, keepdims=bool(rng.integers(2)))


def _window(rng, x, other):
    x = x.reshape((1,) * (3 - x.ndim) + x.shape)
    stride = int(rng.integers(1, 3))
    if rng.integers(2):
        return windows.max_pool("pool", x, 2, stride, 1)[0]
    weight = _like((int(rng.integers(1, 7)), x.shape[1], *[3] * (x.ndim - 2)), other)
    return windows.convolve("conv", x, weight, stride=stride, padding=1)


def _write(rng, x, other):
    x = x.copy()
    view = _slice(rng, x, other)
    view[...] = _like(view.shape, other)
    return x


_STEPS = [
    *[_combine] * 5,
    _slice,
    _reshape,
    _reduce,
    _window,
    _write,
    lambda rng, x, other: x.astype(rng.choice(["i1", "u2"])).astype(pw.int32) - 7,
    lambda rng, x, other: pw.permute_dims(x, rng.permutation(x.ndim).tolist()),
    lambda rng, x, other: x @ _like((x.shape[-1], int(rng.integers(1, 10))), other),
    lambda rng, x, other: x @ x.mT if x.ndim > 1 else x,
    lambda rng, x, other: pw.concat([x, _like(x.shape, other)], axis=int(rng.integers(x.ndim))),
    lambda rng, x, other: pw.pad(x, (1, 0), mode=str(rng.choice(["constant", "edge"]))),
    lambda rng, x, other: pw.take(x, other.reshape(-1)[:5] % x.shape[-1], axis=-1),
    lambda rng, x, other: pw.cumsum(x, int(rng.integers(x.ndim))),
]

"""What the self-test runs: the things in which GPUs and drivers differ.

A trial gives a function for pywebgl, one for NumPy, and their inputs.
"""

from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import pywebgl as pw
import pywebgl.nn.functional as F
from pywebgl import nn

CHECKS, RACES = {}, {}


def check(name):
    return partial(CHECKS.setdefault, name)


def race(name):
    return partial(RACES.setdefault, name)


def both(function):
    """The same code, on pywebgl and on NumPy."""
    return partial(function, pw), partial(function, np)


def compiled(ours, *rest):
    return pw.compile(ours), *rest


def floats(random, *shapes):
    return [random.standard_normal(shape, np.float32) for shape in shapes]


def integers(random, dtype, shape):
    bounds = np.iinfo(dtype)
    return random.integers(bounds.min, bounds.max, shape, dtype)


def product(a, b):
    """This NumPy has no BLAS, so its einsum is faster than its `@`."""
    return np.einsum("ik,kj->ij", a, b)


def convolve(x, w):
    padded = np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)))
    taps = sliding_window_view(padded, x.shape[2:], axis=(2, 3))
    columns = taps.reshape(len(x), w[0].size, -1)
    sums = np.einsum("ok,nkp->nop", w.reshape(len(w), -1), columns)
    return sums.reshape(len(x), len(w), *x.shape[2:])


def softmax(x):
    powers = np.exp(x - x.max(axis=-1, keepdims=True))
    return powers / powers.sum(axis=-1, keepdims=True)


MATMUL = lambda a, b: a @ b, product
CONVOLUTION = lambda x, w: F.conv2d(x, w, padding=1), convolve
SOFTMAX = lambda x: F.softmax(x, dim=1), softmax
WAVES = both(lambda xp, x: (xp.sin(3 * x) * xp.exp(-x * x)).sum(axis=0))


@check("Elementwise and sum")
def waves(random):
    return *WAVES, *floats(random, (99, 101))


@check("Infinity and NaN")
def extremes(random):
    def function(xp, x):
        return xp.stack([xp.tanh(1 / x) + x, xp.where(x < 2, 1.0, x)])

    x = np.float32([0, 1, -44, 3, np.inf, -np.inf, np.nan])
    return *both(function), x


@check("32-bit integers")
def words(random):
    mixed = both(lambda xp, n: n * 31 + n // 7 ^ n)
    return *mixed, integers(random, np.int32, 999)


@check("64-bit integers")
def long_words(random):
    mixed = both(lambda xp, n: n * 31 + n // 1_000_003 ^ n >> 37)
    return *mixed, integers(random, np.int64, 999)


@check("float64, bit for bit")
def doubles(random):
    mixed = both(lambda xp, x: xp.sqrt(x * x + 1e-12) / (x - 3))
    return *mixed, random.standard_normal(999)


@check("Rounding to float16")
def halves(random):
    rounded = both(lambda xp, x: x.astype(xp.float16))
    return *rounded, floats(random, 999)[0] ** 3


@check("Sort")
def ordered(random):
    return *both(lambda xp, n: xp.sort(n)), integers(random, np.int32, 999)


@check("Cumulative sum")
def running(random):
    return *both(lambda xp, x: xp.cumsum(x)), *floats(random, 5000)


@check("Counts by scatter")
def counts(random):
    counted = both(lambda xp, n: xp.bincount(n, minlength=50))
    return *counted, random.integers(0, 50, 5000, np.int32)


@check("Updates drawn as points")
def updates(random):
    def function(xp, x):
        x = x.copy()
        x[3], x[:, 201] = x[255] * 2, 7
        x[255, 253:] += 1
        return x

    return *both(function), integers(random, np.int32, (256, 256))


@check("Softmax")
def steep(random):
    return *SOFTMAX, 50 * floats(random, (33, 65))[0]


@check("Product on many targets")
def tiled(random):
    return *MATMUL, *floats(random, (515, 45), (45, 1029))


@check("A long sum, in parts")
def split(random):
    return *MATMUL, *floats(random, (3, 200_000), (200_000, 5))


def packed(random, bits, rows, columns):
    """A product with weights of a few bits, in blocks of 32."""
    codes = random.integers(0, 2**bits, (rows, columns), np.uint8)
    scales = random.integers(1, 9, (rows, columns // 32)) / np.float32(64)
    middle = 2 ** (bits - 1)
    values = (codes - np.float32(middle)) * scales.repeat(32, axis=1)
    values = values.astype(np.float32)
    if bits == 4:
        codes = codes[:, ::2] | codes[:, 1::2] << 4
    weight = nn.PackedWeight.from_codes(
        codes, scales.astype(np.float32), bits=bits, block_size=32
    )
    return (
        lambda x: F.linear(x, weight),
        lambda x: np.einsum("ik,jk->ij", x, values),
    )


@check("8-bit weights, one row")
def bytes_by_vector(random):
    return *packed(random, 8, 70, 576), *floats(random, (1, 576))


@check("4-bit weights, many rows")
def nibbles_by_matrix(random):
    return *packed(random, 4, 70, 96), *floats(random, (19, 96))


@check("Attention with a cache")
def attention(random):
    def ours(q, k, v):
        cache = nn.KeyValueCache(1, heads=2, head_dim=16, capacity=64)
        return cache.attend(0, q, k, v)

    def theirs(q, k, v):
        return softmax(np.where(np.tri(37), q @ k.mT / 4, -np.inf)) @ v

    return ours, theirs, *floats(random, *[(1, 2, 37, 16)] * 3)


@check("FFT")
def fourier(random):
    return *both(lambda xp, x: xp.fft.rfft(x)), *floats(random, (3, 48))


@check("Convolution")
def convolution(random):
    return *CONVOLUTION, *floats(random, (2, 5, 17, 19), (7, 5, 3, 3))


@check("Gradient of a convolution")
def gradient(random):
    def cost(w, x):
        return (pw.tanh(F.conv2d(x, w, padding=1) / 8) ** 2).sum()

    def slopes(w, x):
        y = np.tanh(convolve(x, w) / 8)
        padded = np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)))
        taps = sliding_window_view(padded, x.shape[2:], axis=(2, 3))
        return np.einsum("noyx,ncijyx->ocij", y * (1 - y * y) / 4, taps)

    shapes = (6, 5, 3, 3), (16, 5, 28, 28)
    return pw.grad(cost), slopes, *floats(random, *shapes)


@race("Matrix product, 512³")
def large_product(random):
    return compiled(*MATMUL, *floats(random, (512, 512), (512, 512)))


@race("Convolution, 56² × 64 → 64")
def large_convolution(random):
    shapes = (1, 64, 56, 56), (64, 64, 3, 3)
    return compiled(*CONVOLUTION, *floats(random, *shapes))


@race("Conv net, 32 digits")
def network(random):
    def ours(x, first, second, last):
        for w in (first, second):
            x = F.max_pool2d(F.relu(F.conv2d(x, w, padding=1)), 2)
        return x.reshape(32, -1) @ last

    def theirs(x, first, second, last):
        for w in (first, second):
            x = np.maximum(convolve(x, w), 0)
            x = np.maximum(x[:, :, ::2], x[:, :, 1::2])
            x = np.maximum(x[..., ::2], x[..., 1::2])
        return product(x.reshape(32, -1), last)

    shapes = (32, 1, 28, 28), (16, 1, 3, 3), (32, 16, 3, 3), (1568, 10)
    return compiled(ours, theirs, *floats(random, *shapes))


@race("8-bit weights, 2048² by a row")
def decoding(random):
    row = floats(random, (1, 2048))
    return compiled(*packed(random, 8, 2048, 2048), *row)


@race("Elementwise and sum, 1024²")
def large_waves(random):
    return compiled(*WAVES, *floats(random, (1024, 1024)))


@race("Softmax, 1024²")
def large_softmax(random):
    return compiled(*SOFTMAX, *floats(random, (1024, 1024)))


@race("float64 arithmetic, 512²")
def large_doubles(random):
    curve = both(lambda xp, x: (x * x + 0.1) * x)
    return compiled(*curve, random.standard_normal((512, 512)))


@race("100 tiny products")
def many_draws(random):
    def turned(x, turn):
        for _ in range(100):
            x = x @ turn
        return x

    turn = np.eye(8, dtype=np.float32)[random.permutation(8)]
    return compiled(turned, turned, *floats(random, (8, 8)), turn)


@race("4 MB there and back")
def transfer(random):
    (x,) = floats(random, (1024, 1024))
    return lambda: (-pw.asarray(x)).numpy(), lambda: -x

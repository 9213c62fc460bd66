"""int64 and uint64 on WebGL: every row and conversion, against NumPy, on values at the words' edges."""

import numpy as np
import pytest

import pywebgl as pw
from pywebgl._ir import saturating_cast

pytestmark = pytest.mark.browser

INTEGERS = ["int64", "uint64"]


def awkward(dtype, count=300, seed=0):
    """Neighbours of powers of two, and random numbers of every length."""
    rng = np.random.default_rng(seed)
    powers = [0, 1, 5, 6, 16, 24, 31, 32, 33, 53, 62, 63]
    edges = [sign * (2**power + step) % 2**64 for power in powers for step in (-1, 0, 1) for sign in (1, -1)]
    random = rng.integers(0, 2**64, count, np.uint64).view(dtype) >> rng.integers(0, 64, count).astype(dtype)
    return np.concatenate([np.array(edges, np.uint64).view(dtype), random])


def on_gpu(x):
    return pw.asarray(x, dtype=x.dtype)


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual.numpy(), expected, strict=True)


def rows(xp, a, b):
    """In groups that each make one shader. Multiplying by an odd number keeps every bit of a result."""
    yield (a + b) ^ (a - b) * 3 ^ (a * b) * 5 ^ (-a) * 7 ^ xp.square(b)
    yield (a & b) + (a | b) * 3 + (a ^ ~b) * 5 + abs(a) * 7 + xp.sign(b) * 9
    # Pyodide's NumPy looks at the low word of a count alone.
    count = b if xp is pw else np.where(b.view("uint64") < 64, b, 64)
    yield (a << count) + (a >> count) * 3 + xp.maximum(a, b) * 5 + xp.minimum(a, b) * 7 + xp.fmax(a, b) * 9
    tests = [a < b, a <= b, a > b, a >= b, a == b, a != b, xp.isfinite(a)]
    yield sum(test.astype("uint8") << at for at, test in enumerate(tests))
    yield a // b
    yield a % b + xp.fmod(a, b) * 3
    yield xp.where(a < b, a, 2**62 + 12345) + xp.where(b >= 0, a, 1) ** xp.maximum(b, 0)


@pytest.mark.parametrize("dtype", ["int64", pytest.param("uint64", marks=pytest.mark.one_driver)])
def test_rows(dtype):
    a, b = awkward(dtype)[:, None], awkward(dtype, seed=1)
    with np.errstate(all="ignore"):
        for actual, expected in zip(rows(pw, on_gpu(a), on_gpu(b)), rows(np, a, b), strict=True):
            assert_same(actual, expected)


@pytest.mark.one_driver
def test_quotients_that_are_whole_or_nearly():
    rng = np.random.default_rng(0)
    b = np.maximum(awkward("uint64", 3000), 1)
    a = (rng.integers(0, 2**64, b.size, np.uint64) // b * b) - rng.integers(0, 2, (9, b.size), np.uint64)
    assert_same(on_gpu(a) // on_gpu(b), a // b)


def awkward_floats(dtype):
    whole = np.concatenate([awkward(kind).astype(float) for kind in INTEGERS])
    with np.errstate(over="ignore"):
        return np.concatenate([whole, whole / 3, [np.nan, np.inf, -np.inf, 1e30, -1e30, -0.0, 0.99]]).astype(
            dtype
        )


def ties(dtype):
    """At and beside the halfway points of both widths of float."""
    halves = [
        (2 ** (bits + 1) + odd) << shift for bits in (23, 52) for odd in (1, 3) for shift in (0, 9, 62 - bits)
    ]
    return np.array([half + step for half in halves for step in (-1, 0, 1)], np.uint64).view(dtype)


@pytest.mark.parametrize(
    ("source", "targets"),
    [
        ("int64", "float32 float64 float16 bool int8 uint32 uint64"),
        ("uint64", "float32 float64 int32"),
        ("float64", "int64 uint64 int32 uint32 uint8 bool float32 float16"),
        ("float32", "int64 uint64 float64"),
        ("int16", "uint64 float64"),
        ("uint32", "int64"),
    ],
)
@pytest.mark.one_driver
def test_conversions(source, targets):
    whole = np.concatenate([awkward("int64"), ties("int64")])
    x = awkward_floats(source) if "float" in source else whole.astype(source)
    for target in targets.split():
        with np.errstate(all="ignore"):
            assert_same(on_gpu(x).astype(target), saturating_cast(x, np.dtype(target)))

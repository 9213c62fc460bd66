"""New arrays, and conversion between types."""

import numpy as np
import pytest
from against_numpy import DTYPES, FLOATS, INTEGERS, agree, assert_values, same, sweep, usual

import pywebgl as pw


@sweep("zeros", "ones", "full")
def test_filled(pick, name):
    value = [pick(3, 0, 2.5, True, 127)] if name == "full" else []
    dtype = pick(*DTYPES, None, "int64", "float64", float, int, bool)
    same(name, pick.shape(), *value, dtype, dtype_is="float64" if dtype == "float64" else None)


@sweep("zeros_like", "ones_like", "full_like")
def test_filled_like(pick, name):
    x = pick.array()
    value = [pick(3, 2.5, pick.array(pick.broadcastable(x.shape), "uint8"))] if name == "full_like" else []
    same(name, x, *value, pick(None, *DTYPES))


@pytest.mark.no_draws
@sweep("empty", "empty_like")
def test_empty(pick, name):
    def filled(xp, x):
        result = getattr(xp, name)(x.shape if name == "empty" else x, x.dtype)
        result[...] = x
        return result

    agree(filled, pick.array())


@sweep("arange")
def test_arange(pick, name):
    ends = pick(
        (pick.integer(-9, 9), 30 - pick.integer(0, 60), pick(3, 1, -1, -7)),
        (pick.integer(-2, 40),),
        (pick(-1, 0.25, 2.0), pick(3.0, 7, -2), pick(0.1, 0.5, -0.3, 1.0)),
        (2**31 - 9, 2**31, 2),
        (-(2**31), 2**31 - 1, 2**30),
    )
    wide = np.int64 if all(isinstance(end, int) for end in ends) else np.float64
    dtype = pick(None, "float32")
    agree(lambda xp: xp.arange(*ends, dtype=dtype), oracle=lambda: np.arange(*ends, dtype=wide), dtype=dtype)


@sweep("linspace")
def test_linspace(pick, name):
    count, endpoint = pick(7, 1, 0, 2, 50), pick(True, False)
    same(name, pick(-1, 0, 2.5), pick(10, -3.3), count, endpoint, dtype=pick(None, "int32", "float16"))
    ends = [pick.array((), "float32", "moderate", special=False) for _ in range(2)]
    same(name, *ends, count, endpoint, rounded=True)


@sweep("eye", "identity")
def test_eye(pick, name):
    more = (pick(3, None, 0, 9), pick.integer(-6, 6)) if name == "eye" else ()
    same(name, pick(5, 1, 0), *more, dtype=pick(*DTYPES))


@sweep("meshgrid")
def test_meshgrid(pick, name):
    vectors = [pick.array(pick.shape(1, 1)) for _ in range(pick(2, 1, 3))]
    same(name, *vectors, indexing=pick("xy", "ij"), sparse=pick(False, True))


@sweep("asarray", "array", "copy", "from_dlpack")
def test_same_values(pick, name):
    x = pick.array()
    same(name, x)
    agree(lambda xp: getattr(xp, name)(x.values))


@sweep("astype")
def test_astype(pick, name):
    source, target = pick(*DTYPES), pick(*DTYPES[::-1])
    if source in FLOATS and target in INTEGERS:  # NumPy defines this only for values that fit
        x = pick.array(None, source, "moderate", special=False)
        x.values = np.asarray(abs(x.values)) if target[0] == "u" else x.values
    else:
        x = pick.array(None, source)
    same(name, x, target)


@pytest.mark.backends
def test_floats_that_fit_no_integer_saturate():
    x = np.array([np.nan, np.inf, -np.inf, 3e9, -3e9, -1.9], np.float32)
    expected = [0, 2**31 - 1, -(2**31), 2**31 - 1, -(2**31), -1]
    assert_values(pw.asarray(x).astype(pw.int32), expected)
    assert_values(pw.asarray(x, np.int32), expected)


STANDARD = [*DTYPES, "int64", "uint64", "float64"]


@pytest.mark.parametrize("first", STANDARD)
def test_promotion(first):
    for second in STANDARD:
        expected, kinds = np.result_type(first, second), {np.dtype(first).kind, np.dtype(second).kind}
        assert pw.can_cast(pw.ones(1, first), second) == np.can_cast(first, second)
        if expected == np.float64 and "f" in kinds and "float64" not in (first, second):
            expected = np.float32
        a, b = pw.ones(1, first), pw.ones(1, second)
        assert pw.result_type(a, second) == (a * b).dtype == pw.concat([a, b]).dtype == expected
    for scalar in (True, 1, 1.0):
        expected = np.result_type(first, scalar)
        assert pw.result_type(scalar, first) == (expected if first == "float64" else usual(expected))


def test_type_information():
    assert pw.finfo(pw.ones(1, "float16")).eps == 2**-10
    assert pw.finfo(np.float64).bits == 64
    assert pw.iinfo(np.int64).max == 2**63 - 1
    assert pw.isdtype(pw.uint8, ("bool", "integral"))
    assert not pw.isdtype(pw.ones(1).dtype, np.float64)
    assert not pw.isdtype(pw.bool, "numeric")

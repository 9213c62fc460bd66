"""The table of sample calls: whole on the NumPy backend, and as a sample on WebGL."""

import re
import warnings

import numpy as np
import pytest
from numpy_calls import CALLS, REFUSED, SAMPLE, evaluated

import pywebgl as pw

# NumPy's default float is float64, and an integer brings a float32 to it.
OUR_TYPES = {"float64": "float32", "complex128": "complex64"}
if np.dtype(int) == np.int32:  # as in the page
    OUR_TYPES |= {"int32": "int64", "uint32": "uint64"}


def assert_same(found, expected, path=""):
    if isinstance(expected, dict):
        assert list(found) == list(expected), path
        found, expected = list(found.values()), list(expected.values())
    if isinstance(expected, (tuple, list)):
        assert isinstance(found, (tuple, list)) and len(found) == len(expected), path
        for at, pair in enumerate(zip(found, expected, strict=True)):
            assert_same(*pair, f"{path}[{at}]")
    elif isinstance(found, pw.Array) or isinstance(expected, np.ndarray):
        assert isinstance(found, pw.Array), path
        expected = np.asarray(expected)
        assert found.shape == expected.shape, path
        assert found.dtype.name in (expected.dtype.name, OUR_TYPES.get(expected.dtype.name)), path
        if expected.dtype.kind in "fc":
            tolerance = 1e-11 if np.finfo(found.dtype).bits == 64 else 2e-5
            np.testing.assert_allclose(found.numpy(), expected, tolerance, tolerance / 10, err_msg=path)
        else:
            np.testing.assert_array_equal(found.numpy(), expected, path)
    else:
        assert found == expected, path


def check(call):
    with warnings.catch_warnings(action="ignore"):
        expected = evaluated(call, np)
    assert_same(evaluated(call, pw), expected)


def short(call):
    return call[:40]


@pytest.mark.parametrize("call", CALLS, ids=short)
def test_calls(call):
    check(call)


@pytest.mark.backends
@pytest.mark.one_driver
@pytest.mark.parametrize("call", SAMPLE, ids=short)
def test_sample_of_calls(call):
    check(call)


@pytest.mark.parametrize("call", REFUSED)
def test_bad_arguments(call):
    with pytest.raises((ValueError, TypeError, IndexError)) as expected:
        evaluated(call, np)
    kind = next(kind for kind in (ValueError, TypeError, IndexError) if isinstance(expected.value, kind))
    with pytest.raises(kind):
        str(evaluated(call, pw))


test_calls.functions = set(re.findall(r"np\.(\w+)", "\n".join(CALLS)))

"""Elementwise functions of float64: bit for bit where IEEE 754 settles the result, and else within 1e-13."""

import math

import float64_cases as cases
import numpy as np
import pytest
from float64_cases import assert_agrees

import pywebgl as pw
from pywebgl._arrays.elementwise.table import unary
from pywebgl._ir.dtypes import saturating_cast

pytestmark = pytest.mark.backends

ON_EVERY_DRIVER = {"add", "multiply", "divide", "sqrt", "pow", "sin"}
ON_ONE_DRIVER = {
    "floor",
    "rint",
    "less",
    "maximum",
    "remainder",
    "nextafter",
    "expm1",
    "log1p",
    "atan2",
    "erfc",
}


def sampled(names):
    """Each shader takes time to compile, so most are left to the full run."""
    marks = {name: [] for name in ON_EVERY_DRIVER} | {
        name: [pytest.mark.one_driver] for name in ON_ONE_DRIVER
    }
    slow = [pytest.mark.slow, pytest.mark.one_driver]
    return [pytest.param(name, marks=marks.get(name, slow)) for name in names]


def on_device(x):
    return pw.asarray(x, dtype=x.dtype)


def computed(name, *operands):
    return getattr(pw, name)(*map(on_device, operands)).numpy()


def check(name, *operands):
    rtol = 1e-13 * (name in cases.UNARY_CLOSE + cases.BINARY_CLOSE)
    atol = 1e-15 * (name == "logaddexp")  # whose two terms may cancel
    want = cases.expected(name, *operands)
    assert_agrees(name, computed(name, *operands), want, operands, rtol, atol)


@pytest.mark.parametrize("name", sampled(cases.UNARY_EXACT + cases.UNARY_CLOSE))
def test_unary(name):
    check(name, cases.singles(8_000))


@pytest.mark.parametrize("name", sampled(cases.BINARY_EXACT + cases.BINARY_CLOSE))
def test_binary(name):
    check(name, *cases.pairs(20_000))


@pytest.mark.slow
@pytest.mark.one_driver
@pytest.mark.parametrize(
    ("name", "operands", "want"),
    [
        ("exp2", [range(-1074, 1024)], [math.ldexp(1, n) for n in range(-1074, 1024)]),
        ("log2", [[math.ldexp(1, n) for n in range(-1074, 1024)]], range(-1074, 1024)),
        ("log10", [[10**n for n in range(23)]], range(23)),
        ("pow", [[10] * 23, range(23)], [10**n for n in range(23)]),
        ("pow", [range(-190, 191), [7] * 381], [n**7 for n in range(-190, 191)]),
        ("hypot", [[3, 5, 0], [4, 12, -7]], [5, 13, 7]),
        ("exp", [[0]], [1]),
        ("cos", [[0]], [1]),
        ("erfc", [[0, 1000, -1000]], [1, 0, 2]),
        ("tanh", [[44, 1000, -1000]], [1, 1, -1]),
        ("sigmoid", [[-1000, 0, 1000]], [0, 0.5, 1]),
    ],
)
def test_whole_results_are_exact(name, operands, want):
    got = computed(name, *[np.array(x, float) for x in operands])
    np.testing.assert_array_equal(got, np.array(want, float))


@pytest.mark.one_driver
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_narrowing_rounds_once_and_widening_is_exact(dtype):
    narrow = np.frombuffer(np.random.default_rng(0).bytes(16_000), dtype)
    with np.errstate(all="ignore"):
        narrow = np.append(narrow, cases.special_values().astype(dtype))
        ties = (narrow.astype(float) + np.nextafter(narrow, narrow.dtype.type(np.inf))) / 2
        x = np.concatenate([cases.singles(2_000), ties, np.nextafter(ties, 0), np.nextafter(ties, np.inf)])
        assert_agrees("astype", on_device(x).astype(dtype).numpy(), x.astype(dtype), [x])
        assert_agrees("astype", on_device(narrow).astype(pw.float64).numpy(), narrow.astype(float), [narrow])


@pytest.mark.one_driver
@pytest.mark.parametrize("dtype", ["int32", "uint32", "int64", "uint64"])
def test_conversions_with_integers(dtype):
    rng, info = np.random.default_rng(0), np.iinfo(dtype)
    whole = np.frombuffer(rng.bytes(4_000 * info.bits // 8), dtype) >> rng.integers(
        0, info.bits, 4_000, dtype
    )
    whole = np.append(whole, np.array([info.min, info.max, 0], dtype))
    assert_agrees("astype", on_device(whole).astype(pw.float64).numpy(), whole.astype(float), [whole])
    x = np.concatenate([cases.singles(2_000), whole + 0.5, -0.5 - whole])
    assert_agrees("astype", on_device(x).astype(dtype).numpy(), saturating_cast(x, np.dtype(dtype)), [x])


@pytest.mark.one_driver
def test_python_numbers_keep_their_digits():
    x = np.linspace(0.1, 9, 50)
    np.testing.assert_array_equal((on_device(x) * 0.1 + 1e300 / on_device(x)).numpy(), x * 0.1 + 1e300 / x)


@pytest.mark.slow
@pytest.mark.one_driver
def test_rounding_to_places():
    x = np.random.default_rng(0).normal(size=100) * 1e-45
    np.testing.assert_array_equal(pw.round(on_device(x), 50).numpy(), np.round(x, 50))
    whole = np.array([2**62 + 15, -(2**53) - 3, 25, 35])
    assert pw.round(on_device(whole), -1).tolist() == [round(n, -1) for n in whole.tolist()]


@pytest.mark.one_driver
def test_signed_and_unsigned_integers_compare_exactly():
    signed, unsigned = (
        np.array([-1, 2**62, 2**62 + 1]),
        np.array([2**64 - 1, 2**62 + 1, 2**62 + 1], np.uint64),
    )
    assert (on_device(signed) < on_device(unsigned)).tolist() == [True, True, False]
    assert (on_device(unsigned) == on_device(signed)).tolist() == [False, False, True]


def test_a_long_chain_inside_a_sum_compiles():
    """With branches in the arithmetic, SwiftShader would never finish."""
    x = np.linspace(0.1, 9, 300)

    def chain(x):
        return (((x + 1) * x - 2) * x + 3 + x + x + x).sum()

    np.testing.assert_allclose(chain(on_device(x)).numpy(), chain(x), rtol=1e-14)


@pytest.mark.no_draws
def test_a_row_with_no_float64_form_refuses_it():
    halved = unary("halved", "", lambda x: x / 2, {"f": "a * 0.5"})
    with pytest.raises(TypeError, match="^halved: there is no float64 form"):
        halved(on_device(np.ones(3)))

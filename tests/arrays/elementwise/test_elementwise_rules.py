"""Promotion, Python scalars, options and errors."""

# ruff: noqa: SIM905

import itertools
import operator

import numpy as np
import pytest
from elementwise_oracle import COMPARISONS, special_values
from exact_results import assert_same

import pywebgl as pw

TYPES = ["bool", "int8", "int16", "int32", "uint8", "uint16", "uint32", "float16", "float32"]


@pytest.mark.parametrize(("first", "second"), list(itertools.product(TYPES, TYPES)))
def test_promotion_is_numpys_but_for_float64(first, second):
    a, b = np.array([0, 1, 100]).astype(first), np.array([1, 1, 3]).astype(second)
    want = a + b
    want = want.astype(np.float32) if want.dtype == np.float64 else want
    assert_same(pw.add(pw.asarray(a), pw.asarray(b)), want)


@pytest.mark.parametrize("dtype", TYPES[1:])
def test_python_scalars_adapt_to_the_array(dtype):
    x = np.array([1, 2, 9], dtype)
    assert_same(pw.subtract(100, pw.asarray(x)), 100 - x)
    assert_same(pw.multiply(pw.asarray(x), True), x)
    assert_same(pw.multiply(pw.asarray(x), 0.5), (x * 0.5).astype("f2" if dtype == "float16" else "f4"))


@pytest.mark.backends
def test_functions_of_reals_take_integers():
    x = np.array([0, 3, 255], np.uint8)
    np.testing.assert_allclose(pw.divide(pw.asarray(x), 256).numpy(), np.float32(x) / 256, strict=True)
    np.testing.assert_allclose(pw.sqrt(pw.asarray(x)).numpy(), np.sqrt(np.float32(x)), 1e-6, strict=True)


@pytest.mark.parametrize(
    "dtype", ["bool", "uint8", pytest.param("int32", marks=pytest.mark.backends), "uint32"]
)
def test_integers_compare_exactly_with_any_number(dtype):
    x = special_values(dtype)
    numbers = [
        -1,
        256,
        2**31,
        -(2**31) - 1,
        2**70,
        -(2**1100),
        0.5,
        -0.5,
        2.0**24,
        255.0,
        1e30,
        np.inf,
        np.nan,
    ]
    numbers += [np.int64(-1), np.int64(2**40), np.float64(7.5)]
    operators = [operator.eq, operator.ne, operator.lt, operator.le, operator.gt, operator.ge]
    array = pw.asarray(x)
    for (name, compare), number in itertools.product(zip(COMPARISONS, operators, strict=True), numbers):
        exact = number.item() if isinstance(number, np.generic) else number
        assert_same(getattr(pw, name)(array, number), np.array([compare(v, exact) for v in x.tolist()]))
        assert_same(getattr(pw, name)(number, array), np.array([compare(exact, v) for v in x.tolist()]))


@pytest.mark.backends
def test_common_scalar_powers():
    x = np.array([0, 1, 4, 9, 0.25, 100, -16, np.inf, np.nan], np.float32)
    for exponent in (0, 1, 2, 2.0, 3, 4, 0.5, -1, -2, -0.5, 1.5):
        with np.errstate(all="ignore"):
            want = x**exponent
        exact = exponent in (0, 1, 2, 3, 4)
        np.testing.assert_allclose(
            pw.pow(pw.asarray(x), exponent).numpy(), want, 0 if exact else 1e-6, strict=True
        )
    whole = np.array([-3, 0, 1290], np.int32)
    assert_same(pw.pow(pw.asarray(whole), 3), whole**3)
    assert_same(pw.pow(pw.asarray(whole), 2.0), np.float32(whole) ** 2)
    assert_same(pw.pow(2, pw.asarray([0, 5, 30])), np.int64([1, 32, 2**30]))


@pytest.mark.backends
def test_integers_to_negative_powers():
    base = pw.asarray([1, -1, -1, 2, 0])
    for exponent in (-1, [1, 1, 1, 1, -2]):
        with pytest.raises(ValueError, match=r"^pow: integers cannot"):
            pw.pow(base, exponent)
    assert_same(pw.pow(base, pw.asarray([-5, -5, -4, -1, -1])), np.int64([1, -1, 1, 0, 0]))


@pytest.mark.backends
def test_clip():
    x = np.array([-np.inf, -2, 0, 0.5, 3, np.nan], np.float32)
    rows = np.array([[-1], [np.nan]], np.float32)
    for low, high in [(-1, 1), (None, 0.25), (0, None), (2, 1), (rows, 2)]:
        assert_same(pw.clip(pw.asarray(x), low, high), np.clip(x, low, high))
    assert_same(pw.clip(pw.asarray(x)), x)
    pixels = pw.asarray(np.uint8([0, 9, 255]))
    assert_same(pw.clip(pixels, -5, 300), np.uint8([0, 9, 255]))
    assert_same(pw.clip(pixels, a_min=1, a_max=10), np.uint8([1, 9, 10]))
    assert_same(pw.clip(pixels, 0.5, 10), np.float32([0.5, 9, 10]))


@pytest.mark.backends
def test_round_to_decimals():
    x = np.float32([1.25, -1234.567, 0.001, 15, 25, np.inf, np.nan])
    for decimals in (1, 2, -1):
        np.testing.assert_allclose(pw.round(pw.asarray(x), decimals).numpy(), np.round(x, decimals), 3e-7)
    whole = np.int32([15, 25, -35, -36, 149, 821892085, -821892095])
    for decimals in (3, -1, -2, -9, -12):
        assert_same(pw.round(pw.asarray(whole), decimals), np.round(whole, decimals))


@pytest.mark.backends
def test_options():
    x = np.float32([1, np.nan, np.inf, -np.inf, 1.1])
    options = {"nan": -1, "posinf": 7, "neginf": -7}
    assert_same(pw.nan_to_num(pw.asarray(x), **options), np.nan_to_num(x, **options))
    y = np.float32([1.05, np.nan, np.inf, np.inf, 1])
    assert_same(pw.isclose(pw.asarray(x), y, 0.06, 0, True), np.isclose(x, y, 0.06, 0, True))
    for got, want in zip(pw.divmod(pw.asarray([7, -7]), 2), np.divmod(np.int64([7, -7]), 2), strict=True):
        assert_same(got, want)
    assert_same(pw.where(pw.asarray(x), 1, pw.asarray(y)), np.where(x, 1, y))
    assert_same(pw.where(pw.asarray([0, 2]), 1.5, 2), np.float32([2, 1.5]))


@pytest.mark.parametrize(
    "name",
    """absolute arccos arccosh arcsin arcsinh arctan arctan2 arctanh around bitwise_not
    conjugate degrees invert left_shift mod power radians right_shift true_divide""".split(),
)
def test_numpys_other_names(name):
    on_bits = name in ("bitwise_not", "invert", "left_shift", "right_shift")
    x = np.int32([5, 2]) if on_bits else np.float32([-0.4, 1.7])
    operands = [x, x[::-1]][: getattr(getattr(np, name), "nin", 1)]
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(getattr(pw, name)(*operands).numpy(), getattr(np, name)(*operands), 1e-6)


def test_results_are_not_views():
    x = pw.asarray([1, 2])
    for function in (pw.positive, pw.round, pw.clip, pw.conj, pw.nan_to_num, lambda x: pw.pow(x, 1)):
        function(x)[0] = 9
    assert x.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: pw.add(pw.asarray([1, 2]), [1, 2, 3]), ValueError, r"add: the shapes \(2,\) and \(3,\)"),
        (lambda: pw.add(pw.asarray(np.uint8([1])), 256), OverflowError, "add: 256 does not fit uint8"),
        (lambda: pw.bitwise_and(pw.asarray([1.0]), 1), TypeError, "bitwise_and: float32"),
        (lambda: pw.subtract(pw.asarray([True]), True), TypeError, "subtract: bool"),
        (lambda: pw.negative(pw.asarray([True])), TypeError, "negative: bool"),
        (lambda: pw.exp("text"), TypeError, "exp: "),
        (lambda: pw.clip([1], 0, a_min=0), ValueError, "clip: a bound is given under both"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match="^" + message):
        call()

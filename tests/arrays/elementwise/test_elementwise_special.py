"""Gamma and Bessel functions against mpmath, and exponents and divisors against NumPy."""

import elementwise_oracle as oracle
import float64_cases as cases
import numpy as np
import pytest
from float64_cases import assert_agrees

import pywebgl as pw

pytestmark = [pytest.mark.backends, pytest.mark.one_driver]

INF, NAN = np.inf, np.nan


def on_device(x, dtype=None):
    x = np.asarray(x, dtype)
    return pw.asarray(x, dtype=x.dtype)


def by_mpmath(name, points):
    import mpmath as mp

    function = {
        "lgamma": lambda x: mp.loggamma(x).real,
        "digamma": mp.digamma,
        "erfinv": mp.erfinv,
        "i0": lambda x: mp.besseli(0, x),
        "digamma slope": lambda x: mp.psi(1, x),
        "i0 slope": lambda x: mp.besseli(1, x),
    }[name]
    with mp.workprec(100):
        return [float(function(mp.mpf(x))) for x in points]


def points(name):
    rng, small = np.random.default_rng(0), 10.0 ** -np.arange(1, 16)
    if name == "erfinv":
        return np.concatenate([rng.uniform(-1, 1, 40), small, small - 1, [1e-200, 1 - 2.0**-53]])
    if name == "i0":
        return np.concatenate([rng.uniform(-40, 40, 60), small, [31.99, 32, 300, 713]])
    near_zeros = [1 + small, 1 - small, 2 + small, 2 - small]
    return np.concatenate([rng.uniform(-12, 12, 80), small, small - 3, *near_zeros, [1e-100, 8, 1e4, 1e300]])


def absolute_error(name, x):
    """Next to digamma's zeros, and to lgamma's negative ones, terms cancel."""
    return 4e-15 * (name == "digamma" or (name == "lgamma" and (x < 0).all()))


LIMITS = {
    "lgamma": {0: INF, -3: INF, -1e300: INF, 1: 0, 2: 0, 1e308: INF, INF: INF, -INF: INF, NAN: NAN},
    "digamma": {0: -INF, -3: NAN, INF: INF, -INF: NAN, NAN: NAN},
    "erfinv": {-0.0: -0.0, 1: INF, -1: -INF, 1.5: NAN, INF: NAN, NAN: NAN},
    "i0": {0: 1, 714: INF, -1e308: INF, -INF: INF, NAN: NAN},
}
SLOW = pytest.mark.slow


@pytest.mark.parametrize("name", ["lgamma", *[pytest.param(name, marks=SLOW) for name in list(LIMITS)[1:]]])
def test_values(name, host):
    function, x = getattr(pw, name), points(name)
    for part in (x[x < 0], x[x > 0]):
        want = np.array(host(by_mpmath, name, part.tolist()))
        assert_agrees(
            name, function(on_device(part)).numpy(), want, [part], 1e-13, absolute_error(name, part)
        )
    x, want = np.array(list(LIMITS[name].items()), float).T.copy()
    assert_agrees(name, function(on_device(x)).numpy(), want, [x])


@SLOW
@pytest.mark.parametrize("name", ["digamma", "i0"])
def test_slopes_that_are_functions_of_their_own(name, host):
    x = points(name)
    got = pw.grad(lambda x: getattr(pw, name)(x).sum())(on_device(x)).numpy()
    assert_agrees(name, got, np.array(host(by_mpmath, f"{name} slope", x.tolist())), [x], 1e-13)


def test_erfinv_of_float32(host):
    x = np.append(np.linspace(-0.99, 0.99, 50), [*(1 - 2.0 ** -np.arange(5, 25)), 1e-30]).astype(np.float32)
    want = np.float32(host(by_mpmath, "erfinv", x.tolist()))
    assert_agrees("erfinv", pw.erfinv(x).numpy(), want, [x], 1e-5)
    x, want = np.float32(list(LIMITS["erfinv"].items())).T.copy()
    assert_agrees("erfinv", pw.erfinv(x).numpy(), want, [x])


@SLOW
def test_narrower_types_are_kept():
    got = pw.lgamma(pw.asarray([1, 5, 11]))
    assert got.dtype == pw.float32
    np.testing.assert_array_equal(got.numpy(), np.log([1, 24, 3628800]).astype(np.float32))
    assert pw.lgamma(on_device(3, np.float16)).numpy() == np.float16(np.log(2))


@pytest.mark.parametrize("dtype", ["float32", pytest.param("float64", marks=SLOW)])
def test_exponents(dtype):
    with np.errstate(all="ignore"):
        x = cases.singles(2_000).astype(dtype)
        n = np.random.default_rng(0).integers(-1100, 1100, x.size, np.int32)
        n[::50], n[1::50] = 2**31 - 1, -(2**31)
        assert_agrees("ldexp", pw.ldexp(on_device(x), on_device(n)).numpy(), np.ldexp(x, n), [x, n])
    fraction, exponent = pw.frexp(on_device(x))
    assert_agrees("frexp", fraction.numpy(), np.frexp(x)[0], [x])
    assert_agrees("frexp", exponent.numpy(), np.frexp(x)[1] * np.isfinite(x), [x])


@pytest.mark.parametrize(
    "dtype", ["int64", *[pytest.param(x, marks=SLOW) for x in ("int8", "int32", "uint64")]]
)
def test_divisors_and_bit_counts(dtype):
    a, b = oracle.pairs(dtype, 2_000)
    for name, operands in (("gcd", (a, b)), ("lcm", (a, b)), ("bitwise_count", (a,))):
        got = getattr(pw, name)(*map(on_device, operands)).numpy()
        assert_agrees(name, got, getattr(np, name)(*operands), operands)


@pytest.mark.no_draws
@pytest.mark.parametrize(
    ("name", "operands"),
    [("gcd", (1.0, 2)), ("bitwise_count", (1.0,)), ("ldexp", (1, 2.0)), ("lgamma", (1j,))],
)
def test_types_that_are_refused(name, operands):
    with pytest.raises(TypeError):
        getattr(pw, name)(*map(pw.asarray, operands))

"""What NumPy says each elementwise function gives, and how closely we must agree."""

# ruff: noqa: SIM905

import math

import numpy as np

import pywebgl as pw

UNARY_EXACT = """abs fabs negative positive sign floor ceil trunc rint round square isnan isinf isfinite
    isposinf isneginf signbit real imag conj nan_to_num logical_not""".split()
UNARY_CLOSE = """exp exp2 expm1 log log2 log10 log1p sqrt cbrt reciprocal sin cos tan asin acos atan sinh
    cosh tanh asinh acosh atanh erf erfc sigmoid deg2rad rad2deg""".split()
COMPARISONS = ["equal", "not_equal", "less", "less_equal", "greater", "greater_equal"]
LOGICAL = ["logical_and", "logical_or", "logical_xor"]
EXTREMES = ["maximum", "minimum", "fmax", "fmin"]
BINARY_EXACT = ["add", "subtract", "multiply", "copysign", "nextafter", "fmod", "remainder", "isclose"]
BINARY_EXACT += COMPARISONS + LOGICAL + EXTREMES
BINARY_CLOSE = ["divide", "floor_divide", "pow", "hypot", "atan2", "logaddexp"]
UNARY_INTEGER = """abs negative positive sign square bitwise_invert floor ceil trunc round isnan isinf
    isfinite signbit logical_not""".split()
BINARY_INTEGER = """add subtract multiply floor_divide remainder fmod bitwise_and bitwise_or bitwise_xor
    bitwise_left_shift bitwise_right_shift""".split()
BINARY_INTEGER += COMPARISONS + LOGICAL + EXTREMES

_BY_DEFINITION = {
    "erf": np.vectorize(math.erf, otypes=[float]),
    "erfc": np.vectorize(math.erfc, otypes=[float]),
    "acosh": lambda x: np.where(x < 1, np.nan, np.arccosh(x)),  # under Pyodide, NumPy's is not always NaN
    "sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "nextafter": lambda a, b: np.where(a == b, b, np.nextafter(a, b)),  # the standard's rule for two zeros
    "floor_divide": lambda a, b: np.where(np.isinf(a), a / b, a // b) if a.dtype.kind == "f" else a // b,
}
TINY = np.finfo(np.float32).tiny


def expected(name, *operands):
    """NumPy's answer; for an inexact function, worked out in float64 and then rounded."""
    function = _BY_DEFINITION.get(name) or getattr(np, name)
    with np.errstate(all="ignore"):
        if operands[0].dtype.kind == "f" and name in UNARY_CLOSE + BINARY_CLOSE:
            return np.asarray(function(*[x.astype(np.float64) for x in operands])).astype(operands[0].dtype)
        return np.asarray(function(*operands))


def check(name, *operands):
    want = expected(name, *operands)
    got = getattr(pw, name)(*map(pw.asarray, operands)).numpy()
    assert (got.dtype, got.shape) == (want.dtype, want.shape), name
    wrong = ~agrees(name, got, want)
    inputs = [np.broadcast_to(x, want.shape)[wrong][:6] for x in operands]
    assert not wrong.any(), f"{name}{inputs} is {got[wrong][:6]}, not {want[wrong][:6]} ({wrong.sum()} wrong)"


def agrees(name, got, want):
    if want.dtype.kind != "f":
        return got == want
    same = (got == want) | (np.isnan(got) & np.isnan(want))
    if name not in EXTREMES:  # which of two zeros is the larger is left open
        same &= (np.signbit(got) == np.signbit(want)) | np.isnan(want)
    half = want.dtype == np.float16
    got, want = got.astype(np.float64), want.astype(np.float64)
    flushed = (want != 0) & (np.abs(want) <= TINY) & (got == 0)
    if name not in UNARY_CLOSE + BINARY_CLOSE:
        return same | flushed
    # Relative error, even near zeros, except where logaddexp's two terms cancel. float16 may be one step off.
    slack = 2.0**-24 if half else 1e-6 if name == "logaddexp" else 0
    with np.errstate(invalid="ignore"):
        close = np.abs(got - want) <= (2.0**-10 if half else 1e-5) * np.abs(want) + slack
    return same | flushed | (close & np.isfinite(want) & (got != want))


def special_values(dtype):
    dtype = np.dtype(dtype)
    if dtype.kind == "b":
        return np.array([False, True])
    if dtype.kind in "iu":
        info = np.iinfo(dtype)
        sizes = [0, 1, 2, 3, 7, 8, 15, 16, 31, 32, 33, 64, 100, 255, 256, 46341, 2**24 + 1, 821892087, 2**31]
        values = {*sizes, *(-x for x in sizes), info.min, info.min + 1, info.max - 1, info.max}
        return np.array(sorted(x for x in values if info.min <= x <= info.max), dtype)
    info = np.finfo(dtype)
    sizes = [0, info.tiny, 1e-3, 0.1, 0.5, 1 - info.epsneg, 1, 1 + info.eps, 1.5, 2, 2.5, 3, np.pi / 2, np.pi]
    sizes += [10, 31, 32, 33, 44, 88.7, 89.3, 130, 1000, info.max, np.inf, np.nan]
    sizes += [1e-30, 1e-10, 2**23 + 1, 2**24, 2**31, 1e20] if dtype == np.float32 else [2.0**-24]
    return np.concatenate([np.array(sizes, dtype), -np.array(sizes, dtype)])


def samples(dtype, count, seed=0):
    """Random bit patterns, which reach every exponent, mixed with values of everyday sizes."""
    dtype, rng = np.dtype(dtype), np.random.default_rng(seed)
    if dtype.kind == "b":
        return rng.random(count) < 0.5
    values = np.frombuffer(rng.bytes(count * dtype.itemsize), dtype).copy()
    if dtype.kind in "iu":
        return values >> rng.integers(0, 8 * dtype.itemsize, count).astype(dtype)
    everyday = rng.uniform(-1, 1, count) * rng.choice([0.01, 1, 1, 2, 5, 20, 100, 9000], count)
    with np.errstate(invalid="ignore"):
        usable = (np.abs(values) >= TINY) & (rng.random(count) < 0.3)
    return np.where(usable, values, everyday.astype(dtype))


def pairs(dtype, count):
    """Every pair of special values, and then `count` random ones."""
    grids = np.meshgrid(*[special_values(dtype)] * 2)
    return [np.concatenate([grid.ravel(), samples(dtype, count, seed)]) for seed, grid in enumerate(grids)]

"""Hard float64 operands, and the right answers for them."""

import elementwise_oracle as oracle
import numpy as np

TINY, LARGEST, EPS = np.finfo(float).tiny, np.finfo(float).max, np.finfo(float).eps
ROUNDED = ["sqrt", "reciprocal", "deg2rad", "rad2deg"]
UNARY_EXACT = [name for name in oracle.UNARY_EXACT if name not in ("real", "imag", "conj")] + ROUNDED
UNARY_CLOSE = [name for name in oracle.UNARY_CLOSE if name not in ROUNDED]
BINARY_EXACT = [*oracle.BINARY_EXACT, "divide", "floor_divide"]
BINARY_CLOSE = ["pow", "hypot", "atan2", "logaddexp"]


def special_values():
    sizes = [0, 5e-324, 1.5e-323, TINY - 5e-324, TINY, 1e-300, 1e-160, 1e-20, 1e-8, 0.1, 0.5 - EPS / 4, 0.5]
    sizes += [1 - EPS / 2, 1, 1 + EPS, 1.5, 2 - EPS, 2, 2.5, 3, np.pi / 2, np.pi, 8, 27.2, 32, 709.7, 710.4]
    sizes += [745, 1024, 1074, 2.0**31, 2.0**52 - 0.5, 2.0**52 + 1, 2.0**53, 1e160, LARGEST, np.inf, np.nan]
    return np.concatenate([sizes, np.negative(sizes)])


def samples(count, seed=0):
    """Any bits, subnormals, everyday sizes, neighbours of 1, and runs of equal bits, which make ties."""
    rng = np.random.default_rng(seed)
    bits = rng.integers(0, 2**64, count, np.uint64)
    ends = np.uint64(1) << rng.integers(0, 53, (2, count)).astype(np.uint64)
    runs = ((ends[0] - ends[1]) & np.uint64(2**52 - 1) | np.uint64(1023 << 52)).view(float)
    kinds = [
        bits.view(float),
        (bits >> rng.integers(10, 64, count).astype(np.uint64)).view(float),
        rng.random(count) * rng.choice([0.01, 1, 2, 5, 30, 750], count),
        rng.random(count) * rng.choice([1, 3, 10], count),
        1 + rng.normal(size=count) * 10.0 ** rng.integers(-16, 0, count),
        np.ldexp(runs, rng.integers(-55, 55, count)),
        np.ldexp(runs, rng.choice([-1070, -1023, -537, -512, 0, 511, 1023], count)),
    ]
    values = np.copysign(np.choose(rng.integers(0, len(kinds), count), kinds), rng.normal(size=count))
    return np.where(np.isnan(values), np.nan, values)  # NumPy's fmax treats a signalling NaN apart


def singles(count):
    """With squares and their neighbours for sqrt, and multiples of pi / 2 for trigonometry."""
    roots = np.random.default_rng(2).integers(1, 2**27, count // 20).astype(float) ** 2
    turns = np.geomspace(1, 1e15, count // 20).round() * (np.pi / 2)
    hardest = 6381956970095103 * 2.0**797  # no float64 is closer to a multiple of pi / 2
    return np.concatenate([special_values(), samples(count), roots, np.nextafter(roots, 0), turns, [hardest]])


def pairs(count):
    """Every pair of special values, random pairs, pairs that nearly cancel, and powers that stay finite."""
    rng = np.random.default_rng(3)
    first, second = np.meshgrid(*[special_values()] * 2)
    a, b = samples(count), samples(count, 1)
    with np.errstate(all="ignore"):
        close = -a * (1 + rng.integers(-4, 5, count) * 2.0 ** rng.integers(-53, 0, count))
        exponents = rng.uniform(-745, 709, count) / np.log(np.abs(a))
    b = np.choose(rng.integers(0, 4, count), [b, b, close, exponents])
    return np.append(first, a), np.append(second, b)


def expected(name, *operands):
    with np.errstate(all="ignore"):
        if name == "sigmoid":  # whose usual formula gives 0 for the subnormal results
            return np.exp(-np.logaddexp(0, -operands[0]))
        return oracle.expected(name, *operands)


def assert_agrees(name, got, want, operands, rtol=0.0, atol=0.0):
    """With no tolerance, bit for bit. With one, a subnormal may also be a step off."""
    assert (got.dtype, got.shape) == (want.dtype, want.shape), name
    right = got == want
    if want.dtype.kind == "f":
        if name not in oracle.EXTREMES:
            right &= np.signbit(got) == np.signbit(want)
        right |= np.isnan(got) & np.isnan(want)
        with np.errstate(all="ignore"):
            close = np.abs(got - want) <= rtol * np.abs(want) + max(atol, 5e-324)
        right |= close & np.isfinite(want) & ((got != want) | bool(atol)) & bool(rtol)
    *inputs, ours, theirs = [x[~right][:4].tolist() for x in (*operands, got, want)]
    assert right.all(), f"{name}{inputs} is {ours}, not {theirs} ({(~right).sum()} wrong)"

"""Check this GPU's answers against NumPy's, and race the two."""

import platform
import time

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

import pywebgl as pw
import pywebgl.nn.functional as F

TOLERANCE = 1e-4  # of the largest right value; integers must be exact
random = np.random.default_rng(0)


def floats(*shape):
    return random.standard_normal(shape, np.float32)


def convolve(x, w):
    padded = np.pad(x, ((0, 0), (0, 0), (1, 1), (1, 1)))
    taps = sliding_window_view(padded, x.shape[2:], axis=(2, 3))
    columns = taps.reshape(len(x), w[0].size, -1)
    sums = np.einsum("ok,nkp->nop", w.reshape(len(w), -1), columns)
    return sums.reshape(len(x), len(w), *x.shape[2:])


def softmax(x):
    powers = np.exp(x - x.max(axis=1, keepdims=True))
    return powers / powers.sum(axis=1, keepdims=True)


def both(function):
    """The same code, on pywebgl and on NumPy."""
    return lambda *a: function(pw, *a), lambda *a: function(np, *a)


# This NumPy has no BLAS, so its einsum is faster than its `@`.
MATMUL = lambda a, b: a @ b, lambda a, b: np.einsum("ik,kj->ij", a, b)
CONVOLUTION = lambda x, w: F.conv2d(x, w, padding=1), convolve
SOFTMAX = lambda x: F.softmax(x, dim=1), softmax
WAVES = both(lambda xp, x: (xp.sin(3 * x) * xp.exp(-x * x)).sum(axis=0))


def checks():
    """A name, a function for each side, and their inputs."""
    whole = random.integers(-(2**31), 2**31, 999, np.int32)
    extremes = np.float32([0, 1, -44, 1000, np.inf, -np.inf, np.nan])
    squares = pw.grad(lambda w, x: (pw.tanh(x @ w) ** 2).sum())

    def slopes(w, x):
        y = np.tanh(x @ w)
        return x.T @ (2 * y * (1 - y * y))

    yield "Elementwise and sum", *WAVES, floats(99, 101)
    yield (
        "Infinity and NaN",
        *both(lambda xp, x: xp.tanh(1 / x) + x),
        extremes,
    )
    yield "32-bit integers", *both(lambda xp, n: n * 31 + n // 7 ^ n), whole
    yield "Sort", *both(lambda xp, n: xp.sort(n)), whole
    yield "Cumulative sum", *both(lambda xp, x: xp.cumsum(x)), floats(5000)
    yield "Softmax", *SOFTMAX, 50 * floats(33, 65)
    yield "Matrix product", *MATMUL, floats(67, 45), floats(45, 89)
    yield (
        "Convolution",
        *CONVOLUTION,
        floats(2, 5, 17, 19),
        floats(7, 5, 3, 3),
    )
    yield "Gradient", squares, slopes, floats(9, 6), floats(20, 9)


def races():
    image, filters = floats(1, 64, 56, 56), floats(64, 64, 3, 3)
    yield (
        "Matrix product, 512³",
        *MATMUL,
        floats(512, 512),
        floats(512, 512),
    )
    yield "Convolution, 56² × 64 → 64", *CONVOLUTION, image, filters
    yield "Elementwise and sum, 1024²", *WAVES, floats(1024, 1024)
    yield "Softmax, 1024²", *SOFTMAX, floats(1024, 1024)


def verdict(result, expected):
    if result.shape != expected.shape:
        return False, f"the shape is {result.shape}"
    if expected.dtype.kind == "i":
        wrong = int((result != expected).sum())
        return not wrong, f"{wrong} wrong" if wrong else "exact"
    finite = np.isfinite(expected)
    if not np.array_equal(
        result[~finite], expected[~finite], equal_nan=True
    ):
        return False, "wrong infinity or NaN"
    gaps = abs(result[finite] - expected[finite])
    error = float(gaps.max() / abs(expected[finite]).max())
    return error <= TOLERANCE, f"error {error:.0e}"


def best_time(function):
    """The best of up to 20 calls in half a second, and the last result."""
    times = []
    while sum(times) < 0.5 and len(times) < 20:
        started = time.perf_counter()
        result = function()
        times.append(time.perf_counter() - started)
    return min(times), result


def check(ours, theirs, *inputs):
    wide = [x.astype(float) if x.dtype.kind == "f" else x for x in inputs]
    with np.errstate(all="ignore"):
        expected = theirs(*wide)
    passed, detail = verdict(
        ours(*map(pw.asarray, inputs)).numpy(), expected
    )
    return {"passed": passed, "detail": detail}


def race(ours, theirs, *inputs):
    """The GPU's time includes the upload and the read."""
    compiled = pw.compile(ours)
    compiled(*inputs).numpy()
    gpu, result = best_time(lambda: compiled(*inputs).numpy())
    cpu, expected = best_time(lambda: theirs(*inputs))
    passed, detail = verdict(result, expected)
    times = {"gpu": gpu, "cpu": cpu} if passed else {}
    return {"passed": passed, "detail": detail, **times}


async def run():
    jobs = [(check, c) for c in checks()] + [(race, r) for r in races()]
    for done, (job, (name, *case)) in enumerate(jobs, 1):
        try:
            row = job(*case)
        except (pw.ShaderError, MemoryError) as error:
            reason = " ".join(str(error).splitlines()[:2])
            row = {"passed": False, "detail": reason}
        yield {
            "name": name,
            "kind": job.__name__,
            "share": done / len(jobs),
            **row,
        }


def device():
    limits = pw.info()["limits"].items()
    return [
        f"pywebgl {pw.__version__}, NumPy {np.__version__}, "
        f"Python {platform.python_version()}",
        f"Renderer: {pw.info()['renderer']}",
        f"Limits: {', '.join(f'{name} {n}' for name, n in limits)}",
    ]

"""Check this GPU's answers against NumPy's, and race the two."""

import platform
import statistics
import time

import numpy as np

import pywebgl as pw
from trials import CHECKS, RACES

TOLERANCE = 1e-4  # of the largest right value; other types are exact
RUNS = 5
SHORTEST_RUN = 0.05  # seconds: a clock may tick only each millisecond


def verdict(result, expected):
    if result.shape != expected.shape:
        return False, f"the shape is {result.shape}"
    if result.dtype not in (np.float32, np.complex64):
        right, detail = result == expected, "exact"
    else:
        finite = np.isfinite(expected)
        gaps = abs(result - expected) / abs(expected[finite]).max()
        same = (result == expected) | np.isnan(result) & np.isnan(expected)
        right = np.where(finite, gaps <= TOLERANCE, same)
        detail = f"error {gaps[finite].max():.0e}"
    if right.all():
        return True, detail
    at = tuple(np.argwhere(~right)[0].tolist())
    return False, (
        f"{(~right).sum()} of {right.size} wrong; "
        f"at {at} it is {result[at]} and not {expected[at]}"
    )


def timed(function, calls=1, finish=lambda result: None):
    """The seconds for each call, and the last result."""
    started = time.perf_counter()
    for _ in range(calls):
        result = function()
    finish(result)
    return (time.perf_counter() - started) / calls, result


def timings(function, finish=lambda result: None):
    """Several runs, each of enough calls for the clock to measure."""
    calls, times = 1, []
    while len(times) < RUNS:
        seconds, result = timed(function, calls, finish)
        if times or seconds * calls >= SHORTEST_RUN:
            times.append(seconds)
        else:
            calls *= 2
    return {"median": statistics.median(times), "runs": times}, result


def wait(x):
    """The GPU works in order, so the last element read ends it all."""
    if isinstance(x, pw.Array):
        x[(-1,) * x.ndim].item()


def check(ours, theirs, *inputs):
    wide = [x.astype(float) if x.dtype.kind == "f" else x for x in inputs]
    result = ours(*[pw.asarray(x, x.dtype) for x in inputs]).numpy()
    passed, detail = verdict(result, theirs(*wide))
    return {"passed": passed, "detail": detail}


def race(ours, theirs, *inputs):
    """The inputs are on the GPU already, and the result stays there."""
    arrays = [pw.asarray(x, x.dtype) for x in inputs]
    first, _ = timed(lambda: ours(*arrays), finish=wait)
    before = pw.stats()["draws"]
    ours(*arrays)
    draws = pw.stats()["draws"] - before
    gpu, result = timings(lambda: ours(*arrays), wait)
    cpu, expected = timings(lambda: theirs(*inputs))
    passed, detail = verdict(np.asarray(result), expected)
    times = {"first": first, "draws": draws, "gpu": gpu, "cpu": cpu}
    return {"passed": passed, "detail": detail, **(times if passed else {})}


def names():
    return [*CHECKS, *RACES]


def run(name):
    job, trial = (
        (check, CHECKS[name]) if name in CHECKS else (race, RACES[name])
    )
    try:
        with np.errstate(all="ignore"):
            row = job(*trial(np.random.default_rng(0)))
    except pw.ContextLostError:
        raise
    except Exception as error:  # whatever it is, the report is to have it
        detail = f"{type(error).__name__}: {error}"
        row = {"passed": False, "detail": detail[:1000]}
    return {"name": name, "kind": job.__name__, **row}


def device():
    versions = {
        "pywebgl": pw.__version__,
        "NumPy": np.__version__,
        "Python": platform.python_version(),
    }
    return {"versions": versions, **pw.info()}

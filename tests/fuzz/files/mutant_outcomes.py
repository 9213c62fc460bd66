"""Loading and running one mutated file, on either backend, and judging how that ended."""

import contextlib
import dis
import re
import traceback
import warnings
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import numpy as np

import pywebgl as pw
from pywebgl.onnx import InferenceSession
from pywebgl.onnx._ops import limits

_CLEAR = (ValueError, TypeError, IndexError, OverflowError, MemoryError, NotImplementedError, OSError)
# Shape arithmetic runs in NumPy, and these of its messages name the cause as well as ours would.
_FROM_NUMPY = re.compile(
    "could not be broadcast together|is out of bounds for axis|Unable to allocate|array is too big"
)


class Mutant(NamedTuple):
    number: int
    operators: list
    changes: list
    files: dict  # the first is the one to load
    feeds: dict

    def __str__(self):
        return f"{self.number} ({' '.join(self.operators[:4])}; {' '.join(self.changes)})"


class Outcome(NamedTuple):
    kind: str  # "result", "refusal" or "fault"
    detail: object  # the outputs, or a message


def written(mutant, folder):
    """The path of the mutant's main file. Above its folder lies a file that it must not reach."""
    inner = Path(folder, "model")
    inner.mkdir(exist_ok=True)
    for old in inner.iterdir():
        old.unlink()
    for name, data in mutant.files.items():
        (inner / name).write_bytes(data)
    if "w.bin" in mutant.files:
        Path(folder, "outside.bin").write_bytes(mutant.files["w.bin"])
    return inner / next(iter(mutant.files))


@contextlib.contextmanager
def lowered_limits():
    """A loop may legally take minutes. With lower limits, whatever takes seconds has escaped them."""
    with mock.patch.multiple(limits, MAX_ROUNDS=200, MAX_STEPS=500, MAX_TABLE=2**18):
        yield


def abridged(value):
    """Results, with a large array as its shape and a sample, so that comparing stays within the cap."""
    if isinstance(value, list):
        return [abridged(item) for item in value]
    if value is None or value.size <= 10**5:
        return value
    return np.array(value.shape), value.flat[:: value.size // 1000]


def is_small(outcome):
    return all(not isinstance(x, tuple) for x in outcome.detail)


def outcome_of(path, feeds):
    try:
        with warnings.catch_warnings(action="error"):
            if path.suffix == ".onnx":
                return Outcome("result", abridged(InferenceSession(path).run(None, feeds)))
            return Outcome("result", [x.numpy() for _, x in sorted(pw.load_safetensors(path).items())])
    except Exception as error:
        message = f"{type(error).__name__}: {error}"[:400]
        if isinstance(error, _CLEAR) and _is_deliberate(error):
            return Outcome("refusal", message)
        return Outcome("fault", f"{message} at {place_of(error)}")


def _origin(error):
    cause = error.__cause__
    return _origin(cause) if cause is not None and cause.__traceback__ else error


def _is_deliberate(error):
    """Whether it began at a `raise` of pywebgl's, rather than at a line that happened to fail."""
    error = _origin(error)
    last = error.__traceback__
    while last.tb_next:
        last = last.tb_next
    frame = last.tb_frame
    raised = dis.opname[frame.f_code.co_code[last.tb_lasti]] == "RAISE_VARARGS"
    return (raised and frame.f_globals["__name__"].startswith("pywebgl")) or _FROM_NUMPY.search(str(error))


def place_of(error):
    frames = [f for f in traceback.extract_tb(_origin(error).__traceback__) if "pywebgl" in f.filename]
    chosen = [f for f in frames if "_ops" in f.filename][-1:] + frames[-1:]
    return " > ".join(dict.fromkeys(f"{Path(f.filename).name}:{f.lineno}" for f in chosen))


def difference(got, wanted, values=True):
    """How two results differ, if they do."""
    if not (isinstance(got, np.ndarray) and isinstance(wanted, np.ndarray)):
        if type(got) is not type(wanted) or len(got or ()) != len(wanted or ()):
            return "another kind or number of values"
        pairs = zip(got or (), wanted or (), strict=True)
        return next(filter(None, (difference(*pair, values) for pair in pairs)), None)
    forms = [(x.shape, x.dtype) for x in (got, wanted)]
    if forms[0] != forms[1]:
        return f"form: {got.dtype}{got.shape}, not {wanted.dtype}{wanted.shape}"
    with np.errstate(all="ignore"):
        if wanted.dtype.kind == "f":
            tolerance = 2e-2 if wanted.itemsize == 2 else 1e-3
            scale = float(abs(wanted[np.isfinite(wanted)]).max(initial=0.1))
            wrong = ~np.isclose(got, wanted.astype(got.dtype), tolerance, tolerance * scale, equal_nan=True)
        else:
            wrong = got != wanted
    if values and wrong.any():
        return f"values: {wrong.sum()} of {wrong.size}, {got[wrong][:3]}, not {wanted[wrong][:3]}"
    return None

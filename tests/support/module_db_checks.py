"""Runs samples from PyTorch's database of layers with pywebgl.torch. This needs no PyTorch, so a page can."""

import collections
import warnings

import numpy as np
from module_db_calls import run

from pywebgl import torch

# Relative to each value, and a tenth of it relative to the largest.
_TOLERANCES = {"float32": 2e-4, "float64": 1e-9}


def _compare(sample, found):
    assert list(found) == list(sample.expected), f"it gave {list(found)}, not {list(sample.expected)}"
    for key, expected in sample.expected.items():
        actual = found[key]
        if not isinstance(expected, np.ndarray):
            assert actual == expected, f"{key}: {actual!r}, not {expected!r}"
            continue
        assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), (
            f"{key}: {actual.dtype} {actual.shape}, not {expected.dtype} {expected.shape}"
        )
        tolerance = _TOLERANCES.get(expected.dtype.name, 0)
        if (sample.name, sample.dtype) == ("CTCLoss", "float32"):
            tolerance *= 5  # both libraries take differences of logarithms near 150
        largest = max(np.abs(expected[np.isfinite(expected)]).max(initial=0), 1)
        np.testing.assert_allclose(actual, expected, tolerance, tolerance * largest / 10, err_msg=key)


def check(sample):
    """The verdict, which is "matched", "refused" or "wrong", and the reason."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            _compare(sample, run(torch, sample))
    except Exception as error:
        verdict = "refused" if isinstance(error, NotImplementedError) else "wrong"
        return verdict, f"{sample.label}: {type(error).__name__}: {error}"
    return "matched", ""


def outcomes(samples):
    """The reasons, by verdict."""
    found = collections.defaultdict(list)
    for verdict, reason in map(check, samples):
        found[verdict].append(reason)
    return found


def offered_names():
    import module_db_cases

    return [name for name in module_db_cases.names() if name in torch.nn.modules.__all__]


def coverage(most=None):
    """For each class that has samples, how many matched and how many were refused. None may be wrong."""
    import module_db_cases

    counts = {}
    for name in offered_names():
        found = outcomes(module_db_cases.cases(name, most))
        assert not found["wrong"], found["wrong"]
        counts[name] = len(found["matched"]), len(found["refused"])
    return counts

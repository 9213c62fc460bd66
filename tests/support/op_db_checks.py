"""Runs cases from PyTorch's operator database with pywebgl.torch. This needs no PyTorch, so a page can."""

import warnings

import numpy as np
from op_db_calls import UNPREDICTABLE, Data, leaves, plain, run, variants_of

from pywebgl import torch

# By the type's bytes, relative to each value. A tenth of that is added, relative to the largest or to 1.
_TOLERANCES = {2: 5e-3, 4: 1e-4, 8: 1e-9}
_OF_LARGEST = 0.1

_SLOPE_IN_FLOAT32 = {"nn.functional.hardsigmoid"}  # whatever the type, in PyTorch
_FAULTY_GRADIENTS = {"renorm"}  # PyTorch's is NaN for complex numbers and an infinite order
# With complex numbers these are views in PyTorch and copies here, as the manual says.
_COPIES = {"conj", "H", "mH", "view_as_real", "view_as_complex"}


def is_offered(name):
    return bool(variants_of(torch, name))


def _compare(what, actual, expected, case, digits, noise):
    if not isinstance(expected, np.ndarray):
        assert type(actual) is type(expected), f"{what}: {actual!r}, not {expected!r}"
        np.testing.assert_equal(actual, expected, what)
        return
    assert isinstance(actual, np.ndarray), f"{what}: {actual!r} is no tensor"
    assert actual.shape == expected.shape, f"{what}: the shape is {actual.shape}, not {expected.shape}"
    assert actual.dtype == expected.dtype, f"{what}: the type is {actual.dtype}, not {expected.dtype}"
    if case.name in UNPREDICTABLE:
        return
    if expected.dtype.kind not in "fc":
        np.testing.assert_array_equal(actual, expected, what)
        return
    tolerance = _TOLERANCES[min(np.finfo(expected.dtype).dtype.itemsize, digits)]
    finite = np.isfinite(expected)
    if expected.dtype.kind == "c":  # libraries differ in which part of a complex infinity is NaN
        actual, expected = np.where(np.isfinite(actual), actual, np.nan), np.where(finite, expected, np.nan)
    largest = max(np.abs(expected[finite]).max(initial=0), 1)
    allowed = tolerance * _OF_LARGEST * largest + 4 * noise
    np.testing.assert_allclose(actual, expected, tolerance, allowed, err_msg=what)


def _check_variant(case, variant, function):
    differentiate = case.gradients is not None and variant == case.variants[0]
    outcome = run(torch, case.name, function, variant, case.arguments, case.keywords, differentiate)
    given = [x.values for x in leaves((case.arguments, case.keywords)) if isinstance(x, Data)]
    digits = min([np.finfo(x.dtype).dtype.itemsize for x in given if x.dtype.kind in "fc"], default=8)
    digits = 4 if case.name in _SLOPE_IN_FLOAT32 else digits
    assert len(outcome.results) == len(case.results), (
        f"{len(outcome.results)} results, not {len(case.results)}"
    )
    for at, pair in enumerate(zip(outcome.results, case.results, strict=True)):
        _compare(f"result {at}", *pair, case, digits, case.noise[at])
    if variant != case.variants[0]:
        return
    assert outcome.fields == case.fields, f"the fields are {outcome.fields}, not {case.fields}"
    for at, pair in enumerate(zip(outcome.gradients or (), case.gradients or (), strict=True)):
        if case.name in _FAULTY_GRADIENTS and np.isnan(pair[1]).any():
            assert np.isfinite(pair[0]).all(), f"gradient {at} is not finite"
            continue
        _compare(f"gradient {at}", *pair, case, digits, case.noise[len(case.results) + at])
    if "memory_format" not in case.keywords:  # there is only one layout here
        _check_sharing(case, outcome)


def _check_sharing(case, outcome):
    """A write to the input reaches the result just if it does in PyTorch."""
    first, result = outcome.first, (leaves(outcome.raw) or [None])[0]
    if not (isinstance(first, torch.Tensor) and isinstance(result, torch.Tensor) and result.numel()):
        return
    if case.name in _COPIES and (first.is_complex() or result.is_complex()):
        return
    before = plain(torch, result)
    values = plain(torch, first)
    first.detach().copy_(
        torch.tensor(np.array(~values if values.dtype == bool else (values == 0).astype(values.dtype)))
    )
    follows = not np.array_equal(before, plain(torch, result), equal_nan=True)
    assert follows == case.is_view, f"the result is {'a view' if follows else 'a copy'}, unlike PyTorch's"


def check(case):
    """ "matched", "refused" or "wrong", and the reason. Any error but one that says so is wrong."""
    if not isinstance(case, tuple):
        return "refused", str(case)
    offered = variants_of(torch, case.name, [x[3:] for x in case.variants if x.startswith("as ")])
    for variant in case.variants:
        try:
            if variant not in offered:
                raise NotImplementedError(f"there is no form {variant!r}")
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                _check_variant(case, variant, offered[variant])
        except Exception as error:
            is_refusal = isinstance(error, NotImplementedError) or (
                isinstance(error, TypeError) and "not supported" in str(error)
            )
            return (
                "refused" if is_refusal else "wrong",
                f"{case.label}, {variant}: {type(error).__name__}: {error}",
            )
    return "matched", ""


def accepted(name, bad_calls):
    """What PyTorch says of those of its bad calls that pywebgl lets pass."""
    variant, function = next(iter(variants_of(torch, name).items()))
    passed = []
    for arguments, keywords, message in bad_calls:
        try:
            run(torch, name, function, variant, arguments, keywords, False)
        except Exception:
            continue
        passed.append(message)
    return passed

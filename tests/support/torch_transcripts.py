"""Runs one program with PyTorch and with pywebgl.torch, and compares all that it yields.

A program is a generator function that takes the `torch` module.
"""

import importlib
import warnings

import numpy as np


def raised(function):
    """The type of the error, and the start of its message."""
    try:
        function()
    except Exception as error:
        return type(error).__name__, str(error)[:30]
    return None


def refused(function):
    return raised(function) is not None


def _plain(torch, x):
    if isinstance(x, torch.Tensor):
        return {
            "values": np.array(
                x.detach().clone().resolve_conj().numpy() if x.is_complex() else x.detach().clone().numpy()
            ),
            "form": (str(x.dtype), x.requires_grad),
        }
    if isinstance(x, dict):
        x = list(x.items())
    if isinstance(x, (tuple, list)):
        return [_plain(torch, item) for item in x]
    return x.copy() if isinstance(x, np.ndarray) else x


def transcript(package, module, name):
    torch = importlib.import_module(package)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return [_plain(torch, x) for x in getattr(importlib.import_module(module), name)(torch)]


def _assert_same(actual, expected, where):
    if isinstance(expected, dict):
        assert tuple(actual["form"]) == tuple(expected["form"]), where
        _assert_same(actual["values"], expected["values"], where)
    elif isinstance(expected, list):
        assert isinstance(actual, list) and len(actual) == len(expected), (where, actual, expected)
        for at, pair in enumerate(zip(actual, expected, strict=True)):
            _assert_same(*pair, f"{where}[{at}]")
    elif isinstance(expected, (np.ndarray, float)):
        assert np.shape(actual) == np.shape(expected), where
        np.testing.assert_allclose(actual, expected, rtol=2e-4, atol=2e-6, err_msg=where)
    else:
        assert actual == expected, f"{where}: {actual}\nexpected {expected}"


def check_program(host, program):
    place = program.__module__, program.__name__
    _assert_same(transcript("pywebgl.torch", *place), host(transcript, "torch", *place), program.__name__)


def programs_of(module):
    return [
        x
        for name, x in vars(module).items()
        if getattr(x, "__module__", "") == module.__name__ and name[0] != "_"
    ]

"""The node cases that do not pass, each with its reason and with what must hold instead."""

import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np


class Limit(NamedTuple):
    names: str  # a pattern
    kind: str
    reason: str
    holds: Callable  # of the case and its outcome


def refused(names, reason, message):
    def holds(case, outcome):
        return outcome.verdict == "raises" and re.search(message, outcome.detail)

    return Limit(names, "refused", reason, holds)


def rounded(names, reason, bound):
    def holds(case, outcome):
        pairs = zip(outcome.outputs, case.expected, strict=True)
        return all(np.allclose(got, expected, case.rtol, bound, equal_nan=True) for got, expected in pairs)

    return Limit(names, "precision", f"{reason} Off by at most {bound:g}.", holds)


def _is_zeros_and_ones(case, outcome):
    return np.isin(outcome.outputs[0], (0, 1)).all()


def _is_dropped_or_scaled(case, outcome):
    (x, ratio, _), (y, *masks) = case.feeds.values(), outcome.outputs
    return np.allclose(y, np.where(masks[0] if masks else y != 0, x / (1 - ratio), 0))


_UNSUPPORTED = "^NotImplementedError: .*does not support: "
_GENERATOR = "The case expects the numbers of NumPy's generator, which ONNX does not prescribe."

LIMITS = [
    refused("image_decoder_.*", "`ImageDecoder` is not supported.", _UNSUPPORTED + "ImageDecoder"),
    refused("dequantizepacked_.*", "`DequantizePacked` is not supported.", _UNSUPPORTED + "DequantizePacked"),
    rounded(
        "logsoftmax_small_log_probability_float(32|64)_.*_expanded(_ver18)?",
        "The expanded graph takes the log of a sum that rounds to 1, in onnxruntime too.",
        1e-7,
    ),
    rounded(
        "dft_inverse(_opset19)?",
        "The case expects its own rounding error, 2e-7, in place of 0, and onnxruntime misses it too.",
        1e-6,
    ),
    Limit("bernoulli.*", "random", _GENERATOR, _is_zeros_and_ones),
    Limit("training_dropout(_default)?(_mask)?", "random", _GENERATOR, _is_dropped_or_scaled),
]


def limit_of(name):
    return next((limit for limit in LIMITS if re.fullmatch("test_" + limit.names, name)), None)

"""Checking the numbers that steer training, and keeping them in a state dict."""

import json
import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arrays.array import Array
from .._arrays.convert import from_host

_CHOICES = {"adjust_lr_fn": ("original", "match_rms_adamw"), "line_search_fn": ("strong_wolfe",)}


def non_negative(op: str, name: str, value: Any, below: float = math.inf) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{op}: {name} must be a number, not a {type(value).__name__}")
    if not 0 <= float(value) < below:
        raise ValueError(f"{op}: {name} must be at least 0 and below {below}, not {value}")
    return float(value)


def count(op: str, name: str, value: Any, least: int = 1) -> int:
    if not isinstance(value, numbers.Real) or not float(value).is_integer():
        raise TypeError(f"{op}: {name} must be a whole number, not {value!r}")
    if float(value) < least:
        raise ValueError(f"{op}: {name} must be at least {least}, not {value}")
    return int(float(value))


def one_of(op: str, name: str, value: Any, *choices: Any) -> Any:
    if value not in choices:
        raise ValueError(f"{op}: {name} must be one of {choices}, not {value!r}")
    return value


def checked_setting(op: str, name: str, value: Any) -> Any:
    """An optimiser's setting as a plain Python value, if it is valid."""
    if name in ("nesterov", "amsgrad", "centered", "maximize", "decoupled_weight_decay"):
        return bool(value)
    if name in _CHOICES:
        return one_of(op, name, value, None, *_CHOICES[name])
    if name in ("ns_steps", "max_iter", "max_eval", "history_size"):
        return count(op, name, value, 0)
    if name == "beta2_decay":
        return -non_negative(op, "minus beta2_decay", -value)
    if name == "ns_coefficients":
        a, b, c = map(float, value)
        return a, b, c
    if name in ("betas", "etas", "step_sizes") or (op, name) == ("Adafactor", "eps"):
        if np.shape(value) != (2,):
            raise ValueError(f"{op}: {name} must be a pair, not {value}")
        if name == "eps" and value[0] is None:
            return None, non_negative(op, name, value[1])
        return tuple([non_negative(op, name, x, 1 if name == "betas" else math.inf) for x in value])
    if name in ("tolerance_grad", "tolerance_change", "t0"):
        return float(value)
    return non_negative(op, name, value)


def encode(settings: Any) -> Array:
    """As the bytes of JSON, because a float32 array would round them and a resumed run would drift."""
    return from_host(
        "state_dict", np.frombuffer(json.dumps(settings, default=np.generic.item).encode(), np.uint8)
    )


def decode(op: str, state_dict: Mapping[str, Any], key: str) -> Any:
    if key not in state_dict:
        raise ValueError(f"{op}: the key {key!r} is missing")
    try:
        return json.loads(np.asarray(state_dict[key]).tobytes())
    except ValueError:
        raise ValueError(f"{op}: the value of {key!r} is damaged") from None

"""Checking the numbers that steer training, and keeping them in a state dict."""

import json
import math
import numbers
from collections.abc import Mapping
from typing import Any

import numpy as np

from .._arrays.array import Array
from .._arrays.convert import from_host


def non_negative(op: str, name: str, value: Any, below: float = math.inf) -> float:
    if not isinstance(value, numbers.Real):
        raise TypeError(f"{op}: {name} must be a number, not a {type(value).__name__}")
    if not 0 <= float(value) < below:
        raise ValueError(f"{op}: {name} must be at least 0 and below {below}, not {value}")
    return float(value)


def encode(settings: Any) -> Array:
    """As the bytes of JSON, because a float32 array would round them and a resumed run would drift."""
    return from_host("state_dict", np.frombuffer(json.dumps(settings).encode(), np.uint8))


def decode(op: str, state_dict: Mapping[str, Any], key: str) -> Any:
    if key not in state_dict:
        raise ValueError(f"{op}: the key {key!r} is missing")
    try:
        return json.loads(np.asarray(state_dict[key]).tobytes())
    except ValueError:
        raise ValueError(f"{op}: the value of {key!r} is damaged") from None

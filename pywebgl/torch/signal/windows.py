"""`torch.signal.windows`. The values are worked out on the host."""

from collections.abc import Callable
from typing import Any

import numpy as np

from ..._arrays import Array
from .._ops.defining import member
from .._ops.signals import cosine_sum, sampled

Shape = Callable[[int], np.ndarray]


def _window(name: str, shape_for: Callable[..., Shape]) -> Callable[..., Any]:
    def window(M: int, *, sym: bool = True, dtype: Any = None, **parameters: Any) -> Array:
        return sampled(name, M, not sym, dtype, shape_for(**parameters))

    shape_for.__qualname__ = name
    return member(name, window, factory=True)


def _gaussian(std: float = 1.0) -> Shape:
    if std <= 0:
        raise ValueError(f"gaussian: std must be positive, not {std}")
    return lambda n: np.exp(-(((np.arange(n) - (n - 1) / 2) / std) ** 2) / 2)


def _exponential(center: float | None = None, tau: float = 1.0) -> Shape:
    if tau <= 0:
        raise ValueError(f"exponential: tau must be positive, not {tau}")
    return lambda n: np.exp(-abs(np.arange(n) - ((n - 1) / 2 if center is None else center)) / tau)


def _kaiser(beta: float = 12.0) -> Shape:
    if beta < 0:
        raise ValueError(f"kaiser: beta must not be negative, but is {beta}")
    return lambda n: np.kaiser(n, beta)


bartlett = _window("bartlett", lambda: np.bartlett)
blackman = _window("blackman", lambda: np.blackman)
cosine = _window("cosine", lambda: lambda n: np.sin(np.pi * (np.arange(n) + 0.5) / n))
exponential = _window("exponential", _exponential)
gaussian = _window("gaussian", _gaussian)
general_cosine = _window("general_cosine", lambda a: cosine_sum(a))
general_hamming = _window("general_hamming", lambda alpha=0.54: cosine_sum([alpha, 1 - alpha]))
hamming = _window("hamming", lambda: np.hamming)
hann = _window("hann", lambda: np.hanning)
kaiser = _window("kaiser", _kaiser)
nuttall = _window("nuttall", lambda: cosine_sum([0.3635819, 0.4891775, 0.1365995, 0.0106411]))

__all__ = [name for name, item in globals().items() if hasattr(item, "in_place")]

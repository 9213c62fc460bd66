"""`torch.fft`."""

from collections.abc import Callable
from typing import Any

import pywebgl as pw

from .._arrays import Array
from .._arrays.shapes import as_ints
from ._core.dtypes import default_float
from ._ops.arguments import Dims, floating, real_only
from ._ops.defining import member

__all__ = ["fftfreq", "fftshift", "ifftshift", "rfftfreq"]

_OPPOSITE = {None: "forward", "backward": "forward", "forward": "backward"}


def _several(kind: str, x: Array, s: Any, dim: Dims, norm: str | None) -> Array:
    if not x.ndim:
        raise RuntimeError(f"{kind}: the tensor has no dimensions")
    count = x.ndim if s is None else len(s)
    axes = tuple(range(-count, 0)) if dim is None else as_ints(dim)
    if len({axis % x.ndim for axis in axes}) < len(axes):
        raise RuntimeError(f"{kind}: the dimensions {axes} must be unique")
    x = floating(real_only(kind, x) if kind in ("rfft", "ihfft") else x)
    if s is not None:  # -1 asks for the default
        usual = [x.shape[axis] for axis in axes]
        if kind in ("irfft", "hfft"):
            usual[-1] = 2 * usual[-1] - 2
        s = [default if size == -1 else size for size, default in zip(s, usual, strict=True)]
    # NumPy has the Hermitian transforms along one axis only.
    if kind == "hfft":
        return pw.fft.irfftn(pw.conj(x), s, axes, _OPPOSITE.get(norm, norm))
    if kind == "ihfft":
        return pw.conj(pw.fft.rfftn(x, s, axes, _OPPOSITE.get(norm, norm)))
    return getattr(pw.fft, f"{kind}n")(x, s, axes, norm)


def _transforms(kind: str) -> dict[str, Callable[..., Array]]:
    def one(input: Array, n: int | None = None, dim: int = -1, norm: str | None = None) -> Array:
        if n is not None and n < 1:
            raise RuntimeError(f"{kind}: {n} is not a valid number of points")
        return _several(kind, input, None if n is None else [n], dim, norm)

    return {
        kind: one,
        f"{kind}2": lambda input, s=None, dim=(-2, -1), norm=None: _several(kind, input, s, dim, norm),
        f"{kind}n": lambda input, s=None, dim=None, norm=None: _several(kind, input, s, dim, norm),
    }


for _kind in ("fft", "ifft", "rfft", "irfft", "hfft", "ihfft"):
    globals().update({name: member(name, formula) for name, formula in _transforms(_kind).items()})
    __all__ += [_kind, f"{_kind}2", f"{_kind}n"]


def _frequencies(op: str) -> Callable[..., Array]:
    return lambda n, d=1.0, *, dtype=None: getattr(pw.fft, op)(n, d, dtype=dtype or default_float())


fftfreq = member("fftfreq", _frequencies("fftfreq"), factory=True)
rfftfreq = member("rfftfreq", _frequencies("rfftfreq"), factory=True)
fftshift = member("fftshift", lambda input, dim=None: pw.fft.fftshift(input, dim))
ifftshift = member("ifftshift", lambda input, dim=None: pw.fft.ifftshift(input, dim))

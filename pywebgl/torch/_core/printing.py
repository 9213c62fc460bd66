"""Tensors as text, laid out as PyTorch does."""

import math
from typing import Any

import numpy as np

from ..._arrays import core
from ..._arrays.manipulation import concat
from ..._arrays.views import along
from ..._ir.dtypes import BOOL, INT64
from ..._lazy.node import TRACED
from . import dtypes, mode
from .tensor import Tensor

_PROFILES: dict[str, dict[str, Any]] = {
    "default": {"precision": 4, "threshold": 1000, "edgeitems": 3, "linewidth": 80},
    "short": {"precision": 2, "threshold": 1000, "edgeitems": 2, "linewidth": 80},
    "full": {"precision": 4, "threshold": math.inf, "edgeitems": 3, "linewidth": 80},
}
_options: dict[str, Any] = {**_PROFILES["default"], "sci_mode": None}


def set_printoptions(
    precision: int | None = None,
    threshold: float | None = None,
    edgeitems: int | None = None,
    linewidth: int | None = None,
    profile: str | None = None,
    sci_mode: bool | None = None,
) -> None:
    """Choose how tensors are printed."""
    given = {"precision": precision, "threshold": threshold, "edgeitems": edgeitems, "linewidth": linewidth}
    _options.update(_PROFILES[profile] if profile else {}, sci_mode=sci_mode)
    _options.update({name: value for name, value in given.items() if value is not None})


class _Format:
    """One notation and one width for all the real numbers that are shown."""

    def __init__(self, values: np.ndarray) -> None:
        self._spec, self._is_whole = "", False
        if values.dtype.kind == "f":
            values = values[np.isfinite(values) & (values != 0)].astype(np.float64)
            least, most = (np.abs(values).min(), np.abs(values).max()) if values.size else (1, 1)
            is_whole = bool((values == np.ceil(values)).all())
            is_scientific = _options["sci_mode"]
            if is_scientific is None:
                is_scientific = most > 1000 * least or most > 1e8 or least < 1e-4
            self._is_whole = is_whole and not is_scientific
            self._spec = (
                ".0f" if self._is_whole else f".{_options['precision']}{'e' if is_scientific else 'f'}"
            )
        self.width = max([len(self.text(x)) for x in values.ravel().tolist()], default=1)

    def text(self, value: Any) -> str:
        return format(value, self._spec) + "." * (self._is_whole and math.isfinite(value))

    def padded(self, value: Any) -> str:
        return self.text(value).rjust(self.width)


def _body(values: np.ndarray, cut: list[bool], indent: int) -> str:
    """`cut` tells for each axis whether its middle has been left out."""
    real = _Format(values.real)
    imaginary = _Format(values.imag) if values.dtype.kind == "c" else None
    width = real.width + 2 + (imaginary.width + 1 if imaginary else 0)

    def number(value: Any) -> str:
        if imaginary is None:
            return real.padded(value)
        tail = imaginary.text(value.imag)
        return f"{real.padded(value.real)}{'' if tail[0] == '-' else '+'}{tail}j"

    def nested(part: Any, axis: int) -> str:
        if axis == values.ndim:
            return number(part)
        items, below = [nested(item, axis + 1) for item in part], values.ndim - axis - 1
        if cut[axis]:
            items.insert(len(items) // 2, "..." if below else " ...")
        if not below:
            count = max(1, (_options["linewidth"] - indent - axis) // width)
            items = [", ".join(items[at : at + count]) for at in range(0, len(items), count)]
        return "[" + ("," + "\n" * max(below, 1) + " " * (indent + axis + 1)).join(items) + "]"

    return nested(values.tolist(), 0)


def describe(x: Tensor) -> str:
    array = x.__pywebgl_array__()
    is_plain = type(x) is Tensor or x.__torch_function__ is None
    prefix, notes = "tensor(" if is_plain else f"{type(x).__name__}(", []
    usual = [mode.default_float]
    if array._node.depth >= TRACED or not array.size:
        body = "..." if array.size else "[]"
        notes += [] if array.shape == (0,) else [f"size={array.shape}"]
    else:
        edge = _options["edgeitems"]
        cut = [array.size > _options["threshold"] and size > 2 * edge for size in array.shape]
        for axis in np.flatnonzero(cut).tolist():
            ends = slice(edge), slice(array.shape[axis] - edge, None)
            array = concat([along(core.snapshot(array), axis, end) for end in ends], axis=axis)
        body = _body(array.numpy(), cut, len(prefix))
        usual += [BOOL, INT64, dtypes.scalar_type(1j)]
    notes += [] if array.dtype in usual else [f"dtype={x.dtype}"]
    if x.requires_grad:
        notes.append("requires_grad=True" if x.is_leaf else f"grad_fn=<{x.grad_fn.name()}>")
    text = prefix + body
    column = len(text) - text.rfind("\n") + 1
    for note in notes:
        fits = column + len(note) + 2 <= _options["linewidth"]
        text += f", {note}" if fits else f",\n{' ' * len(prefix)}{note}"
        column = column + len(note) + 2 if fits else len(prefix) + len(note)
    return text + ")"

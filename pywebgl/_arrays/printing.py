"""Arrays as text. Only the elements that are shown are read back."""

import numpy as np

from .._graph.node import TRACED
from .array import Array
from .gathering import take


def _shown(x: Array, separator: str = " ", prefix: str = "") -> str:
    settings = np.get_printoptions()
    edge, summarised = settings["edgeitems"], x.size > settings["threshold"]
    for axis, size in enumerate(x.shape):
        if summarised and size > 2 * edge + 1:  # one more than is shown, for NumPy to put "..." over
            x = take(x, np.arange(2 * edge + 1) - np.repeat([0, 2 * edge + 1], [edge + 1, edge]), axis)
    return np.array2string(x.numpy(), separator=separator, prefix=prefix, threshold=0 if summarised else None)


def describe(x: Array) -> str:
    name = type(x).__name__
    if x._node.depth >= TRACED:
        return f"{name}(traced by pw.compile, shape={x.shape}, dtype={x.dtype})"
    unclear = x.size == 0 or x.size > np.get_printoptions()["threshold"]
    shape = f", shape={x.shape}" if unclear else ""
    return (
        f"{name}({_shown(x, separator=', ', prefix=name + '(')}{shape}, dtype={x.dtype}, device={x.device!r})"
    )


def values_text(x: Array) -> str:
    if x._node.depth >= TRACED:
        return describe(x)
    return _shown(x) if x.ndim else str(x.numpy())
